"""The variable from which new code spells a path.

It has to name the same folder in each directory that runs the code, and when a subproject that
runs it is built alone.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from buildguard.analysis.model.project_model import BUILD, Model
from buildguard.analysis.model.sites import Directory, Frame
from buildguard.common import paths
from buildguard.fixes.rewrite import Refusal
from buildguard.fixes.text.edits import head_of
from buildguard.syntax.blocks import Script
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

_PLAIN_NAME = re.compile(r"[\w.+-]+", re.ASCII)


class Anchor(NamedTuple):
    """A folder that a variable names."""

    reference: str
    path: str


def anchor_for(model: Model, path: str, frame: Frame) -> Anchor:
    current = _anchor("CMAKE_CURRENT", frame.directory, path)
    if paths.is_within(path, current.path) and not _runs_in_any_directory(frame):
        return current
    code = head_of(frame.body[0]).source
    directories = {frame.directory, *_directories_by_code(model)[id(frame.body)]}
    homes = {_home(model, directory, code) for directory in directories}
    home = homes.pop() if len(homes) == 1 else None
    if not home or (home.parent and not paths.is_within(path, _folder_of(home, path))):
        if used := _used_already(model, path, frame.directory, code):
            return used
        # A source stays where it is when a subproject is built alone. The build folder does not.
        if not home or paths.is_within(path, BUILD):
            raise Refusal(f"{model.show(path)} has another path when a subproject is built alone")
    if name := _project_name(model, home):
        return _anchor(name, home, path)
    if len(directories) > 1:
        raise Refusal(f"{model.show(path)} has no one name in all directories that run this code")
    return current


def may_build_without(model: Model, directory: Directory, other: Directory) -> bool:
    """Whether the directory is in a subproject that does not hold the other."""
    around_other = set(other.lineage())
    apart = takewhile(lambda outer: outer not in around_other, directory.lineage())
    return any(_commands(model, outer, "project") for outer in apart)


def _anchor(prefix: str, directory: Directory, path: str) -> Anchor:
    tree = "BINARY" if paths.is_within(path, BUILD) else "SOURCE"
    return Anchor(f"${{{prefix}_{tree}_DIR}}", _folder_of(directory, path))


def _folder_of(directory: Directory, path: str) -> str:
    """In the tree that holds the path."""
    return directory.binary if paths.is_within(path, BUILD) else directory.source


def _within_directory(frame: Frame) -> Iterator[Frame]:
    return takewhile(lambda outer: outer.kind != "directory", frame.lineage())


def _runs_in_any_directory(frame: Frame) -> bool:
    return any(outer.kind in ("function", "macro", "file") for outer in _within_directory(frame))


@lru_cache(maxsize=1)
def _directories_by_code(model: Model) -> defaultdict[int, set[Directory]]:
    """Where each body of code has run, by the body's identity."""
    found = defaultdict(set)
    seen = set()
    for site in model.by_site:
        for frame in _within_directory(site.frame):
            if frame in seen:
                break
            seen.add(frame)
            found[id(frame.body)].add(frame.directory)
    return found


def _home(model: Model, directory: Directory, code: Source) -> Directory:
    """The innermost project that may run this code when it is built alone."""
    *inner, top = directory.lineage()
    for candidate in inner:
        if not _commands(model, candidate, "project"):
            continue
        may_include = code.path.endswith(".cmake") and _commands(model, candidate, "include")
        if may_include or paths.is_within(code.path, candidate.source):
            return candidate
    return top


def _used_already(model: Model, path: str, directory: Directory, code: Source) -> Anchor | None:
    """The top folder's variable, if the file itself leads from there towards the path."""
    *_, top = directory.lineage()
    for prefix in filter(None, (_project_name(model, top), "CMAKE")):
        anchor = _anchor(prefix, top, path)
        first_step = paths.relative(path, anchor.path).partition("/")[0]
        if f"{anchor.reference}/{first_step}".removesuffix("/.") in code.text:
            return anchor
    return None


def _project_name(model: Model, directory: Directory) -> str | None:
    """If the directory's project() has one name in every configuration."""
    projects = _commands(model, directory, "project")
    names = {project.arguments[0].text for project in projects if project.arguments}
    if len(names) != 1:
        return None
    (name,) = names
    return name if _PLAIN_NAME.fullmatch(name) else None


def _commands(model: Model, directory: Directory, name: str) -> list[Command]:
    script = model.tree.scripts.get(f"{directory.source}/CMakeLists.txt")
    return _commands_in(script, name) if script else []


@lru_cache(maxsize=1024)  # each path that is spelled asks about every directory that runs the code
def _commands_in(script: Script, name: str) -> list[Command]:
    return [command for command in script.commands if command.name == name]
