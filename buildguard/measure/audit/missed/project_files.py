"""Which of the files that a process opens can be the input of a missed rebuild."""

from __future__ import annotations

import re
from functools import cached_property

from buildguard.common import git, paths
from buildguard.common.files import RealPaths, stamp_of
from buildguard.measure.buildsystem.build_folder import CMAKES_OWN_FILES
from buildguard.measure.evidence.accesses import Program
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.observations import Observations

_BOOKKEEPING = re.compile(
    r"/(?:\.git|\.hg|\.svn|__pycache__|\.\w*cache|node_modules|site-packages)(?:/|$)"
    r"|/\.git(?:ignore|attributes|modules)$|/pyvenv\.cfg$"
)
_BYTECODE = re.compile(r"/__pycache__/([^/.]+)[^/]*\.pyc$")
_TELLS_COMMIT = ("describe", "log", "show", "rev-list")
_HEAD = re.compile(r"/\.git/(?:.*/)?HEAD$")


def behind_cache(path: str) -> str:
    """Python opens only the bytecode of a module that it has run before."""
    return _BYTECODE.sub(r"/\1.py", path)


def is_gits(path: str) -> bool:
    return "/.git/" in path


class ProjectFiles:
    def __init__(self, layout: Layout, observed: Observations) -> None:
        self._layout = layout
        self._observed = observed
        self._real = RealPaths()
        self._top = git.top_of(layout.root) or layout.root
        self._is_source: dict[str, bool] = {}

    def traced_name(self, path: str) -> str:
        """The build graph may name a file by way of a link, which a trace never does."""
        return self._observed.folders.known_as(self._real[path])

    def is_bookkeeping(self, path: str) -> bool:
        """What git, CMake and the caches keep for themselves. The folders above do not count."""
        layout = self._layout
        inside = path.removeprefix(layout.binary if layout.is_in_build(path) else layout.source)
        if _BOOKKEEPING.search(inside):
            return True
        return bool(CMAKES_OWN_FILES.search(inside)) and not self.is_tracked(path)

    def is_tracked(self, path: str) -> bool:
        original = self._layout.original(path)
        return original is not None and original in self._tracked

    def is_source(self, path: str) -> bool:
        """Whether this is a file that people edit, and none that a build left behind."""
        if path not in self._is_source:
            self._is_source[path] = self._find_if_source(path)
        return self._is_source[path]

    def _find_if_source(self, path: str) -> bool:
        original = self._layout.original(path)
        if not original or not stamp_of(path) or self.is_bookkeeping(path):
            return False
        if original in self._tracked:
            return True
        is_ignored = not self._ignored.isdisjoint((original, *paths.parents(original)))
        return not is_ignored and self.is_unwritten(path)

    def is_unwritten(self, path: str) -> bool:
        stamp = stamp_of(path)
        return stamp is not None and stamp.mtime < self._observed.started

    def is_projects_head(self, path: str, reader: Program) -> bool:
        """Whether a program reads which commit the project is at. git itself always looks."""
        if not _HEAD.search(path) or self._layout.is_in_build(path):
            return False
        if reader.name != "git":
            return True
        names_head = "rev-parse" in reader.words and "HEAD" in reader.words
        return names_head or any(word in _TELLS_COMMIT for word in reader.words)

    @cached_property
    def _tracked(self) -> set[str]:
        if not git.top_of(self._top):
            return set()
        listing = git.ask(self._top, "ls-files", "-z", "--recurse-submodules") or ""
        return {f"{self._top}/{name}" for name in listing.split("\0")}

    @cached_property
    def _ignored(self) -> set[str]:
        return git.ignored(self._top)
