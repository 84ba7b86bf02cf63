"""Steps grouped by the file or flag behind them, for `why` and `watch`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from buildguard.measure.blame.causes import step_of
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.consequences import Consequences
from buildguard.measure.buildsystem.graph import STEP_KINDS, Graph
from buildguard.measure.evidence.lint_knowledge import LintKnowledge, line_of
from buildguard.results.causes import Cause, CauseKind, costliest_first
from buildguard.results.findings import Place


@dataclass
class CauseFinder:
    graph: Graph
    linted: LintKnowledge
    durations: Mapping[str, float]

    def causes(self, reached: Consequences[Reason], by_file: bool = True) -> list[Cause]:
        """One cause for each CMake line; without a line, one for each file if `by_file`."""
        reasons = set[Reason]().union(*reached.possible.values())
        cause_of = self._causes_by_reason(sorted(reasons), by_file)
        for edge, own in reached.possible.items():
            if edge.kind not in STEP_KINDS or edge.always:
                continue
            step = step_of(edge, self.linted.layout, self.durations.get(edge.output), wasted=False)
            for cause in {cause_of[reason] for reason in own}:
                cause.steps.append(step)
                cause.at_most |= edge not in reached.certain
        causes = dict.fromkeys(cause_of.values())
        return costliest_first(cause for cause in causes if cause.steps)

    def _causes_by_reason(self, reasons: list[Reason], by_file: bool) -> dict[Reason, Cause]:
        causes: dict[object, Cause] = {}
        cause_of: dict[Reason, Cause] = {}
        for reason in reasons:
            cause = self._cause(reason)
            file = reason.path if by_file else ""
            subject = line_of(cause.place) if cause.place else file
            cause = causes.setdefault((reason.kind, reason.difference, subject), cause)
            if reason.path:
                cause.files.append(self.linted.layout.show(reason.path))
            cause_of[reason] = cause
        return cause_of

    def _cause(self, reason: Reason) -> Cause:
        places = self._places(reason)
        is_placed_file = places and reason.path
        return Cause(
            reason.kind,
            place=places[0] if places else None,
            finding=self.linted.finding_about(reason.path) if is_placed_file else None,
            difference=self.linted.layout.show_text(reason.difference),
        )

    def _places(self, reason: Reason) -> list[Place]:
        producer = self.graph.producer.get(reason.path)
        if producer and reason.kind == CauseKind.MISSING_OUTPUT:
            return self.linted.step(producer)
        writer = self.linted.writer(reason.path) if reason.path else []
        if producer and reason.kind == CauseKind.ALWAYS_RUNS:
            return writer or self.linted.step(producer)
        return writer
