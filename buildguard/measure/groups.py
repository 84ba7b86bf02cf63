"""Steps grouped by the file or flag behind them, for `why` and `watch`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from buildguard.measure.causes import step_of
from buildguard.measure.graph import STEP_KINDS, Edge, Graph
from buildguard.measure.linted import Linted, line_of
from buildguard.results import Group, GroupKind


class Reason(NamedTuple):
    kind: GroupKind
    path: str = ""


@dataclass
class Grouper:
    graph: Graph
    linted: Linted
    durations: Mapping[str, float]

    def _group(self, reason: Reason) -> Group:
        producer = self.graph.producer.get(reason.path)
        if reason.kind == "missing-output" and producer:
            places = self.linted.step(producer)
        else:
            places = self.linted.writer(reason.path) if reason.path else []
        finding = self.linted.finding_about(reason.path) if reason.path else None
        return Group(reason.kind, places[0] if places else None, finding.rule if finding and places else None)

    def groups(self, reached: Mapping[Edge, set[Reason]], by_file: bool = True) -> list[Group]:
        """One group for each CMake line; without a line, one for each file if `by_file`."""
        groups: dict[object, Group] = {}
        group_of: dict[Reason, Group] = {}
        for reason in sorted({reason for reasons in reached.values() for reason in reasons}):
            group = self._group(reason)
            key = reason.kind, line_of(group.place) if group.place else reason.path * by_file
            group = group_of[reason] = groups.setdefault(key, group)
            group.files += [self.linted.layout.show(reason.path)] if reason.path else []
        for edge, reasons in reached.items():
            if edge.kind in STEP_KINDS and not edge.always:
                step = step_of(edge, self.linted.layout, self.durations.get(edge.output), False)
                for group in {group_of[reason] for reason in reasons}:
                    group.steps.append(step)
        return sorted((group for group in groups.values() if group.steps), key=lambda g: g.cost, reverse=True)
