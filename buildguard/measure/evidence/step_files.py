"""File accesses, sorted by the build step that made them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.common import paths
from buildguard.common.files import stamp_of
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Accesses, Program
from buildguard.results.causes import StepKind


@dataclass
class StepFiles:
    """Each file with a program that used it. A step that runs a build has that build's too."""

    reads: dict[str, Program] = field(default_factory=dict)
    writes: dict[str, Program] = field(default_factory=dict)

    def update(self, other: StepFiles) -> None:
        self.reads = other.reads | self.reads
        self.writes = other.writes | self.writes

    @property
    def has_product(self) -> bool:
        """Not so a step that only leaves a stamp, or that has a server do its work."""
        return not all(map(is_stamp, self.writes))


def is_stamp(path: str) -> bool:
    """An empty file says by its time alone that something has happened."""
    stamp = stamp_of(path)
    return not stamp or not stamp.size


class StepFinder:
    """Ties programs to steps, by the shell that the build tool started for each."""

    def __init__(self, folders: Sequence[BuildFolder]) -> None:
        self._by_name = {
            (paths.real(folder.path), folder.tool.step_name(edge)): edge
            for folder in folders
            for edge in folder.graph.edges
            if edge.kind != StepKind.GROUP
        }
        self._steps: dict[Program, tuple[Edge, ...]] = {}

    def steps_of(self, program: Program) -> tuple[Edge, ...]:
        """The innermost first."""
        if program not in self._steps:
            steps = filter(None, map(self._step_started_as, program.lineage()))
            self._steps[program] = tuple(dict.fromkeys(steps))
        return self._steps[program]

    def _step_started_as(self, program: Program) -> Edge | None:
        if not program.step_names:
            return None
        folder = paths.real(program.folder)
        steps = (self._by_name.get((folder, name)) for name in program.step_names)
        return next(filter(None, steps), None)


def files_by_step(accesses: Accesses, folders: Sequence[BuildFolder]) -> dict[Edge, StepFiles]:
    """Without the headers that a compile has on record, which are most of all reads."""
    found: dict[Edge, StepFiles] = {}
    if all(program.configure for program in accesses.programs):
        return found
    finder = StepFinder(folders)
    for program in accesses.programs:
        for edge in finder.steps_of(program):
            reads = found.setdefault(edge, StepFiles()).reads
            on_record = set(edge.reads) if edge.kind == StepKind.COMPILE else ()
            for path in program.reads:
                if path not in on_record:
                    reads[path] = program
    for path, writes in accesses.writes.items():
        for write in writes:
            for edge in finder.steps_of(write.program):
                found.setdefault(edge, StepFiles()).writes[path] = write.program
    return found
