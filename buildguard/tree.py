"""Read-only access to a source tree, with pending edits laid over it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from buildguard import limits, paths
from buildguard.syntax.blocks import Script, parse
from buildguard.syntax.source import ParseError, Source, decode

_NOT_SOURCE = frozenset({".git", ".hg", ".svn", "CMakeFiles", "node_modules", "__pycache__", ".buildguard-journal"})
_SCRATCH_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})


def is_cmake_file(path: str) -> bool:
    return path.endswith(("/CMakeLists.txt", ".cmake"))


def is_build_folder(names: list[str] | set[str]) -> bool:
    """Judged by the folder's entries. A build made in the source folder leaves it a source folder."""
    return "CMakeCache.txt" in names and "CMakeLists.txt" not in names


class Tree:
    def __init__(
        self,
        root: str,
        overlay: Mapping[str, bytes] | None = None,
        list_ignored: Callable[[str], set[str]] = lambda _: set(),
    ) -> None:
        self.root = root
        self.overlay = overlay or {}
        self.list_ignored = list_ignored
        self.scripts: dict[str, Script] = {}
        self.broken: dict[str, tuple[Source, ParseError]] = {}
        self._listings: dict[str, dict[str, bool]] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """A folder's entries, each with whether it is a folder."""
        if folder not in self._listings:
            entries = self._listings[folder] = {}
            try:
                with os.scandir(folder) as found:
                    for entry in found:
                        if (is_folder := _kind(entry)) is not None:
                            entries[entry.name] = is_folder
            except (OSError, ValueError):
                pass
            entries.update({paths.name(path): False for path in self.overlay if paths.parent(path) == folder})
        return self._listings[folder]

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return self.listing(folder or "/").get(name) is False

    def is_folder(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return self.listing(folder or "/").get(name) is True

    def read(self, path: str) -> bytes:
        """At most one byte past the size limit, so that a caller can tell."""
        if path in self.overlay:
            return self.overlay[path]
        with open(path, "rb", buffering=0) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limits.FILE_BYTES) + 1)

    def content(self, path: str) -> bytes:
        """Empty for what cannot be read."""
        try:
            return self.read(path) if self.is_file(path) else b""
        except OSError:
            return b""

    def text(self, path: str) -> str:
        return decode(self.content(path))

    def script(self, path: str) -> Script | None:
        if path not in self.scripts and path not in self.broken and self.is_file(path):
            source = Source(path, "")
            try:
                source = Source.from_bytes(path, self.read(path))
                self.scripts[path] = parse(source)
            except OSError as error:
                self.broken[path] = source, ParseError(f"the file cannot be read: {error.strerror}")
            except ParseError as error:
                self.broken[path] = source, error
        return self.scripts.get(path)

    def walk(self, folder: str) -> Iterator[str]:
        """Files below a folder, without build folders, virtual environments, caches and links to folders."""
        pending = [folder]
        while pending:
            current = pending.pop()
            entries = self.listing(current)
            if current != folder and (is_build_folder(list(entries)) or not _SCRATCH_MARKS.isdisjoint(entries)):
                continue
            for name, is_folder in sorted(entries.items()):
                path = f"{current}/{name}"
                if not is_folder:
                    yield path
                elif name not in _NOT_SOURCE and not os.path.islink(path):
                    pending.append(path)

    @cached_property
    def files(self) -> list[str]:
        return list(self.walk(self.root))

    @cached_property
    def code_files(self) -> list[str]:
        return [path for path in self.files if path[path.rfind(".") :].lower() in paths.CODE_SUFFIXES]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.code_files:
            found.setdefault(paths.name(path), []).append(path)
        return found

    @cached_property
    def _ignored(self) -> set[str]:
        return self.list_ignored(self.root)

    def is_ignored(self, path: str) -> bool:
        return path in self._ignored or not self._ignored.isdisjoint(paths.parents(path))

    def is_checked_in(self, path: str) -> bool:
        """A file of the project, as opposed to one that an earlier build left there."""
        return self.is_file(path) and not self.is_ignored(path)


def _kind(entry: os.DirEntry[str]) -> bool | None:
    """None for pipes, devices and broken links, which must never be opened."""
    try:
        return False if entry.is_file() else entry.is_dir() or None
    except OSError:
        return None
