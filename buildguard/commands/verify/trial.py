"""One version of a project, built from nothing in a scratch copy, and what that showed."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from buildguard.analysis.model.values import HOLE
from buildguard.common import paths
from buildguard.common.progress import Progress
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.snapshot import state_of
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.scratch_lab import ScratchLab
from buildguard.measure.sandbox.scratch import Scratch, remove
from buildguard.results.causes import StepKind
from buildguard.results.reports import ScenarioKind

# The build system itself differs with the CMake code, and Make leaves some files that its graph
# does not name.
_NOT_GENERATED = re.compile(
    r"/(?:CMakeFiles|\.git|\.cmake|__pycache__)/"
    r"|/(?:CMakeCache\.txt|Makefile|compile_commands\.json|CTestTestfile\.cmake"
    r"|\.ninja_\w+|[^/]*\.(?:ninja|d|log))$"
)
# Appended to a file to spoil it. Any text file takes it, should the build get to read one.
_BLEMISH = b"\n"
_COMPILE_OR_LINK = (StepKind.COMPILE, StepKind.LINK)


class Cost(NamedTuple):
    compiles: int = 0
    links: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, measured: Round) -> Cost:
        runs = [run for edge, run in measured.runs.items() if edge.kind in _COMPILE_OR_LINK]
        seconds = sum(run.seconds or 0 for run in runs)
        return cls(measured.compiles, len(runs) - measured.compiles, seconds)

    @property
    def is_nothing(self) -> bool:
        return not self.compiles and not self.links


class Spoiled(NamedTuple):
    """A file just after it was spoiled."""

    digest: bytes
    mtime: int


def _commands(measured: Round) -> dict[str, str]:
    """The command line of each compile and link, by its output."""
    edges = measured.graph.needed
    return {edge.output: edge.command for edge in edges if edge.kind in _COMPILE_OR_LINK}


def _traced_lines(measured: Round) -> set[tuple[str, int]]:
    """The file and line of each command that CMake ran."""
    if not measured.traces:
        return set()
    return {(call.file, call.line) for call in measured.traces[0].calls()}


def _append_blemish(path: str) -> None:
    status = os.stat(path)
    os.chmod(path, status.st_mode | stat.S_IWUSR)
    with open(path, "ab") as file:
        file.write(_BLEMISH)
    os.chmod(path, status.st_mode)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@dataclass(frozen=True)
class Bench:
    """Where and how trials are built. All are at one path, since generated files may hold it."""

    folder: str
    root: str
    scripts: Sequence[str]
    options: BuildOptions
    progress: Progress

    def build(self, changes: Mapping[str, bytes]) -> Trial:
        """This removes the files of the trial before it, of which only the records remain."""
        for name in os.listdir(self.folder):
            remove(f"{self.folder}/{name}")
        scratch = Scratch(self.folder)
        scratch.fill(self.root, self.scripts)
        scratch.write(changes)
        edited = {scratch.copy_of(path) for path in changes}
        untraced = replace(self.options, trace=False)  # nothing here asks who read a file
        lab = ScratchLab(scratch, self.root, untraced, self.progress)
        return Trial(scratch.folder, lab, lab.start(), edited)


class Trial:
    def __init__(self, folder: str, lab: ScratchLab, first_build: Round, edited: set[str]) -> None:
        self.folder = folder
        self.lab = lab
        self.edited = edited
        self.graph = first_build.graph
        self.commands = _commands(first_build)
        self.traced_lines = _traced_lines(first_build)
        self.digests = self._comparable_digests()

        # What `repeat` finds:
        self.costs: dict[ScenarioKind, Cost] = {}
        self.renewed: set[str] = set()  # in any round after the first build
        self.unsteady: set[str] = set()  # renewed with other bytes
        self.commands_change = False

    def _comparable_digests(self) -> dict[str, bytes]:
        """Of the files that a rewrite must leave the same."""
        steps = [edge for edge in self.graph.edges if edge.kind in _COMPILE_OR_LINK]
        compiled = {path for edge in steps for path in edge.outputs}
        digests = {}
        for path, state in self.lab.monitor.states.items():
            if paths.real(path) in compiled or path in self.edited or os.path.isdir(path):
                continue
            if path in self.graph.read_files or not _NOT_GENERATED.search(path, len(self.folder)):
                digests[path] = state.digest
        return digests

    def repeat(self) -> None:
        """Each scenario twice: a project can recompile on every second round only."""
        for scenario in (ScenarioKind.NOOP, ScenarioKind.RECONFIGURE):
            self.lab.progress.say(f"Scenario {scenario}")
            for _ in range(2):
                measured = self.lab.round(configure=scenario is ScenarioKind.RECONFIGURE)
                self._record(scenario, measured)
                if measured.compiles:
                    break

    def _record(self, scenario: ScenarioKind, measured: Round) -> None:
        self.costs[scenario] = max(Cost.of(measured), self.costs.get(scenario, Cost()))
        changes = [*measured.configured.values(), *measured.built.values()]
        self.renewed |= {change.path for change in changes}
        self.unsteady |= {change.path for change in changes if not change.same_bytes}
        self.commands_change |= _commands(measured) != self.commands

    def files_for(self, names: Iterable[str]) -> set[str]:
        """The files behind the analysis's names, which may be partly unknown, or be folders."""
        patterns = [".*".join(map(re.escape, HOLE.split(name))) for name in set(names)]
        any_name = "|".join(patterns)
        if not any_name:
            return set()
        pattern = re.compile(f"(?:{any_name})(?:/.*)?", re.S)
        return {path for path in self.digests if pattern.fullmatch(self.lab.layout.in_model(path))}

    def _is_own(self, path: str) -> bool:
        return os.path.isfile(path) and paths.is_within(paths.real(path), self.folder)

    def spoil(self, files: Iterable[str]) -> dict[str, Spoiled]:
        """Changes the bytes and not the timestamps, so that only a rewrite's logic can notice."""
        spoiled = {}
        for path in filter(self._is_own, files):
            _append_blemish(path)
            if state := state_of(path):
                spoiled[path] = Spoiled(state.digest, state.stamp.mtime)
        return spoiled

    def still_spoiled(self, spoiled: Mapping[str, Spoiled]) -> set[str]:
        return {path for path, then in spoiled.items() if not self._is_restored(path, then)}

    def _is_restored(self, path: str, spoiled: Spoiled) -> bool:
        """Right again, and with a timestamp from which the build can tell."""
        state = state_of(path)
        if not state or state.digest == spoiled.digest or state.stamp.mtime <= spoiled.mtime:
            return False
        return path in self.unsteady or state.digest == self.digests.get(path)

    def touch(self, names: Sequence[str]) -> None:
        self.lab.pause()
        files = {*self.files_for(names), *map(self.lab.layout.measured, names)}
        for path in filter(self._is_own, files):
            os.utime(path)

    def reconfigure(self) -> None:
        self.lab.pause()
        self.lab.driver.configure()

    def rebuild(self) -> set[str]:
        """Gives the outputs of the steps that ran."""
        return {path for edge in self.lab.round().runs for path in edge.outputs}
