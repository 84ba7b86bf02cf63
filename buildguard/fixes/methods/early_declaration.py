"""Moves the declaration of a cache entry above the code that reads it."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.sites import Frame, Site
from buildguard.fixes.index import Index, assigning, position_in, statement_of, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import only_if
from buildguard.fixes.text.path_code import REFERENCE
from buildguard.linter.fault import DeclareEarlier
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.reader import Command

_OPERATORS = ("NOT", "AND", "OR", "STREQUAL", "MATCHES", "DEFINED")


def hoist(index: Index, repairs: Sequence[DeclareEarlier]) -> Rewrite:
    write = repairs[0].write
    command = write.site.command
    if command.name not in ("option", "set") or write.forced or "$" in command.text:
        raise Refusal("the entry's value is computed where it stands")
    frame, condition = _level_of(write.site)
    own = position_in(frame, statement_of(frame, write.site))
    first = _first_reader(frame, own, write.name, [repair.read for repair in repairs])
    passed = frame.body[first:own]
    named = _variables_in(condition) if condition else []
    variables = [write.name, *(word for word in named if word not in _OPERATORS)]
    if setters := assigning(variables, passed):
        raise Refusal(f"the command at {where(setters[0])} would then come after it")
    code = [f"{command.name}({' '.join(map(command.spelling, command.arguments))})"]
    if condition:
        code = only_if(" ".join(map(condition.spelling, condition.arguments)), code)
    return Rewrite(
        "declare the entry before it is read",
        [edits.before(passed[0], code, edits.ANY_COMMENT), edits.drop(command)],
        doubts=[f"a first CMake run then has {write.name}, as only later ones had"],
    )


def _level_of(site: Site) -> tuple[Frame, Command | None]:
    """The frame to move within, and the `if()` that has to come along."""
    frame = site.frame
    block = frame.opener
    if frame.parent and isinstance(block, Block) and block.name == "if":
        first_arm = block.clauses[0]
        if first_arm.body is frame.body and len(frame.body) > 1:
            return frame.parent, first_arm.head
    return frame, None


def _first_reader(frame: Frame, own: int, name: str, reads: list[Site]) -> int:
    earlier = frame.body[:own]
    leading_to_reads = {statement_of(frame, site) for site in reads}
    for position, statement in enumerate(earlier):
        if statement in leading_to_reads or _mentions(statement, name):
            return position
    raise Refusal("it is read in code that runs before this file or block does")


def _mentions(statement: Statement, name: str) -> bool:
    return any(name in _variables_in(command) for command in walk([statement]))


def _variables_in(command: Command) -> list[str]:
    """A condition may name one without `${}`."""
    return [*words_of(command), *REFERENCE.findall(command.text)]
