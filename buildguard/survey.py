"""Finds the CMake projects in a folder and evaluates each of them, and then the files that none of them reaches."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from buildguard import config, git, paths
from buildguard.analysis.project import Project, evaluate_project, evaluate_stray, may_have_faults
from buildguard.config import Config
from buildguard.findings import Finding, Place
from buildguard.tree import Tree, is_cmake_file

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

    def syntax_errors(self) -> Iterator[Finding]:
        templates = {source for project in self.projects for source in project.copied}
        for path, (source, error) in self.tree.broken.items():
            used = path in self.reached and not path.endswith(".in")
            # Only a project generator fills these in, so the file is a template even where another includes it.
            scaffold = _SCAFFOLD.match(source.text, error.offset) or "{{" in path[len(self.tree.root) :]
            if path in templates or scaffold or (not used and _PLACEHOLDER.search(source.text)):
                continue
            place = Place.at(source, error.offset, message="this file was not analysed")
            yield Finding(
                "syntax-error", "input", "error" if used else "warning", str(error), place, subjects=[paths.name(path)]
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
            if not top and _DECLARES_PROJECT.search(Tree(candidate).text(f"{candidate}/CMakeLists.txt")):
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
def survey(folder: str, overlay: Mapping[str, bytes] | None = None, settings: Config | None = None) -> Survey:
    tree = Tree(folder, overlay, git.ignored)
    result = Survey(tree, settings or config.load(folder), bool(settings))
    tools = result.config.generators
    found = sorted(filter(is_cmake_file, tree.files), key=lambda path: (path.count("/"), path))

    def is_left(path: str) -> bool:
        wanted = path not in result.reached and not result.config.excludes(path)
        return wanted and (path == f"{folder}/CMakeLists.txt" or not tree.is_ignored(path))

    def add(project: Project) -> None:
        result.projects.append(project)
        result.reached |= project.model.files if project.model.reached else set()
        seen.update(project.model.files)

    seen: set[str] = set()
    for path in found:
        if path.endswith("/CMakeLists.txt") and path not in seen and is_left(path):
            whole = paths.parent(path) == folder or bool(_DECLARES_PROJECT.search(tree.text(path)))
            own = tools if settings else config.load(paths.parent(path)).generators
            add(evaluate_project(tree, paths.parent(path), own, whole, result.projects))
    for path in found:
        if path not in seen and is_left(path):
            seen.add(path)
            script = tree.script(path)
            if script and may_have_faults(script.commands):
                add(evaluate_stray(tree, path, tools))
    result.files = sorted(seen)
    return result
