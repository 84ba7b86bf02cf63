"""Build steps, and the causes that make them run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeVar

from buildguard.common.phrases import files_listed
from buildguard.results.findings import Check, Finding, Place

MOST_OTHER_LINES = 20  # that a cause lists beside its own


class StepKind(StrEnum):
    COMPILE = "compile"
    LINK = "link"
    CUSTOM = "custom"
    CONFIGURE = "configure"  # the build ran CMake
    # These two stand in a build graph, and in no report.
    HELPER = "helper"  # a step of CMake's own, such as a dependency scan
    GROUP = "group"  # runs nothing


class CauseKind(StrEnum):
    SAME_BYTES = "same-bytes"
    CHANGED_BYTES = "changed-bytes"
    CHANGED_COMMAND = "changed-command"
    MISSING_OUTPUT = "missing-output"
    ALWAYS_RUNS = "always-runs"
    UNREAD_INPUT = "unread-input"
    # Only `why` gives these: it has timestamps to go by, and no earlier bytes.
    NEWER = "newer"
    CHANGED_SINCE = "changed-since"  # a likely reason that has changed again
    NOT_BUILT = "not-built"
    UNKNOWN = "unknown"

    @property
    def is_real_change(self) -> bool:
        return self in (CauseKind.CHANGED_BYTES, CauseKind.CHANGED_COMMAND)


_EFFECTS = {
    CauseKind.SAME_BYTES: "rewrites {} with the same bytes",
    CauseKind.CHANGED_BYTES: "changes the content of {}",
    CauseKind.CHANGED_COMMAND: "changes the command line",
    CauseKind.MISSING_OUTPUT: "leaves {} missing",
    CauseKind.ALWAYS_RUNS: "runs on every build and rewrites {}",
    CauseKind.UNREAD_INPUT: "depends on {}, which it never reads",
}


@dataclass(eq=False)
class Step:
    kind: StepKind
    target: str
    output: str
    seconds: float | None  # None where no time was measured
    wasted: bool
    source_file: str = ""  # of a compile


def total_seconds(steps: Iterable[Step]) -> float | None:
    times = [step.seconds for step in steps if step.seconds is not None]
    return round(sum(times), 3) if times else None


def compiles_in(steps: Iterable[Step]) -> int:
    return sum(step.kind == StepKind.COMPILE for step in steps)


def links_in(steps: Iterable[Step]) -> int:
    return sum(step.kind == StepKind.LINK for step in steps)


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
    def runs_cmake(self) -> bool:
        return any(step.kind == StepKind.CONFIGURE for step in self.steps)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(step.target for step in self.steps if step.target))


class CostRank(NamedTuple):
    """Compares by its fields in order."""

    ranking_seconds: float  # 0 where times cannot be compared
    compiles: int
    seconds: float
    steps: int


AnyChain = TypeVar("AnyChain", bound=Chain)


def cost_measure(chains: Iterable[Chain]) -> Callable[[Chain], CostRank]:
    """By time only if every compile has one, or a timed generator would outrank them all."""
    compiles = (step for chain in chains for step in chain.steps if step.kind == StepKind.COMPILE)
    is_timed = all(step.seconds is not None for step in compiles)

    def cost(chain: Chain) -> CostRank:
        seconds = chain.seconds or 0
        return CostRank(seconds if is_timed else 0, chain.compiles, seconds, len(chain.steps))

    return cost


def costliest_first(chains: Iterable[AnyChain]) -> list[AnyChain]:
    listed = list(chains)
    return sorted(listed, key=cost_measure(listed), reverse=True)


@dataclass(eq=False)
class Cause(Chain):
    """A CMake line, or else a file or a flag, and the steps that it makes run."""

    kind: CauseKind
    place: Place | None
    stack: list[Place] = field(default_factory=list)  # callers, and other lines that take part
    alone: list[Step] = field(default_factory=list)  # the steps that have no other cause
    difference: str = ""
    candidates: list[Place] = field(default_factory=list)  # other lines that may be the writer
    remark: str = ""
    writer: str = ""  # the program that was seen to write the files, unless CMake itself did
    check: Check | None = None  # the one without which it would not have been found
    finding: Finding | None = None
    new: bool | None = None
    unchecked_in_base: bool = False
    at_most: bool = False  # some steps lie behind one that may change nothing

    @property
    def effect(self) -> str:
        effect = _EFFECTS[self.kind].format(files_listed(self.files) or "a file")
        return f"{effect}, so the build runs CMake again" if self.runs_cmake else effect

    @property
    def cacheable(self) -> bool:
        """Whether a compiler cache could hide the compiles."""
        return not self.kind.is_real_change
