"""Adds what a target lacks: LINK_DEPENDS, OBJECT_DEPENDS for a source, or another target."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from buildguard.analysis.model.project_model import Target
from buildguard.analysis.model.sites import Frame, Site
from buildguard.analysis.model.values import is_known
from buildguard.fixes.index import Index, common_frame, statement_of, words_of
from buildguard.fixes.methods.dependencies import check_always_there, check_declared
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.anchors import may_build_without
from buildguard.fixes.text.edits import Edit, only_if
from buildguard.fixes.text.path_code import REFERENCE, could_be, literal, quoted
from buildguard.linter.fault import Follow, WaitFor
from buildguard.syntax.blocks import Statement

_MOST_TARGETS = 8
_MOST_FILES = 6  # a longer list is of a folder, and the next new file would be missing from it
_STARTS_WITH_VARIABLE = re.compile(r"\$\{\w+\}(?:\$\{\w+\}|[\w./+-])*")
_DECLARING = ("add_executable", "add_library")
_REPEATING_FRAMES = ("function", "macro", "round")


class _Place(NamedTuple):
    """Where code about one target can go."""

    statement: Statement  # the code follows it
    frame: Frame
    name: str  # of the target, as code
    may_be_missing: bool = False

    def edit(self, line: str) -> Edit:
        code = only_if(f"TARGET {self.name}", [line]) if self.may_be_missing else [line]
        return replace(edits.after(self.statement, code), shared=True)


def follow(index: Index, repairs: Sequence[Follow]) -> Rewrite:
    groups: dict[tuple[Target, str], list[Follow]] = {}
    for repair in repairs:
        groups.setdefault((repair.target, repair.source), []).append(repair)
    title = "add to OBJECT_DEPENDS" if repairs[0].source else "add to LINK_DEPENDS"
    rewrite = Rewrite(title, inputs=[repair.path for repair in repairs])
    for same in groups.values():
        _add_property(index, same, rewrite)
    if len(set(rewrite.edits)) > _MOST_TARGETS:
        raise Refusal(f"{len(groups):,} targets would each need a line")
    return rewrite


def wait_for(index: Index, repairs: Sequence[WaitFor]) -> Rewrite:
    rewrite = Rewrite("order the targets with add_dependencies")
    for repair in repairs:
        maker = repair.maker
        is_apart = may_build_without(index.model, repair.target.directory, maker.directory)
        if is_apart or not is_known(maker.name) or not repair.target.site.implies(maker.site):
            raise Refusal(f"{index.model.show(maker.name)} is not there in every configuration")
        place = _after_definition(index, repair.target)
        rewrite.edits.append(place.edit(f"add_dependencies({place.name} {maker.name})"))
    return rewrite


def _add_property(index: Index, repairs: list[Follow], rewrite: Rewrite) -> None:
    first = repairs[0]
    count = len({repair.path for repair in repairs})
    if count > _MOST_FILES:
        raise Refusal(f"{count:,} files would have to be listed, and the list kept up")
    for repair in repairs:
        check_declared(index, repair.path, first.target.site.frame)
    name = "OBJECT_DEPENDS" if first.source else "LINK_DEPENDS"
    replacer = index.model.replacers.get((first.source or first.target.name, name))
    beside_option = _after_option(index, repairs)
    if beside_option and not (replacer and first.site and replacer.order > first.site.order):
        place, files = beside_option
    else:
        place = _after_definition(index, first.target, replacer)
        files = [_literal_file(index, repair, place, rewrite) for repair in repairs]
    if first.source:
        owner = f'SOURCE "{literal(index.model, first.source, place.frame)}"'
    else:
        owner = f"TARGET {place.name}"
    line = f"set_property({owner} APPEND PROPERTY {name} {quoted(files)})"
    rewrite.edits.append(place.edit(line))


def _after_option(index: Index, repairs: list[Follow]) -> tuple[_Place, list[str]] | None:
    """Beside the command that gives the target the files, with its conditions and its words."""
    site = repairs[0].site
    name = _own_name(site, repairs[0].target) if site else None
    files = [_own_words(index, repair) for repair in repairs]
    if not site or not name or not all(files):
        return None
    return _Place(site.command, site.frame, name), files


def _own_name(site: Site, target: Target) -> str | None:
    command = site.command
    words = words_of(command)
    if command.name in ("set_property", "add_custom_command") and words[0] == "TARGET":
        position = 1
    elif command.name.startswith("target_link") or words[1:2] == ["PROPERTIES"]:
        position = 0
    else:
        return None
    is_public = not {"PUBLIC", "INTERFACE"}.isdisjoint(words)
    if not could_be(words[position], target.name) or (is_public and "$" in words[position]):
        return None
    return command.spelling(command.arguments[position])


def _own_words(index: Index, repair: Follow) -> str:
    """Empty unless one path in the command, which starts at a folder of CMake's, fits the file."""
    if not repair.site:
        return ""
    # A generator expression may leave the file out.
    plain = " ".join(word for word in words_of(repair.site.command) if "$<" not in word)
    spellings = set(_STARTS_WITH_VARIABLE.findall(plain))
    anchored = (each for each in spellings if REFERENCE.findall(each)[0].endswith("_DIR"))
    fitting = [each for each in anchored if "/" in each and could_be(each, repair.path)]
    return fitting[0] if len(fitting) == 1 else ""


def _literal_file(index: Index, repair: Follow, place: _Place, rewrite: Rewrite) -> str:
    check_always_there(index, repair.path, repair.target.site)
    if repair.site and _may_name_other_file(index, repair.site, repair.path):
        doubt = f"another configuration may use another file at {where(repair.site.command)}"
        rewrite.doubts.append(doubt)
    return literal(index.model, repair.path, place.frame)


def _may_name_other_file(index: Index, site: Site, path: str) -> bool:
    all_flags = (*index.model.flags, *index.model.other_link_flags)
    texts = [flags.text for flags in all_flags if flags.site is site]
    return any(path not in text and not is_known(text) for text in texts)


def _after_definition(index: Index, target: Target, replacer: Site | None = None) -> _Place:
    """And after the command that would replace the property, which an earlier line would lose."""
    if replacer and replacer.order > target.site.order:
        return _after_replacer(target, replacer)
    site = target.site
    command = site.command
    declared_there = [each for each in index.model.targets.values() if each.site.command is command]
    if command.name in _DECLARING and declared_there == [target]:
        return _Place(command, site.frame, command.spelling(command.arguments[0]))
    frame = _outside_repetition(site.frame)
    statement = statement_of(frame, site)
    if not statement or not is_known(target.name):
        raise Refusal(f"the target at {where(command)} has no name that is known")
    return _Place(statement, frame, target.name, may_be_missing=bool(site.guards))


def _after_replacer(target: Target, replacer: Site) -> _Place:
    frame = _outside_repetition(common_frame([target.site, replacer]))
    statement = statement_of(frame, replacer)
    if not statement or frame.directory is not target.directory or not is_known(target.name):
        raise Refusal(f"the command at {where(replacer.command)} would replace the property")
    return _Place(statement, frame, target.name, may_be_missing=bool(target.site.guards))


def _outside_repetition(frame: Frame) -> Frame:
    """The innermost frame of the same directory whose code runs only once."""
    found = frame
    for outer in frame.lineage():
        if outer.kind == "directory":
            break
        if outer.kind in _REPEATING_FRAMES and outer.parent:
            found = outer.parent
    return found
