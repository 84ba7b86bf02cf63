"""Build steps, and the causes that make them run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from buildguard.common.phrases import files_listed
from buildguard.results.findings import Finding, Place

StepKind = Literal["compile", "link", "custom"]


CauseKind = Literal[
    "same-bytes", "changed-bytes", "changed-command", "missing-output", "always-runs"
]


GroupKind = Literal[
    "newer",
    "changed-since",
    "same-bytes",
    "changed-command",
    "missing-output",
    "not-built",
    "always-runs",
    "unknown",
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
