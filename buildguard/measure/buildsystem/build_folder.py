"""A configured build folder, with the builds of its external projects."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import mtime_of
from buildguard.common.phrases import suggest
from buildguard.measure.buildsystem import make, ninja
from buildguard.measure.buildsystem.build_tool import BuildTool
from buildguard.measure.buildsystem.cmake_cache import read_cache
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.results.causes import StepKind

# A build tool is entered in these tables. The first is by the name of CMake's generator.
TOOLS: dict[str, Callable[[str], BuildTool]] = {
    "Ninja": ninja.Ninja,
    "Ninja Multi-Config": ninja.Ninja,
    "Unix Makefiles": make.Make,
}
# Conditions by which a shell can tell that a tool may have started it for a step.
STEP_CONDITIONS = (make.STEP_CONDITION, ninja.STEP_CONDITION)
# The names of the tools' processes, and the file at the top of each tool's build folder.
TOOL_PROGRAMS = ("ninja", "ninja-build", "samu", "make", "gmake")
TOP_FILES = ("build.ninja", "Makefile")
# The files that CMake and the tools keep for themselves.
CMAKES_OWN_FILES = re.compile(
    r"/CMakeFiles/|/\.(?:o|cmake)/"
    r"|/(?:CMakeCache\.txt|Makefile|cmake_install\.cmake|CTestTestfile\.cmake"
    r"|compile_commands\.json|[\w-]+\.ninja|\.ninja_\w+)$"
)

_ABSOLUTE_WORD = re.compile(r'"(/[^"]+)"|(?<![^\s=])(/\S+)')
_BUILD_COMMAND = re.compile(r" --build ([^&\n]*)")
_TARGETS = re.compile(r" (?:--target|-t)((?: [^-\s]\S*)+)")
_CMAKES_OWN_BUILD = re.compile("/CMakeFiles/|-subbuild$")


def absolute_paths_in(command: str) -> list[str]:
    return [quoted or plain for quoted, plain in _ABSOLUTE_WORD.findall(command)]


def default_generator() -> str:
    return "Ninja" if ninja.is_installed() else "Unix Makefiles"


def check_generator(name: str) -> None:
    if name not in TOOLS:
        raise BuildguardError(
            f"buildguard cannot follow the generator `{name}`; it knows {', '.join(TOOLS)}"
        )


class BuildFolder:
    def __init__(self, folder: str, targets: Sequence[str] = ()) -> None:
        self.cache = read_cache(folder)
        # The graph uses the name that CMake was given, which may lead through a symbolic link.
        self.path = self.setting("CMAKE_CACHEFILE_DIR") or folder
        if paths.real(self.path) != paths.real(folder):
            raise BuildguardError(
                f"{folder}: this build folder was made as {self.path}, and CMake cannot move one"
            )
        self.source = self.setting("CMAKE_HOME_DIRECTORY")
        self.generator = self.setting("CMAKE_GENERATOR")
        check_generator(self.generator)
        self.tool = TOOLS[self.generator](self.path)
        self.targets = targets
        if not os.path.isfile(self.tool.manifest):
            raise BuildguardError(
                f"{self.tool.manifest}: missing; CMake has not finished configuring this folder"
            )
        self._graph = Graph()
        self._stamps: list[int | None] = []  # of the files that the graph was read from
        self._opened: dict[str, BuildFolder] = {}

    def setting(self, name: str) -> str:
        return self.cache[name].value if name in self.cache else ""

    @property
    def cmake(self) -> str:
        """The one that configured this folder."""
        return self.setting("CMAKE_COMMAND")

    @property
    def is_outdated(self) -> bool:
        return not self._stamps or self._stamps != self._current_stamps()

    def _current_stamps(self) -> list[int | None]:
        return [mtime_of(path) for path in self._graph.described_by]

    @property
    def graph(self) -> Graph:
        """Read again when a file that describes it has changed."""
        if self.is_outdated:
            self._graph = self.tool.read_graph(self.targets)
            self._stamps = self._current_stamps()
        return self._graph

    @property
    def birth(self) -> list[int | None]:
        """Changes when the folder is configured from scratch, and only then."""
        pattern = f"{glob.escape(self.path)}/CMakeFiles/*/CMakeSystem.cmake"
        return [mtime_of(path) for path in glob.glob(pattern)]

    def check_targets(self) -> None:
        for name, goal in zip(self.targets, self.graph.goals, strict=False):
            if goal not in self.graph.producer:
                known = sorted({edge.target for edge in self.graph.edges} - {""})
                raise BuildguardError(
                    f"{self.path}: this build has no target `{name}`; {suggest(name, known)}"
                )

    def external_builds(self) -> dict[BuildFolder, list[Edge]]:
        """The CMake builds that this one starts, each with the steps that name its folder."""
        naming: dict[str, list[Edge]] = {}
        for edge in self.graph.needed:
            if edge.kind == StepKind.CUSTOM:
                for path in absolute_paths_in(edge.command):
                    naming.setdefault(path, []).append(edge)
        # A folder that holds this one is the build that started it.
        others = (path for path in naming if not paths.is_within(self.path, path))
        return {folder: naming[folder.path] for folder in self.opened(others)}

    def entered_builds(self, runs: Callable[[Edge], bool]) -> Iterator[BuildFolder]:
        """Nothing in an external project runs unless a step that builds it does.

        The outer come first, so that `runs` can learn of their steps in time for the inner."""
        entered = {self.path}
        pending = [self]
        for outer in pending:
            for inner, starters in outer.external_builds().items():
                if inner.path not in entered and any(map(runs, starters)):
                    entered.add(inner.path)
                    pending.append(inner._as_built_by(starters))
                    yield pending[-1]

    def _as_built_by(self, steps: Sequence[Edge]) -> BuildFolder:
        """For only some of its targets, if the steps ask for no others."""
        builds = [words for step in steps for words in _BUILD_COMMAND.findall(step.command)]
        named = [_TARGETS.findall(words) for words in builds]
        targets = [name for options in named for option in options for name in option.split()]
        uses_make = any("$(MAKE)" in step.command for step in steps)
        if not builds or not all(named) or uses_make:
            return self
        narrowed = BuildFolder(self.path, targets)
        is_understood = all(goal in narrowed.graph.producer for goal in narrowed.graph.goals)
        return narrowed if is_understood else self

    def with_external_builds(self) -> list[BuildFolder]:
        found = [self]
        for folder in found:
            known = {each.path for each in found}
            found += [inner for inner in folder.external_builds() if inner.path not in known]
        return found

    def opened(self, candidates: Iterable[str]) -> list[BuildFolder]:
        """The candidates that are build folders of external projects."""
        found = []
        for path in candidates:
            if not os.path.isfile(f"{path}/CMakeCache.txt"):
                continue
            if _CMAKES_OWN_BUILD.search(path.removeprefix(self.path)):
                continue
            # A step that builds with a tool that we cannot read still counts as one custom command.
            with contextlib.suppress(BuildguardError):
                inner = self._opened.get(path) or BuildFolder(path)
                if inner.path == path:
                    found.append(self._opened.setdefault(path, inner))
        return found
