"""Finds the CMake projects in a folder and evaluates each of them, and then the files that none of them reaches."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from buildguard.analysis.model.source_tree import Tree, is_cmake_file
from buildguard.analysis.project import Project, evaluate_project, evaluate_stray, may_have_faults
from buildguard.common import git, paths
from buildguard.config import project_config
from buildguard.config.project_config import Config
from buildguard.results.findings import Finding, Place, Severity

_DECLARES_PROJECT = re.compile(r"^[ \t\ufeff]*project\s*\(", re.I | re.M)
_PLACEHOLDER = re.compile(r"\{\{|\{%|<%|%\w+%|@[A-Za-z_][\w.+/-]*+@|^[ \t]*+\$\{\w+\}", re.M)
_SCAFFOLD = re.compile(r"\w*+(?:\{\{|\{%|\{#|<%)")


@dataclass
class Survey:
    tree: Tree
    config: Config
    one_config: bool  # the projects in subfolders do not get their own
    projects: list[Project] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # every CMake file that was looked at
    reached: set[str] = field(default_factory=set)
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

    def root_of(self, path: str) -> str:
        """The folder of the innermost project around a path that no other project takes in."""
        roots = (step for step in (path, *paths.parents(path)) if step in self._roots)
        return next(roots, self.tree.root)

    def config_for(self, root: str) -> Config:
        if self.one_config or root == self.tree.root:
            return self.config
        if root not in self._configs:
            self._configs[root] = project_config.load(root)
        return self._configs[root]

    def excludes(self, path: str, root: str | None = None) -> bool:
        """By our settings, or those of the project at `root`.

        To name a folder lifts the patterns that cover it. To name a file lifts none, since hooks
        name every changed file.
        """
        for settings in (self.config, self.config_for(root or self.tree.root)):
            patterns = settings.patterns_for(path)
            for folder in paths.parents(path) if patterns else ():
                if folder in self.tree.named and paths.is_within(folder, settings.folder):
                    patterns -= settings.patterns_for(folder)
            if patterns:
                return True
        return False

    def syntax_errors(self) -> Iterator[Finding]:
        templates = {source for project in self.projects for source in project.copied}
        for path, (source, error) in self.tree.broken.items():
            used = path in self.reached and not path.endswith(".in")
            # Only a project generator fills these in, so the file is a template even where another includes it.
            scaffold = (
                _SCAFFOLD.match(source.text, error.offset) or "{{" in path[len(self.tree.root) :]
            )
            if path in templates or scaffold or (not used and _PLACEHOLDER.search(source.text)):
                continue
            place = Place.at(source, error.offset, message="this file was not analysed")
            yield Finding(
                "syntax-error",
                "input",
                Severity.ERROR if used else Severity.WARNING,
                str(error),
                place,
                subjects=[paths.name(path)],
            )


def scope_of(path: str) -> str:
    """The folder to analyse so that a file or folder is seen as part of its whole project."""
    folder = path if os.path.isdir(path) else paths.parent(path)
    top = git.top_of(folder)
    scope = None
    for candidate in (folder, *paths.parents(folder)):
        if os.path.isfile(f"{candidate}/CMakeLists.txt"):
            scope = candidate
            # Outside a repository nothing else marks the top.
            if not top and _DECLARES_PROJECT.search(
                Tree(candidate).text(f"{candidate}/CMakeLists.txt")
            ):
                if not os.path.isfile(f"{paths.parent(candidate)}/CMakeLists.txt"):
                    break
        if candidate == top:
            break
    return scope or folder


@contextmanager
def collector_paused() -> Iterator[None]:
    """An analysis keeps nearly all that it allocates, so looking for garbage only costs time: about a third."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def survey(
    folder: str,
    overlay: Mapping[str, bytes] | None = None,
    settings: Config | None = None,
    named: Sequence[str] = (),
) -> Survey:
    tree = Tree(folder, overlay, git.ignored, named)
    result = Survey(tree, settings or project_config.load(folder), bool(settings))
    tools = result.config.generators
    found = sorted(filter(is_cmake_file, tree.files), key=lambda path: (path.count("/"), path))
    tops = {f"{top}/CMakeLists.txt" for top in (folder, *named)}

    def is_left(path: str) -> bool:
        wanted = path not in result.reached and not result.excludes(path)
        return wanted and (path in tops or not tree.is_ignored(path))

    def add(project: Project) -> None:
        result.projects.append(project)
        result.reached |= project.model.files if project.model.reached else set()
        seen.update(project.model.files)

    seen: set[str] = set()
    for path in found:
        if path.endswith("/CMakeLists.txt") and path not in seen and is_left(path):
            whole = paths.parent(path) == folder or bool(_DECLARES_PROJECT.search(tree.text(path)))
            own = result.config_for(paths.parent(path)).generators
            add(evaluate_project(tree, paths.parent(path), own, whole, result.projects))
    for path in found:
        if path not in seen and is_left(path):
            seen.add(path)
            script = tree.script(path)
            if script and may_have_faults(script.commands):
                add(evaluate_stray(tree, path, tools))
    result.files = sorted(seen)
    return result
