"""The line that should have declared what a miss lacks."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common import paths
from buildguard.measure.audit.missed.misses import Miss
from buildguard.measure.audit.missed.step_inputs import is_attached_command
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.blame.inquiry import Stack, stack_at
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.trace_file import Call, Trace
from buildguard.results.causes import StepKind


class Lines:
    def __init__(
        self, blame: Blame, folders: Sequence[BuildFolder], graph: Graph, traces: Sequence[Trace]
    ) -> None:
        self._blame = blame
        self._outer = folders[0]
        self._graph = graph
        self._traces = traces
        self._of_steps: dict[Edge, Stack] = {}

    def of(self, miss: Miss) -> Stack:
        """The line and its callers. Empty if the project has none."""
        culprit = miss.culprit
        if isinstance(culprit, Call):
            return stack_at(culprit, self._blame.layout)
        if call := self._attached_command(culprit, miss):
            return stack_at(call, self._blame.layout)
        return self.of_step(culprit)

    def of_step(self, step: Edge) -> Stack:
        if step not in self._of_steps:
            self._of_steps[step] = self._declaration(step) or self._external_project(step)
        return self._of_steps[step]

    def _declaration(self, step: Edge) -> Stack:
        if step.kind == StepKind.CUSTOM:
            return self._blame.declaration_of(step, self._graph, self._traces)
        if self._traces and not self._blame.linted.is_inner(step.output):
            call = self._blame.traced(self._traces[-1]).targets.get(step.target)
            return stack_at(call, self._blame.layout) if call else []
        return self._blame.linted.target(step)

    def _external_project(self, step: Edge) -> Stack:
        for inner, outer_steps in self._outer.external_builds().items():
            if paths.is_within(step.output, inner.path) and step not in outer_steps:
                return self._declaration(outer_steps[0])
        return []

    def _attached_command(self, step: Edge, miss: Miss) -> Call | None:
        """Of a link's PRE_LINK and POST_BUILD commands, the one that ran the program."""
        program = miss.program
        if not (program and self._traces and is_attached_command(program, step)):
            return None
        calls = self._blame.traced(self._traces[-1]).attached_commands.get(step.target, [])
        words = {word for each in program.lineage() if not each.step_names for word in each.words}
        return max(calls, key=lambda call: len(words.intersection(call.words)), default=None)

    def is_third_party(self, step: Edge) -> bool:
        """As are the steps of a project that the configure fetches into the build folder."""
        if not self._traces:
            return False
        index = self._blame.traced(self._traces[-1])
        is_custom = step.kind == StepKind.CUSTOM
        call = index.declaration_of(step) if is_custom else index.targets.get(step.target)
        return call is not None and self._blame.layout.is_in_build(call.source)
