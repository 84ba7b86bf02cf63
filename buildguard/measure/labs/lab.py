"""A build under the monitor. Each round may configure, then builds, and records what happened."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from buildguard.common.files import CLOCK_TICK
from buildguard.common.progress import Progress
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.buildsystem.make import announcing_steps
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.labs.sccache_server import private_server


class Lab(ABC):
    """A place where a project can be changed and built, with no harm to the user's files."""

    def __init__(self, layout: Layout, env: dict[str, str], progress: Progress) -> None:
        self.layout = layout
        self.env = env
        self.progress = progress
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

    def round(self, configure: bool = False) -> Round:
        """Whatever the caller changed since the last round counts as part of this one."""
        old_graph = self.last.graph if self.last else Graph()
        old_times = self._times()
        if configure:
            self.pause()
            self._configure()
        configured = self._changes()
        time.sleep(2 * CLOCK_TICK)  # so that a timestamp tells the configure from the build
        self._watched_build(configured)
        built = self._changes()
        runs = self._steps_run()
        if runs:
            self._built_at = time.time()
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
        )
        previous = self.last.previous
        if previous and previous.previous:
            previous.previous.previous = None  # no cause lies further back
        return self.last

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
