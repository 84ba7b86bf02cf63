"""if(). Every arm of an undecided condition is taken, and what the arms set is merged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.batches import Batch
from buildguard.analysis.interpreter.condition_parser import decide
from buildguard.analysis.interpreter.control import CATCHES, Exit
from buildguard.analysis.interpreter.variables import Changes
from buildguard.analysis.interpreter.verdicts import Open, Verdict, both, negate
from buildguard.analysis.model.sites import Frame, FrameKind, Guard, Test
from buildguard.syntax.blocks import Block, Clause, Statement

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_MOST_DECIDING_ARMS = 30
_MOST_EARLIER_EXITS = 50


@dataclass(slots=True, eq=False)
class Arm:
    clause: Clause | None  # None for the way past all clauses
    condition: Open


@dataclass(slots=True, eq=False)
class EarlyExit:
    """An undecided arm that did not run to its end."""

    how: Exit
    changes: Changes
    guard: Guard


def run_if(ev: Evaluator, block: Block) -> Exit | None:
    arms: list[Arm] = []
    none_before: Verdict = True
    for clause in block.clauses:
        verdict = clause.head.name == "else" or decide(ev, clause.head)
        if verdict is False:
            continue
        taken = verdict if none_before is True else both(none_before, verdict)
        if isinstance(taken, bool):
            return ev.run("arm", clause.body, block)
        arms.append(Arm(clause, taken))
        if verdict is True:
            return fork(ev, block, arms, "arm")
        none_before = both(none_before, negate(verdict))
    if isinstance(none_before, bool):
        return None
    batch = ev.batches.decide(block, ev.frame) if len(block.clauses) == 1 else None
    if batch is Batch.GOES_ON:
        return None
    if not batch:
        arms.append(Arm(None, none_before))
    return fork(ev, block, arms, "arm")


def fork(ev: Evaluator, block: Block, arms: list[Arm], kind: FrameKind) -> Exit | None:
    """Runs each arm from the same state."""
    ev.order += 1
    order = ev.order
    assumed = ev.assumed
    policies = ev.policies
    finished: list[Changes] = []
    exits: list[EarlyExit] = []
    for arm in arms:
        if not arm.clause:
            finished.append({})
            continue
        condition = arm.condition
        head = arm.clause.head
        guard = Guard(condition.tests, condition.if_true, head, order, condition.if_false)
        ev.variables.begin_arm()
        ev.forks += 1
        ev.assumed = assumed.union(condition.if_true)
        how = ev.run(kind, arm.clause.body, block, guard)
        ev.forks -= 1
        changes = ev.variables.end_arm()
        if how:
            ev.policies = policies  # it may have popped them on its way out
            exits.append(EarlyExit(how, changes, guard))
        else:
            finished.append(changes)
    ev.assumed = assumed
    if not finished:
        _merge(ev, block, arms, [early.changes for early in exits])
        return _common_exit(exits)
    if any(finished):
        _merge(ev, block, arms, finished)
    for early in exits:
        if early.how is not Exit.FATAL:
            _leave_early(ev, early)
    return None


def _merge(ev: Evaluator, block: Block, arms: list[Arm], changes: list[Changes]) -> None:
    tests = arms[0].condition.tests
    if len(arms) > 2:
        deciding = [test for arm in arms[:_MOST_DECIDING_ARMS] for test in arm.condition.tests]
        tests = tuple(dict.fromkeys(deciding))
    leaving = ev.variables.scope if _ends_function(ev.frame, block) else None
    ev.work += ev.variables.merge(changes, tests, leaving)


def _ends_function(frame: Frame, block: Block) -> bool:
    """Whether the block, which runs in this frame, is the last that its function does."""
    statement: Statement | None = block
    while frame.body and frame.body[-1] is statement:
        if frame.kind != "arm" or not frame.parent:
            return frame.kind == "function"
        statement = frame.opener
        frame = frame.parent
    return False


def _common_exit(exits: list[EarlyExit]) -> Exit | None:
    """How the block ends if no arm finishes. Evaluation goes on where the arms disagree."""
    ways = {early.how for early in exits} - {Exit.FATAL}
    if not ways:
        return Exit.FATAL
    return ways.pop() if len(ways) == 1 else None


def _leave_early(ev: Evaluator, early: EarlyExit) -> None:
    """The opposite condition guards what follows. The arm's values return when the body ends."""
    tests = early.guard.tests
    is_nested = False
    for frame in ev.frame.lineage():
        if frame.kind in CATCHES[early.how]:
            break
        if frame.guard:
            tests += frame.guard.tests
            is_nested = True
    else:
        return
    opposite = tuple(map(Test.negated, tests))
    certain = opposite if len(tests) == 1 and not is_nested else ()
    ev.order += 1
    guard = Guard(opposite, certain, early.guard.command, ev.order)
    frame.exits = (*frame.exits[-_MOST_EARLIER_EXITS:], guard)
    if early.changes:
        ev.abandoned.setdefault(frame, []).append(early)
