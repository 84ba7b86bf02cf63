"""Ways into and out of a body: definitions, block() and early exits."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.policy_scopes import Policy
from buildguard.syntax.blocks import Block, Clause

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_NUMBERED = tuple(f"ARGV{index}" for index in range(50))


class Exit(IntEnum):
    RETURN = 1
    BREAK = 2
    CONTINUE = 3
    FATAL = 4


# The kinds of frame at which each exit stops.
CATCHES = {
    Exit.RETURN: ("function", "file", "directory", "script"),
    Exit.BREAK: ("round",),
    Exit.CONTINUE: ("round",),
}


@dataclass(eq=False)
class Function:
    """A function or a macro."""

    clause: Clause
    parameters: list[str]
    policies: frozenset[Policy]  # those that were NEW where it was defined
    running: int = 0  # how many calls are under way
    forks_at_entry: int = 0  # how many undecided arms were open at the outermost of them
    called: bool = False

    @property
    def is_macro(self) -> bool:
        return self.clause.head.name == "macro"

    def bind(self, args: list[str]) -> dict[str, str]:
        """The variables of one call."""
        values = dict(zip(_NUMBERED, args, strict=False))
        if len(args) > len(_NUMBERED) and "ARGV${" in self.clause.head.source.text:
            values = {f"ARGV{index}": arg for index, arg in enumerate(args)}
        padded = args + [""] * len(self.parameters)
        values.update(zip(self.parameters, padded, strict=False))
        values["ARGC"] = str(len(args))
        values["ARGV"] = ";".join(args)
        values["ARGN"] = ";".join(args[len(self.parameters) :])
        values["ARGNC"] = str(len(args) - len(self.parameters))
        return values


def define(ev: Evaluator, block: Block) -> None:
    clause = block.clauses[0]
    args = ev.arguments(clause.head)
    if not args:
        return
    name = args[0].lower()
    if name in ev.functions:
        _enter(ev, f"_{name}", ev.functions[name])
    _enter(ev, name, Function(clause, parameters=args[1:], policies=ev.policies.new))


def _enter(ev: Evaluator, name: str, function: Function) -> None:
    old = ev.functions.get(name)
    if not old or old.clause is not function.clause:
        ev.reaches.note_definition(name)
        ev.liveness.forget()
        ev.work += ev.reaches.take_work()
    ev.functions[name] = function


def run_block(ev: Evaluator, block: Block) -> Exit | None:
    clause = block.clauses[0]
    args = ev.arguments(clause.head)
    variables = ev.variables
    outer = variables.scope
    if "SCOPE_FOR" not in args or "VARIABLES" in args:
        variables.scope = variables.new_table(outer)
        variables.scope.is_block = True
    has_own_policies = "SCOPE_FOR" not in args or "POLICIES" in args
    with ev.policy_scope() if has_own_policies else nullcontext():
        result = ev.run("block", clause.body, block)
    if "PROPAGATE" in args:
        for name in args[args.index("PROPAGATE") + 1 :]:
            variables.put(outer, name, variables.scope.own(name))
    variables.scope = outer
    return result
