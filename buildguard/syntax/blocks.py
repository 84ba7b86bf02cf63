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
    body, stack = top, list[Block]()
    for command in commands:
        name = command.name
        if name not in _STRUCTURE:
            body.append(command)
            continue
        if name in _OPENERS:
            if len(stack) >= limits.BLOCK_DEPTH:
                raise ParseError(
                    f"blocks are nested deeper than the limit of {limits.BLOCK_DEPTH}",
                    command.start,
                )
            stack.append(Block(name, [Clause(command)], command.start))
            body.append(stack[-1])
        else:
            opener = name[3:] if name.startswith("end") else "if"
            if not stack or stack[-1].name != opener:
                raise ParseError(f"{name}() has no matching {opener}()", command.start)
            if name.startswith("end"):
                stack.pop().end = command.end
            else:
                stack[-1].clauses.append(Clause(command))
        body = stack[-1].clauses[-1].body if stack else top
    if stack:
        raise ParseError(
            f"{stack[-1].name}() has no matching end{stack[-1].name}()", stack[-1].start
        )
    return Script(source, commands, top)


def walk(body: list[Statement], skip: tuple[str, ...] = ("function", "macro")) -> Iterator[Command]:
    """The commands of a body in text order, block heads included."""
    for statement in body:
        if isinstance(statement, Command):
            yield statement
        elif statement.name not in skip:
            for clause in statement.clauses:
                yield clause.head
                yield from walk(clause.body, skip)
