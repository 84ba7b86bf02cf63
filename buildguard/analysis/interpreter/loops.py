"""foreach() and while()."""

from __future__ import annotations

from collections.abc import Container, Iterable
from contextlib import nullcontext
from functools import lru_cache
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from buildguard.analysis.interpreter.alike_rounds import AlikeRounds
from buildguard.analysis.interpreter.branches import Arm, fork
from buildguard.analysis.interpreter.condition_parser import decide
from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.parsing_loops import parsing_loop
from buildguard.analysis.interpreter.variables import ABSENT, UNSET, Variables
from buildguard.analysis.interpreter.verdicts import Open
from buildguard.analysis.model.values import split_list
from buildguard.common import limits
from buildguard.syntax.blocks import Block, Clause, walk
from buildguard.syntax.reader import Command

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_NO_ROUND = Arm(None, Open(()))
_ENDS_LOOP = (Exit.BREAK, Exit.RETURN)
# A find module tries places and versions until it has a match. We know none of the outcomes, so
# further rounds only add more of the same.
_ROUNDS_OF_A_SEARCH = 2


class _Loop(NamedTuple):
    names: list[str]
    rounds: Iterable[tuple[str, ...]]  # in each, a value for each name
    optional: Container[str] = ()  # the items that only some configurations have


def run_foreach(ev: Evaluator, block: Block) -> Exit | None:
    variables = ev.variables
    loop = _read_loop(ev.arguments(block.clauses[0].head), variables)
    names = loop.names
    saved = [variables.scope.find(name) for name in names]
    result = _run_rounds(ev, block, loop)
    for name, old in zip(names, saved, strict=True):
        variables.set(name, UNSET if old is None else old)
    return result if result is Exit.RETURN else None


def _run_rounds(ev: Evaluator, block: Block, loop: _Loop) -> Exit | None:
    clause = block.clauses[0]
    names = loop.names
    rounds = list(islice(loop.rounds, limits.LOOP_ROUNDS + 1))
    alike = AlikeRounds(ev) if loop.optional else None
    is_search = ev.find_modules and _can_leave(clause, through_loops=False)
    order_before = ev.order
    ev.work += len(rounds) >> 4
    for count, values in enumerate(rounds):
        ev.command = clause.head
        if count >= limits.LOOP_ROUNDS:
            _cut_short(ev, clause)
            break
        if count and ev.exhausted():
            break
        if is_search and count >= _ROUNDS_OF_A_SEARCH and ev.order > order_before:
            break
        if alike and alike.are_enough and values[0] in loop.optional:
            continue
        ev.frame.is_in_last_round = count == len(rounds) - 1
        ev.work += len(names)
        for name, value in zip(names, values, strict=True):
            ev.variables.set(name, value)
        result = ev.run("round", clause.body, block)
        if result in _ENDS_LOOP:
            return result
        if alike:
            alike.note_round()
    return None


def _read_loop(args: list[str], variables: Variables) -> _Loop:
    """A list that is not known gives one round."""
    if "ZIP_LISTS" in args and "IN" in args:
        return _zipped(args, variables)
    names = args[:1]
    items = args[1:]
    if items[:1] == ["RANGE"]:
        try:
            return _Loop(names, zip(map(str, _range(items[1:]))))
        except ValueError:
            return _Loop(names, [(variables.holes.derived(*items),)])
    if items[:1] == ["IN"]:
        items = _listed(items[1:], variables)
    values = variables.holes.spread_once(items)
    return _Loop(names, zip(values), optional=set(values).difference(items))


def _zipped(args: list[str], variables: Variables) -> _Loop:
    names = args[: args.index("IN")]
    list_names = args[args.index("ZIP_LISTS") + 1 :]
    lists = [split_list(variables.get(name), keep_empty=True) for name in list_names]
    if len(names) == 1:
        names = [f"{args[0]}_{index}" for index in range(len(lists))]
    return _Loop(names, zip_longest(*lists, fillvalue=ABSENT))


def _range(bounds: list[str]) -> range:
    numbers = [int(bound) for bound in bounds]
    first, last, *steps = [0, *numbers] if len(numbers) == 1 else numbers
    step = steps[0] if any(steps) else (1 if first <= last else -1)
    return range(first, last + (1 if step > 0 else -1), step)


def _listed(words: list[str], variables: Variables) -> list[str]:
    """The items of `IN LISTS ... ITEMS ...`."""
    items: list[str] = []
    names_lists = False
    for word in words:
        if word in ("LISTS", "ITEMS"):
            names_lists = word == "LISTS"
        elif names_lists:
            items += split_list(variables.get(word), keep_empty=True)
        else:
            items.append(word)
    return items


def run_while(ev: Evaluator, block: Block) -> Exit | None:
    loop = parsing_loop(ev, block)
    if loop and loop.is_learnt:
        loop.stand_in(ev)
        return None
    with loop.learning(ev) if loop else nullcontext():
        return _repeat(ev, block)


def _repeat(ev: Evaluator, block: Block) -> Exit | None:
    clause = block.clauses[0]
    unsure_rounds = 0
    for count in range(limits.LOOP_ROUNDS):
        verdict = decide(ev, clause.head)
        if verdict is False or unsure_rounds > 1 or (count and ev.exhausted()):
            return None
        if verdict is not True:
            fork(ev, block, [Arm(clause, verdict), _NO_ROUND], "round")
            return None
        order_before = ev.order
        result = ev.run("round", clause.body, block)
        if result in _ENDS_LOOP:
            return result if result is Exit.RETURN else None
        # `while(TRUE)` with a break that we cannot decide would never end.
        if ev.order > order_before and _can_leave(clause, through_loops=True):
            unsure_rounds += 1
        if not count and _is_driven_by_unknown_command(ev, clause):
            return None
    _cut_short(ev, clause)
    return None


@lru_cache(maxsize=256)
def _can_leave(loop: Clause, through_loops: bool) -> bool:
    skipped = ("function", "macro") if through_loops else ("function", "macro", "foreach", "while")
    return any(command.name in ("break", "return") for command in walk(loop.body, skipped))


def _is_driven_by_unknown_command(ev: Evaluator, loop: Clause) -> bool:
    """As in `while(i LESS 9) increment(i)`, where a package defines the macro."""
    tested = {argument.text for argument in loop.head.arguments}
    for command in loop.body:
        if not isinstance(command, Command) or len(command.arguments) != 1:
            continue
        is_unknown = command.name not in ev.functions and not ev.is_built_in(command.name)
        if is_unknown and command.arguments[0].text in tested:
            return True
    return False


def _cut_short(ev: Evaluator, clause: Clause) -> None:
    ev.command = clause.head
    ev.gap(f"only the first {limits.LOOP_ROUNDS} rounds of this loop were followed")
