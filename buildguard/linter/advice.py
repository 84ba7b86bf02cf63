"""CMake code for the advice of a fault."""

from __future__ import annotations

from collections.abc import Iterable

from buildguard.analysis.model.project_model import BUILD, Model, Target
from buildguard.analysis.model.sites import Directory
from buildguard.common import paths


def path_code(model: Model, path: str, directory: Directory) -> str:
    """A quoted argument that gives the path, in the code of this directory."""
    if paths.is_within(path, BUILD):
        variable, base = "CMAKE_CURRENT_BINARY_DIR", directory.binary
    else:
        variable, base = "CMAKE_CURRENT_SOURCE_DIR", directory.source
    below = model.holes.show(paths.relative(path, base))
    return f'"${{{variable}}}/{below}"'


def paths_code(model: Model, files: Iterable[str], directory: Directory) -> str:
    return " ".join(path_code(model, path, directory) for path in dict.fromkeys(files))


def link_depends_code(model: Model, target: Target, files: Iterable[str]) -> str:
    name = model.show(target.name)
    arguments = paths_code(model, files, target.directory)
    return f"set_property(TARGET {name} APPEND PROPERTY LINK_DEPENDS {arguments})"
