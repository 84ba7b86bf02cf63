"""The timestamp monitor for a large build: it follows only named files, and reads few of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from buildguard.common.files import Stamp, stamp_of
from buildguard.measure.evidence.snapshot import Change, State, state_of

_ALL_TEXT = 64 << 20
_NOT_READ = b"not read"


class InputMonitor:
    def __init__(self, original_of: Callable[[str], str | None] = lambda path: None) -> None:
        """`original_of` says where a file's first bytes can still be read, if anywhere."""
        self._original_of = original_of
        self._originals: dict[str, tuple[str, Stamp | None]] = {}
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
                self._originals[path] = original, self.stamps[path]
            elif path not in self.unread:
                self._contents[path] = self._read(path)

    def has_original(self, path: str) -> bool:
        return path in self._originals

    def is_as_found(self, path: str) -> bool:
        return path in self._originals and self._originals[path][1] == self.stamps[path]

    def change_of(self, path: str) -> Change | None:
        """Since the last update."""
        old, new = self.stamps.get(path), stamp_of(path, or_folder=True)
        if path not in self.stamps or old == new:
            return None
        if path in self.unread:
            return Change(
                path, old and State(old, _NOT_READ, None), new and State(new, _NOT_READ, None)
            )
        content = self._last_content(path)
        return Change(
            path, content._replace(stamp=old) if content and old else None, self._read(path)
        )

    def update(self) -> dict[str, Change]:
        changes = {}
        for change in filter(None, map(self.change_of, self.stamps)):
            path = change.path
            self.stamps[path] = change.after and change.after.stamp
            if path not in self.unread:
                self._contents[path] = change.after
            if self._has_new_original(path):
                self.changed_by_user.add(path)
            elif change.matters:
                changes[path] = change
        return changes

    def _has_new_original(self, path: str) -> bool:
        if path not in self._originals:
            return False
        original, stamp = self._originals[path]
        now = stamp_of(original)  # a folder changes with every temporary file of an editor
        return now is not None and now != stamp

    def _last_content(self, path: str) -> State | None:
        if path not in self._contents:
            self._contents[path] = self._read(self._originals[path][0])
        return self._contents[path]

    def _read(self, path: str) -> State | None:
        state = state_of(path, keep_text=self._room > 0, or_folder=True)
        self._room -= len((state and state.text) or b"")
        return state
