"""A configured build folder, with the builds of its external projects."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence

from buildguard import paths
from buildguard.errors import BuildguardError
from buildguard.measure.cache import read_cache
from buildguard.measure.graph import Graph
from buildguard.measure.make import Make
from buildguard.measure.ninja import Ninja
from buildguard.measure.snapshot import mtime_of, walk
from buildguard.measure.tool import BuildTool
from buildguard.settings import suggest
from buildguard.wording import listed

TOOLS: dict[str, Callable[[str], BuildTool]] = {"Ninja": Ninja, "Ninja Multi-Config": Ninja, "Unix Makefiles": Make}


def check_generator(name: str) -> None:
    if name not in TOOLS:
        raise BuildguardError(f"buildguard cannot follow the generator `{name}`; it knows {', '.join(TOOLS)}")


class BuildFolder:
    def __init__(self, folder: str, targets: Sequence[str] = ()) -> None:
        self.cache = read_cache(folder)
        # The graph uses the name that CMake was given, which may lead through a symbolic link.
        self.path = self.setting("CMAKE_CACHEFILE_DIR") or folder
        if paths.real(self.path) != paths.real(folder):
            raise BuildguardError(f"{folder}: this build folder was made as {self.path}, and CMake cannot move one")
        self.source, self.generator = self.setting("CMAKE_HOME_DIRECTORY"), self.setting("CMAKE_GENERATOR")
        check_generator(self.generator)
        self.tool, self.targets = TOOLS[self.generator](self.path), targets
        if not os.path.isfile(self.tool.manifest):
            raise BuildguardError(f"{self.tool.manifest}: missing; CMake has not finished configuring this folder")
        self._graph, self._stamps = Graph(), list[int | None]()

    def setting(self, name: str) -> str:
        return self.cache[name].value if name in self.cache else ""

    @property
    def is_outdated(self) -> bool:
        return not self._stamps or self._stamps != list(map(mtime_of, self._graph.described_by))

    @property
    def graph(self) -> Graph:
        """Read again when a file that describes it has changed."""
        if self.is_outdated:
            self._graph = self.tool.read_graph(self.targets)
            self._stamps = list(map(mtime_of, self._graph.described_by))
        return self._graph

    @property
    def birth(self) -> list[int | None]:
        """Changes when the folder is configured from scratch, and only then."""
        return [mtime_of(path) for path in glob.glob(f"{glob.escape(self.path)}/CMakeFiles/*/CMakeSystem.cmake")]

    def check_targets(self) -> None:
        for name, goal in zip(self.targets, self.graph.goals, strict=False):
            if goal not in self.graph.producer:
                known = sorted({edge.target for edge in self.graph.edges} - {""})
                raise BuildguardError(f"{self.path}: this build has no target `{name}`; {suggest(name, known)}")

    def unread_parts(self) -> list[str]:
        """For the routes that only read this folder's own graph."""
        inner = self.inner(entry.path for entry in walk(self.path, lambda path: not path.endswith("/CMakeFiles")))
        names = [paths.relative(folder.path, self.path) for folder in inner]
        return [f"the steps inside external projects ({listed(names)})"] if names else []

    def inner(self, files: Iterable[str]) -> list[BuildFolder]:
        """The build folders among these files that external projects build in."""
        found = []
        for folder in [paths.parent(path) for path in files if path.endswith("/CMakeCache.txt")]:
            is_inner = folder != self.path and paths.is_within(folder, self.path)
            if is_inner and not re.search("/CMakeFiles/|-subbuild$", folder[len(self.path) :]):
                try:
                    found.append(BuildFolder(folder))
                except BuildguardError:  # not ours to read; its step still counts as one custom command
                    continue
        return found
