"""What leads to a step in one build folder: what makes it run, and what is built before it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property, lru_cache

from buildguard.measure.audit.missed.project_files import ProjectFiles, behind_cache
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.observations import Observations
from buildguard.results.causes import StepKind

# The steps of a target come one after another and wait for the same, so a few answers will do.
_ORDERS_KEPT = 16


class Flow:
    """Files go by the names that a trace gives them."""

    def __init__(
        self, graph: Graph, observed: Observations, files: ProjectFiles, recurring: Set[str]
    ) -> None:
        """`recurring` are the outputs of the steps that were seen to run on every build."""
        self.graph = graph
        self._observed = observed
        self._files = files
        self._recurring = recurring
        self._built_before = lru_cache(_ORDERS_KEPT)(self._find_built_before)

    @cached_property
    def writers(self) -> dict[str, list[Edge]]:
        """The step that declares a file, or else those that were seen to write it."""
        writers: dict[str, list[Edge]] = {}
        for edge in self.graph.needed:
            if seen := self._observed.of(edge):
                for path in seen.writes:
                    writers.setdefault(path, []).append(edge)
        return writers | {path: [edge] for path, edge in self.declared.items()}

    def creators_of(self, path: str) -> list[Edge]:
        """The writers that it takes for the file to exist. A checked-in file needs none."""
        writers = self.writers.get(path, [])
        return [] if writers and self._files.is_tracked(path) else writers

    @cached_property
    def declared(self) -> dict[str, Edge]:
        steps = (edge for edge in self.graph.edges if edge.kind != StepKind.GROUP)
        return {self._files.traced_name(path): edge for edge in steps for path in edge.outputs}

    @cached_property
    def _traced_names(self) -> dict[str, str]:
        """Of the files that the graph calls otherwise."""
        names = ((path, self._files.traced_name(path)) for path in self.graph.read_files)
        return {path: name for path, name in names if name != path}

    def reads_of(self, edge: Edge) -> set[str]:
        """As the graph has them."""
        reads = set(edge.reads)
        linked = self._traced_names.keys() & reads
        return reads | {self._traced_names[path] for path in linked}

    def always_runs(self, edge: Edge) -> bool:
        if edge.always or edge.output in self._recurring:
            return True
        return not all(map(os.path.exists, (edge.output, *self.graph.real_inputs(edge))))

    def steps_leading_to(self, step: Edge) -> set[Edge]:
        """Itself, and each step whose run can make it run."""
        found = {step}
        pending = [step]
        while pending:
            earlier = set(self._steps_just_before(pending.pop())) - found
            found |= earlier
            pending += earlier
        return found

    def _steps_just_before(self, edge: Edge) -> Iterator[Edge]:
        reads = self.reads_of(edge)
        for path in self.graph.producer.keys() & reads:
            yield self.graph.producer[path]
        for path in self.writers.keys() & reads:
            yield from self.writers[path]

    def files_read_by(self, steps: Iterable[Edge]) -> set[str]:
        files: set[str] = set()
        for edge in steps:
            files |= self.reads_of(edge)
        return files

    def files_followed_by(self, steps: Collection[Edge]) -> set[str]:
        """A command that runs on every build follows all that it opens, declared or not."""
        files = self.files_read_by(steps)
        for edge in steps:
            seen = self._observed.of(edge)
            if seen and edge.kind == StepKind.CUSTOM and self.always_runs(edge):
                files.update(map(behind_cache, seen.reads))
        return files

    def files_kept_up_in(self, path: str) -> frozenset[str]:
        """Those after whose change a step makes this file again."""
        keepers = (*self.writers.get(path, ()), *self._undeclared_readers.get(path, ()))
        leading = {edge for keeper in keepers for edge in self.steps_leading_to(keeper)}
        return frozenset(self.files_followed_by(leading))

    @cached_property
    def _undeclared_readers(self) -> dict[str, list[Edge]]:
        """Each may be a careful generator, which only reads an output that is already right."""
        readers: dict[str, list[Edge]] = {}
        for edge in self.graph.needed:
            if edge.kind == StepKind.CUSTOM and (seen := self._observed.of(edge)):
                for path in seen.reads.keys() - self.reads_of(edge):
                    readers.setdefault(path, []).append(edge)
        return readers

    def is_built_before(self, maker: Edge, step: Edge) -> bool:
        """Even in a parallel build of an empty folder."""
        if maker in self._built_before((*step.after, *self._stage_of(step))):
            return True
        return maker in self._find_built_before(tuple(step.inputs))

    def _find_built_before(self, files: tuple[str, ...]) -> set[Edge]:
        return self.graph.upstream(files, lambda edge: edge.prerequisites)

    def _stage_of(self, step: Edge) -> list[str]:
        """Make runs a target's custom commands first, and side by side."""
        stage = self.graph.producer.get(step.stage)
        if not stage:
            return []
        if step.kind != StepKind.CUSTOM or step.always:
            return [step.stage]
        return [path for path in stage.after if not self.graph.is_built(path)]
