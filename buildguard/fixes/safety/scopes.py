"""Carries the spelling of a path out of the blocks, calls and files in which it was written.

Each step gives None if it knows no spelling that means the same path.
"""

from __future__ import annotations

from buildguard.analysis.model.sites import Frame, Site
from buildguard.fixes.index import Index, assigning, position_in, words_of
from buildguard.fixes.text.path_code import REFERENCE, Slot
from buildguard.syntax.blocks import Block, Statement
from buildguard.syntax.reader import Command

# The kinds of frame whose variables end with them.
_SCOPES = ("function", "directory", "script", "block")
# How the names of the variables begin that CMake itself sets for each kind of frame.
_OWN_PREFIXES = {
    "directory": ("CMAKE_CURRENT_", "PROJECT_"),
    "file": ("CMAKE_CURRENT_LIST_",),
    "script": ("",),
}
_CALL_PREFIXES = ("ARG", "CMAKE_CURRENT_FUNCTION")


def carry_out(index: Index, spelling: str, site: Site, goal: Frame, last: int) -> str | None:
    """From a site to the end of statement `last` of a frame around it."""
    statement: Statement | None = site.command
    for frame in site.frame.lineage():
        position = position_in(frame, statement)
        if frame is goal:
            return None if _may_change(spelling, frame.body[position + 1 : last + 1]) else spelling
        if frame.kind not in _SCOPES and _may_change(spelling, frame.body[position + 1 :]):
            return None
        outside = _outside(index, spelling, frame, position)
        if outside is None:
            return None
        spelling = outside
        statement = frame.opener
    return spelling


def _may_change(spelling: str, statements: list[Statement]) -> bool:
    return bool(assigning(REFERENCE.findall(spelling), statements))


def _outside(index: Index, spelling: str, frame: Frame, position: int) -> str | None:
    """The same path for the code around a frame."""
    opener = frame.opener
    if isinstance(opener, Block) and frame.kind != "block":
        return None if _may_change(spelling, [opener]) else spelling
    if frame.kind in _SCOPES:
        without_locals = _without_locals(spelling, frame.body[:position])
        if without_locals is None:
            return None
        spelling = without_locals
    own = _OWN_PREFIXES.get(frame.kind, _CALL_PREFIXES)
    if any(name.startswith(own) for name in REFERENCE.findall(spelling)):
        return None
    if frame.kind in ("function", "macro") and isinstance(opener, Command):
        return _without_parameters(index, spelling, opener, frame)
    return spelling


def _without_locals(spelling: str, earlier: list[Statement]) -> str | None:
    """Local variables give way to what they were set to."""
    for statement in reversed(earlier):
        for setter in assigning(REFERENCE.findall(spelling), [statement]):
            if setter is not statement or not _sets_one_value(setter):
                return None
            variable, *values = setter.arguments
            value = Slot.whole(setter, values[0]).text if values else ""
            spelling = spelling.replace(f"${{{variable.text}}}", value)
    return spelling


def _sets_one_value(command: Command) -> bool:
    return command.name == "set" and words_of(command)[2:3] in ([], ["CACHE"])


def _without_parameters(index: Index, spelling: str, call: Command, frame: Frame) -> str | None:
    """Parameters give way to the arguments of the call."""
    definition = index.definitions.get(call.name)
    if not definition or definition.body is not frame.body:
        return None
    parameters = words_of(definition.head)[1:]
    arguments = [Slot.whole(call, argument).text for argument in call.arguments]
    given = dict(zip(parameters, arguments, strict=False))
    if any(name in parameters and name not in given for name in REFERENCE.findall(spelling)):
        return None
    return REFERENCE.sub(lambda reference: given.get(reference[1], reference[0]), spelling)
