"""Which folders an overlay of the user's build has to cover."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from buildguard.common import git, paths
from buildguard.measure.buildsystem.build_folder import BuildFolder, absolute_paths_in
from buildguard.measure.buildsystem.graph import Graph
from buildguard.results.causes import StepKind

# Any of these may lie elsewhere: in a linked worktree, a submodule, or a checkout made by `repo`.
_WRITTEN_BY_COMMIT = (
    ".",
    "objects",
    "refs",
    "refs/heads",
    "logs",
    "logs/HEAD",
    "HEAD",
    "index",
    "packed-refs",
)
_SYSTEM = (
    "/usr",
    "/lib",
    "/lib64",
    "/bin",
    "/sbin",
    "/etc",
    "/dev",
    "/proc",
    "/sys",
    "/run",
    "/nix",
)
_MOST_AT_RISK = 64


def folders_to_cover(source: str, binary: str, graph: Graph) -> list[str]:
    """All that a configure, a build and a commit are known to write to."""
    top = git.top_of(source)
    outputs = {
        paths.parent(path)
        for edge in graph.edges
        if edge.kind != StepKind.GROUP
        for path in edge.outputs
    }
    wanted = {source, binary, *outputs, *(_repository_parts(top) if top else ())}
    return _outermost(_nearest_folders(wanted))


def folders_at_risk(folders: Sequence[BuildFolder], covered: Sequence[str]) -> list[str]:
    """Further ones that the project may write to: where it installs, deploys or keeps headers."""
    commands = _projects_own_commands(folders)
    installed = _install_prefixes(folders, commands)
    named = {path for command in commands for path in absolute_paths_in(command)}
    read = {paths.parent(path) for folder in folders for path in folder.graph.read_files}
    found: list[str] = []
    for group in (installed, named, read):  # the likeliest first
        found += sorted(each for each in _nearest_folders(group) if _is_at_risk(each, covered))
    outermost = set(_outermost(set(found)))
    return [folder for folder in dict.fromkeys(found) if folder in outermost][:_MOST_AT_RISK]


def _projects_own_commands(folders: Sequence[BuildFolder]) -> list[str]:
    edges = [edge for folder in folders for edge in folder.graph.needed]
    return [edge.command if edge.kind == StepKind.CUSTOM else edge.link_commands for edge in edges]


def _install_prefixes(folders: Sequence[BuildFolder], commands: Sequence[str]) -> set[str]:
    if not any("install" in command for command in commands):
        return set()
    return {folder.setting("CMAKE_INSTALL_PREFIX") for folder in folders} - {""}


def _is_at_risk(folder: str, covered: Sequence[str]) -> bool:
    if any(paths.is_within(folder, other) or paths.is_within(other, folder) for other in covered):
        return False
    is_system = any(paths.is_within(folder, each) for each in _SYSTEM)
    if is_system and not paths.is_within(folder, "/usr/local"):
        return False
    return os.access(folder, os.W_OK)


def _outermost(folders: set[str]) -> list[str]:
    return sorted(folder for folder in folders if folders.isdisjoint(paths.parents(folder)))


def _repository_parts(top: str) -> list[str]:
    questions = [word for name in _WRITTEN_BY_COMMIT for word in ("--git-path", name)]
    answers = git.ask(top, "rev-parse", "--git-common-dir", *questions) or ""
    return [top, *(paths.join(top, name) for name in answers.split("\n") if name)]


def _nearest_folders(files: Iterable[str]) -> set[str]:
    return {_nearest_folder(paths.real(path)) for path in files}


def _nearest_folder(path: str) -> str:
    return next((each for each in (path, *paths.parents(path)) if os.path.isdir(each)), "/")
