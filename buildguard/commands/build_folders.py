"""Opening a build folder that the user named, and finding those of a project."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import mtime_of
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.evidence.layout import Layout

if TYPE_CHECKING:
    from buildguard.measure.evidence.lint_knowledge import LintKnowledge

# From the source folder: where people, presets and IDEs put their builds.
_USUAL_PLACES = (".", "*", ".*", "*/*", "out/build/*", "../*", "../build/*")


def open_folder(path: str, targets: Sequence[str] = ()) -> BuildFolder:
    if not os.path.isdir(path):
        raise BuildguardError(f"{path}: no such folder")
    folder = BuildFolder(paths.real(path), targets)
    if targets:
        folder.check_targets()
    return folder


def folders_of(source: str) -> list[BuildFolder]:
    """A project's build folders that buildguard can read, the one that was last used first."""
    return [folder for folder in _folders_near(source) if paths.real(folder.source) == source]


def folders_of_projects_below(top: str) -> list[BuildFolder]:
    """For a repository that keeps its CMakeLists.txt in a subfolder."""
    near = _folders_near(top)
    return [folder for folder in near if paths.is_within(paths.real(folder.source), top)]


def _folders_near(start: str) -> list[BuildFolder]:
    patterns = (f"{glob.escape(start)}/{place}/CMakeCache.txt" for place in _USUAL_PLACES)
    caches = (cache for pattern in patterns for cache in glob.glob(pattern))
    found = []
    for path in sorted({paths.real(paths.parent(cache)) for cache in caches}):
        with contextlib.suppress(BuildguardError, OSError):
            found.append(open_folder(path))
    return sorted(found, key=_last_used, reverse=True)


def _last_used(folder: BuildFolder) -> int:
    """Ninja writes its log in every build, and Make its progress below CMakeFiles."""
    return max(mtime_of(f"{folder.path}/{name}") or 0 for name in (".ninja_log", "CMakeFiles"))


def layout_of(folder: BuildFolder) -> Layout:
    if not os.path.isfile(f"{folder.source}/CMakeLists.txt"):
        raise BuildguardError(f"{folder.path}: its project, {folder.source}, is gone")
    return Layout(paths.real(folder.source), folder.source, folder.path)


def lint_for(folder: BuildFolder) -> LintKnowledge:
    # Slow to import, and neither `impact` nor the advice for no command needs them.
    from buildguard.linter.diagnosis import diagnose
    from buildguard.linter.discovery import survey
    from buildguard.measure.evidence.lint_knowledge import LintKnowledge

    layout = layout_of(folder)
    found = survey(layout.root)
    standing, silenced = diagnose(found)
    return LintKnowledge(found, standing + silenced, layout)
