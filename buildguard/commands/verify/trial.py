"""One version of a project, built from nothing in a scratch copy, and what that showed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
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

# The build system itself differs with the CMake code, and Make leaves some files that its graph does not name.
_NOT_GENERATED = re.compile(
    r"/(?:CMakeFiles|\.git|\.cmake|__pycache__)/"
    r"|/(?:CMakeCache\.txt|Makefile|compile_commands\.json|CTestTestfile\.cmake|\.ninja_\w+|[^/]*\.(?:ninja|d|log))$"
)
# Appended to a file to spoil it. Every kind of text file takes it, should the build get to read one.
_BLEMISH = b"\n"


class Cost(NamedTuple):
    compiles: int
    others: int
    seconds: float

    @classmethod
    def of(cls, measured: Round) -> Cost:
        runs = {
            edge: run
            for edge, run in measured.runs.items()
            if edge.kind in (StepKind.COMPILE, StepKind.LINK)
        }
        seconds = sum(run.seconds or 0 for run in runs.values())
        return cls(measured.compiles, len(runs) - measured.compiles, seconds)


def _commands(measured: Round) -> dict[str, str]:
    return {
        edge.output: edge.command
        for edge in measured.graph.needed
        if edge.kind in (StepKind.COMPILE, StepKind.LINK)
    }


class Trial:
    def __init__(
        self,
        folder: str,
        root: str,
        scripts: Sequence[str],
        options: BuildOptions,
        changes: Mapping[str, bytes],
    ) -> None:
        """Every trial is at the same path, since generated files may hold it."""
        for name in os.listdir(folder):
            remove(f"{folder}/{name}")
        self.scratch = Scratch(folder)
        self.scratch.fill(root, scripts)
        self.scratch.write(changes)
        self._root, self._options = root, options
        self.edited = {self.scratch.copy_of(path) for path in changes}
        self.costs: dict[str, Cost] = {}
        self.renewed: set[str] = set()  # in any round after the first build
        self.unsteady: set[str] = set()  # with other bytes
        self.commands_change = False

    def build(self, progress: Progress) -> None:
        lab = self.lab = ScratchLab(self.scratch, self._root, self._options, progress)
        first = lab.start()
        self.graph, self.commands = first.graph, _commands(first)
        self.lines = {
            (call.file, call.line) for trace in first.traces[:1] for call in trace.calls()
        }
        compiled = {
            path
            for edge in first.graph.edges
            if edge.kind in (StepKind.COMPILE, StepKind.LINK)
            for path in edge.outputs
        }
        self.digests = {
            path: state.digest
            for path, state in lab.monitor.states.items()
            if paths.real(path) not in compiled
            and path not in self.edited
            and not os.path.isdir(path)
            and (
                path in first.graph.read_files
                or not _NOT_GENERATED.search(path, len(self.scratch.folder))
            )
        }

    def repeat(self) -> None:
        """A project can recompile on every second round only."""
        for name in (ScenarioKind.NOOP, ScenarioKind.RECONFIGURE):
            self.lab.progress.say(f"Scenario {name}")
            for _ in range(2):
                measured = self.lab.round(configure=name == ScenarioKind.RECONFIGURE)
                self.costs[name] = max(Cost.of(measured), self.costs.get(name, Cost(0, 0, 0)))
                changes = [*measured.configured.values(), *measured.built.values()]
                self.renewed |= {change.path for change in changes}
                self.unsteady |= {change.path for change in changes if not change.same_bytes}
                self.commands_change |= _commands(measured) != self.commands
                if measured.compiles:
                    break

    def files_for(self, names: Iterable[str]) -> set[str]:
        """The files behind the analysis's names, which may be partly unknown, or be folders."""
        options = (".*".join(map(re.escape, HOLE.split(name))) for name in set(names))
        pattern = re.compile(f"(?:{'|'.join(options) or '(?!)'})(?:/.*)?", re.S)
        return {path for path in self.digests if pattern.fullmatch(self.lab.layout.in_model(path))}

    def _is_own(self, path: str) -> bool:
        return os.path.isfile(path) and paths.is_within(paths.real(path), self.scratch.folder)

    def spoil(self, files: Iterable[str]) -> dict[str, tuple[bytes, int]]:
        """Changes the bytes and not the timestamps, so that only a rewrite's own logic can notice."""
        spoiled = {}
        for path in filter(self._is_own, files):
            status = os.stat(path)
            os.chmod(path, status.st_mode | 0o200)
            with open(path, "ab") as file:
                file.write(_BLEMISH)
            os.chmod(path, status.st_mode)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            if state := state_of(path):
                spoiled[path] = state.digest, state.stamp.mtime
        return spoiled

    def touch(self, names: Sequence[str]) -> None:
        self.lab.pause()
        for path in filter(
            self._is_own, {*self.files_for(names), *map(self.lab.layout.measured, names)}
        ):
            os.utime(path)

    def restored(self, spoiled: Mapping[str, tuple[bytes, int]]) -> set[str]:
        """Those that are right again, with a timestamp from which the build can tell."""
        found = set()
        for path, (digest, mtime) in spoiled.items():
            state = state_of(path)
            if state and state.digest != digest and state.stamp.mtime > mtime:
                if path in self.unsteady or state.digest == self.digests.get(path):
                    found.add(path)
        return found

    def reconfigure(self) -> None:
        self.lab.pause()
        self.lab.driver.configure()
