"""How far a build folder's records can be trusted."""

from __future__ import annotations

from functools import cache, cached_property

from buildguard.common import paths
from buildguard.common.files import mtime_of
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.configured import Configured
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.mentions import link_command, own_command, paths_in
from buildguard.measure.impact.reach import may_write
from buildguard.results.causes import StepKind

# Compilers of other languages may leave no list of headers.
_C_FAMILY = frozenset(".c .cc .cpp .cxx .c++ .cu .hip .m .mm .cppm .ixx".split())


def _timestamp(path: str) -> int:
    return mtime_of(path) or 0


class Records:
    def __init__(self, folder: BuildFolder, names: FileNames, configured: Configured) -> None:
        self._folder = folder
        self._graph = folder.graph
        self._names = names
        self._configured = configured
        self._configured_at = folder.tool.configured_at()
        self._changed_at = cache(_timestamp)
        self.compiles = [edge for edge in self._graph.needed if edge.kind == StepKind.COMPILE]
        self._commands = list(filter(own_command, self._graph.needed))
        self._made_at = folder.tool.made_at(self.compiles)

    @cached_property
    def unrecorded(self) -> set[Edge]:
        """The compiles whose headers nobody knows."""
        return {step for step in self.compiles if not step.headers and self._should_list(step)}

    def was_run(self, step: Edge) -> bool:
        return step in self._made_at

    def _should_list(self, step: Edge) -> bool:
        is_c_family = any(paths.suffix(source) in _C_FAMILY for source in step.inputs[:1])
        return is_c_family or not self.was_run(step)

    @cached_property
    def edited(self) -> dict[str, list[Edge]]:
        """The files that may include other headers than when these compiles read them."""
        found: dict[str, list[Edge]] = {}
        for step, made_at in self._made_at.items():
            if max(map(self._changed_at, step.headers), default=0) <= made_at:
                continue
            for path in step.headers:
                if self._changed_at(path) > made_at:
                    found.setdefault(path, []).append(step)
        return found

    @cached_property
    def outdated(self) -> set[Edge]:
        return {step for steps in self.edited.values() for step in steps}

    @cached_property
    def _last_written(self) -> int:
        return max([self._configured_at, *self._made_at.values()])

    def is_newer(self, file: str) -> bool:
        """Than the last configure and the last compile."""
        return self._changed_at(file) > self._last_written

    @cached_property
    def read_by_external_projects(self) -> set[str]:
        graphs = (inner.graph for inner in self._folder.with_external_builds()[1:])
        return {self._names.real[path] for graph in graphs for path in graph.named_files}

    def _named_in(self, command: str) -> set[str]:
        """Files and folders. A folder that holds the whole project says nothing about a file."""
        named = {self._names.real[path] for path in paths_in(command, self._folder.path)}
        return {path for path in named if not paths.is_within(self._names.layout.root, path)}

    @cached_property
    def named_by_commands(self) -> dict[Edge, set[str]]:
        return {step: self._named_in(own_command(step)) for step in self._commands}

    @cached_property
    def named_by_any_command(self) -> set[str]:
        return set().union(*self.named_by_commands.values())

    @cached_property
    def named_by_links(self) -> set[str]:
        links = (step for step in self._graph.needed if step.kind == StepKind.LINK)
        return set().union(*(self._named_in(link_command(step)) for step in links))

    @cached_property
    def undeclared_outputs(self) -> dict[str, list[Edge]]:
        """Files that steps read, with the commands that seem to write them."""
        declared = {path for step in self._commands for path in step.byproducts}
        unowned = filter(self._has_no_known_writer, self._graph.read_files - declared)
        found = {path: writers for path in unowned if (writers := self._writers_of(path))}
        for step, named in self.named_by_commands.items():
            for file in named:
                if self._may_write_among_sources(step, file):
                    for path in self._names.in_graph(file):
                        found.setdefault(path, []).append(step)
        return found

    def _may_write_among_sources(self, step: Edge, file: str) -> bool:
        """A command that names code outside its DEPENDS either reads it unawares or writes it."""
        names = self._names
        is_known_code = paths.suffix(file) in paths.CODE_SUFFIXES and names.in_graph(file)
        if step.always or not is_known_code or not names.is_users(file):
            return False
        if step.kind == StepKind.LINK:  # mostly it only copies a header
            return self._changed_at(file) >= self._changed_at(step.output)
        return not any(path in step.reads for path in names.in_graph(file))

    def _writers_of(self, path: str) -> list[Edge]:
        naming = [step for step in self._commands if may_write(step, path)]
        written_at = self._changed_at(path)
        if written_at <= self._configured_at:
            is_only_read = naming and self._configured.is_product(self._names.real[path])
            return [] if is_only_read else naming
        return naming or [
            step
            for step in self._commands
            if step.kind == StepKind.CUSTOM or self._changed_at(step.output) <= written_at
        ]

    def _has_no_known_writer(self, path: str) -> bool:
        names = self._names
        file = names.real[path]
        if not names.layout.is_in_build(file):
            return False
        return not names.is_built(file) and not names.is_cmakes_own(file)
