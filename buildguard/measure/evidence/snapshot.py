"""The timestamp monitor: what files look like now, and how that differs from before."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from buildguard.common.files import Stamp, stamp_of, walk

_LARGEST_TEXT = 1 << 20
_ALL_TEXT = 128 << 20


class State(NamedTuple):
    stamp: Stamp
    digest: bytes
    text: bytes | None  # kept to show a difference


def text_of(state: State | None) -> bytes:
    """Empty if the file is absent, or its text was not kept."""
    return state.text if state and state.text else b""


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
        if not self.after:
            return False
        return not self.before or self.after.stamp.mtime > self.before.stamp.mtime

    @property
    def matters(self) -> bool:
        """Not so a new mode or link count."""
        if self.before and self.after:
            return not self.same_bytes or self.before.stamp.mtime != self.after.stamp.mtime
        return bool(self.before or self.after)


def state_of(path: str, keep_text: bool = False, or_folder: bool = False) -> State | None:
    """A folder's content is the names in it."""
    stamp = stamp_of(path, or_folder)
    if not stamp:
        return None
    try:
        if or_folder and os.path.isdir(path):
            return _folder_state(path, stamp, keep_text)
        return _file_state(path, stamp, keep_text)
    except OSError:
        return None


def _folder_state(path: str, stamp: Stamp, keep_text: bool) -> State:
    names = os.fsencode("\n".join(sorted(os.listdir(path))))
    return State(stamp, hashlib.sha256(names).digest(), names if keep_text else None)


def _file_state(path: str, stamp: Stamp, keep_text: bool) -> State:
    is_cuda = path.endswith(".cu.o")
    with open(path, "rb", buffering=0) as file:
        if stamp.size > _LARGEST_TEXT and not is_cuda:
            return State(stamp, hashlib.file_digest(file, "sha256").digest(), None)
        data = file.read()
    if is_cuda:  # nvcc leaves its process number in each object
        data = re.sub(rb"tmpxft_[0-9a-f]{8}", b"", data)
    text = data if keep_text and b"\0" not in data else None
    return State(stamp, hashlib.sha256(data).digest(), text)


class Monitor:
    def __init__(self, folders: Iterable[str], is_original: Callable[[str, Stamp], bool]) -> None:
        """No text is kept of an original: a file that the project has not written."""
        self.folders = list(folders)
        self.is_original = is_original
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
            before = self.states.get(path)
            stamp = stamp_of(path, or_folder)
            if stamp == (before.stamp if before else None):
                continue
            keep_text = path in found and self._wants_text(path, stamp)
            change = Change(path, before, state_of(path, keep_text, or_folder))
            self._record(change)
            if change.matters:
                changes[path] = change
        return changes

    def _wants_text(self, path: str, stamp: Stamp | None) -> bool:
        if not stamp or self._room <= 0:
            return False
        return not self.is_original(path, stamp) and not path.endswith((".d", ".log"))

    def _record(self, change: Change) -> None:
        self._room -= len(text_of(change.after)) - len(text_of(change.before))
        if change.after:
            self.states[change.path] = change.after
        else:
            self.states.pop(change.path, None)
