"""What a check reports, and what kind of repair it asks for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from buildguard.analysis.model.project_model import CacheWrite, Job, Target
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.readers import Reader
from buildguard.analysis.queries.renewals import Renewal
from buildguard.results.findings import Role, Severity
from buildguard.syntax.reader import Command


@dataclass(frozen=True)
class Declare:
    """Add files to a keyword of a custom command, a custom target or an external project."""

    job: Job
    keyword: Literal["DEPENDS", "BYPRODUCTS"]
    item: str


@dataclass(frozen=True)
class Watch:
    """Make CMake run again when a file changes."""

    site: Site
    path: str


@dataclass(frozen=True)
class WatchGlob:
    """Make CMake run again when a glob would find other files."""

    site: Site


@dataclass(frozen=True)
class Follow:
    """Make a target link again, or one of its sources compile again, when a file changes."""

    target: Target
    path: str
    source: str = ""  # empty for the link
    # The command that hands the file to the step, if that is known.
    site: Site | None = field(default=None, compare=False)


@dataclass(frozen=True)
class WaitFor:
    """Build a target only after another."""

    target: Target
    maker: Target


@dataclass(frozen=True)
class BuildAlways:
    """Leave it to an external project's own build tool to see what is out of date."""

    job: Job


@dataclass(frozen=True)
class MakeOutput:
    """Let a custom command finish, which declares a file that it never makes."""

    job: Job
    output: str


@dataclass(frozen=True)
class Confine:
    """Give the macros that hold a changing value only to the sources that use them."""

    sink: Sink
    macros: frozenset[str]


@dataclass(frozen=True)
class DeclareEarlier:
    """Store a cache entry before it is read."""

    write: CacheWrite
    read: Site  # where the value takes effect


Repair = (
    Renewal
    | Declare
    | Watch
    | WatchGlob
    | Follow
    | WaitFor
    | BuildAlways
    | MakeOutput
    | Confine
    | DeclareEarlier
    | CacheWrite
)


class Related(NamedTuple):
    """Another command that takes part."""

    command: Command
    label: Role | str


@dataclass(eq=False, kw_only=True)
class Fault:
    site: Site  # the command to blame
    severity: Severity  # see `confidence`; a finding is never graver than its rule
    # `{}` stands for the subjects, `{is}` for "is" or "are", and `{s}` for a verb's ending.
    message: str
    label: str  # shown under the command
    subjects: list[str]  # the files, flags or variables concerned, as users know them
    related: list[Related] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)  # the build steps that are affected
    repairs: list[Repair] = field(default_factory=list)  # for `fix`
    recipe: str = ""  # advice for this case, in place of the rule's own
    slow: bool = False  # takes longer to show than an audit lasts

    # `check_runner` fills these in.
    rule: str = ""
    sites: list[Site] = field(default_factory=list)  # further runs of the same command
    # The subjects, by the message that is true of them. A message may name its run's own target.
    claims: dict[str, list[str]] = field(init=False)

    def __post_init__(self) -> None:
        self.claims = {self.message: list(self.subjects)}

    @property
    def callers(self) -> list[Command]:
        return [caller for site in (self.site, *self.sites) for caller in site.callers]

    def absorb(self, other: Fault) -> None:
        self.sites += [other.site, *other.sites]
        self.subjects += other.subjects
        for message, subjects in other.claims.items():
            self.claims.setdefault(message, []).extend(subjects)
        self.related += other.related
        self.readers += other.readers
        self.repairs += other.repairs


def readers_of_all(project: Project, files: Iterable[str]) -> list[Reader]:
    return [reader for path in files for reader in project.readers.of(path)]


def confidence(readers: list[Reader], site: Site, certain: bool = True) -> Severity:
    """An error happens in every configuration, and its reader is proven."""
    if not readers:
        return Severity.NOTE
    if certain and not site.guards and any(reader.sure for reader in readers):
        return Severity.ERROR
    return Severity.WARNING
