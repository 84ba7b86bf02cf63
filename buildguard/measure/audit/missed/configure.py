"""The misses of the configure: files that it reads into the build, and does not watch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.project import Sink
from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.audit.missed.configure_files import ConfigureFiles, Read
from buildguard.measure.audit.missed.flow import Flow
from buildguard.measure.audit.missed.misses import Miss, MissKind
from buildguard.measure.audit.missed.project_files import ProjectFiles, is_gits
from buildguard.measure.audit.missed.step_inputs import is_only_inspected
from buildguard.measure.evidence.lint_knowledge import Line, LintKnowledge
from buildguard.measure.evidence.trace_file import Call
from buildguard.results.causes import StepKind

# The values that a command brings in from outside.
_FROM_OUTSIDE = ("file", "process", "commit")


class _Reached(NamedTuple):
    """Where in the build a result ends up."""

    file: str = ""  # empty for a flag or a command
    kept_up: frozenset[str] = frozenset()  # the inputs whose change a step carries there anyway


_AS_FLAG = _Reached()


class ConfigureCheck:
    """Works back from what the build uses.

    The traces show which file became which. Neither shows a value on its way through variables, so
    that part is the interpreter's answer, for the lines that really ran.
    """

    def __init__(
        self,
        configured: ConfigureFiles,
        files: ProjectFiles,
        linted: LintKnowledge,
        flow: Flow,
        used: Set[str],
    ) -> None:
        """`used` are the files that the build reads."""
        self._configured = configured
        self._files = files
        self._linted = linted
        self._used = used
        self._flow = flow
        self._targets = {edge.target for edge in flow.graph.needed}
        self._misses: list[Miss] = []
        self._seen: set[tuple[str | Call | Line, frozenset[str]]] = set()
        self._pending: list[tuple[str, _Reached]] = []

    def misses(self) -> list[Miss]:
        if not any(map(self._kind_of, self._configured.reads)):
            return []
        made = (path for path in self._used if self._may_be_made(path))
        self._pending = [(path, _Reached(path)) for path in sorted(made)]
        self._follow_values(filter(self._shapes_a_step, self._sinks), _AS_FLAG)
        self._follow_holes(self._lists_of_sources(), _AS_FLAG)
        for path in sorted(filter(self._may_be_made, self._configured.watched)):
            if self._is_included(path):
                self._pending.append((path, _AS_FLAG))
        for path, reached in self._pending:  # grows as files are followed
            self._follow_file(path, reached)
        return sorted(self._misses, key=lambda miss: (_start_of(miss), miss.path))

    def _kind_of(self, read: Read) -> MissKind | None:
        """Of the miss that this read is, if its result reaches the build."""
        configured = self._configured
        path, program = read
        if self._files.is_projects_head(path, program):
            return None if self._watches_git else MissKind.COMMIT
        if path in configured.watched or is_only_inspected(path, program):
            return None
        is_source = self._files.is_source(path) and not configured.is_written(path)
        return MissKind.CONFIGURE_INPUT if is_source else None

    @cached_property
    def _watches_git(self) -> bool:
        return any(map(is_gits, self._configured.watched))

    def _may_be_made(self, path: str) -> bool:
        layout = self._linted.layout
        if layout.is_in_build(path) or self._configured.is_written(path):
            return True
        return layout.original(path) is not None and path in self._configured.read_files

    def _is_included(self, path: str) -> bool:
        index = self._configured.index
        return index is not None and path in index.lines

    # Back through files

    def _is_new(self, item: str | Call | Line, reached: _Reached) -> bool:
        visit = (item, reached.kept_up)
        is_new = visit not in self._seen
        self._seen.add(visit)
        return is_new

    def _follow_file(self, path: str, reached: _Reached) -> None:
        if not self._is_new(path, reached):
            return
        origins = self._configured.origins_of(path)
        if origins:
            reached = _Reached(reached.file, reached.kept_up | self._flow.files_kept_up_in(path))
        for call, source in origins:
            for program in self._configured.read_files.get(source, [])[:1]:
                self._take(Read(source, program), call, reached)
            if not source or call.name == "configure_file":
                self._follow_call(call, reached)

    def _follow_call(self, call: Call, reached: _Reached) -> None:
        if not self._is_new(call, reached):
            return
        for read in self._configured.reads_by_call.get(call, ()):
            self._take(read, call, reached)
        line = self._line_of(call)
        if self._is_new(line, reached):
            self._follow_values(self._sinks_by_line.get(line, ()), reached)

    def _take(self, read: Read, call: Call, reached: _Reached) -> None:
        """For a read whose result does reach the build."""
        if read.path in reached.kept_up:
            return
        kind = self._kind_of(read)
        if kind and not self._is_output_of(call, read.path):
            self._misses.append(Miss(kind, read.path, call, read.program, reached=reached.file))
        elif self._may_be_made(read.path):
            self._pending.append((read.path, reached))

    def _is_output_of(self, call: Call, path: str) -> bool:
        return any(origin.call is call for origin in self._configured.origins_of(path))

    # Back through variables

    @property
    def _sinks(self) -> list[Sink]:
        project = self._linted.project
        return project.sinks if project else []

    @cached_property
    def _sinks_by_line(self) -> dict[Line, list[Sink]]:
        by_line: dict[Line, list[Sink]] = {}
        for sink in self._sinks:
            by_line.setdefault(_traced_line(sink.site), []).append(sink)
        return by_line

    def _shapes_a_step(self, sink: Sink) -> bool:
        """As a flag or a command line. A file's content is followed from the file."""
        project = self._linted.project
        if not project or sink.event or is_known(sink.text) or not self._has_run(sink.site):
            return False
        readers = project.readers_of(sink)
        return any(not each.target or each.target.name in self._targets for each in readers)

    def _has_run(self, site: Site) -> bool:
        index = self._configured.index
        file, line = _traced_line(site)
        return index is not None and line in index.lines.get(self._linted.layout.measured(file), ())

    def _follow_values(self, sinks: Iterable[Sink], reached: _Reached) -> None:
        if project := self._linted.project:
            texts = (sink.text for sink in sinks)
            self._follow_holes(project.model.holes.origins(*texts), reached)

    def _lists_of_sources(self) -> Iterator[Hole]:
        """The model holds the sources of every configuration, so a list must name one of ours."""
        project = self._linted.project
        if not project:
            return
        for name, sources in self._compiled_names.items():
            target = project.model.target(name)
            listed = target.properties.get("SOURCES", []) if target else []
            for hole in project.model.holes.origins(*listed):
                if hole.kind == "file" and self._mentions(hole.name, sources):
                    yield hole

    @cached_property
    def _compiled_names(self) -> dict[str, list[str]]:
        """Of the sources, by target."""
        names: dict[str, list[str]] = {}
        for edge in self._flow.graph.needed:
            if edge.kind == StepKind.COMPILE:
                names.setdefault(edge.target, []).extend(map(paths.name, edge.inputs[:1]))
        return names

    def _mentions(self, file_in_model: str, names: Iterable[str]) -> bool:
        text = read_text(self._linted.layout.from_model(file_in_model))
        return any(name in text for name in names)

    def _follow_holes(self, holes: Iterable[Hole], reached: _Reached) -> None:
        for hole in holes:
            if hole.kind in _FROM_OUTSIDE and hole.site:
                for call in self._calls_at(hole.site):
                    self._follow_call(call, reached)

    @cached_property
    def _readers_by_line(self) -> dict[Line, list[Call]]:
        by_line: dict[Line, list[Call]] = {}
        for call in self._configured.reads_by_call:
            by_line.setdefault(self._line_of(call), []).append(call)
        return by_line

    def _calls_at(self, site: Site) -> Iterator[Call]:
        """A function's line is that site only when it is called from the same lines."""
        callers = {(caller.source.path, caller.line) for caller in site.callers}
        is_in_script = site.traced_command is not site.command
        for call in self._readers_by_line.get(_traced_line(site), ()):
            if is_in_script or callers <= set(map(self._line_of, call.lineage())):
                yield call

    def _line_of(self, call: Call) -> Line:
        return self._linted.layout.original(call.file) or call.file, call.line


def _start_of(miss: Miss) -> float:
    return miss.culprit.start if isinstance(miss.culprit, Call) else 0


def _traced_line(site: Site) -> Line:
    command = site.traced_command
    return command.source.path, command.line
