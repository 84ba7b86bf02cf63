"""Steps grouped by the file or flag behind them, for `why` and `watch`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from buildguard.measure.blame.causes import step_of
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.consequences import Consequences
from buildguard.measure.buildsystem.graph import STEP_KINDS, Graph
from buildguard.measure.evidence.lint_knowledge import Linted, line_of
from buildguard.results.causes import Cause, CauseKind, costliest_first


@dataclass
class Grouper:
    graph: Graph
    linted: Linted
    durations: Mapping[str, float]

    def _group(self, reason: Reason) -> Cause:
        producer = self.graph.producer.get(reason.path)
        if reason.kind == CauseKind.MISSING_OUTPUT and producer:
            places = self.linted.step(producer)
        else:
            places = self.linted.writer(reason.path) if reason.path else []
        if reason.kind == CauseKind.ALWAYS_RUNS and producer and not places:
            places = self.linted.step(producer)
        finding = self.linted.finding_about(reason.path) if reason.path else None
        return Cause(
            reason.kind,
            place=places[0] if places else None,
            finding=finding if places else None,
            difference=self.linted.layout.show_text(reason.difference),
        )

    def groups(self, reached: Consequences[Reason], by_file: bool = True) -> list[Cause]:
        """One group for each CMake line; without a line, one for each file if `by_file`."""
        groups: dict[object, Cause] = {}
        group_of: dict[Reason, Cause] = {}
        for reason in sorted(
            {reason for reasons in reached.possible.values() for reason in reasons}
        ):
            group = self._group(reason)
            subject = line_of(group.place) if group.place else reason.path * by_file
            group = group_of[reason] = groups.setdefault(
                (reason.kind, reason.difference, subject), group
            )
            group.files += [self.linted.layout.show(reason.path)] if reason.path else []
        for edge, reasons in reached.possible.items():
            if edge.kind in STEP_KINDS and not edge.always:
                step = step_of(edge, self.linted.layout, self.durations.get(edge.output), False)
                for group in {group_of[reason] for reason in reasons}:
                    group.steps.append(step)
                    group.at_most |= edge not in reached.certain
        return costliest_first(group for group in groups.values() if group.steps)
