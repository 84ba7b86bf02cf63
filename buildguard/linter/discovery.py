"""Finds and evaluates the CMake projects in a folder, and then the files that none reaches."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from buildguard.analysis.model.facts import Fact
from buildguard.analysis.model.source_tree import IgnoredPaths, Tree, is_cmake_file
from buildguard.analysis.project import Project, evaluate_project, evaluate_stray, may_have_faults
from buildguard.common import git, paths
from buildguard.config import project_config
from buildguard.config.project_config import Config

_DECLARES_PROJECT = re.compile(r"^[ \t\ufeff]*project\s*\(", re.I | re.M)


@dataclass
class Survey:
    """A folder's CMake projects, each evaluated, with the settings that apply to them."""

    tree: Tree
    config: Config
    one_config: bool  # the projects in subfolders do not get their own
    facts: Sequence[Fact] = ()  # from builds of the project at the top
    projects: list[Project] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # every CMake file that was looked at
    reached: set[str] = field(default_factory=set)  # those that a whole project runs
    _configs: dict[str, Config] = field(default_factory=dict)

    @cached_property
    def named(self) -> frozenset[str]:
        """The paths whose faults are wanted. A change of settings may concern any file."""
        names = {paths.name(path) for path in self.tree.named}
        wants_all = not names or project_config.NAME in names
        return frozenset([self.tree.root] if wants_all else self.tree.named)

    @cached_property
    def _roots(self) -> set[str]:
        return {project.model.root for project in self.projects if project.model.reached}

    def again(self, overlay: Mapping[str, bytes], facts: Sequence[Fact]) -> Survey:
        """Of the same paths, with other contents or other facts."""
        tree = Tree(self.tree.root, overlay, self.tree.named, self.tree.disk)
        tree.note_ignored(self.tree.ignored)
        return _filled(Survey(tree, self.config, self.one_config, facts))

    def root_of(self, path: str) -> str:
        """The folder of the innermost project around a path that no other project takes in."""
        for folder in (path, *paths.parents(path)):
            if folder in self._roots:
                return folder
        return self.tree.root

    def config_for(self, root: str) -> Config:
        if self.one_config or root == self.tree.root:
            return self.config
        if root not in self._configs:
            self._configs[root] = project_config.load(root)
        return self._configs[root]

    def excludes(self, path: str, root: str | None = None) -> bool:
        """By our settings, or those of the project at `root`."""
        own_config = self.config_for(root or self.tree.root)
        return self._is_excluded_by(self.config, path) or self._is_excluded_by(own_config, path)

    def _is_excluded_by(self, config: Config, path: str) -> bool:
        """To name a folder lifts the patterns that cover it.

        To name a file lifts none, since hooks name every changed file.
        """
        patterns = config.patterns_for(path)
        if not patterns:
            return False
        for folder in paths.parents(path):
            if folder in self.tree.named and paths.is_within(folder, config.folder):
                patterns -= config.patterns_for(folder)
        return bool(patterns)


def declares_project(tree: Tree, folder: str) -> bool:
    return bool(_DECLARES_PROJECT.search(tree.text(f"{folder}/CMakeLists.txt")))


@contextmanager
def collector_paused() -> Iterator[None]:
    """An analysis keeps nearly all it allocates, and to look for garbage costs about a third."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Surveyor:
    """Fills a survey, starting from no file that an earlier evaluation has been through."""

    def __init__(self, found: Survey) -> None:
        self.found = found
        self.tree = found.tree
        self.seen: set[str] = set()
        self.tops = {f"{top}/CMakeLists.txt" for top in (self.tree.root, *self.tree.named)}

    def run(self) -> None:
        cmake_files = filter(is_cmake_file, self.tree.files)
        outermost_first = sorted(cmake_files, key=lambda path: (path.count("/"), path))
        for path in outermost_first:
            if path.endswith("/CMakeLists.txt") and self._is_pending(path):
                self._add_project(paths.parent(path))
        for path in outermost_first:
            if self._is_pending(path):
                self._add_stray(path)
        self.found.files = sorted(self.seen)

    def _is_pending(self, path: str) -> bool:
        if path in self.seen or self.found.excludes(path):
            return False
        return path in self.tops or not self.tree.is_ignored(path)

    def _add_project(self, root: str) -> None:
        is_whole = root == self.tree.root or declares_project(self.tree, root)
        tools = self.found.config_for(root).generators
        facts = self.found.facts if root == self.tree.root else ()
        self._add(evaluate_project(self.tree, root, tools, is_whole, self.found.projects, facts))

    def _add_stray(self, path: str) -> None:
        self.seen.add(path)
        script = self.tree.script(path)
        if script and may_have_faults(script.commands):
            self._add(evaluate_stray(self.tree, path, self.found.config.generators))

    def _add(self, project: Project) -> None:
        self.found.projects.append(project)
        self.seen |= project.model.files
        if project.model.reached:
            self.found.reached |= project.model.files


def _ask_git(tree: Tree) -> IgnoredPaths:
    """Outside a repository this starts no process."""
    return {folder: git.ignored(folder) for folder in (tree.root, *tree.named_clones())}


@collector_paused()
def _filled(found: Survey) -> Survey:
    _Surveyor(found).run()
    return found


def survey(
    folder: str,
    overlay: Mapping[str, bytes] | None = None,
    settings: Config | None = None,
    named: Sequence[str] = (),
) -> Survey:
    tree = Tree(folder, overlay, named)
    tree.note_ignored(_ask_git(tree))
    config = settings or project_config.load(folder)
    return _filled(Survey(tree, config, one_config=bool(settings)))
