"""Commands nested into their if, loop and function blocks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from buildguard.common import limits
from buildguard.syntax.reader import Command, read_commands
from buildguard.syntax.source import ParseError, Source

_OPENERS = frozenset({"if", "foreach", "while", "function", "macro", "block"})
_STRUCTURE = _OPENERS | {"else", "elseif"} | {f"end{name}" for name in _OPENERS}


@dataclass(slots=True, eq=False)
class Clause:
    head: Command
    body: list[Statement] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Block:
    name: str
    clauses: list[Clause]
    start: int
    end: int = 0


Statement: TypeAlias = Command | Block


@dataclass(eq=False)
class Script:
    source: Source
    commands: list[Command]
    body: list[Statement]


def parse(source: Source) -> Script:
    commands = read_commands(source)
    top: list[Statement] = []
    body = top
    open_blocks: list[Block] = []
    for command in commands:
        name = command.name
        if name not in _STRUCTURE:
            body.append(command)
            continue
        if name in _OPENERS:
            if len(open_blocks) >= limits.BLOCK_DEPTH:
                message = f"blocks are nested deeper than the limit of {limits.BLOCK_DEPTH}"
                raise ParseError(message, command.start)
            block = Block(name, [Clause(command)], command.start)
            body.append(block)
            open_blocks.append(block)
        else:
            _end_clause(open_blocks, command)
        body = open_blocks[-1].clauses[-1].body if open_blocks else top
    if open_blocks:
        block = open_blocks[-1]
        raise ParseError(f"{block.name}() has no matching end{block.name}()", block.start)
    return Script(source, commands, top)


def _end_clause(open_blocks: list[Block], command: Command) -> None:
    """Closes the innermost block, or starts its next clause."""
    closes = command.name.startswith("end")
    opener = command.name.removeprefix("end") if closes else "if"
    if not open_blocks or open_blocks[-1].name != opener:
        raise ParseError(f"{command.name}() has no matching {opener}()", command.start)
    if closes:
        open_blocks.pop().end = command.end
    else:
        open_blocks[-1].clauses.append(Clause(command))


def walk(body: list[Statement], skip: tuple[str, ...] = ("function", "macro")) -> Iterator[Command]:
    """The commands of a body in text order, block heads included."""
    for statement in body:
        if isinstance(statement, Command):
            yield statement
        elif statement.name not in skip:
            for clause in statement.clauses:
                yield clause.head
                yield from walk(clause.body, skip)
