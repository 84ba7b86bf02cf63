"""From the file or flag that started a rebuild to the project's line."""

from __future__ import annotations

import difflib
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.analysis.effects.tools import Tools
from buildguard.common.files import mtime_of
from buildguard.measure.blame.flag_lines import calls_behind
from buildguard.measure.blame.roots import Root
from buildguard.measure.blame.wrapper_lines import first_line, wrapper_line
from buildguard.measure.buildsystem.build_folder import CMAKES_OWN
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.call_index import Traced
from buildguard.measure.evidence.lint_knowledge import VALUE_RULES, Line, Linted, line_of, stack_of
from buildguard.measure.evidence.trace_file import Call, Trace
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.findings import Finding, Place, Role, Severity

_MOST_CALLS, _MOST_DIFFERENCE = 400, 12
_LISTED_TOO_EARLY = "the first configure writes this source only after it has listed them"
_OUTSIDE = "this happens in the project's own commands, outside CMake"


@dataclass
class Blamed:
    places: list[Place] = field(
        default_factory=list
    )  # the line to blame, then others that take part
    candidates: list[Place] = field(default_factory=list)
    finding: Finding | None = None
    remark: str = ""

    @property
    def is_of_second_configure(self) -> bool:
        """Whether the fault shows only once in each build folder."""
        return self.remark == _LISTED_TOO_EARLY or bool(
            self.finding and self.finding.rule == "read-before-cached"
        )


def difference_of(root: Root) -> list[str]:
    if root.kind == CauseKind.CHANGED_COMMAND:
        lines = [
            f"{sign} {' '.join(words)}"
            for sign, words in (("-", root.removed), ("+", root.added))
            if words
        ]
        return lines or ["the same words, in another order"]
    change = root.change
    if root.kind != CauseKind.CHANGED_BYTES or not (change and change.before and change.after):
        return []
    if change.before.text is None or change.after.text is None:
        return [f"{change.before.stamp.size:,} bytes became {change.after.stamp.size:,}"]
    old, new = (
        os.fsdecode(text).splitlines()[:20_000] for text in (change.before.text, change.after.text)
    )
    lines = [
        line
        for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        if not line.startswith("@@")
    ]
    return [f"{line[0]} {line[1:300]}" for line in lines[:_MOST_DIFFERENCE]]


class Blame:
    def __init__(self, linted: Linted, wrapper: Wrapper | None = None) -> None:
        self.linted, self.layout, self.wrapper = linted, linted.layout, wrapper
        self.tools = Tools(linted.survey.config.generators)
        self._traced: dict[Trace, Traced] = {}

    def traced(self, trace: Trace) -> Traced:
        if trace not in self._traced:
            self._traced[trace] = Traced(trace, self.layout, self.tools)
        return self._traced[trace]

    def stack(self, call: Call) -> list[Place]:
        places = (self.layout.place(each.file, each.line, Role.CALLER) for each in call.lineage())
        return [place for place in places if place]

    def _places(self, calls: Sequence[Call]) -> list[Place]:
        stacks = [stack for call in calls[:_MOST_CALLS] if (stack := self.stack(call))]
        others = (stack[0].labelled(Role.OTHER_WRITER) for stack in stacks[1:])
        return [*stacks[0], *others] if stacks else []

    def of(
        self, root: Root, graph: Graph, traces: Sequence[Trace], after_commit: bool = False
    ) -> Blamed:
        if root.kind == CauseKind.CHANGED_COMMAND:
            blamed = self._command(root, graph, traces)
        elif root.step:
            blamed = Blamed(self._step(root.step, graph, traces))
        else:
            blamed = self._file(root, traces)
            if not blamed.places and (CMAKES_OWN.search(root.path) or not root.change):
                # Nobody can be blamed for a file of CMake's, or one that never exists, but the command that needs it.
                readers = (
                    edge
                    for edge in graph.needed
                    if edge.kind == StepKind.CUSTOM and root.path in edge.reads
                )
                blamed = next(
                    (Blamed(self._step(edge.output, graph, traces)) for edge in readers), blamed
                )
        if root.kind in (CauseKind.CHANGED_BYTES, CauseKind.CHANGED_COMMAND):
            self._follow_value(blamed, root, traces, after_commit)
        if not blamed.places and (mtime_of(root.path) or 0) > time.time_ns():
            blamed.remark = (
                "the file's timestamp lies in the future; `touch` it, and check the clock"
            )
        if not blamed.finding:
            self._join_finding(blamed, root, traces)
        return blamed

    def _step(self, output: str, graph: Graph, traces: Sequence[Trace]) -> list[Place]:
        edge = graph.producer.get(output)
        if not edge:
            return []
        is_traced = traces and not self.linted.is_inner(output)
        if edge.kind == StepKind.LINK:
            return (
                self._places(self.traced(traces[-1]).events.get(edge.target, []))
                if is_traced
                else []
            )
        call = (
            self.traced(traces[-1]).step(edge.outputs, edge.target, edge.always)
            if is_traced
            else None
        )
        if not call:
            return self.linted.step(edge)
        events = (
            self.traced(traces[-1]).events.get(edge.target, [])
            if call.name == "add_custom_target"
            else []
        )
        attached = [
            place.labelled(Role.COMMAND) for event in events for place in self.stack(event)[:1]
        ]
        if attached and "COMMAND" not in call.words:
            return [
                *self.stack(events[0]),
                *attached[1:],
                *(p.labelled(Role.TARGET) for p in self.stack(call)[:1]),
            ]
        return [*self.stack(call)[:1], *attached, *self.stack(call)[1:]]

    def _file(self, root: Root, traces: Sequence[Trace]) -> Blamed:
        if traces and root.change and not root.by_build:
            calls, others = self.traced(traces[-1]).writers(root.change)
            if places := self._places(calls):
                return Blamed(places, [stack[0] for call in others if (stack := self.stack(call))])
        is_known = self.linted.finding_about(root.path)
        if self.wrapper and (
            place := wrapper_line(self.wrapper, root) or (not is_known and self._wrapper_setting())
        ):
            return Blamed([place], remark=_OUTSIDE)
        # Where a trace shows no writer, a line that only could be one is not blamed.
        return Blamed(self.linted.writer(root.path) if is_known or not traces else [])

    def _wrapper_setting(self) -> Place | None:
        return first_line([self.linted.survey.config.path], [r"^\s*(?:configure|build):"])

    def _command(self, root: Root, graph: Graph, traces: Sequence[Trace]) -> Blamed:
        if traces and root.added and root.added[0] in graph.read_files:  # a new source
            if places := self._places(
                [call for call, _ in self.traced(traces[-1]).done_to(root.added[0])]
            ):
                return Blamed(places, remark=_LISTED_TOO_EARLY)
        calls, is_named = calls_behind(root, traces, self.layout)
        stacks = [stack for call in calls[:_MOST_CALLS] if (stack := self.stack(call))]
        if root.step and (step := self._step(root.step, graph, traces)):
            return Blamed(
                [
                    *step,
                    *(stack[0].labelled(Role.PASSER) for stack in stacks if is_named),
                ]
            )
        if not stacks:
            return Blamed()
        others = [stack[0].labelled(Role.PASSER if is_named else "") for stack in stacks[1:]]
        if is_named:
            return Blamed([*stacks[0], *others])
        return Blamed(
            stacks[0],
            others,
            remark="no line spells out the change, but this one differs between the runs",
        )

    def is_traced(self, place: Place, traces: Sequence[Trace]) -> bool:
        """The first configure counts too: a line that a guard later skips has run."""
        file = self.layout.measured(place.path)
        return any(
            place.line in self.traced(trace).lines.get(file, ())
            for trace in (*traces[-1:], *traces[:1])
        )

    def _may_have_run(self, place: Place, traces: Sequence[Trace]) -> bool:
        """No trace looks into a script that a child cmake runs."""
        is_hidden = (
            not traces or self.layout.measured(place.path) not in self.traced(traces[-1]).lines
        )
        return is_hidden or self.is_traced(place, traces)

    def _follow_value(
        self, blamed: Blamed, root: Root, traces: Sequence[Trace], after_commit: bool
    ) -> None:
        """Moves the blame from the line that passes a changing value on to the line that it came from."""
        rules = [rule for rule in VALUE_RULES if after_commit or rule != "commit-hash-spread"]
        lines: list[Line] = [
            line_of(place) for place in blamed.places if place.role is not Role.CALLER
        ]
        lines += map(line_of, (*blamed.places[:1], *blamed.candidates))
        about = self.linted.finding_about(root.path) if root.path else None
        findings = self.linted.findings_at(lines, rules) + (
            [about] if about and about.rule in rules else []
        )
        if (
            not blamed.places and not root.path and len(traces) != 1
        ):  # flags that no line spells out
            every = (
                item.finding
                for item in self.linted.diagnoses
                if item.finding.severity != Severity.NOTE
            )
            findings = [finding for finding in every if finding.rule in rules]
        findings = [finding for finding in findings if self._may_have_run(finding.place, traces)]
        findings.sort(
            key=lambda f: (
                f.severity == Severity.NOTE,
                (f.rule == "commit-hash-spread") != after_commit,
            )
        )
        kinds = (
            ("commit", "clock", "random", "process")
            if after_commit
            else ("clock", "random", "process")
        )
        stacks = [
            stack
            for site in self.linted.origins(lines, kinds)
            if self._may_have_run((stack := stack_of(site))[0], traces)
        ]
        sinks = [place.labelled(Role.SINK) for place in blamed.places[:1]]
        if findings:
            blamed.finding = findings[0]
            blamed.candidates += [f.place for f in findings[1:] if not blamed.places]
            blamed.places = [findings[0].place, *sinks, *blamed.places[1:]]
        elif stacks:
            blamed.candidates += [stack[0] for stack in stacks[1:]]
            blamed.places = [*stacks[0], *sinks, *blamed.places[1:]]
        elif self.wrapper and not root.path:
            if place := wrapper_line(self.wrapper, root) or (
                not blamed.places and self._wrapper_setting()
            ):
                blamed.places, blamed.remark = [place, *sinks], _OUTSIDE

    def _join_finding(self, blamed: Blamed, root: Root, traces: Sequence[Trace]) -> None:
        if not blamed.places:
            return
        here = line_of(blamed.places[0])
        about = self.linted.finding_about(root.path) if root.path else None
        lines = [
            here,
            *(line_of(place) for place in blamed.places if place.role is Role.TARGET),
        ]
        near = [f for f in self.linted.findings_at(lines) if f.rule not in VALUE_RULES]
        is_own = about and (about in near or here == line_of(about.place))
        finding = about if is_own else next((f for f in near if line_of(f.place) in lines), None)
        finding = finding or next((f for f in near if f.rule == "repeated-external-step"), None)
        if not finding and about and self.linted.is_inner(root.path):
            finding = about
        blamed.finding = finding
        if finding and line_of(finding.place) != here:
            # The trace sees neither into a child cmake nor from a download back to its declaration.
            file = self.layout.measured(finding.place.path)
            is_hidden = traces and file not in self.traced(traces[-1]).lines
            if is_hidden or finding.rule == "repeated-external-step":
                blamed.places = [
                    finding.place,
                    blamed.places[0].labelled(Role.CALLER),
                    *blamed.places[1:],
                ]
