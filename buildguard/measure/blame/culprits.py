"""From the file or flag that started a rebuild to the project's line: which evidence beats which.

A kind of evidence is a function that names a line or returns None. In each list below, the first
that names one wins, and the rest are not asked.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from buildguard.analysis.effects.tools import Tools
from buildguard.common.files import mtime_of
from buildguard.measure.blame import file_lines, flag_lines, step_lines, value_lines, wrapper_lines
from buildguard.measure.blame.inquiry import Blamed, Inquiry, Remark
from buildguard.measure.blame.matching_finding import with_finding
from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.accesses import Write
from buildguard.measure.evidence.call_index import CallIndex, TraceIndexes
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.results.causes import CauseKind
from buildguard.results.findings import Place

Evidence = Callable[[Inquiry], Blamed | None]
# Is also given the line that passes the value into the build, if one was found.
OriginEvidence = Callable[[Inquiry, Blamed], Blamed | None]

_FOR_A_FILE: Sequence[Evidence] = (
    file_lines.traced_writer,
    file_lines.glob_that_changed,
    wrapper_lines.script_that_ran_writer,
    wrapper_lines.script_that_names_file,
    wrapper_lines.setting_for_unknown_file,
    file_lines.linted_writer,
    step_lines.command_that_needs_file,
)
_FOR_A_STEP: Sequence[Evidence] = (step_lines.declared_step,)
_FOR_A_COMMAND_LINE: Sequence[Evidence] = (
    flag_lines.writer_of_new_source,
    flag_lines.changed_custom_command,
    flag_lines.call_that_differs,
)
# Where bytes or flags really changed, the value's origin beats all the lines above.
_FOR_A_VALUE: Sequence[OriginEvidence] = (
    value_lines.finding_about_value,
    value_lines.modelled_origin,
    wrapper_lines.script_that_sets_flag,
)


class Blame:
    def __init__(self, linted: LintKnowledge, wrapper: Wrapper | None = None) -> None:
        self.linted = linted
        self.layout = linted.layout
        self._wrapper = wrapper
        self._indexes = TraceIndexes(self.layout, Tools(linted.survey.config.generators))

    def traced(self, trace: Trace) -> CallIndex:
        return self._indexes.of(trace)

    def is_traced(self, place: Place, traces: Sequence[Trace]) -> bool:
        return self._indexes.has_run(place, traces)

    def of(
        self,
        root: Root,
        graph: Graph,
        traces: Sequence[Trace],
        writes: Sequence[Write] = (),
        after_commit: bool = False,
    ) -> Blamed:
        inquiry = replace(
            self._inquiry(root, graph, traces), writes=writes, after_commit=after_commit
        )
        blamed = _nearest_line(inquiry)
        if root.kind.is_real_change:
            blamed = _origin_of_value(inquiry, blamed)
        if not blamed.places:
            blamed = _unplaced(root)
        elif not blamed.finding:
            blamed = with_finding(inquiry, blamed)
        return replace(blamed, writer=_writer_among(writes))

    def declaration_of(self, step: Edge, graph: Graph, traces: Sequence[Trace]) -> list[Place]:
        """The line that declares a custom step, then others that take part."""
        root = Root(CauseKind.UNKNOWN, step=step.output)
        return _nearest_line(self._inquiry(root, graph, traces)).places

    def _inquiry(self, root: Root, graph: Graph, traces: Sequence[Trace]) -> Inquiry:
        return Inquiry(
            root=root,
            graph=graph,
            traces=traces,
            linted=self.linted,
            indexes=self._indexes,
            wrapper=self._wrapper,
        )


def _writer_among(writes: Sequence[Write]) -> str:
    """Empty if CMake itself wrote the file, since then the line says it all."""
    if not writes or writes[-1].program.is_configure:
        return ""
    return writes[-1].program.label


def _evidence_for(root: Root) -> Sequence[Evidence]:
    if root.kind == CauseKind.CHANGED_COMMAND:
        return _FOR_A_COMMAND_LINE
    return _FOR_A_STEP if root.step else _FOR_A_FILE


def _nearest_line(inquiry: Inquiry) -> Blamed:
    for evidence in _evidence_for(inquiry.root):
        if blamed := evidence(inquiry):
            return blamed
    return Blamed()


def _origin_of_value(inquiry: Inquiry, nearest: Blamed) -> Blamed:
    for evidence in _FOR_A_VALUE:
        if blamed := evidence(inquiry, nearest):
            return blamed
    return nearest


def _unplaced(root: Root) -> Blamed:
    is_in_future = (mtime_of(root.path) or 0) > time.time_ns()
    return Blamed(remark=Remark.FUTURE_TIMESTAMP if is_in_future else Remark.NONE)
