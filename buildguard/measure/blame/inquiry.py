"""What every kind of evidence is given, and what it answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.accesses import Write
from buildguard.measure.evidence.call_index import CallIndex, TraceIndexes
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.measure.evidence.trace_file import Call, Trace
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.results.findings import Finding, Place, Role

_MOST_CALLS = 400

Stack = list[Place]  # a line of the project, then its callers


class Remark(StrEnum):
    NONE = ""
    LISTED_TOO_EARLY = "the first configure writes this source only after it has listed them"
    OUTSIDE_CMAKE = "this happens in the project's own commands, outside CMake"
    NOT_SPELLED_OUT = "no line spells out the change, but this one differs between the runs"
    GLOB_FINDS_OUTPUTS = "the build adds or removes files that this glob watches"
    FUTURE_TIMESTAMP = "the file's timestamp lies in the future; `touch` it, and check the clock"


@dataclass(frozen=True)
class Blamed:
    # The line to blame, then others that take part.
    places: list[Place] = field(default_factory=list)
    candidates: list[Place] = field(default_factory=list)  # lines that may be to blame instead
    finding: Finding | None = None
    remark: Remark = Remark.NONE
    writer: str = ""  # the program that was seen to write the file

    @property
    def culprit(self) -> Place | None:
        return self.places[0] if self.places else None

    @property
    def is_of_second_configure(self) -> bool:
        """Whether the fault shows only once in each build folder."""
        if self.remark is Remark.LISTED_TOO_EARLY:
            return True
        return self.finding is not None and self.finding.rule == "read-before-cached"


def stack_at(call: Call, layout: Layout) -> Stack:
    """Empty if no line of the project leads to the call."""
    places = (layout.place(each.file, each.line, Role.CALLER) for each in call.lineage())
    return [place for place in places if place]


def heads(stacks: Iterable[Stack], label: Role | str) -> list[Place]:
    """The innermost line of each stack."""
    return [stack[0].labelled(label) for stack in stacks]


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    """One root, and all that there is to go by."""

    root: Root
    graph: Graph
    traces: Sequence[Trace]
    writes: Sequence[Write] = ()  # to the root's file, as far as strace saw them
    after_commit: bool = False
    linted: LintKnowledge
    indexes: TraceIndexes
    wrapper: Wrapper | None

    @property
    def layout(self) -> Layout:
        return self.linted.layout

    @property
    def last_configure(self) -> CallIndex:
        """Only if there are traces."""
        return self.indexes.of(self.traces[-1])

    @cached_property
    def finding_about_file(self) -> Finding | None:
        return self.linted.finding_about(self.root.path) if self.root.path else None

    def stack(self, call: Call) -> Stack:
        return stack_at(call, self.layout)

    def stacks(self, calls: Sequence[Call], most: int | None = _MOST_CALLS) -> list[Stack]:
        return [stack for stack in map(self.stack, calls[:most]) if stack]

    def writer_places(self, calls: Sequence[Call]) -> list[Place]:
        """The first call with its callers, then the other calls."""
        stacks = self.stacks(calls)
        if not stacks:
            return []
        return [*stacks[0], *heads(stacks[1:], Role.OTHER_WRITER)]

    def is_hidden_from_trace(self, place: Place) -> bool:
        """No trace looks into a script that a child cmake runs. Only if there are traces."""
        return self.layout.measured(place.path) not in self.last_configure.lines

    def may_have_run(self, place: Place) -> bool:
        if not self.traces or self.is_hidden_from_trace(place):
            return True
        return self.indexes.has_run(place, self.traces)
