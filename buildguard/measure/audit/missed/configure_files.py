"""What the last configure read and wrote, and by which of its commands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.actions import WRITES
from buildguard.measure.audit.missed.project_files import ProjectFiles, behind_cache
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.accesses import Accesses, Program
from buildguard.measure.evidence.call_index import CallIndex, is_cmakes_own
from buildguard.measure.evidence.observations import Observations
from buildguard.measure.evidence.trace_file import Call, Trace


class Read(NamedTuple):
    path: str
    program: Program


class Origin(NamedTuple):
    """A command that makes a file."""

    call: Call
    source: str = ""  # the file of which it is a copy


class ConfigureFiles:
    """Files go by the names that a trace gives them. With no trace from CMake, no command does."""

    def __init__(
        self,
        observed: Observations,
        traces: Sequence[Trace],
        graph: Graph,
        blame: Blame,
        files: ProjectFiles,
    ) -> None:
        self._accesses = observed.last_configure or Accesses(observed.folders)
        self._generators = observed.generators
        self._traces = traces
        self._graph = graph
        self._blame = blame
        self._files = files

    @property
    def index(self) -> CallIndex | None:
        return self._blame.traced(self._traces[-1]) if self._traces else None

    @cached_property
    def watched(self) -> set[str]:
        return set(map(self._files.traced_name, self._graph.configure_inputs))

    @cached_property
    def reads(self) -> list[Read]:
        programs = self._accesses.programs
        return [Read(behind_cache(path), each) for each in programs for path in each.reads]

    @cached_property
    def read_files(self) -> dict[str, list[Program]]:
        readers: dict[str, list[Program]] = {}
        for path, program in self.reads:
            readers.setdefault(path, []).append(program)
        return readers

    def is_written(self, path: str) -> bool:
        writes = self._accesses.writes.get(path, ())
        return any(write.program.configure for write in writes)

    @cached_property
    def reads_by_call(self) -> dict[Call, list[Read]]:
        """Apart from the sources of copies, which `origins_of` gives."""
        found: dict[Call, list[Read]] = {}
        for read in self.reads:
            for call in self._calls_behind(read):
                found.setdefault(call, []).append(read)
        return found

    def _calls_behind(self, read: Read) -> list[Call]:
        if not (index := self.index):
            return []
        if read.program.is_configure:
            return list(index.reads.get(index.real[read.path], ()))
        return list(filter(None, [index.call_behind(read.program)]))

    def origins_of(self, path: str) -> list[Origin]:
        if not (index := self.index):
            return []
        writers = (write.program for write in self._accesses.writes.get(path, ()))
        origins = [*self._named_origins(path, index), *self._origins_among(writers, index)]
        return origins or self._origins_among(self._careful_generators(path), index)

    def _careful_generators(self, path: str) -> list[Program]:
        """Such a one only reads what it wrote the last time, which may be before the audit."""
        readers = self.read_files.get(path, [])
        if path in self._generators:
            return [program for program in readers if program.words == self._generators[path]]
        is_orphan = self._blame.layout.is_in_build(path) and not self._graph.is_built(path)
        return readers if is_orphan and self._files.is_unwritten(path) else []

    def _origins_among(self, programs: Iterable[Program], index: CallIndex) -> list[Origin]:
        return [Origin(call) for call in map(index.call_behind, programs) if call]

    def _named_origins(self, path: str, index: CallIndex) -> Iterator[Origin]:
        for done in index.done_to(path):
            effect = done.effect
            if effect.action not in WRITES:
                continue
            below = index.real[path].removeprefix(effect.path)
            if effect.source:
                yield Origin(done.call, self._files.traced_name(effect.source + below))
            elif is_cmakes_own(done):  # what a program writes has been seen
                yield Origin(done.call)

    def is_made_by_project(self, path: str) -> bool:
        """From a template of the project's, or from the text of one of its commands."""
        if not (index := self.index):
            return False
        for call, source in self._named_origins(path, index):
            is_text = call.name != "execute_process" and call.args[:1] != ["ARCHIVE_EXTRACT"]
            is_own_text = is_text and self._blame.layout.is_users(call.file)
            if self._files.is_source(source) if source else is_own_text:
                return True
        return False

    def may_pass_on(self, path: str, followed: Set[str]) -> bool:
        """Whether a change may reach a step by way of CMake, in its command or in another file."""
        if path in self.watched and path in self.read_files:
            return True
        sources = [source for _, source in self.origins_of(path) if source]
        return bool(sources) and followed >= set(sources)
