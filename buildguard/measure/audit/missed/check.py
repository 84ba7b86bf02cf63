"""From a lab's traces to the findings about missed rebuilds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from buildguard.measure.audit.missed.configure import ConfigureCheck
from buildguard.measure.audit.missed.configure_files import ConfigureFiles
from buildguard.measure.audit.missed.findings import MissReporter
from buildguard.measure.audit.missed.flow import Flow
from buildguard.measure.audit.missed.lines import Lines
from buildguard.measure.audit.missed.misses import Miss
from buildguard.measure.audit.missed.project_files import ProjectFiles
from buildguard.measure.audit.missed.steps import StepCheck
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.labs.lab import Lab
from buildguard.results.findings import Finding


class MissedRebuilds:
    def __init__(self, lab: Lab, blame: Blame, recurring: Set[str], *, cold: bool) -> None:
        """`recurring` are the outputs of the steps that run on every build.

        `cold` says that the build began in an empty folder.
        """
        self._lab = lab
        self._blame = blame
        self._recurring = recurring
        self._cold = cold
        self._graph = lab.graph
        self._files = ProjectFiles(lab.layout, lab.observed)
        self._configured = ConfigureFiles(lab.observed, lab.traces, self._graph, blame, self._files)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self._blame, self._lab.folders, self._graph, self._lab.traces)

    @cached_property
    def misses(self) -> list[Miss]:
        return [*self._of_steps(), *self._of_configure()]

    def findings(self, linted: Sequence[Finding]) -> list[Finding]:
        """The new ones. Those of `linted` that the traces prove are marked so."""
        reporter = MissReporter(linted, self.lines, self._blame.layout)
        return reporter.findings_for(self.misses, levels=self._blame.linted.survey.config.rules)

    def _of_steps(self) -> Iterator[Miss]:
        lab = self._lab
        outer, *inner = lab.folders
        own = [folder for folder in inner if lab.layout.original(folder.source)]
        for folder in (outer, *own):
            flow = self._flow_in(folder.graph)
            check = StepCheck(folder, flow, lab.observed, self._files, self._configured)
            yield from check.misses()
            if self._cold:
                yield from check.unread_dependencies()

    def _flow_in(self, graph: Graph) -> Flow:
        return Flow(graph, self._lab.observed, self._files, self._recurring)

    def _of_configure(self) -> list[Miss]:
        steps = self._graph.needed
        used: set[str] = set()
        for edge in steps:
            used.update(edge.reads)
            if seen := self._lab.observed.of(edge):
                used.update(seen.reads)
        flow = self._flow_in(self._graph)
        linted = self._blame.linted
        return ConfigureCheck(self._configured, self._files, linted, flow, used).misses()
