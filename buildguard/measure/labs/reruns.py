"""Runs CMake again in a folder that the user configured, with its trace."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.evidence.trace_file import TRACE_VERSION, Trace, trace_options
from buildguard.measure.labs.runner import Runner
from buildguard.measure.sandbox import environment


class Reruns:
    def __init__(
        self, folder: BuildFolder, runner: Runner, env: dict[str, str], launcher: Sequence[str]
    ) -> None:
        self.folder = folder
        self.runner = runner
        self.env = env
        self.launcher = launcher
        self.version = environment.cmake_version(folder.cmake)
        self.traces: list[Trace] = []

    def configure(self) -> None:
        binary = self.folder.path
        command = [*self.launcher, self.folder.cmake, binary]
        if self.version >= TRACE_VERSION:
            path = f"{self.runner.folder}/trace{len(self.traces)}"
            trace = Trace(path, self.folder.source, binary, binary)
            self.traces.append(trace)
            command += trace_options(trace.path)
        self.runner.run("CMake fails in this folder", command, binary, self.env)
