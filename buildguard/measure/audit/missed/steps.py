"""The misses of the steps in one build folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from buildguard.analysis.model.source_tree import is_cmake_file
from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.audit.missed.configure_files import ConfigureFiles
from buildguard.measure.audit.missed.external_steps import ExternalSteps
from buildguard.measure.audit.missed.flow import Flow
from buildguard.measure.audit.missed.misses import Miss, MissKind
from buildguard.measure.audit.missed.project_files import ProjectFiles, behind_cache, is_gits
from buildguard.measure.audit.missed.step_inputs import inputs_of, is_linker
from buildguard.measure.buildsystem.build_folder import TOOL_PROGRAMS, BuildFolder
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Program
from buildguard.measure.evidence.observations import Observations
from buildguard.results.causes import StepKind

_JUDGED = (StepKind.COMPILE, StepKind.LINK, StepKind.CUSTOM)
_SHARED_LIBRARY = re.compile(r"\.so(?:\.[\w.-]+)?$")
_ARCHIVE = re.compile(r"\.(?:zip|7z|tar|tgz|tbz2|txz|tar\.\w+)$")
# Qt's generators keep their own record of what is out of date.
_FOLLOWS_ITS_OWN_INPUTS = re.compile(r" -E cmake_auto(?:gen|rcc) ")

Inputs = Mapping[str, Program | None]


class StepCheck:
    def __init__(
        self,
        folder: BuildFolder,
        flow: Flow,
        observed: Observations,
        files: ProjectFiles,
        configured: ConfigureFiles,
    ) -> None:
        self._folder = folder
        self._flow = flow
        self._observed = observed
        self._files = files
        self._configured = configured
        self._external = ExternalSteps(flow.graph)
        self._sources_behind = cache(self._find_sources_behind)
        self._always_runs = cache(flow.always_runs)
        self._steps = [
            edge
            for edge in flow.graph.needed
            if edge.kind in _JUDGED and not _FOLLOWS_ITS_OWN_INPUTS.search(edge.command)
        ]

    def misses(self) -> Iterator[Miss]:
        for step in self._steps:
            if inputs := self._hidden_inputs(step):
                yield from self._among_hidden_inputs(step, inputs)
            if self._made_by_commands:
                yield from self._among_known_inputs(step)
            yield from self._unwatched_commit(step)

    # What a step reads, although the graph does not say so

    def _hidden_inputs(self, step: Edge) -> Inputs:
        seen = self._observed.of(step)
        inputs: Inputs = inputs_of(step, seen, self._files) if seen else {}
        return {**self._inner_sources.get(step, {}), **inputs}

    @cached_property
    def _inner_sources(self) -> dict[Edge, Inputs]:
        """An external project's own graph shows them even where its steps did not run."""
        found: dict[Edge, Inputs] = {}
        for inner, steps in self._folder.external_builds().items():
            if step := next(filter(None, map(self._external.build_step_beside, steps)), None):
                reads = {path for edge in inner.graph.needed for path in edge.reads}
                sources = filter(self._files.is_source, map(self._files.traced_name, reads))
                found[step] = dict.fromkeys(sorted(sources))
        return found

    def _among_hidden_inputs(self, step: Edge, inputs: Inputs) -> Iterator[Miss]:
        flow = self._flow
        inputs = {path: program for path, program in inputs.items() if self._can_change(path)}
        if not inputs:
            return
        leading = flow.steps_leading_to(step)
        followed = flow.files_followed_by(leading)
        for path, program in inputs.items():
            if not leading.isdisjoint(flow.writers.get(path, ())):
                continue
            makers = flow.creators_of(path)
            if self._is_race(step, path, program):
                yield Miss(MissKind.ORDER, path, step, program, other=makers[0])
            elif self._is_never_stale(step, path, program):
                continue
            elif self._goes_stale(step, path, program, followed):
                kind = MissKind.EXTERNAL_SOURCE if step in self._external else MissKind.INPUT
                yield Miss(kind, path, step, program, other=next(iter(makers), None))

    def _can_change(self, path: str) -> bool:
        if path in self._flow.writers:
            return os.path.isfile(path)
        return self._files.is_source(path) or self._configured.is_made_by_project(path)

    def _is_never_stale(self, step: Edge, path: str, program: Program | None) -> bool:
        """An external project's build step configures it again where that is due."""
        if self._always_runs(step):
            return True
        build = self._external.build_step_beside(step)
        if not (build and self._always_runs(build)):
            return False
        is_script = program is not None and program.is_run_from(path)
        return not (is_script and self._is_unknown_to(build, step, path))

    def _is_unknown_to(self, build: Edge, step: Edge, script: str) -> bool:
        """Whether a configure script ran once, and no makefile has a rule that could repeat it."""
        seen = self._observed.of(build)
        if not (seen and self._external.is_configure(step)) or script in seen.reads:
            return False
        earlier = [edge for edge in self._flow.steps_leading_to(step) if edge in self._external]
        if any(map(self._always_runs, earlier)):
            return False
        makefiles = [path for path, reader in seen.reads.items() if reader.name in TOOL_PROGRAMS]
        texts = map(read_text, makefiles)
        return bool(makefiles) and not any(paths.name(script) in text for text in texts)

    def _goes_stale(
        self, step: Edge, path: str, program: Program | None, followed: set[str]
    ) -> bool:
        if path in followed:
            return False
        if makers := self._flow.creators_of(path):
            # A linker takes nothing from a shared library, and only checks the names in it.
            if program and is_linker(program) and _SHARED_LIBRARY.search(path):
                return False
            return any(self._can_run_alone(maker, followed) for maker in makers)
        if step in self._external and _ARCHIVE.search(path):
            return False  # a new release comes with a new name or hash
        return not self._configured.may_pass_on(path, followed)

    def _is_race(self, step: Edge, path: str, program: Program | None) -> bool:
        makers = self._flow.creators_of(path)
        if not makers or any(self._flow.is_built_before(maker, step) for maker in makers):
            return False
        writer = self._writer(makers[0], path)
        is_shared_cache = writer and program and writer.label == program.label
        return path in self._flow.declared or not is_shared_cache

    def _writer(self, maker: Edge, path: str) -> Program | None:
        seen = self._observed.of(maker)
        return seen.writes.get(path) if seen else None

    def _can_run_alone(self, maker: Edge, followed: set[str]) -> bool:
        """Whether some change runs the maker, and is none of those that its reader follows."""
        if self._flow.always_runs(maker) and maker not in self._external:
            return True
        return not self._sources_behind(maker) <= followed

    def _find_sources_behind(self, maker: Edge) -> set[str]:
        """The project's files after whose change it runs."""
        leading = self._flow.steps_leading_to(maker)
        files = self._flow.files_read_by(leading)
        for step in leading:
            if step.kind == StepKind.CUSTOM and self._flow.always_runs(step):
                files.update(self._hidden_inputs(step))
        return set(filter(self._files.is_source, files))

    # What a step is known to read, from a step that the build tool knows too little of

    @cached_property
    def _made_by_commands(self) -> set[str]:
        """With the headers that they make, which a compile records only after the fact."""
        return {
            path
            for path, makers in self._flow.writers.items()
            if any(maker.kind == StepKind.CUSTOM or maker.link_commands for maker in makers)
        }

    def _among_known_inputs(self, step: Edge) -> Iterator[Miss]:
        flow = self._flow
        for path in sorted(self._made_by_commands & flow.reads_of(step)):
            makers = flow.writers[path]
            if step in makers or self._files.is_bookkeeping(path):
                continue
            if self._is_race(step, path, program=None):
                yield Miss(MissKind.ORDER, path, step, other=makers[0])
            elif self._is_seen_too_late(step, path, makers[0]):
                writer = self._writer(makers[0], path)
                yield Miss(MissKind.OUTPUT, path, makers[0], writer, other=step)

    def _is_seen_too_late(self, step: Edge, path: str, maker: Edge) -> bool:
        flow = self._flow
        if path in flow.declared or not self._folder.tool.plans_ahead or step.always:
            return False
        planned = flow.graph.upstream(step.reads, lambda edge: edge.reads)
        if maker in planned:
            return False
        if self._files.is_tracked(path) and not self._generates_for(step, path, maker):
            return False
        return self._can_run_alone(maker, followed=flow.files_read_by({step, *planned}))

    def _generates_for(self, reader: Edge, checked_in: str, writer: Edge) -> bool:
        """Not so a formatter, nor a step that renews a bootstrap copy for some later build."""
        flow = self._flow
        if not flow.is_built_before(writer, reader):
            return False
        return checked_in not in flow.files_followed_by(flow.steps_leading_to(writer))

    # Notes

    def _unwatched_commit(self, step: Edge) -> Iterator[Miss]:
        seen = self._observed.of(step)
        if not seen or step.kind != StepKind.CUSTOM or step in self._external:
            return
        for path, program in seen.reads.items():
            if self._files.is_projects_head(path, program) and not self._follows_commits(step):
                yield Miss(MissKind.COMMIT, path, step, program)
                return

    def _follows_commits(self, step: Edge) -> bool:
        followed = self._flow.files_read_by(self._flow.steps_leading_to(step))
        return self._flow.always_runs(step) or any(map(is_gits, followed))

    def unread_dependencies(self) -> Iterator[Miss]:
        """Only for steps that were seen in an empty folder, where they had all to do."""
        for step in self._steps:
            seen = self._observed.of(step)
            if not (seen and seen.has_product and self._is_generator(step)):
                continue
            used = set(map(behind_cache, (*seen.reads, *seen.writes)))
            used |= self._observed.read_by_servers
            for path in map(self._files.traced_name, step.inputs):
                if path not in used and self._files.is_source(path) and not is_cmake_file(path):
                    yield Miss(MissKind.UNREAD, path, step)

    def _is_generator(self, step: Edge) -> bool:
        """A stamp or a link has no content that could come from a file."""
        if step.kind != StepKind.CUSTOM or step in self._external or self._flow.always_runs(step):
            return False
        files = (path for path in step.outputs if os.path.isfile(path))
        return any(os.path.getsize(path) and not os.path.islink(path) for path in files)
