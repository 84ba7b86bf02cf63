"""The lab of a plain audit: a scratch copy, built from nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection

from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import stamp_of
from buildguard.common.phrases import counted
from buildguard.common.progress import Progress
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge, Graph
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.snapshot import Change, Monitor
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.quick import Quick
from buildguard.measure.labs.runner import BuildFailed
from buildguard.measure.labs.scratch_driver import Driver
from buildguard.measure.sandbox.scratch import Scratch, remove
from buildguard.results.causes import StepKind


class ScratchLab(Lab):
    def __init__(
        self, scratch: Scratch, source: str, options: BuildOptions, progress: Progress
    ) -> None:
        self.scratch = scratch
        self.options = options
        self.driver = Driver(scratch, source, options, progress)
        layout = Layout(source, self.driver.source, self.driver.binary, scratch.tree)
        super().__init__(layout, self.driver.env, self.driver.tracer, progress)
        self.is_scripted = bool(options.wrapper and options.wrapper.build)
        self.quick = Quick(self.driver) if options.quick else None
        self.driver.prepare()
        self.started_warm = self.driver.is_configured
        watched = [scratch.tree]
        if not paths.is_within(self.driver.binary, scratch.tree):
            watched.append(self.driver.binary)
        self.monitor = Monitor(watched, lambda path, stamp: scratch.stamps.get(path) == stamp)

    @property
    def traces(self) -> list[Trace]:
        return self.driver.traces

    @property
    def called_git(self) -> bool:
        return self.driver.called_git

    def commit_problem(self) -> str:
        top = self.scratch.copy_of(git.top_of(self.layout.root) or self.layout.root)
        if top in self.scratch.repositories:
            return ""
        return self.scratch.git_problem or "the project is in no git repository"

    def is_as_found(self, path: str) -> bool:
        return path in self.scratch.stamps and self.scratch.stamps[path] == stamp_of(path)

    def edit(self, original: str, data: bytes) -> None:
        self.scratch.write({original: data})

    def compare_objects(self, wanted: bool) -> None:
        if self.quick:
            self.quick.compare_objects(wanted)

    def is_private(self, path: str) -> bool:
        return paths.is_within(paths.real(path), self.scratch.folder)

    def insist_on(self, steps: Collection[Edge]) -> None:
        """Only stand-ins do not really run, and no linker could use what they make."""

    def start(self, check: Callable[[Graph], None] = lambda graph: None) -> Round:
        """The first configure and build. `check` may refuse the graph before the long wait."""
        self.progress.say("Configuring a scratch copy")
        self.configure()
        if self.folders:
            check(self.graph)
            self._announce_first_build()
        try:
            return self.round(trace_all=True)
        except BuildFailed as failure:
            if not (self.quick and self.quick.give_up()):
                raise
            failure.drop_log()
        self.progress.say(
            "The build fails with placeholders for objects, so it starts again with real ones"
        )
        for edge in self.graph.edges:
            if edge.kind in (StepKind.COMPILE, StepKind.LINK):
                remove(edge.output)
        return self.round(trace_all=True)

    def _announce_first_build(self) -> None:
        kinds = [edge.kind for edge in self.graph.needed if edge.kind in STEP_KINDS]
        steps = counted(len(kinds), "step")
        compiles = counted(kinds.count(StepKind.COMPILE), "compile")
        kept = ", most of them kept from the last audit" if self.started_warm else ""
        self.progress.say(f"First build: {steps} ({compiles}){kept}")

    def _configure(self) -> None:
        self.driver.configure()
        self._configured_at = time.time()
        self._find_folders()
        self._check_outputs()
        if self.quick and self.folders:
            self.quick.choose(self.folders[0].graph)

    def _check_outputs(self) -> None:
        """The build must not replace a program or a file of the user's."""
        for edge in self.graph.needed:
            if edge.kind == StepKind.GROUP:
                continue
            for path in edge.outputs:
                if paths.is_within(path, self.scratch.folder):
                    continue
                is_users = any(paths.is_within(path, root) for root in self.scratch.roots)
                if is_users or edge.kind == StepKind.LINK:
                    raise BuildguardError(
                        f"this configuration builds {path}, outside the scratch copy; "
                        "give an output folder inside the project with -D, or use --build-dir"
                    )

    def _find_folders(self) -> None:
        if not self.folders:
            if not self.driver.is_configured:
                return
            self._open_build_folder()
        outer = self.folders[0]
        self.driver.collect_traces(outer.source)
        self.folders[1:] = self._builds_inside(outer)

    def _open_build_folder(self) -> None:
        folder = BuildFolder(self.driver.binary, self.options.targets)
        self.folders = [folder]
        if not paths.is_within(folder.source, self.scratch.tree):
            raise BuildguardError(
                f"the project's own commands configured {folder.source}, not the copy"
            )

    def _builds_inside(self, outer: BuildFolder) -> list[BuildFolder]:
        caches = [path for path in self.monitor.states if path.endswith("/CMakeCache.txt")]
        below = [path for path in map(paths.parent, caches) if path.startswith(f"{outer.path}/")]
        return [inner for inner in outer.opened(below) if os.path.isfile(inner.tool.manifest)]

    def _build(
        self, env: dict[str, str], configured: dict[str, Change], on_line: Callable[[str], None]
    ) -> None:
        self.driver.build(env, on_line)
        if self.driver.configures_in_build:
            self._configured_at = time.time()

    def _times(self) -> dict[str, int]:
        return {path: state.stamp.mtime for path, state in self.monitor.states.items()}

    def _changes(self) -> dict[str, Change]:
        changes = self.monitor.update()
        self._find_folders()
        # Folders that steps depend on, and inputs outside the copy.
        self.monitor.add(self.graph.read_files)
        return changes

    def _corrected(self, runs: dict[Edge, Run]) -> dict[Edge, Run]:
        return self.quick.without_false_times(runs) if self.quick else runs
