"""What the build reads and nothing that we know of provides. Some program has to write it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.queries.header_search import HeaderSearch
from buildguard.analysis.queries.includes import SYSTEM_HEADERS, includers_in
from buildguard.common import paths

_GENERATED = re.compile(r"(?:^|[-_.]|auto|code)gen(?:erated)?(?:$|[-_.])", re.I)


class MissingHeader(NamedTuple):
    spelled: str
    quoted: bool


class Globbed(NamedTuple):
    path: str
    order: int  # when a glob last looked into its folder


def is_named_as_generated(folder: str) -> bool:
    return bool(_GENERATED.search(paths.name(folder)))


def looks_generated(tree: Tree, folder: str) -> bool:
    return is_named_as_generated(folder) or tree.is_ignored(folder)


class Unprovided:
    def __init__(self, headers: HeaderSearch) -> None:
        self._search = headers
        self._build = headers.build
        self._model = headers.model
        self._tree = headers.model.tree

    def is_unexplained(self, path: str) -> bool:
        """Where a pattern of a glob stands for files, it is always unexplained."""
        return not self._is_made(path) and not self._is_source(path)

    def _is_made(self, path: str) -> bool:
        return path in self._build.written or path in self._build.declared

    def _is_source(self, path: str) -> bool:
        """Checked in, or part of a submodule that is not checked out."""
        tree = self._tree
        if tree.is_file(path) or not paths.is_within(path, tree.root):
            return tree.is_checked_in(path)
        if paths.suffix(path) in paths.SCRIPT_SUFFIXES:
            return True
        nearest = next(filter(tree.is_folder, paths.parents(path)), tree.root)
        return nearest != paths.parent(path) and not tree.listing(nearest)

    @cached_property
    def _files(self) -> list[str]:
        """Sources and command inputs that no known write provides."""
        needed = list(self._build.compiling)
        for job in self._model.jobs:
            needed += [path for path in job.depends if "/" in path]
        return [path for path in dict.fromkeys(needed) if not self._is_provided(path)]

    def _is_provided(self, path: str) -> bool:
        if self._model.target(paths.name(path)) or self._is_made(path):
            return True
        tree = self._tree
        return tree.is_checked_in(path) and not looks_generated(tree, paths.parent(path))

    @cached_property
    def files_under(self) -> dict[str, list[str]]:
        return paths.by_folder(self._files)

    @cached_property
    def globbed(self) -> list[Globbed]:
        """The unprovided files that a glob may have found."""
        globs = (event for event in self._model.events if event.action is Action.LIST)
        last_look = {glob.path: glob.site.order for glob in globs}
        return [
            Globbed(path, last_look[paths.parent(path)])
            for path in self._files
            if paths.parent(path) in last_look
        ]

    @cached_property
    def headers(self) -> list[MissingHeader]:
        """The includes that no file of the project answers."""
        found: set[MissingHeader] = set()
        for name, directives in includers_in(self._tree).items():
            if name not in SYSTEM_HEADERS and not self._search.exists_somewhere(name):
                found.update(MissingHeader(each.spelled, each.quoted) for each in directives)
        return sorted(found)
