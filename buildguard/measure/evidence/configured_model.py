"""A project on paper, as one build folder has configured it.

The linter follows every arm of an `if()` that some configuration may take. With the folder's cache
entries and platform, most conditions are decided, and still none of the project's code runs.
"""

from __future__ import annotations

import glob
import re

from buildguard.analysis.interpreter.commands.flow import enter_directory
from buildguard.analysis.interpreter.variables import ABSENT
from buildguard.analysis.model.project_model import BUILD, Model
from buildguard.analysis.project import new_evaluator
from buildguard.common import limits
from buildguard.common.files import mtime_of, read_text
from buildguard.linter.discovery import Survey, collector_paused
from buildguard.measure.buildsystem.build_folder import BuildFolder

_PLATFORM_SETTING = re.compile(
    r"^set\((CMAKE_(?:HOST_)?SYSTEM_(?:NAME|PROCESSOR)|CMAKE_CROSSCOMPILING"
    r'|CMAKE_\w+_COMPILER_(?:ID|VERSION)) "([^"$\\]*)"\)',
    re.M,
)
_SYSTEM_SWITCHES = ("UNIX", "APPLE", "WIN32", "MSVC", "MINGW", "CYGWIN", "ANDROID")
_SWITCHED_ON = {"Linux": ("UNIX",), "Darwin": ("UNIX", "APPLE"), "FreeBSD": ("UNIX",)}


@collector_paused()
def configured_model(found: Survey, general: Model, folder: BuildFolder) -> Model:
    root = general.root
    model = Model(found.tree, root)
    evaluator = new_evaluator(model, found.config_for(root).generators, limits.WORK)
    entries = {} if _has_unused_cache(folder) else _cache_entries(folder, root)
    # A project's own memory has changed since the last run looked at it.
    remembered = {write.name for write in general.cache_writes if write.internal}
    for name in entries.keys() - remembered:
        evaluator.variables.cache.values[name] = entries[name]
    evaluator.variables.scope.values.update(_platform(folder))
    enter_directory(evaluator, evaluator.frame.directory)
    return model


def _has_unused_cache(folder: BuildFolder) -> bool:
    """It was edited after CMake last finished, so its values may never have chosen an arm."""
    saved_at = mtime_of(f"{folder.path}/CMakeCache.txt") or 0
    return saved_at > folder.tool.configured_at()


def _cache_entries(folder: BuildFolder, root: str) -> dict[str, str]:
    """With the model's names for the two folders."""
    names = {folder.source: root, folder.path: BUILD}
    longest_first = sorted(names, key=len, reverse=True)
    own_folder = re.compile(f"(?:{'|'.join(map(re.escape, longest_first))})(?![^/; ])")
    return {
        name: own_folder.sub(lambda match: names[match[0]], entry.value)
        for name, entry in folder.cache.items()
    }


def _platform(folder: BuildFolder) -> dict[str, str]:
    """What CMake found out in its first run, and keeps outside the cache."""
    parts = ("MAJOR", "MINOR", "PATCH")
    version = ".".join(folder.setting(f"CMAKE_CACHE_{part}_VERSION") for part in parts)
    values = {"CMAKE_VERSION": version}
    for path in glob.glob(f"{glob.escape(f'{folder.path}/CMakeFiles/{version}')}*/CMake*.cmake"):
        values.update(_PLATFORM_SETTING.findall(read_text(path)))
    if switched_on := _SWITCHED_ON.get(values.get("CMAKE_SYSTEM_NAME", "")):
        values |= {name: "1" if name in switched_on else ABSENT for name in _SYSTEM_SWITCHES}
    return values
