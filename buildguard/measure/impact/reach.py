"""The steps that follow a change, and what they cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from buildguard.common import paths
from buildguard.measure.buildsystem.consequences import Consequences, consequences
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.impact.mentions import own_command
from buildguard.results.causes import StepKind
from buildguard.results.impact import Cost

Rebuild = Consequences[None]  # of one change, so no label has to tell changes apart


def is_counted(edge: Edge) -> bool:
    """What runs on every build is not the cost of a change."""
    return edge.kind != StepKind.GROUP and not edge.always


class Reach:
    def __init__(
        self, graph: Graph, durations: Mapping[str, float], links: Mapping[str, str]
    ) -> None:
        """`links` has the symbolic links to built files, each with the path that is built."""
        self.graph = graph
        self.durations = durations
        self._readers = graph.readers(graph.named_files)
        for link, output in links.items():
            self._readers[output] = self.readers_of([output, link])
        _narrow_byproducts(graph.needed)

    def readers_of(self, changed: Iterable[str]) -> list[Edge]:
        readers = chain.from_iterable(filter(None, map(self._readers.get, changed)))
        return list(dict.fromkeys(readers))

    def next_steps(self, step: Edge) -> list[Edge]:
        return self.readers_of((*step.outputs, *step.byproducts)) if _passes_on(step) else []

    def of_files(self, changed: Iterable[str]) -> Rebuild:
        labelled = dict.fromkeys(changed)
        return consequences(self.graph, files=labelled, passes=_passes_on, readers=self._readers)

    def of_steps(self, steps: Iterable[Edge]) -> Rebuild:
        labelled = dict.fromkeys(steps, (None,))
        return consequences(self.graph, steps=labelled, passes=_passes_on, readers=self._readers)

    def cost(self, edges: Iterable[Edge], certain: Collection[Edge]) -> Cost:
        steps = list(filter(is_counted, edges))
        kinds = Counter(step.kind for step in steps)
        return Cost(
            compiles=kinds[StepKind.COMPILE],
            links=kinds[StepKind.LINK],
            commands=kinds[StepKind.CUSTOM],
            seconds=self._seconds(steps),
            at_most=any(step not in certain for step in steps),
        )

    def _seconds(self, steps: list[Edge]) -> float | None:
        times = [self.durations[step.output] for step in steps if step.output in self.durations]
        is_unknown = not times and (steps or not self.durations)
        return None if is_unknown else round(sum(times, 0.0), 3)


def _passes_on(edge: Edge, label: object = None) -> bool:
    """A step that runs on every build does too, since it writes other bytes after a change."""
    return not edge.is_collation


def _narrow_byproducts(edges: Iterable[Edge]) -> None:
    """Make does not say which of a target's commands writes a byproduct, but a command may."""
    by_target: dict[str, list[Edge]] = {}
    for edge in edges:
        if edge.byproducts:
            by_target.setdefault(edge.target, []).append(edge)
    for commands in by_target.values():
        own: dict[Edge, list[str]] = {command: [] for command in commands}
        candidates_for: dict[str, list[Edge]] = {}
        for command in commands:
            for path in command.byproducts:
                candidates_for.setdefault(path, []).append(command)
        for path, candidates in candidates_for.items():
            writers = [command for command in candidates if may_write(command, path)]
            for command in writers or candidates:
                own[command].append(path)
        for command in commands:
            command.byproducts = own[command]


def may_write(step: Edge, path: str) -> bool:
    return paths.name(path) in own_command(step) and path not in step.inputs
