"""What a check reports, and what kind of repair it asks for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from buildguard.analysis.model.project_model import CacheWrite, Job
from buildguard.analysis.model.sites import Site
from buildguard.analysis.queries.readers import Reader
from buildguard.analysis.queries.renewals import Renewal
from buildguard.results.findings import Role, Severity
from buildguard.syntax.reader import Command


@dataclass(frozen=True)
class Declare:
    """Add files to a keyword of a custom command or target."""

    job: Job
    keyword: Literal["DEPENDS", "BYPRODUCTS"]
    item: str


@dataclass(frozen=True)
class Watch:
    """Make CMake run again when a file changes."""

    site: Site
    path: str


Repair = Renewal | Declare | Watch | CacheWrite


# Another command that takes part, with its role or the words for it.
Related = tuple[Command, Role | str]


@dataclass(eq=False)
class Fault:
    site: Site
    severity: Severity
    message: (
        str  # `{}` stands for the subjects, `{is}` for "is" or "are", and `{s}` for a verb's ending
    )
    label: str
    subjects: list[str]
    related: list[Related] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    recipe: str = ""
    slow: bool = False  # takes longer to show than an audit lasts
    rule: str = ""
    sites: list[Site] = field(default_factory=list)  # further runs of the same command

    def absorb(self, other: Fault) -> None:
        self.sites += [other.site, *other.sites]
        self.subjects += other.subjects
        self.related += other.related
        self.readers += other.readers
        self.repairs += other.repairs


def confidence(readers: list[Reader], site: Site, certain: bool = True) -> Severity:
    """An error happens in every configuration, and its reader is proven."""
    if not readers:
        return Severity.NOTE
    return (
        Severity.ERROR
        if certain and not site.guards and any(reader.sure for reader in readers)
        else Severity.WARNING
    )
