"""The paths that the user named, and what has to be analysed for them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from buildguard.analysis.model.source_tree import is_cmake_file
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.config import project_config
from buildguard.linter.discovery import Survey, scope_of, survey


@dataclass
class Selection:
    """The paths that the user named, and the folders to analyse for them."""

    named: list[str]
    scopes: list[str]
    root: str

    @classmethod
    def of(cls, given: Sequence[str]) -> Selection:
        named = []
        for path in given or ["."]:
            if not os.path.exists(path):
                raise BuildguardError(f"{path}: no such file or folder")
            whole = os.path.abspath(path)
            named.append(
                paths.real(whole)
                if os.path.isdir(whole)
                else f"{paths.real(os.path.dirname(whole))}/{os.path.basename(whole)}"
            )
        scopes = {scope_of(path) for path in named}
        outermost = sorted(scope for scope in scopes if scopes.isdisjoint(paths.parents(scope)))
        is_one_folder = len(named) == 1 and os.path.isdir(named[0])
        return cls(named, outermost, named[0] if is_one_folder else paths.real("."))

    def surveys(self) -> list[Survey]:
        """They do not overlap, so no fault is found or fixed twice."""
        surveys = []
        for scope in self.scopes:
            inside = [path for path in self.named if paths.is_within(path, scope)]
            surveys.append(_survey_for(inside, scope))
        if not any(found.files for found in surveys) and all(map(os.path.isdir, self.named)):
            problem = "found no CMakeLists.txt or .cmake file to check"
            raise BuildguardError(f"{self.named[0]}: {problem}")
        return surveys


def _survey_for(named: list[str], scope: str) -> Survey:
    """A project that was only put down inside another, such as a download, is surveyed alone."""
    found = survey(scope, named=named)
    root, *others = {found.root_of(path) for path in named}
    if others or root == scope or not found.tree.is_set_aside(root):
        return found
    return survey(root, named=named)


def _why_unchecked(found: Survey, path: str, checked: set[str]) -> str | None:
    """None if the path had its check."""
    files = [path]
    if os.path.isdir(path):
        files = [file for file in found.tree.files if paths.is_within(file, path)]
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
