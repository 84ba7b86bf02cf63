"""The timestamp monitor: what files look like now, and how that differs from before."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from buildguard.common.files import Stamp, stamp_of, walk

_LARGEST_TEXT, _ALL_TEXT = 1 << 20, 128 << 20


class State(NamedTuple):
    stamp: Stamp
    digest: bytes
    text: bytes | None  # kept to show a difference


@dataclass(frozen=True, eq=False)
class Change:
    path: str
    before: State | None
    after: State | None

    @property
    def same_bytes(self) -> bool:
        return bool(self.before and self.after and self.before.digest == self.after.digest)

    @property
    def is_renewal(self) -> bool:
        """Whether the file is now newer, which is all that a build tool looks at."""
        return bool(
            self.after and (not self.before or self.after.stamp.mtime > self.before.stamp.mtime)
        )

    @property
    def matters(self) -> bool:
        """Not so a new mode or link count."""
        if self.before and self.after:
            return not self.same_bytes or self.before.stamp.mtime != self.after.stamp.mtime
        return bool(self.before or self.after)


def state_of(path: str, keep_text: bool = False, or_folder: bool = False) -> State | None:
    """A folder's content is the names in it."""
    stamp = stamp_of(path, or_folder)
    try:
        if not stamp:
            return None
        if or_folder and os.path.isdir(path):
            names = os.fsencode("\n".join(sorted(os.listdir(path))))
            return State(stamp, hashlib.sha256(names).digest(), names if keep_text else None)
        with open(path, "rb", buffering=0) as file:
            is_cuda = path.endswith(".cu.o")
            if stamp.size > _LARGEST_TEXT and not is_cuda:
                return State(stamp, hashlib.file_digest(file, "sha256").digest(), None)
            data = file.read()
    except OSError:
        return None
    if is_cuda:  # nvcc leaves its process number in each object
        data = re.sub(rb"tmpxft_[0-9a-f]{8}", b"", data)
    return State(
        stamp, hashlib.sha256(data).digest(), data if keep_text and b"\0" not in data else None
    )


class Monitor:
    def __init__(self, folders: Iterable[str], is_original: Callable[[str, Stamp], bool]) -> None:
        """No text is kept of an original: a file that the project has not written."""
        self.folders, self.is_original = list(folders), is_original
        self.states: dict[str, State] = {}
        self._others: set[str] = set()
        self._room = _ALL_TEXT

    def add(self, others: Iterable[str]) -> None:
        """Also follows these files and folders, wherever they lie."""
        for path in set(others) - self.states.keys():
            self._others.add(path)
            if state := state_of(path, or_folder=True):
                self.states[path] = state

    def update(self) -> dict[str, Change]:
        """What has a new timestamp or new bytes, is new or is gone. Only those files are read."""
        found = {entry.path for folder in self.folders for entry in walk(folder)}
        changes = {}
        for path in found | self.states.keys():
            or_folder = path in self._others
            before, stamp = self.states.get(path), stamp_of(path, or_folder)
            if stamp == (before and before.stamp):
                continue
            keep = stamp and path in found and self._room > 0 and not self.is_original(path, stamp)
            after = state_of(path, bool(keep) and not path.endswith((".d", ".log")), or_folder)
            self._room -= len((after and after.text) or b"") - len((before and before.text) or b"")
            if after:
                self.states[path] = after
            else:
                self.states.pop(path, None)
            if (change := Change(path, before, after)).matters:
                changes[path] = change
        return changes
