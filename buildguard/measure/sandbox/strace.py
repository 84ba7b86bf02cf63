"""Runs a command under strace, and hands on the trace line by line while it is written."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator

from buildguard.measure.sandbox import process

# A "?" excuses a call that this processor lacks.
_CALLS = """
    open openat openat2 creat truncate utime utimes utimensat
    rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat
    execve fork vfork clone clone3 chdir fchdir
""".split()
_OPTIONS = (
    "-D",  # the command stays our child, so a daemon that it leaves cannot make us wait
    "-f",
    "--seccomp-bpf",  # other calls run at full speed
    "-z",  # only calls that succeed
    "-y",  # the real path of each descriptor
    "-v",  # the environment, in which Make names its step
    "-ttt",
    "-q",
    "-s131072",  # the longest argument that Linux takes, since Ninja's step is its whole command
    "-esignal=none",
    "-etrace=" + ",".join(f"?{name}" for name in _CALLS),
)
_END = b"end of the trace"
_PIPE_BYTES = 1 << 20
_PAUSE = 0.01
_HOW_TO_INSTALL = "install it with your package manager, as in `apt install strace`"


def why_unusable() -> str:
    """Empty if strace works here."""
    if sys.platform != "linux":
        return "only Linux has strace"
    if not shutil.which("strace"):
        return f"strace is not installed; {_HOW_TO_INSTALL}"
    lines: list[bytes] = []
    with (
        tempfile.TemporaryDirectory(prefix="buildguard-") as folder,
        following(folder, lines.append) as prefix,
    ):
        said = process.output_of([*prefix, "/bin/sh", "-c", ":"])
    if any(b" execve(" in line for line in lines):
        return ""
    complaint = said.partition("\n")[0] or "it printed nothing"
    return f"strace does not work here; it takes version 5.3 and the right to ptrace ({complaint})"


@contextlib.contextmanager
def following(folder: str, on_line: Callable[[bytes], None]) -> Iterator[list[str]]:
    """Gives the words that go before one command. Its trace passes through a pipe in `folder`."""
    path = f"{folder}/accesses"
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    os.mkfifo(path, 0o600)
    pipe = os.open(path, os.O_RDWR)
    _enlarge(pipe)
    errors: list[Exception] = []
    reader = threading.Thread(target=_read, args=(pipe, on_line, errors), daemon=True)
    with process.uninterrupted():
        reader.start()
    try:
        yield [shutil.which("strace") or "strace", *_OPTIONS, "-o", path, "--"]
    finally:
        with process.uninterrupted():
            os.write(pipe, b"\n" + _END + b"\n")  # a killed strace may leave half a line
            reader.join()
            os.close(pipe)
            os.unlink(path)
    if errors:
        raise errors[0]


def _enlarge(pipe: int) -> None:
    import fcntl  # which only POSIX has

    with contextlib.suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _read(pipe: int, on_line: Callable[[bytes], None], errors: list[Exception]) -> None:
    """Drains the pipe even after an error, or the build would hang."""
    for line in _lines_in(pipe):
        try:
            if not errors:
                on_line(line)
        except Exception as error:
            errors.append(error)


def _lines_in(pipe: int) -> Iterator[bytes]:
    unfinished = b""
    while True:
        data = os.read(pipe, _PIPE_BYTES)
        *lines, unfinished = (unfinished + data).split(b"\n")
        for line in lines:
            if line == _END:
                return
            yield line
        if len(data) < _PIPE_BYTES // 32:
            time.sleep(_PAUSE)  # to wake for each line would cost more than to read it
