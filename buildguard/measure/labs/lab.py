"""A build under the monitor. Each round may configure, then builds, and records what happened."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import nullcontext

from buildguard.common.files import CLOCK_TICK
from buildguard.common.progress import Progress
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.buildsystem.make import announcing_steps
from buildguard.measure.evidence.accesses import Accesses, Folders
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.observations import Observations
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.step_files import StepFiles, files_by_step
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.labs.configure_step import ConfigureWatch
from buildguard.measure.labs.sccache_server import private_server
from buildguard.measure.labs.tracer import Tracer
from buildguard.results.causes import StepKind


class Lab(ABC):
    """A place where a project can be changed and built, with no harm to the user's files."""

    def __init__(
        self, layout: Layout, env: dict[str, str], tracer: Tracer, progress: Progress
    ) -> None:
        self.layout = layout
        self.env = env
        self.tracer = tracer
        self.progress = progress
        traced_folders = Folders(layout.top, layout.source, layout.binary)
        self.observed = Observations(traced_folders, started=time.time_ns())
        self.is_scripted = False  # whether the project's own command builds it
        self.folders: list[BuildFolder] = []  # the build, and then those of its external projects
        self.last: Round | None = None
        self._configured_at = 0.0
        self._built_at = 0.0

    @property
    def graph(self) -> Graph:
        return Graph.joined([folder.graph for folder in self.folders])

    @property
    @abstractmethod
    def traces(self) -> list[Trace]: ...

    @property
    @abstractmethod
    def called_git(self) -> bool: ...

    @abstractmethod
    def commit_problem(self) -> str:
        """Why no commit can be made here, if none can."""

    @abstractmethod
    def is_as_found(self, path: str) -> bool:
        """Whether this is a file of the user's that nothing here has written."""

    @abstractmethod
    def edit(self, original: str, data: bytes) -> None:
        """Saves a trivial change to what stands here for a file of the user's."""

    @abstractmethod
    def compare_objects(self, wanted: bool) -> None:
        """While this is on, an object differs from the last only if a real compile's would."""

    @property
    def compared_stale_objects(self) -> bool:
        """Whether the last round compared an object with one from before the user's own changes."""
        return False

    @abstractmethod
    def is_private(self, path: str) -> bool:
        """Whether the file can be changed here with no harm to the user's."""

    @abstractmethod
    def insist_on(self, steps: Collection[Edge]) -> None:
        """From now on these really run when they are due, if the lab can do that."""

    @abstractmethod
    def _configure(self) -> None: ...

    @abstractmethod
    def _build(
        self, env: dict[str, str], configured: dict[str, Change], on_line: Callable[[str], None]
    ) -> None: ...

    @abstractmethod
    def _times(self) -> dict[str, int]:
        """The timestamps that the last call of `_changes` saw."""

    @abstractmethod
    def _changes(self) -> dict[str, Change]:
        """Since the last call."""

    @abstractmethod
    def _corrected(self, runs: dict[Edge, Run]) -> dict[Edge, Run]:
        """Without what the lab itself has falsified, such as the time of a spared compile."""

    def pause(self) -> None:
        """file(COPY), string(TIMESTAMP) and some file systems count in whole seconds."""
        later = max(self._configured_at + 1, math.ceil(self._built_at)) + 2 * CLOCK_TICK
        time.sleep(max(later - time.time(), 2 * CLOCK_TICK))

    def configure(self) -> None:
        """As part of the next round."""
        with self.tracer.recording(self.observed.folders):
            self._configure()

    def round(self, configure: bool = False, *, trace_all: bool = False) -> Round:
        """Whatever the caller changed since the last round counts as part of this one.

        Without `trace_all`, a build of nothing but compiles and links is not traced.
        """
        old_graph = self.last.graph if self.last else Graph()
        old_times = self._times()
        if configure:
            self.pause()
            self.configure()
        configured = self._changes()
        time.sleep(2 * CLOCK_TICK)  # so that a timestamp tells the configure from the build
        watches = [ConfigureWatch(top, is_scripted=self.is_scripted) for top in self.folders[:1]]
        is_traced = trace_all or self._may_write_anywhere()
        with self.tracer.recording(self.observed.folders) if is_traced else nullcontext():
            self._watched_build(configured)
        built = self._changes()
        runs = self._steps_run()
        for watch in watches:
            runs |= watch.step_among(runs)
        if runs:
            self._built_at = time.time()
        accesses, step_files = self._take_accesses()
        self.last = Round(
            binary=self.layout.binary,
            graph=self.graph,
            runs=runs,
            old_graph=old_graph,
            old_times=old_times,
            configured=configured,
            built=built,
            traces=list(self.traces),
            previous=self.last,
            accesses=accesses,
            step_files=step_files,
        )
        previous = self.last.previous
        if previous and previous.previous:
            previous.previous.previous = None  # no cause lies further back
        return self.last

    def _may_write_anywhere(self) -> bool:
        steps = self.graph.needed
        has_commands = any(edge.kind == StepKind.CUSTOM or edge.link_commands for edge in steps)
        return self.is_scripted or has_commands

    def _take_accesses(self) -> tuple[Accesses | None, dict[Edge, StepFiles]]:
        """Adds what was traced since the last call to `observed`."""
        accesses = self.tracer.take()
        if not accesses:
            return None, {}
        step_files = files_by_step(accesses, self.folders)
        self.observed.add(accesses, step_files)
        return accesses, step_files

    def _watched_build(self, configured: dict[str, Change]) -> None:
        tools = [folder.tool for folder in self.folders]
        for tool in tools:
            tool.before_build()

        def take(line: str) -> None:
            for tool in tools:
                tool.saw(line, time.time())

        with announcing_steps() as hook, private_server(self.graph, self.env):
            self._build(hook, configured, take)

    def _steps_run(self) -> dict[Edge, Run]:
        runs: dict[Edge, Run] = {}
        for folder in self.folders:
            runs |= folder.tool.steps_run(folder.graph)
        return self._corrected(runs)
