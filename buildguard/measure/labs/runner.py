"""Runs a configure or a build with a log, progress and a time limit, and explains a failure."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import duration
from buildguard.common.progress import Progress
from buildguard.measure.buildsystem.make import without_announcements
from buildguard.measure.labs.tracer import Tracer, fit_for_tracing
from buildguard.measure.sandbox import process

DOES_NOT_BUILD = "the project does not build"
_PROGRESS = re.compile(r"\[(?:(?P<done>\d+)/(?P<total>\d+)| *(?P<percent>\d+)%)\]")
_TAIL = 25


class BuildFailed(BuildguardError):
    log: str | None = None  # kept for the user

    def drop_log(self) -> None:
        """For a failure that the user will not hear of."""
        if self.log:
            os.unlink(self.log)


def build_commands(
    cmake: str, version: tuple[int, ...], options: Sequence[str], targets: Sequence[str], jobs: str
) -> list[list[str]]:
    """An old CMake takes one target at a time, and ignores CMAKE_BUILD_PARALLEL_LEVEL."""
    parallel = ["--", f"-j{jobs}"] if version < (3, 12) else []
    if not targets:
        goals: list[list[str]] = [[]]
    elif version >= (3, 15):
        goals = [["--target", *targets]]
    else:
        goals = [["--target", target] for target in targets]
    return [[cmake, "--build", *options, *goal, *parallel] for goal in goals]


@dataclass
class Runner:
    folder: str  # takes the log
    progress: Progress
    timeout: float | None
    # From the end of a log, what the audit itself may have done to cause the failure.
    suspicion: Callable[[str], str] = lambda log: ""
    tracer: Tracer | None = None

    @property
    def log(self) -> str:
        return f"{self.folder}/log"

    def run(
        self,
        what: str,
        command: Sequence[str],
        folder: str,
        env: Mapping[str, str],
        on_line: Callable[[str], None] = process.ignore,
    ) -> None:
        """`what` says what has gone wrong if the command fails."""
        tracer = self.tracer
        if tracer and tracer.is_recording:
            try:
                with tracer.following(folder) as strace:
                    self._run(what, [*strace, *command], folder, fit_for_tracing(env), on_line)
                return
            except BuildFailed as failure:
                if not (failure.log and tracer.stop_if_disturbing(failure.log)):
                    raise
                failure.drop_log()
        self._run(what, command, folder, env, on_line)

    def _run(
        self,
        what: str,
        command: Sequence[str],
        folder: str,
        env: Mapping[str, str],
        on_line: Callable[[str], None],
    ) -> None:
        tail: deque[str] = deque(maxlen=_TAIL)
        with open(self.log, "wb", buffering=0) as file:

            def take(said: str) -> None:
                on_line(said)
                line = without_announcements(said)
                if line is None:
                    return
                # On a full disk, the build's own error says more.
                with contextlib.suppress(OSError):
                    file.write(os.fsencode(line) + b"\n")
                tail.append(line)
                self._show_progress(line)

            began = time.monotonic()
            try:
                if process.run(command, folder, {**env, "PWD": folder}, take, self.timeout) == 0:
                    return
            except process.TimedOut:
                waited = duration(time.monotonic() - began)
                what += f" within the time limit; it was stopped after {waited}"
        raise self._failure(what, tail)

    def _show_progress(self, line: str) -> None:
        if counts := _PROGRESS.match(line):
            done = int(counts["percent"] or counts["done"])
            total = int(counts["total"] or 100)
            self.progress.advance(done / max(total, 1))

    def _failure(self, what: str, tail: Sequence[str]) -> BuildFailed:
        if shutil.disk_usage(self.folder).free < 1 << 20:
            what += f", and the disk that holds {self.folder} is full (choose another with TMPDIR)"
        if suspicion := self.suspicion("\n".join(tail)):
            what += f", perhaps because {suspicion}"
        shown = [f"  {line[:400]}" for line in tail]
        try:
            kept = self._keep_log()
            ending = f"The full log is in {kept}"
        except OSError as error:
            kept = None
            ending = f"The full log could not be kept: {error.strerror}"
        failure = BuildFailed("\n".join([f"{what}. Its log ends:", *shown, ending]))
        failure.log = kept
        return failure

    def _keep_log(self) -> str:
        """Moves it out of the folder, which is about to go."""
        descriptor, kept = tempfile.mkstemp(prefix="buildguard-", suffix=".log")
        os.close(descriptor)
        shutil.move(self.log, kept)
        return kept
