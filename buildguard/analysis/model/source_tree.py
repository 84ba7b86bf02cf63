"""Read-only access to a source tree, with pending edits laid over it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property
from typing import Any, TypeVar

from buildguard.common import lookups, paths
from buildguard.syntax.blocks import Script, parse
from buildguard.syntax.source import ParseError, Source, decode

_NOT_SOURCE = frozenset(
    {".git", ".hg", ".svn", "CMakeFiles", "node_modules", "__pycache__", ".buildguard-journal"}
)
_SCRATCH_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})

_Result = TypeVar("_Result")

# What git ignores, by the folder in which it was asked.
IgnoredPaths = Mapping[str, Set[str]]


def is_cmake_file(path: str) -> bool:
    return path.endswith(("/CMakeLists.txt", ".cmake"))


def is_build_folder(names: Collection[str]) -> bool:
    """Judged by the folder's entries. A build in the source folder leaves it a source folder."""
    return "CMakeCache.txt" in names and "CMakeLists.txt" not in names


def lies_in(path: str, places: Set[str]) -> bool:
    """Whether the path is one of these, or below one."""
    return path in places or not places.isdisjoint(paths.parents(path))


class Disk:
    """What is known of the files as they are on disk. Trees with other edits share it."""

    def __init__(self) -> None:
        self.listing = cache(lookups.listing)
        self.is_link = cache(lookups.is_link)
        self.worked_out: dict[tuple[Callable[[Tree, str], Any], str], Any] = {}


class Tree:
    def __init__(
        self,
        root: str,
        overlay: Mapping[str, bytes] | None = None,
        named: Sequence[str] = (),
        disk: Disk | None = None,
    ) -> None:
        self.root = root
        self.disk = disk or Disk()
        self.named = named  # what the user asked for, which no rule below hides
        self.overlay = overlay or {}
        self.ignored: IgnoredPaths = {}  # see `note_ignored`
        self.scripts: dict[str, Script] = {}
        self.broken: dict[str, tuple[Source, ParseError]] = {}
        self._listings: dict[str, dict[str, bool]] = {}
        # The files and folders that decide whether what lies below them is ignored.
        self._is_ignored: dict[str, bool] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """A folder's entries, each with whether it is a folder."""
        if folder not in self._listings:
            entries = self.disk.listing(folder)
            if edited := self._edited_in.get(folder):
                entries = entries | dict.fromkeys(edited, False)
            self._listings[folder] = entries
        return self._listings[folder]

    @cached_property
    def _edited_in(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self.overlay:
            names.setdefault(paths.parent(path), []).append(paths.name(path))
        return names

    def once_for(self, path: str, work: Callable[[Tree, str], _Result]) -> _Result:
        """For work that depends on nothing but the file's content."""
        if path in self.overlay:
            return work(self, path)
        known = self.disk.worked_out
        if (work, path) not in known:
            known[work, path] = work(self, path)
        result: _Result = known[work, path]
        return result

    def is_file(self, path: str) -> bool:
        return self._entry(path) is False

    def is_folder(self, path: str) -> bool:
        return self._entry(path) is True

    def _entry(self, path: str) -> bool | None:
        if path == self.root:
            return True  # so that a cached result does not depend on the project's neighbours
        folder, _, name = path.rpartition("/")
        return self.listing(folder or "/").get(name)

    def read(self, path: str) -> bytes:
        """At most one byte past the size limit, so that a caller can tell."""
        return self.overlay[path] if path in self.overlay else lookups.content(path)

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
            parsed = self.once_for(path, _parse)
            if isinstance(parsed, Script):
                self.scripts[path] = parsed
            else:
                self.broken[path] = parsed
        return self.scripts.get(path)

    def walk(self, folder: str) -> Iterator[str]:
        """The files below, but not in build folders, virtual environments, caches or links."""
        pending = [folder]
        while pending:
            current = pending.pop()
            for name, is_folder in sorted(self.listing(current).items()):
                path = f"{current}/{name}"
                if not is_folder:
                    yield path
                elif not self.disk.is_link(path) and not self._holds_no_source(path):
                    pending.append(path)

    def _holds_no_source(self, folder: str) -> bool:
        if paths.name(folder) in _NOT_SOURCE:
            return True
        entries = self.listing(folder)
        return is_build_folder(entries) or any(mark in entries for mark in _SCRATCH_MARKS)

    def _below_root(self, path: str) -> list[str]:
        """The path, and the folders between it and the root."""
        return [step for step in (path, *paths.parents(path)) if len(step) > len(self.root)]

    def _is_passed_over(self, folder: str) -> bool:
        return any(map(self._holds_no_source, self._below_root(folder)))

    def is_set_aside(self, folder: str) -> bool:
        """Whether the folder would be left out if nobody named it."""
        return self._is_passed_over(folder) or lies_in(folder, self.ignored.get(self.root, set()))

    @cached_property
    def _wanted_folders(self) -> list[str]:
        """The named paths' own folders and projects, without which they cannot be judged."""
        own = {path if self.is_folder(path) else paths.parent(path) for path in self.named}
        around = {step for folder in own for step in self._below_root(folder)}
        projects = {folder for folder in around if self.is_file(f"{folder}/CMakeLists.txt")}
        return sorted((own & around) | projects)

    @cached_property
    def files(self) -> list[str]:
        starts = [self.root, *filter(self._is_passed_over, self._wanted_folders)]
        return list(dict.fromkeys(path for start in starts for path in self.walk(start)))

    @cached_property
    def code_files(self) -> list[str]:
        return [
            path for path in self.files if path[path.rfind(".") :].lower() in paths.CODE_SUFFIXES
        ]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.code_files:
            found.setdefault(paths.name(path), []).append(path)
        return found

    def named_clones(self) -> list[str]:
        """The repositories below the root that hold a named path. Each has rules of its own."""
        return [folder for folder in self._wanted_folders if ".git" in self.listing(folder)]

    def note_ignored(self, ignored: IgnoredPaths) -> None:
        """Takes git's answers for the root and the named clones. Until then nothing is ignored."""
        self.ignored = ignored
        by_root = ignored[self.root]
        lifted = {path for path in (*self.named, *self._wanted_folders) if lies_in(path, by_root)}
        hidden = {path for path in by_root if not lies_in(path, lifted)}
        for clone in self.named_clones():
            hidden.update(ignored[clone])
        shown = (*lifted, *self.named)
        self._is_ignored = dict.fromkeys(hidden, True) | dict.fromkeys(shown, False)

    def is_ignored(self, path: str) -> bool:
        while path and path not in self._is_ignored:
            path = path.rpartition("/")[0]
        return self._is_ignored.get(path, False)

    def is_checked_in(self, path: str) -> bool:
        """A file of the project, as opposed to one that an earlier build left there."""
        return self.is_file(path) and not self.is_ignored(path)


def _parse(tree: Tree, path: str) -> Script | tuple[Source, ParseError]:
    source = Source(path, "")
    try:
        source = Source.from_bytes(path, tree.read(path))
        return parse(source)
    except OSError as error:
        return source, ParseError(f"the file cannot be read: {error.strerror}")
    except ParseError as error:
        return source, error.with_traceback(None)  # which would keep the whole analysis alive
