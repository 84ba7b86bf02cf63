"""One version of a project, and what its builds showed. Paths are the model's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.analysis.model.facts import Fact
from buildguard.analysis.queries.observed import may_be
from buildguard.measure.evidence.lint_knowledge import Line
from buildguard.results.causes import compiles_in, total_seconds
from buildguard.results.findings import Finding
from buildguard.results.reports import Report, Scenario


class Probe(NamedTuple):
    """Files that have to come back after they are spoiled."""

    outputs: tuple[str, ...]
    inputs: tuple[str, ...] = ()  # touched to bring them back; without any, CMake is run again
    is_run_enough: bool = False  # a step that ran counts, even if it then saw nothing to do


@dataclass(frozen=True)
class Version:
    """What to build, and what to ask of it."""

    texts: Mapping[str, bytes]  # of the files that differ from the user's
    edits: Sequence[str]  # the files of the edit scenarios; without any, one is chosen
    probes: Sequence[Probe]
    # The files that do not come back in the original either, as one that is edited in place.
    never_restored: Set[str] = frozenset()


class Cost(NamedTuple):
    """The waste of one scenario."""

    compiles: int = 0
    steps: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, scenario: Scenario) -> Cost:
        wasted = scenario.wasted
        return cls(compiles_in(wasted), len(wasted), total_seconds(wasted) or 0)


class Product(NamedTuple):
    """Of a compile or a link."""

    command: str
    source: str  # empty for a link
    digest: bytes | None  # of an object that was really compiled
    generated_headers: frozenset[str] = frozenset()  # those that a compile read


@dataclass(frozen=True)
class FirstBuild:
    digests: dict[str, bytes]  # of the files that a rewrite must leave the same
    products: dict[str, Product]  # by output
    read_files: set[str]
    lines_run: set[Line]  # empty without a trace from CMake


@dataclass(frozen=True)
class Repeats:
    """What happened when CMake and the build ran again, with no change to any file."""

    renewed: set[str]
    unsteady: set[str]  # renewed with other bytes
    commands_change: bool
    last_commands: dict[str, str]  # of the compiles and links, by output


@dataclass(frozen=True)
class Verdicts:
    """The audit's."""

    costs: dict[str, Cost]  # by scenario
    wasted_steps: set[str]  # by output
    facts: list[Fact]
    standing: list[Finding]
    refuted: list[Finding]
    report: Report


@dataclass(frozen=True)
class Trial:
    first_build: FirstBuild
    repeats: Repeats
    verdicts: Verdicts
    stale: dict[Probe, set[str]] = field(default_factory=dict)  # what stayed spoiled

    def files_for(self, names: Iterable[str]) -> set[str]:
        return files_for(names, self.first_build.digests.keys())


def files_for(names: Iterable[str], files: Set[str]) -> set[str]:
    """The files behind the analysis's names, which may be partly unknown, or be folders."""
    wanted = set(names)
    vague = wanted - files
    return (wanted & files) | {path for path in files if any(may_be(name, path) for name in vague)}
