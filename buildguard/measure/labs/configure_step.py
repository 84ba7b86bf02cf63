"""Notices that a build has run CMake, which no graph has as a step."""

from __future__ import annotations

import time
from collections.abc import Collection

from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge
from buildguard.results.causes import StepKind


class ConfigureWatch:
    """To be made just before the build."""

    def __init__(self, folder: BuildFolder, *, is_scripted: bool) -> None:
        """A project's own build script may run CMake each time, and then means to."""
        self._folder = folder
        self._is_scripted = is_scripted
        self._triggers = outdated.configure_triggers(folder)
        self._configured_at = folder.tool.configured_at()
        self._began = time.time()

    def step_among(self, others: Collection[Edge]) -> dict[Edge, Run]:
        """Its inputs are the files, and the patterns of globs, that caused it."""
        tool = self._folder.tool
        if tool.configured_at() == self._configured_at:
            return {}
        ended = tool.configured_at() / 1e9
        # Ninja first brings the files up to date that CMake watches.
        watched = self._folder.graph.configure_inputs
        made = [path for edge in others for path in edge.outputs if path in watched]
        triggers = self._triggers or made
        if self._is_scripted and not triggers:
            return {}
        step = Edge(StepKind.CONFIGURE, "", [tool.manifest], inputs=triggers)
        return {step: Run(self._began, ended, seconds=round(max(ended - self._began, 0), 3))}
