"""What one configure and build did."""

from __future__ import annotations

from dataclasses import dataclass, field

from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.accesses import Accesses, Write
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.step_files import StepFiles
from buildguard.measure.evidence.trace_file import Trace
from buildguard.results.causes import StepKind


@dataclass(eq=False)
class Round:
    binary: str
    graph: Graph
    runs: dict[Edge, Run]
    old_graph: Graph
    old_times: dict[str, int]  # of the files, before the round
    configured: dict[str, Change]  # by the action and the configure
    built: dict[str, Change]  # during the build
    traces: list[Trace]  # all so far
    previous: Round | None = None
    accesses: Accesses | None = None  # None without strace
    step_files: dict[Edge, StepFiles] = field(default_factory=dict)

    @property
    def compiles(self) -> int:
        return sum(edge.kind == StepKind.COMPILE for edge in self.runs)

    def writes_to(self, path: str) -> list[Write]:
        """In this round, or else in the one before, whose writes may act only now."""
        for each in filter(None, (self, self.previous)):
            if each.accesses and (writes := each.accesses.writes_to(path)):
                return writes
        return []

    def net_changes(self) -> dict[str, Change]:
        """From before the configure to after the build."""
        changes = dict(self.configured)
        for path, built in self.built.items():
            first = self.configured.get(path, built)
            changes[path] = Change(path, first.before, built.after)
        return changes
