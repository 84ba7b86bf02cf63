"""Writes changes to disk: all of them, or none."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator, Sequence

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.fixes.text.patch import Change


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal that arrives meanwhile takes effect afterwards."""
    names = (
        ("SIGINT", "SIGTERM", "SIGHUP")
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: arrived.append(number))
        for number in numbers
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in arrived[:1]:
            signal.raise_signal(number)


def _check(change: Change) -> None:
    current = None
    if os.path.lexists(change.path):
        with open(change.path, "rb") as file:
            current = file.read()
        if not os.access(change.path, os.W_OK):
            raise BuildguardError(f"{change.path}: the file is read-only; nothing was changed")
    if current != change.old:
        raise BuildguardError(
            f"{change.path}: the file changed while buildguard ran; nothing was changed"
        )


def _write_beside(change: Change, data: bytes, made: list[str]) -> str:
    path = f"{paths.parent(change.path)}/.buildguard-{uuid.uuid4().hex[:12]}"
    with open(path, "xb") as file:
        made.append(path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if change.old is not None:
        status = os.stat(change.path)
        if hasattr(os, "chown"):
            with contextlib.suppress(OSError):
                os.chown(path, status.st_uid, status.st_gid)
        shutil.copystat(change.path, path)
    return path


def save(changes: Sequence[Change]) -> None:
    """The new files and the way back are all on disk first, so that only renames remain."""
    made: list[str] = []
    replaced: list[tuple[str, str | None]] = []
    path = ""
    with _uninterrupted():
        try:
            ready = []
            for change in changes:
                path = change.path
                _check(change)
                new = _write_beside(change, change.new, made)
                os.utime(new)  # or CMake would not notice the change
                ready.append(
                    (
                        path,
                        new,
                        None if change.old is None else _write_beside(change, change.old, made),
                    )
                )
            for path, new, old in ready:
                os.replace(new, path)
                replaced.append((path, old))
        except OSError as error:
            for done, old in replaced:
                if old:
                    os.replace(old, done)
                else:
                    os.remove(done)
            raise BuildguardError(f"{path}: {error.strerror}; nothing was changed") from None
        finally:
            for leftover in made:
                with contextlib.suppress(OSError):
                    os.remove(leftover)
