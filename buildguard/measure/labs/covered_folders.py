"""Which folders an overlay of the user's build has to cover."""

from __future__ import annotations

import os
from collections.abc import Sequence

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
    return _outermost({_nearest_folder(paths.real(path)) for path in wanted})


def folders_at_risk(folders: Sequence[BuildFolder], covered: Sequence[str]) -> list[str]:
    """Further ones that the project may write to: where it installs, deploys or keeps headers."""
    edges = [edge for folder in folders for edge in folder.graph.needed]
    commands = [edge.command if edge.kind == StepKind.CUSTOM else edge.extra for edge in edges]
    named = {path for command in commands for path in absolute_paths_in(command)}
    may_install = any("install" in command for command in commands)
    installs = [folder.setting("CMAKE_INSTALL_PREFIX") for folder in folders if may_install]
    read = {paths.parent(path) for folder in folders for path in folder.graph.read_files}

    def is_at_risk(folder: str) -> bool:
        overlaps = any(
            paths.is_within(folder, other) or paths.is_within(other, folder) for other in covered
        )
        is_system = any(paths.is_within(folder, each) for each in _SYSTEM)
        is_local = paths.is_within(folder, "/usr/local")
        return not overlaps and (is_local or not is_system) and os.access(folder, os.W_OK)

    found: list[str] = []
    for group in (filter(None, installs), named, read):  # the likeliest first
        candidates = {_nearest_folder(paths.real(path)) for path in group}
        found += sorted(filter(is_at_risk, candidates))
    outermost = set(_outermost(set(found)))
    return [folder for folder in dict.fromkeys(found) if folder in outermost][:_MOST_AT_RISK]


def _outermost(folders: set[str]) -> list[str]:
    return sorted(folder for folder in folders if folders.isdisjoint(paths.parents(folder)))


def _repository_parts(top: str) -> list[str]:
    questions = [word for name in _WRITTEN_BY_COMMIT for word in ("--git-path", name)]
    answers = git.ask(top, "rev-parse", "--git-common-dir", *questions) or ""
    return [top, *(paths.join(top, name) for name in answers.split("\n") if name)]


def _nearest_folder(path: str) -> str:
    return next((each for each in (path, *paths.parents(path)) if os.path.isdir(each)), "/")
