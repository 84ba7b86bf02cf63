"""Runs a configure or a build, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO

from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text

_POLL = 0.1
_TRACER = re.compile(r"^TracerPid:\s*(\d+)", re.M)


class TimedOut(Exception):
    pass


def ignore(line: str) -> None:
    """For output that nobody reads."""


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C until the clean-up is done."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    held_back = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, held_back)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _processes_of(leader: int) -> list[int]:
    """Those of its session, and the daemons that one of them traces: alone, they could not work."""
    names = os.listdir("/proc") if os.path.isdir("/proc") else []
    numbers = [int(name) for name in names if name.isdigit()]
    session = {number for number in numbers if _session_of(number) == leader}
    if not session:
        return []
    return [number for number in numbers if number in session or _tracer_of(number) in session]


def _session_of(number: int) -> int | None:
    with contextlib.suppress(OSError):
        return os.getsid(number)
    return None


def _tracer_of(number: int) -> int | None:
    with contextlib.suppress(OSError):
        tracer = _TRACER.search(read_text(f"/proc/{number}/status"))
        return int(tracer[1]) if tracer else None
    return None


def _signal_session(leader: int, number: int) -> None:
    """Ninja gives each step a process group of its own, so the leader's group is not enough."""
    members = _processes_of(leader)
    with contextlib.suppress(OSError):
        os.killpg(leader, number)
    for member in members:
        with contextlib.suppress(OSError):
            os.kill(member, number)


def _stop(child: subprocess.Popen[bytes]) -> None:
    with uninterrupted():
        if child.poll() is None:
            _signal_session(child.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(3)
        _signal_session(child.pid, signal.SIGKILL)
        child.wait()


class _Output:
    """Hands on a child's output line by line."""

    def __init__(self, pipe: IO[bytes], on_line: Callable[[str], None]) -> None:
        self.is_open = True
        self._pipe = pipe
        self._on_line = on_line
        self._unfinished = b""

    def read(self, patience: float) -> None:
        is_ready, _, _ = select.select([self._pipe], [], [], patience)
        if not is_ready:
            return
        data = os.read(self._pipe.fileno(), 1 << 20)
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            self._on_line(os.fsdecode(line))
        self.is_open = bool(data)

    def finish(self) -> None:
        if self._unfinished:
            self._on_line(os.fsdecode(self._unfinished))


def _follow(child: subprocess.Popen[bytes], output: _Output, deadline: float | None) -> int:
    while True:
        # A daemon may keep the pipe open for ever, so the end is the child's exit.
        has_ended = child.poll() is not None
        if output.is_open:
            output.read(patience=0 if has_ended else _POLL)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL)
        if has_ended:
            output.finish()
            return child.returncode
        if deadline and time.monotonic() > deadline:
            raise TimedOut


def run(
    command: Sequence[str],
    folder: str,
    env: Mapping[str, str],
    on_line: Callable[[str], None],
    timeout: float | None = None,
) -> int:
    deadline = time.monotonic() + timeout if timeout else None
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise BuildguardError(f"cannot run {command[0]}: {error.strerror}") from None
    assert child.stdout
    try:
        return _follow(child, _Output(child.stdout, on_line), deadline)
    finally:
        _stop(child)
        child.stdout.close()


def output_of(
    command: Sequence[str], folder: str = ".", env: Mapping[str, str] | None = None
) -> str:
    lines: list[str] = []
    run(command, folder, os.environ if env is None else env, lines.append)
    return "\n".join(lines)
