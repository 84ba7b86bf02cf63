"""What the traces of all rounds have shown of each step and of the configure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Accesses, Folders
from buildguard.measure.evidence.step_files import StepFiles


@dataclass
class Observations:
    folders: Folders
    started: int  # in nanoseconds; a file that is older was written by nothing here
    steps: dict[str, StepFiles] = field(default_factory=dict)  # by output
    last_configure: Accesses | None = None
    # By file: the command line of the program that last wrote it in any configure.
    generators: dict[str, tuple[str, ...]] = field(default_factory=dict)
    read_by_servers: set[str] = field(default_factory=set)  # for whichever step asked them
    # The files that were spoiled, to see whether a step that reads them would put them right.
    probed: set[str] = field(default_factory=set)

    def add(self, accesses: Accesses, steps: Mapping[Edge, StepFiles]) -> None:
        for edge, files in steps.items():
            self.steps.setdefault(edge.output, StepFiles()).update(files)
        for path, writes in accesses.writes.items():
            if writes[-1].program.left_configure_at:
                self.generators[path] = writes[-1].program.words
        self.read_by_servers.update(accesses.reads_of_servers())
        accesses.keep_reads_of_configure()
        if accesses.programs:
            self.last_configure = accesses

    def of(self, edge: Edge) -> StepFiles | None:
        """None for a step that never ran under a trace."""
        return self.steps.get(edge.output)
