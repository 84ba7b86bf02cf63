"""The CMake files of ours that a rewrite adds to a project, once for all that need them."""

from __future__ import annotations

from importlib.resources import files as package_files
from typing import NamedTuple

from buildguard.fixes.index import Index
from buildguard.fixes.rewrite import Refusal


class Helper(NamedTuple):
    path: str
    new_files: dict[str, str]  # empty if the project has it already


def helper(index: Index, name: str, mark: str) -> Helper:
    """`mark` is text by which a copy is known, even if the project has edited it."""
    path = f"{_folder(index)}/{name}"
    if not index.tree.is_file(path):
        text = package_files(__package__).joinpath(name).read_text(encoding="utf-8")
        return Helper(path, {path: text})
    if mark not in index.tree.text(path):
        raise Refusal(f"{index.model.show(path)} is already there, and is something else")
    return Helper(path, {})


def _folder(index: Index) -> str:
    root = index.model.root
    return next(filter(index.tree.is_folder, (f"{root}/cmake", f"{root}/CMake")), root)
