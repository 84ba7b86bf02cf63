"""What a run of lint or audit found."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from buildguard import paths
from buildguard.findings import Finding, Place
from buildguard.wording import files_listed

StepKind = Literal["compile", "link", "custom"]
CauseKind = Literal["same-bytes", "changed-bytes", "changed-command", "missing-output", "always-runs"]
GroupKind = Literal[
    "newer", "changed-since", "same-bytes", "changed-command", "missing-output", "not-built", "always-runs", "unknown"
]
_EFFECTS = {
    "same-bytes": "rewrites {} with the same bytes",
    "changed-bytes": "changes the content of {}",
    "changed-command": "changes the command line",
    "missing-output": "leaves {} missing",
    "always-runs": "runs on every build and renews {}",
}


@dataclass(eq=False)
class Step:
    kind: StepKind
    target: str
    output: str
    seconds: float | None  # None where no time was measured
    wasted: bool


def total_seconds(steps: Iterable[Step]) -> float | None:
    times = [step.seconds for step in steps if step.seconds is not None]
    return round(sum(times), 3) if times else None


def compiles_in(steps: Iterable[Step]) -> int:
    return sum(step.kind == "compile" for step in steps)


@dataclass(eq=False, kw_only=True)
class Chain:
    """Files, and the steps that they lead to."""

    files: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def compiles(self) -> int:
        return compiles_in(self.steps)

    @property
    def seconds(self) -> float | None:
        return total_seconds(self.steps)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(step.target for step in self.steps if step.target))


Cost = tuple[float, int, float, int]
AnyChain = TypeVar("AnyChain", bound=Chain)


def cost_measure(chains: Iterable[Chain]) -> Callable[[Chain], Cost]:
    """By time only if every compile has one. Otherwise a timed generator would outrank any number of compiles."""
    compiles = (step for chain in chains for step in chain.steps if step.kind == "compile")
    is_timed = all(step.seconds is not None for step in compiles)

    def cost(chain: Chain) -> Cost:
        seconds = chain.seconds or 0
        return seconds if is_timed else 0, chain.compiles, seconds, len(chain.steps)

    return cost


def costliest_first(chains: Iterable[AnyChain]) -> list[AnyChain]:
    listed = list(chains)
    return sorted(listed, key=cost_measure(listed), reverse=True)


@dataclass(eq=False)
class Cause(Chain):
    kind: CauseKind
    place: Place | None
    stack: list[Place] = field(default_factory=list)  # callers, and other lines that take part
    alone: list[Step] = field(default_factory=list)  # the steps that have no other cause
    difference: str = ""
    candidates: list[Place] = field(default_factory=list)  # other lines that may be the writer
    remark: str = ""
    finding: Finding | None = None
    new: bool | None = None

    @property
    def effect(self) -> str:
        return _EFFECTS[self.kind].format(files_listed(self.files) or "a file")

    @property
    def cacheable(self) -> bool:
        """Whether a compiler cache could hide the compiles."""
        return self.kind not in ("changed-bytes", "changed-command")


@dataclass(eq=False)
class Group(Chain):
    """What `why` and `watch` report."""

    kind: GroupKind
    place: Place | None
    rule: str | None
    difference: str = ""  # of a changed command
    at_most: bool = False  # some steps lie behind one that may change nothing


@dataclass
class Answer:
    """What `why` found."""

    root: str
    pending: list[Group]
    last: list[Group] | None  # None without a log
    cmake_inputs: list[str]  # those that will make CMake run first
    skipped: list[str]


@dataclass
class Scenario:
    name: str
    steps: list[Step] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    basis: Literal["measured", "worked out"] = "measured"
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
    fail_on: str = "warning"
    base: str | None = None
    method: str = ""
    sources: int | None = None  # how many compiles a clean build has
    drift: list[str] = field(default_factory=list)
    pending: list[Step] = field(default_factory=list)  # what the user's build had yet to do
    changed: list[str] = field(default_factory=list)  # files of the user's that the audit left changed

    @property
    def fails(self) -> bool:
        return any(f.fails(self.fail_on) for f in self.findings) or any(s.fails for s in self.scenarios)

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
                key = (cause.place.path, cause.place.line) if cause.place else (cause.kind, *cause.files[:1])
                groups.setdefault(key, []).append((cause, scenario.name))
        cost = cost_measure(self.causes)
        worst = [(max((c for c, _ in group), key=cost), [name for _, name in group]) for group in groups.values()]
        return sorted(worst, key=lambda pair: (pair[0].new is not False, cost(pair[0])), reverse=True)
