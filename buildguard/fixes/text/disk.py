"""Writes changes to disk: all of them, or none."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.fixes.text.patch import FileUpdate


class _Replacement(NamedTuple):
    """A file, and the temporary files beside it that hold its new and its old content."""

    path: str
    new: str
    backup: str | None  # None for a new file

    def undo(self) -> None:
        if self.backup:
            os.replace(self.backup, self.path)
        else:
            os.remove(self.path)


def _stop_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []  # only the main thread may set handlers
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal that arrives meanwhile takes effect afterwards."""
    arrived: list[int] = []

    def postpone(number: int, _frame: object) -> None:
        arrived.append(number)

    handlers = {number: signal.signal(number, postpone) for number in _stop_signals()}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def _check(change: FileUpdate) -> None:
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


def _write_beside(change: FileUpdate, data: bytes, temporaries: list[str]) -> str:
    path = f"{paths.parent(change.path)}/.buildguard-{uuid.uuid4().hex[:12]}"
    with open(path, "xb") as file:
        temporaries.append(path)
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


def _prepare(change: FileUpdate, temporaries: list[str]) -> _Replacement:
    _check(change)
    new = _write_beside(change, change.new, temporaries)
    os.utime(new)  # or CMake would not notice the change
    backup = None if change.old is None else _write_beside(change, change.old, temporaries)
    return _Replacement(change.path, new, backup)


def save(changes: Sequence[FileUpdate]) -> None:
    """The new files and the way back are all on disk first, so that only renames remain."""
    temporaries: list[str] = []
    prepared: list[_Replacement] = []
    done: list[_Replacement] = []
    current = ""  # the file that an error is about
    with _uninterrupted():
        try:
            for change in changes:
                current = change.path
                prepared.append(_prepare(change, temporaries))
            for replacement in prepared:
                current = replacement.path
                os.replace(replacement.new, replacement.path)
                done.append(replacement)
        except OSError as error:
            for replacement in done:
                replacement.undo()
            raise BuildguardError(f"{current}: {error.strerror}; nothing was changed") from None
        finally:
            for leftover in temporaries:
                with contextlib.suppress(OSError):
                    os.remove(leftover)
