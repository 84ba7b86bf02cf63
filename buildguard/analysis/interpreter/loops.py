"""foreach() and while()."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from buildguard.analysis.interpreter.branches import Arm, fork
from buildguard.analysis.interpreter.condition_parser import decide
from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.variables import ABSENT, UNSET, Variables
from buildguard.analysis.interpreter.verdicts import Open
from buildguard.analysis.model.values import split_list
from buildguard.common import limits
from buildguard.syntax.blocks import Block, Clause, walk

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_NO_ROUND = Arm(None, Open(()))
_ENDS_LOOP = (Exit.BREAK, Exit.RETURN)


class _Loop(NamedTuple):
    names: list[str]
    rounds: Iterable[tuple[str, ...]]  # in each, a value for each name


def run_foreach(ev: Evaluator, block: Block) -> Exit | None:
    variables = ev.variables
    clause = block.clauses[0]
    names, rounds = _read_loop(ev.arguments(clause.head), variables)
    saved = [variables.scope.find(name) for name in names]
    result = None
    for count, values in enumerate(rounds):
        if count >= limits.LOOP_ROUNDS:
            _cut_short(ev, clause)
            break
        if count and ev.exhausted():
            break
        ev.work += len(names)
        for name, value in zip(names, values, strict=True):
            variables.set(name, value)
        result = ev.run("round", clause.body, block)
        if result in _ENDS_LOOP:
            break
    for name, old in zip(names, saved, strict=True):
        variables.set(name, UNSET if old is None else old)
    return result if result is Exit.RETURN else None


def _read_loop(args: list[str], variables: Variables) -> _Loop:
    """A list that is not known gives one round."""
    if "ZIP_LISTS" in args and "IN" in args:
        return _zipped(args, variables)
    names = args[:1]
    items = args[1:]
    if items[:1] == ["RANGE"]:
        try:
            values: Iterable[str] = map(str, _range(items[1:]))
        except ValueError:
            values = [variables.holes.derived(*items)]
    else:
        if items[:1] == ["IN"]:
            items = _listed(items[1:], variables)
        values = variables.holes.spread(items)
    return _Loop(names, zip(values))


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
    clause = block.clauses[0]
    can_leave = any(command.name in ("break", "return") for command in walk(clause.body))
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
        if can_leave and ev.order > order_before:
            unsure_rounds += 1
    _cut_short(ev, clause)
    return None


def _cut_short(ev: Evaluator, clause: Clause) -> None:
    ev.command = clause.head
    ev.gap(f"only the first {limits.LOOP_ROUNDS} rounds of this loop were followed")
