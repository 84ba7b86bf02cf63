"""Runs a configure or a build, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from buildguard.common.errors import BuildguardError

_POLL = 0.1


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
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _signal_session(leader: int, number: int) -> None:
    """Ninja gives each step a process group of its own, so the leader's group is not enough."""
    with contextlib.suppress(OSError):
        os.killpg(leader, number)
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with contextlib.suppress(OSError):
            if name.isdigit() and os.getsid(int(name)) == leader:
                os.kill(int(name), number)


def _stop(child: subprocess.Popen[bytes]) -> None:
    with uninterrupted():
        if child.poll() is None:
            _signal_session(child.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(3)
        _signal_session(child.pid, signal.SIGKILL)
        child.wait()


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
        rest, is_open = b"", True
        while True:
            # A daemon may keep the pipe open for ever, so the end is the child's exit.
            ended = child.poll() is not None
            if is_open and select.select([child.stdout], [], [], 0 if ended else _POLL)[0]:
                data = os.read(child.stdout.fileno(), 1 << 20)
                *lines, rest = (rest + data).split(b"\n")
                for line in lines:
                    on_line(os.fsdecode(line))
                is_open = bool(data)
            elif not is_open:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL)
            if ended:
                if rest:
                    on_line(os.fsdecode(rest))
                return child.returncode
            if deadline and time.monotonic() > deadline:
                raise TimedOut
    finally:
        _stop(child)
        child.stdout.close()


def output_of(
    command: Sequence[str], folder: str = ".", env: Mapping[str, str] | None = None
) -> str:
    lines: list[str] = []
    run(command, folder, os.environ if env is None else env, lines.append)
    return "\n".join(lines)
