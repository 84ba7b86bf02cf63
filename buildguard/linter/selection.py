"""The paths that the user named, and what has to be analysed for them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from buildguard.analysis.model.source_tree import Tree, is_cmake_file
from buildguard.common import git, lookups, paths
from buildguard.common.errors import BuildguardError
from buildguard.config import project_config
from buildguard.linter.discovery import Survey, declares_project, survey


@dataclass
class Selection:
    """The paths that the user named, and the folders to analyse for them."""

    named: list[str]
    scopes: list[str]
    root: str  # reports give paths relative to this
    wants_whole_projects: bool = False  # also their faults that involve no named path

    @classmethod
    def of(cls, given: Sequence[str], *, wants_whole_projects: bool = False) -> Selection:
        named = [_resolved(path) for path in given or ["."]]
        scopes = {_scope_of(path) for path in named}
        outermost = sorted(scope for scope in scopes if scopes.isdisjoint(paths.parents(scope)))
        is_one_folder = len(named) == 1 and lookups.is_folder(named[0])
        root = named[0] if is_one_folder else paths.real(".")
        return cls(named, outermost, root, wants_whole_projects)

    def surveys(self) -> list[Survey]:
        """They do not overlap, so no fault is found or fixed twice."""
        surveys = []
        for scope in self.scopes:
            inside = [path for path in self.named if paths.is_within(path, scope)]
            surveys.append(self._survey_for(inside, scope))
        if not any(found.files for found in surveys) and all(map(lookups.is_folder, self.named)):
            problem = "found no CMakeLists.txt or .cmake file to check"
            raise BuildguardError(f"{self.named[0]}: {problem}")
        return surveys

    def _survey_for(self, named: list[str], scope: str) -> Survey:
        """A project that was only put down inside another, as a download is, is surveyed alone."""
        found = self._survey(scope, named)
        root, *others = {found.root_of(path) for path in named}
        if others or root == scope or not found.tree.is_set_aside(root):
            return found
        return self._survey(root, named)

    def _survey(self, folder: str, named: list[str]) -> Survey:
        if self.wants_whole_projects:
            # The settings concern every file. To name the folder would also lift its excludes.
            named = [*named, f"{folder}/{project_config.NAME}"]
        return survey(folder, named=named)


def _resolved(given: str) -> str:
    """Links to folders are followed, but a file keeps its own name."""
    if not lookups.mode(given):
        raise BuildguardError(f"{given}: no such file or folder")
    path = os.path.abspath(given)
    if lookups.is_folder(path):
        return paths.real(path)
    folder, name = os.path.split(path)
    return f"{paths.real(folder)}/{name}"


def _has_lists_file(folder: str) -> bool:
    return lookups.is_file(f"{folder}/CMakeLists.txt")


def _looks_outermost(folder: str) -> bool:
    is_project = declares_project(Tree(folder), folder)
    return is_project and not _has_lists_file(paths.parent(folder))


def _scope_of(path: str) -> str:
    """The folder to analyse so that a file or folder is seen as part of its whole project."""
    folder = path if lookups.is_folder(path) else paths.parent(path)
    top = git.top_of(folder)
    scope = folder
    for candidate in (folder, *paths.parents(folder)):
        if _has_lists_file(candidate):
            scope = candidate
            # Outside a repository nothing else marks the top.
            if not top and _looks_outermost(candidate):
                break
        if candidate == top:
            break
    return scope


def _files_at(tree: Tree, path: str) -> list[str]:
    if lookups.is_folder(path):
        return [file for file in tree.files if paths.is_within(file, path)]
    return [path]


def _why_unchecked(found: Survey, path: str, checked: set[str]) -> str | None:
    """None if the path had its check."""
    files = _files_at(found.tree, path)
    scripts = [file for file in files if file in checked or is_cmake_file(file)]
    if not scripts:
        # Sources are checked as the readers of generated files.
        has_sources = any(paths.suffix(file) in paths.CODE_SUFFIXES for file in files)
        is_settings = paths.name(path) == project_config.NAME
        return None if has_sources or is_settings else "found no CMake code that is run"
    allowed = [file for file in scripts if not found.excludes(file, found.root_of(file))]
    if not allowed:
        return f"covered by `exclude` in {project_config.NAME}"
    return "its CMake files are ignored by git" if checked.isdisjoint(allowed) else None


def unchecked_in(found: Survey, root: str) -> Iterator[str]:
    """The named paths that must not pass for clean."""
    templates = (project.copied for project in found.projects)
    checked = set(found.files).union(*templates)
    for path in dict.fromkeys(found.tree.named):
        if reason := _why_unchecked(found, path, checked):
            yield f"{paths.relative(path, root)}: {reason}"
