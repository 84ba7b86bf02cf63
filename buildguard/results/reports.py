"""What a run of lint or audit found."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from buildguard.common import paths
from buildguard.results.causes import Cause, Step, compiles_in, cost_measure
from buildguard.results.findings import Finding, Severity


class ScenarioKind(StrEnum):
    NOOP = "noop"
    RECONFIGURE = "reconfigure"
    COMMIT = "commit"
    EDIT = "edit"


class Basis(StrEnum):
    MEASURED = "measured"
    WORKED_OUT = "worked out"


@dataclass
class Answer:
    """What `why` found."""

    root: str
    pending: list[Cause]
    last: list[Cause] | None  # None without a log
    cmake_inputs: list[str]  # those that will make CMake run first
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
    def wasted(self) -> list[Step]:
        return [step for step in self.steps if step.wasted]

    @property
    def is_allowed(self) -> bool:
        return self.allowance is not None and compiles_in(self.wasted) <= self.allowance

    @property
    def fails(self) -> bool:
        return not self.is_allowed and any(cause.new is not False for cause in self.causes)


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
    sources: int | None = None  # how many compiles a clean build has
    drift: list[str] = field(default_factory=list)
    pending: list[Step] = field(default_factory=list)  # what the user's build had yet to do
    changed: list[str] = field(
        default_factory=list
    )  # files of the user's that the audit left changed

    @property
    def fails(self) -> bool:
        return any(f.fails(self.fail_on) for f in self.findings) or any(
            s.fails for s in self.scenarios
        )

    @property
    def causes(self) -> list[Cause]:
        return [cause for scenario in self.scenarios for cause in scenario.causes]

    def relative(self, path: str) -> str:
        return paths.relative(path, self.root) if paths.is_absolute(path) else path

    def worst_causes(self) -> list[tuple[Cause, list[str]]]:
        """Each cause once, as it was in the scenario where it cost most, with all its scenarios."""
        groups: dict[object, list[tuple[Cause, str]]] = {}
        for scenario in self.scenarios:
            for cause in scenario.causes:
                key = (
                    (cause.place.path, cause.place.line)
                    if cause.place
                    else (cause.kind, *cause.files[:1])
                )
                groups.setdefault(key, []).append((cause, scenario.name))
        cost = cost_measure(self.causes)
        worst = [
            (max((c for c, _ in group), key=cost), [name for _, name in group])
            for group in groups.values()
        ]
        return sorted(
            worst, key=lambda pair: (pair[0].new is not False, cost(pair[0])), reverse=True
        )
