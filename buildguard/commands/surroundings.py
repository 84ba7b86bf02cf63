"""What there is to work with around a folder: a project, and a build of it."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from buildguard.commands.build_folders import folders_of, open_folder
from buildguard.common import files, git, paths
from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.build_folder import BuildFolder


class Surroundings(NamedTuple):
    source: str
    build: str | None = None
    is_built: bool = False


def surroundings_of(folder: str) -> Surroundings | None:
    """None outside a project and its build folders."""
    source = None
    top = git.top_of(folder)
    for candidate in (folder, *paths.parents(folder)):
        if build := _build_at(candidate):
            return _with_best_of([build])
        if os.path.isfile(f"{candidate}/CMakeLists.txt"):
            source = candidate  # unless a folder further up takes it in
        if candidate == top:
            break
    if source is None:
        return None
    builds = folders_of(source)
    return _with_best_of(builds) if builds else Surroundings(source)


def _build_at(folder: str) -> BuildFolder | None:
    with contextlib.suppress(BuildguardError, OSError):
        return open_folder(folder)
    return None


def _with_best_of(builds: list[BuildFolder]) -> Surroundings:
    built = next(filter(_has_objects, builds), None)
    best = built or builds[0]
    return Surroundings(paths.real(best.source), paths.real(best.path), is_built=bool(built))


def _has_objects(build: BuildFolder) -> bool:
    """Reading the graph would take seconds in a large project."""
    entries = files.walk(build.path, enter=lambda path: "/CompilerId" not in path)
    return any(entry.name.endswith((".o", ".obj")) for entry in entries)
