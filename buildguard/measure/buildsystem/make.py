"""Make, behind the protocol of a build tool. It keeps no log, so a hook announces its steps."""

from __future__ import annotations

import contextlib
import re
import tempfile
import time
from collections.abc import Iterator, Sequence

from buildguard.common.files import CLOCK_TICK, mtime_of
from buildguard.measure.buildsystem.build_tool import STEP_VARIABLE, Reason, Reasons, Run, Span
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.measure.buildsystem.make_files import Makefiles
from buildguard.results.causes import CauseKind, StepKind

# Make writes the line's end apart from its text, so another step's output may come between.
_ANNOUNCEMENT = re.compile(r"<buildguard (.*?) starts>")
STEP_CONDITION = f'[ "${STEP_VARIABLE}" ]'
_TARGET_FOLDERS = "$(dir $(filter %/build %/depend,$(MAKECMDGOALS)))"
# Every make reads this first. A flag such as --trace would reach the make that a step runs, and
# end up in its output; this does nothing outside the makefile of a CMake target. Make expands SHELL
# before each line of a recipe, and really starts a shell only if that is not plainly /bin/sh.
_HOOK = f"""\
$(lastword $(MAKEFILE_LIST)): ;
MAKEFILE_LIST :=
ifneq ($(wildcard $(patsubst %,%DependInfo.cmake,{_TARGET_FOLDERS})),)
override SHELL = $(info <buildguard $@ starts>)/bin/./sh
export {STEP_VARIABLE} = $@
endif
"""


@contextlib.contextmanager
def announcing_steps() -> Iterator[dict[str, str]]:
    """The environment in which Make announces each step. Ninja takes no notice of it."""
    # Make splits the variable at white space.
    folder = "/tmp" if re.search(r"\s", tempfile.gettempdir()) else None
    with tempfile.NamedTemporaryFile("w", prefix="buildguard-", suffix=".mk", dir=folder) as hook:
        hook.write(_HOOK)
        hook.flush()
        yield {"MAKEFILES": hook.name}


def without_announcements(line: str) -> str | None:
    """None if there was nothing else on the line."""
    rest, count = _ANNOUNCEMENT.subn("", line)
    return rest if rest or not count else None


class Make:
    plans_ahead = False  # each target gets a make of its own

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.absolute = Resolver(folder)
        self.manifest = f"{folder}/CMakeFiles/Makefile2"
        self._began = 0.0
        self._started: dict[str, float] = {}

    def read_graph(self, targets: Sequence[str]) -> Graph:
        return Makefiles(self.folder).read(targets)

    def configured_at(self) -> int:
        marks = (self.manifest, f"{self.folder}/CMakeFiles/cmake.check_cache")
        return max(mtime_of(mark) or 0 for mark in marks)

    def build_options(self) -> list[str]:
        return []

    def durations(self) -> dict[str, float]:
        return {}

    def made_at(self, edges: Sequence[Edge]) -> dict[Edge, int]:
        times = {edge: mtime_of(edge.output) for edge in edges}
        return {edge: when for edge, when in times.items() if when is not None}

    def suspects(self, graph: Graph) -> Reasons:
        """Any step may be out of date: `make -n` misses what a dependency scan would add."""
        found: Reasons = {edge: set() for edge in graph.needed if edge.kind != StepKind.GROUP}
        for edge, made in self.made_at(list(found)).items():
            if any((mtime_of(path) or 0) > made for path in edge.recipes):
                found[edge].add(Reason(CauseKind.CHANGED_COMMAND))
        return found

    def last_build(self, graph: Graph, during: Span | None = None) -> Reasons | None:
        return None

    def last_build_span(self) -> Span | None:
        return None

    def before_build(self) -> None:
        self._began = time.time()
        self._started = {}

    def saw(self, line: str, when: float) -> None:
        for name in _ANNOUNCEMENT.findall(line):
            self._started.setdefault(self.absolute[name], when)

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        now = time.time()
        runs = {}
        for edge in graph.edges:
            if edge.kind != StepKind.GROUP and (run := self._run_of(edge, now)):
                runs[edge] = run
        return runs

    def _run_of(self, edge: Edge, now: float) -> Run | None:
        written = (mtime_of(edge.output) or 0) / 1e9
        is_fresh = self._began < written <= now
        is_custom = edge.kind == StepKind.CUSTOM
        announced = self._started.get(edge.output)
        if announced is None:
            # A script may have kept the announcements from us.
            has_run = is_fresh and (not is_custom or not self._started)
            return Run(self._began, now, seconds=None) if has_run else None
        start = announced - 2 * CLOCK_TICK
        if is_fresh:
            return Run(start, now, seconds=round(max(written - announced, 0), 3))
        return Run(start, now, seconds=None) if is_custom else None

    def step_name(self, edge: Edge) -> str:
        """Make names a file by its path from the build folder, unless it lies outside."""
        return edge.output.removeprefix(f"{self.folder}/")

    def repeat_headers(self, edge: Edge) -> None:
        """The compiler's last list is still there."""
