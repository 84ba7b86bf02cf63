"""Looking at files that may not be there, or may be no regular files."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from buildguard.common import paths

# Files are stamped by a coarse clock, so a timestamp can be this much earlier than the write.
CLOCK_TICK = 0.011


def read_text(path: str) -> str:
    """Empty for a file that is not there."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return ""


class Stamp(NamedTuple):
    mtime: int
    ctime: int
    size: int


class RealPaths(dict[str, str]):
    """Resolves links, and each folder's only once."""

    def __missing__(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        if folder and name and not os.path.islink(path):
            real = f"{self[folder].rstrip('/')}/{name}"
        else:
            real = paths.real(path)
        self[path] = real
        return real


def stamp_of(path: str, or_folder: bool = False) -> Stamp | None:
    """None for anything but a regular file, so that no pipe or device is ever opened."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    is_wanted = stat.S_ISREG(found.st_mode) or (or_folder and stat.S_ISDIR(found.st_mode))
    return Stamp(found.st_mtime_ns, found.st_ctime_ns, found.st_size) if is_wanted else None


def mtime_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return None


def walk(
    folder: str, enter: Callable[[str], bool] = lambda path: True
) -> Iterator[os.DirEntry[str]]:
    """Everything below a folder but git's objects. Links to folders are not followed."""
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as found:
                entries = list(found)
        except OSError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.path.endswith("/.git/objects") or not enter(entry.path):
                    continue
                pending.append(entry.path)
            yield entry
