"""A scratch build under the monitor. Each round configures, builds, and records what happened."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from buildguard import paths
from buildguard.errors import BuildguardError
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.driver import BuildFailed, Driver
from buildguard.measure.graph import STEP_KINDS, Edge, Graph
from buildguard.measure.layout import Layout
from buildguard.measure.make import Make
from buildguard.measure.options import BuildOptions
from buildguard.measure.progress import Progress
from buildguard.measure.quick import Quick
from buildguard.measure.scratch import Scratch, remove
from buildguard.measure.snapshot import CLOCK_TICK, Change, Monitor, State
from buildguard.measure.tool import Run
from buildguard.measure.trace import Trace
from buildguard.wording import counted


@dataclass(eq=False)
class Round:
    binary: str
    graph: Graph
    runs: dict[Edge, Run]
    old_graph: Graph
    old_states: dict[str, State]
    configured: dict[str, Change]  # by the action and the configure
    built: dict[str, Change]  # during the build
    traces: list[Trace]  # all so far
    previous: Round | None = None

    @property
    def compiles(self) -> int:
        return sum(edge.kind == "compile" for edge in self.runs)


class Lab:
    def __init__(self, scratch: Scratch, source: str, options: BuildOptions, progress: Progress) -> None:
        self.scratch, self.root, self.options, self.progress = scratch, source, options, progress
        self.driver = Driver(scratch, source, options, progress)
        self.quick = Quick(self.driver) if options.quick else None
        self.driver.prepare()
        self.started_warm = self.driver.is_configured
        folders = [scratch.tree] + [self.driver.binary] * (not paths.is_within(self.driver.binary, scratch.tree))
        self.monitor = Monitor(folders, lambda path, stamp: scratch.stamps.get(path) == stamp)
        self.folders: list[BuildFolder] = []
        self.last: Round | None = None
        self._configured_at = self._built_at = 0.0

    @property
    def layout(self) -> Layout:
        return Layout(self.root, self.driver.source, self.driver.binary, self.scratch.tree)

    @property
    def graph(self) -> Graph:
        graphs = [folder.graph for folder in self.folders]
        return graphs[0] if len(graphs) == 1 else Graph.joined(graphs)

    def start(self, check: Callable[[Graph], None] = lambda graph: None) -> Round:
        """The first configure and build. `check` may refuse the graph before the long wait."""
        self.progress.say("Configuring a scratch copy")
        self._configure()
        if self.folders:
            check(self.graph)
            steps = [edge for edge in self.graph.needed if edge.kind in STEP_KINDS]
            compiles = counted(sum(edge.kind == "compile" for edge in steps), "compile")
            kept = ", most of them kept from the last audit" if self.started_warm else ""
            self.progress.say(f"First build: {counted(len(steps), 'step')} ({compiles}){kept}")
        try:
            return self.round()
        except BuildFailed:
            if not (self.quick and self.quick.give_up()):
                raise
        self.progress.say("The build fails with stand-ins, so it starts again with real compiles and links")
        for edge in self.graph.edges:
            if edge.kind in ("compile", "link"):
                remove(edge.output)
        return self.round()

    def pause(self) -> None:
        """file(COPY), string(TIMESTAMP) and some file systems count in whole seconds."""
        later = max(self._configured_at + 1, math.ceil(self._built_at)) + 2 * CLOCK_TICK
        time.sleep(max(later - time.time(), 2 * CLOCK_TICK))

    def round(self, configure: bool = False) -> Round:
        """Whatever the caller changed since the last round counts as part of this one."""
        old_graph, old_states = self.last.graph if self.last else Graph(), dict(self.monitor.states)
        if configure:
            self.pause()
            self._configure()
        configured = self.monitor.update()
        time.sleep(2 * CLOCK_TICK)  # so that a timestamp tells the configure from the build
        runs, built = self._build()
        self._built_at = time.time() if runs else self._built_at
        traces = list(self.driver.traces)
        self.last = Round(
            self.driver.binary, self.graph, runs, old_graph, old_states, configured, built, traces, self.last
        )
        if self.last.previous and self.last.previous.previous:
            self.last.previous.previous.previous = None  # no cause lies further back
        return self.last

    def _configure(self) -> None:
        self.driver.configure()
        self._configured_at = time.time()
        self._find_folders()
        self._check_outputs()
        if self.quick and self.folders:
            self.quick.choose(self.folders[0].graph)

    def _check_outputs(self) -> None:
        """The build must not replace a program or a file of the user's."""
        for edge in self.graph.needed if self.folders else ():
            for path in edge.outputs if edge.kind != "group" else ():
                is_users = any(paths.is_within(path, root) for root in self.scratch.roots)
                if (is_users or edge.kind == "link") and not paths.is_within(path, self.scratch.folder):
                    raise BuildguardError(
                        f"this configuration builds {path}, outside the scratch copy; "
                        "give an output folder inside the project with -D, or use --build-dir"
                    )

    def _find_folders(self) -> None:
        if not self.folders and self.driver.is_configured:
            self.folders = [BuildFolder(self.driver.binary, self.options.targets)]
            if not paths.is_within(self.folders[0].source, self.scratch.tree):
                raise BuildguardError(f"the project's own commands configured {self.folders[0].source}, not the copy")
        if self.folders:
            self.driver.collect_traces(self.folders[0].source)
            known = {folder.path: folder for folder in self.folders[1:] if os.path.isfile(folder.tool.manifest)}
            files = (path for path in self.monitor.states if paths.parent(path) not in known)
            self.folders[1:] = [*known.values(), *self.folders[0].inner(files)]

    def _build(self) -> tuple[dict[Edge, Run], dict[str, Change]]:
        tools = [folder.tool for folder in self.folders]
        for tool in tools:
            tool.before_build()

        def take(line: str) -> None:
            for tool in tools:
                tool.saw(line, time.time())

        self.driver.build(any(isinstance(tool, Make) for tool in tools), take)
        if self.driver.configures_in_build:
            self._configured_at = time.time()
        built = self.monitor.update()
        self._find_folders()
        runs: dict[Edge, Run] = {}
        for folder in self.folders:
            runs |= folder.tool.steps_run(folder.graph)
        # Inputs outside the copy, such as a file that the project writes to a fixed path.
        if outside := self.graph.read_files - self.monitor.states.keys() - self.graph.producer.keys():
            self.monitor.update(outside)
        return self.quick.without_false_times(runs) if self.quick else runs, built
