"""Blocks: conditions, loops, scopes and definitions. Both arms of an undecided condition are taken."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.conditions import Open, Verdict, both, decide, negate
from buildguard.analysis.interpreter.loops import foreach_rounds
from buildguard.analysis.interpreter.variables import UNSET, Changes
from buildguard.analysis.model.sites import FrameKind, Guard
from buildguard.common import limits
from buildguard.syntax.blocks import Block, Clause, walk

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator


class Exit(IntEnum):
    RETURN = 1
    BREAK = 2
    CONTINUE = 3
    FATAL = 4


CATCHES = {
    Exit.RETURN: ("function", "file", "directory", "script"),
    Exit.BREAK: ("round",),
    Exit.CONTINUE: ("round",),
}
_SKIPPED = Open(())


@dataclass(eq=False)
class Function:
    clause: Clause
    parameters: list[str]
    running: int = 0
    forks_at_entry: int = 0
    called: bool = False


def _define(ev: Evaluator, block: Block) -> None:
    if args := ev.arguments(block.clauses[0].head):
        name = args[0].lower()
        if name in ev.functions:
            ev.functions[f"_{name}"] = ev.functions[name]
        ev.functions[name] = Function(block.clauses[0], args[1:])


def _scoped(ev: Evaluator, block: Block) -> Exit | None:
    args, variables = ev.arguments(block.clauses[0].head), ev.variables
    outer = variables.scope
    if "SCOPE_FOR" not in args or "VARIABLES" in args:
        variables.scope = variables.new_table(outer)
    result = ev.run("block", block.clauses[0].body, block)
    for name in args[args.index("PROPAGATE") + 1 :] if "PROPAGATE" in args else ():
        variables.put(outer, name, variables.get(name))
    variables.scope = outer
    return result


def _if(ev: Evaluator, block: Block) -> Exit | None:
    arms: list[tuple[Clause | None, Open]] = []
    so_far: Verdict = True
    for clause in block.clauses:
        verdict = clause.head.name == "else" or decide(ev, clause.head)
        if verdict is False:
            continue
        taken = verdict if so_far is True else both(so_far, verdict)
        if isinstance(taken, bool):
            return ev.run("arm", clause.body, block)
        arms.append((clause, taken))
        if verdict is True:
            return _fork(ev, block, arms)
        so_far = both(so_far, negate(verdict))
    return _fork(ev, block, [*arms, (None, so_far)]) if isinstance(so_far, Open) else None


def _fork(
    ev: Evaluator, block: Block, arms: list[tuple[Clause | None, Open]], kind: FrameKind = "arm"
) -> Exit | None:
    ev.order += 1
    order, variables, assumed = ev.order, ev.variables, ev.assumed
    going_on: list[Changes] = []
    left: list[tuple[Exit, Changes, Guard]] = []
    for clause, condition in arms:
        if not clause:
            going_on.append({})
            continue
        guard = Guard(condition.tests, condition.if_true, clause.head, order, condition.if_false)
        variables.begin_arm()
        ev.forks += 1
        ev.assumed = assumed.union(condition.if_true)
        result = ev.run(kind, clause.body, block, guard)
        ev.forks -= 1
        if result:
            left.append((result, variables.end_arm(), guard))
        else:
            going_on.append(variables.end_arm())
    ev.assumed = assumed
    if not left and not any(going_on):
        return None
    tests = arms[0][1].tests
    if len(arms) > 2:
        tests = tuple(dict.fromkeys(test for _, arm in arms[:30] for test in arm.tests))
    ev.work += variables.merge(going_on or [changes for _, changes, _ in left], tests)
    left = [entry for entry in left if entry[0] is not Exit.FATAL]
    if not going_on and len({how for how, _, _ in left}) < 2:
        return left[0][0] if left else Exit.FATAL
    for how, changes, guard in left if going_on else ():
        _leave_early(ev, how, changes, guard)
    return None


def _leave_early(ev: Evaluator, how: Exit, changes: Changes, guard: Guard) -> None:
    """What follows is guarded by the opposite condition, and the arm's values return when the body ends."""
    tests, alone = guard.tests, True
    for frame in ev.frame.lineage():
        if frame.kind in CATCHES[how]:
            opposite = tuple([test.negated() for test in tests])
            certain = opposite if alone and len(tests) == 1 else ()
            ev.order += 1
            frame.exits = (*frame.exits[-50:], Guard(opposite, certain, guard.command, ev.order))
            if changes:
                ev.abandoned.setdefault(frame, []).append((changes, guard.tests))
            return
        if frame.guard:
            tests, alone = tests + frame.guard.tests, False


def _foreach(ev: Evaluator, block: Block) -> Exit | None:
    variables, clause = ev.variables, block.clauses[0]
    names, rounds = foreach_rounds(ev.arguments(clause.head), variables)
    saved = [variables.scope.find(name) for name in names]
    result = None
    for count, values in enumerate(rounds):
        if count >= limits.LOOP_ROUNDS:
            _cut_short(ev, clause)
        if count >= limits.LOOP_ROUNDS or (count and ev.exhausted()):
            break
        ev.work += len(names)
        for name, value in zip(names, values, strict=True):
            variables.set(name, value)
        result = ev.run("round", clause.body, block)
        if result is Exit.BREAK or result is Exit.RETURN:
            break
    for name, old in zip(names, saved, strict=True):
        variables.set(name, UNSET if old is None else old)
    return result if result is Exit.RETURN else None


def _while(ev: Evaluator, block: Block) -> Exit | None:
    clause = block.clauses[0]
    can_leave = any(command.name in ("break", "return") for command in walk(clause.body))
    unsure = 0
    for count in range(limits.LOOP_ROUNDS):
        verdict = decide(ev, clause.head)
        if verdict is False or unsure > 1 or (count and ev.exhausted()):
            return None
        if verdict is not True:
            _fork(ev, block, [(clause, verdict), (None, _SKIPPED)], "round")
            return None
        before = ev.order
        result = ev.run("round", clause.body, block)
        if result in (Exit.BREAK, Exit.RETURN):
            return result if result is Exit.RETURN else None
        # `while(TRUE)` with a break that we cannot decide would never end.
        unsure += ev.order > before and can_leave
    _cut_short(ev, clause)
    return None


def _cut_short(ev: Evaluator, clause: Clause) -> None:
    ev.command = clause.head
    ev.gap(f"only the first {limits.LOOP_ROUNDS} rounds of this loop were followed")


BLOCKS: dict[str, Callable[[Evaluator, Block], Exit | None]] = {
    "if": _if,
    "foreach": _foreach,
    "while": _while,
    "block": _scoped,
    "function": _define,
    "macro": _define,
}
