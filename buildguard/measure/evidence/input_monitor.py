"""The timestamp monitor for a large build: it follows only named files, and reads few of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from buildguard.common.files import Stamp, stamp_of
from buildguard.measure.evidence.snapshot import Change, State, state_of, text_of

_ALL_TEXT = 64 << 20
_NOT_READ = b"not read"


class _Original(NamedTuple):
    path: str
    stamp: Stamp | None  # when it was first seen


def _unread_state(stamp: Stamp | None) -> State | None:
    return State(stamp, _NOT_READ, None) if stamp else None


class InputMonitor:
    def __init__(self, original_of: Callable[[str], str | None] = lambda path: None) -> None:
        """`original_of` says where a file's first bytes can still be read, if anywhere."""
        self._original_of = original_of
        self._originals: dict[str, _Original] = {}
        self._contents: dict[str, State | None] = {}
        self._room = _ALL_TEXT
        self.stamps: dict[str, Stamp | None] = {}
        # Files whose bytes count as unchanged, whatever they hold.
        self.unread: set[str] = set()
        # Files whose original has changed, which only the user can have done.
        self.changed_by_user: set[str] = set()

    def add(self, files: Iterable[str]) -> None:
        for path in files:
            if path in self.stamps:
                continue
            original = self._original_of(path)
            self.stamps[path] = stamp_of(original or path, or_folder=True)
            if original:
                self._originals[path] = _Original(original, self.stamps[path])
            elif path not in self.unread:
                self._contents[path] = self._read(path)

    def has_original(self, path: str) -> bool:
        return path in self._originals

    def is_as_found(self, path: str) -> bool:
        return path in self._originals and self._originals[path].stamp == self.stamps[path]

    def change_of(self, path: str) -> Change | None:
        """Since the last update."""
        if path not in self.stamps:
            return None
        old = self.stamps[path]
        new = stamp_of(path, or_folder=True)
        if old == new:
            return None
        if path in self.unread:
            return Change(path, _unread_state(old), _unread_state(new))
        content = self._last_content(path)
        before = content._replace(stamp=old) if content and old else None
        return Change(path, before, self._read(path))

    def update(self) -> dict[str, Change]:
        changes = {}
        for change in filter(None, map(self.change_of, self.stamps)):
            path = change.path
            self.stamps[path] = change.after.stamp if change.after else None
            if path not in self.unread:
                self._contents[path] = change.after
            if self._has_new_original(path):
                self.changed_by_user.add(path)
            elif change.matters:
                changes[path] = change
        return changes

    def _has_new_original(self, path: str) -> bool:
        original = self._originals.get(path)
        if not original:
            return False
        now = stamp_of(original.path)  # a folder changes with every temporary file of an editor
        return now is not None and now != original.stamp

    def _last_content(self, path: str) -> State | None:
        if path not in self._contents:
            self._contents[path] = self._read(self._originals[path].path)
        return self._contents[path]

    def _read(self, path: str) -> State | None:
        state = state_of(path, keep_text=self._room > 0, or_folder=True)
        self._room -= len(text_of(state))
        return state
