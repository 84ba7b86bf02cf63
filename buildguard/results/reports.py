"""What a run of lint or audit found."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from buildguard.common import paths
from buildguard.results.causes import Cause, CostRank, Step, compiles_in, cost_measure
from buildguard.results.findings import Finding, Place, Severity


class ScenarioKind(StrEnum):
    NOOP = "noop"
    RECONFIGURE = "reconfigure"
    COMMIT = "commit"
    EDIT = "edit"


# There may be several edits, so such a scenario's name goes on with its file.
EDIT_PREFIX = f"{ScenarioKind.EDIT}:"


class Basis(StrEnum):
    MEASURED = "measured"
    WORKED_OUT = "worked out"


@dataclass
class Answer:
    """What `why` found."""

    root: str
    targets: list[str]  # empty for the default build
    pending: list[Cause]
    not_entered: list[Cause]  # out of date in external projects, which the build passes by
    last: list[Cause] | None  # None without a log
    cmake_inputs: list[str]  # those that will make CMake run first
    cmake_inputs_writer: str  # the git command that wrote them all, if one did
    skipped: list[str]


@dataclass
class Scenario:
    name: str
    steps: list[Step] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    basis: Basis = Basis.MEASURED
    allowance: int | None = None
    base_compiles: int | None = None  # wasted compiles before the change

    @property
    def kind(self) -> ScenarioKind:
        return ScenarioKind(self.name.partition(":")[0])

    @property
    def wasted(self) -> list[Step]:
        return [step for step in self.steps if step.wasted]

    @property
    def useful(self) -> list[Step]:
        return [step for step in self.steps if not step.wasted]

    @property
    def is_allowed(self) -> bool:
        return self.allowance is not None and compiles_in(self.wasted) <= self.allowance

    @property
    def fails(self) -> bool:
        return not self.is_allowed and any(cause.new is not False for cause in self.causes)


class RecurringCause(NamedTuple):
    cause: Cause  # as it was where it cost most; if it is new in some scenarios, in those
    scenarios: list[str]


@dataclass
class Report:
    command: Literal["lint", "audit"]
    root: str
    findings: list[Finding] = field(default_factory=list)
    scenarios: list[Scenario] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # what was not checked, and why
    files: int = 0
    silenced: int = 0
    fail_on: Severity = Severity.WARNING
    base: str | None = None
    method: str = ""
    is_traced: bool = False  # whether file accesses were seen, and with them missed rebuilds
    checks: list[str] = field(default_factory=list)  # the rules and other checks that ran
    sources: int | None = None  # how many compiles a clean build has
    source_files: list[str] = field(default_factory=list)  # one for each of those
    drift: list[str] = field(default_factory=list)
    pending: list[Step] = field(default_factory=list)  # what the user's build had yet to do
    changed: list[str] = field(default_factory=list)  # the user's files that were left changed

    @property
    def fails(self) -> bool:
        has_failing_finding = any(finding.fails(self.fail_on) for finding in self.findings)
        return has_failing_finding or any(scenario.fails for scenario in self.scenarios)

    @property
    def causes(self) -> list[Cause]:
        return [cause for scenario in self.scenarios for cause in scenario.causes]

    @property
    def missed_rebuilds(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_missed_rebuild]

    def relative(self, path: str) -> str:
        return paths.relative(path, self.root) if paths.is_absolute(path) else path

    def where(self, place: Place) -> str:
        return f"{self.relative(place.path)}:{place.line}"

    def worst_causes(self) -> list[RecurringCause]:
        """Each cause once. The new ones come first, and of those the costliest."""
        cost = cost_measure(self.causes)

        def urgency(cause: Cause) -> tuple[bool, CostRank]:
            return cause.new is not False, cost(cause)

        found: dict[Hashable, RecurringCause] = {}
        for scenario in self.scenarios:
            for cause in scenario.causes:
                key = _identity(cause)
                worst, names = found.get(key, RecurringCause(cause, []))
                found[key] = RecurringCause(max(worst, cause, key=urgency), [*names, scenario.name])
        return sorted(found.values(), key=lambda each: urgency(each.cause), reverse=True)


def _identity(cause: Cause) -> Hashable:
    """What stays the same from one scenario to the next."""
    if cause.place:
        return cause.place.path, cause.place.line
    return cause.kind, *cause.files[:1]
