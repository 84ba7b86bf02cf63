"""The parts of a tree that are not the product: code from elsewhere, and tests."""

from __future__ import annotations

import re

from buildguard.analysis.model.source_tree import Tree
from buildguard.common import paths

_HOLDS_BUNDLES = re.compile(
    r"_?(?:(?:third|3rd)[-_]?party|vendor(?:ed)?|ext(?:ern(?:als?)?)?|dep(?:s|endencies)"
    r"|contrib|submodules|bundled)",
    re.I,
)
_TEST_FOLDER = re.compile(r"(?:[\w.-]*[-_]|unit)?test(?:s|ing|suite)?", re.I)
_TEST_SOURCE = re.compile(r"tests?[-_].*|.*[-_](?:unit)?test(?:s|er)?\.\w+", re.I)
_LICENCE = re.compile(r"(?:LICEN[CS]E|COPYING|COPYRIGHT)(?:\.md|\.txt|\.rst)?", re.I)
_ONE_OF_LICENCES = re.compile(r"(?:LICEN[CS]E|COPYING|COPYRIGHT).*", re.I)  # such as LICENSE-MIT


def is_test_code(relative_path: str) -> bool:
    *folders, name = relative_path.split("/")
    return any(map(_TEST_FOLDER.fullmatch, folders)) or bool(_TEST_SOURCE.fullmatch(name))


def holds_bundles(folder: str) -> bool:
    """By its name, such as `third_party`. Its own files are the project's glue."""
    return bool(_HOLDS_BUNDLES.fullmatch(paths.name(folder)))


def is_bundle(tree: Tree, folder: str) -> bool:
    """Whether this folder, below the top of the tree, is the top of someone else's code."""
    parent = paths.parent(folder)
    if ".git" in tree.listing(folder) or (parent != tree.root and holds_bundles(parent)):
        return True
    if parent == tree.root and _is_one_of_top_projects(tree, folder):
        return False
    of_project = _licences(tree, tree.root, _ONE_OF_LICENCES)
    has_own_licence = bool(_licences(tree, folder, _LICENCE) - of_project)
    return has_own_licence and _can_stand_alone(tree, folder)


def _is_one_of_top_projects(tree: Tree, folder: str) -> bool:
    """With no project above it, none has bundled it, whatever its licence."""
    has_project_above = tree.is_file(f"{tree.root}/CMakeLists.txt")
    return not has_project_above and tree.is_file(f"{folder}/CMakeLists.txt")


def _can_stand_alone(tree: Tree, folder: str) -> bool:
    """A part of the project may have another licence, but is then no project of its own."""
    if script := tree.script(f"{folder}/CMakeLists.txt"):
        return any(command.name == "project" for command in script.commands)
    return any(paths.suffix(path) in paths.CODE_SUFFIXES for path in tree.walk(folder))


def bundle_around(tree: Tree, path: str) -> str | None:
    """The outermost."""
    below_top = [folder for folder in paths.parents(path) if len(folder) > len(tree.root)]
    return next((folder for folder in reversed(below_top) if is_bundle(tree, folder)), None)


def _licences(tree: Tree, folder: str, pattern: re.Pattern[str]) -> set[bytes]:
    """The texts, since the parts of one project often each carry a copy of its licence."""
    names = (name for name in tree.listing(folder) if pattern.fullmatch(name))
    files = (f"{folder}/{name}" for name in names)
    return {b" ".join(tree.content(path).split()) for path in files if tree.is_file(path)}
