"""list()."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias

from buildguard.analysis.interpreter.commands.strings import (
    is_one_of_few,
    regex_replace,
    strip_generator_expressions,
    strip_space,
    to_lower,
    to_upper,
)
from buildguard.analysis.interpreter.commands.variables import assign, value_to_extend
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.variables import ABSENT, UNSET
from buildguard.analysis.model.values import UNKNOWN, Hole, is_known, split_list
from buildguard.common import limits, paths
from buildguard.syntax.cmake_regex import Undecided, regex

_TRANSFORM_VALUE_COUNTS = {"APPEND": 1, "PREPEND": 1, "APPLY": 1, "REPLACE": 2}
_ANSWER = "\0answer"  # the variable that a callback is asked to set
_NUMBER_OR_CHARACTER = re.compile(r"([0-9]+)|(.)", re.S)
_LEADING_ZERO = re.compile(r"(?<![0-9])0[0-9]")

_NaturalKey: TypeAlias = list[tuple[str, int]]


def _list(ev: Evaluator, args: list[str]) -> None:
    mode, name, *rest = args
    if mode in ("APPEND", "PREPEND"):
        if rest:
            _add_items(ev, mode, name, rest)
        return
    value = value_to_extend(ev, name) if mode == "INSERT" else ev.variables.get(name)
    ev.work += len(value) >> 7
    if mode in _QUERIES:
        *query_args, output = rest
        ev.variables.set(output, _query(ev, mode, value, query_args))
    elif mode == "JOIN":
        glue, output = rest[:2]
        ev.variables.set(output, _join(ev, value, glue))
    elif mode in ("POP_FRONT", "POP_BACK"):
        _pop(ev, name, rest, index=0 if mode == "POP_FRONT" else -1)
    elif mode == "REMOVE_ITEM" and not rest:
        return
    elif value is not ABSENT or mode in ("INSERT", "TRANSFORM"):
        output = name
        if mode == "TRANSFORM" and rest[-2:-1] == ["OUTPUT_VARIABLE"]:
            *rest, _, output = rest
        ev.variables.set(output, _edited(ev, mode, value, rest))


def _edited(ev: Evaluator, mode: str, value: str, args: list[str]) -> str:
    items = split_list(value, keep_empty=True)
    try:
        return ";".join(_edit(ev, mode, items, args))
    except (Undecided, ValueError, IndexError):
        return ";".join(_doubted(ev, item) for item in items) or ev.holes.derived()


def _doubted(ev: Evaluator, item: str) -> str:
    """An item that most likely stays as it is."""
    return ev.holes.add(Hole("derived", options=(item,))) if is_known(item) else item


def _call_back(ev: Evaluator, function: str, item: str) -> str:
    command = ev.command
    ev.variables.set(_ANSWER, UNSET)
    if function.lower() in ev.functions:
        ev.execute(command, function.lower(), [item, _ANSWER])
    ev.command = command
    return ev.variables.get(_ANSWER)


def _add_items(ev: Evaluator, mode: str, name: str, items: list[str]) -> None:
    old = value_to_extend(ev, name)
    ev.work += len(old) >> 13
    if old:
        items = [old, *items] if mode == "APPEND" else [*items, old]
    assign(ev, name, ";".join(items))


# Queries


def _length(items: list[str]) -> str:
    return str(len(items))


def _get(items: list[str], *indexes: str) -> str:
    return ";".join(items[int(index)] for index in indexes)


def _find(items: list[str], wanted: str) -> str:
    return str(items.index(wanted)) if wanted in items else "-1"


def _sublist(items: list[str], start: str, count: str) -> str:
    rest = items[int(start) :]
    return ";".join(rest if count == "-1" else rest[: int(count)])


_QUERIES: dict[str, Callable[..., str]] = {
    "LENGTH": _length,
    "GET": _get,
    "FIND": _find,
    "SUBLIST": _sublist,
}


def _query(ev: Evaluator, mode: str, value: str, args: list[str]) -> str:
    def answer(text: str, *rest: str) -> str:
        return _QUERIES[mode](split_list(text, keep_empty=True), *rest)

    # An item that is partly known is still one item.
    needs_only_positions = mode != "FIND" and all(map(is_known, args))
    try:
        if needs_only_positions and not any(map(ev.holes.lone, value.split(";"))):
            return answer(value, *args)
        return ev.holes.compute(answer, value, *args)
    except (IndexError, ValueError, TypeError):
        return ev.holes.derived(value)


def _join(ev: Evaluator, value: str, glue: str) -> str:
    def joined(text: str) -> str:
        return glue.join(split_list(text, keep_empty=True))

    if value.count(";") * len(glue) > limits.VALUE_LENGTH:
        return ev.holes.derived(value, glue)
    return ev.holes.compute(joined, value) if is_one_of_few(ev, value) else joined(value)


def _pop(ev: Evaluator, name: str, outputs: list[str], index: int) -> None:
    value = ev.variables.get(name)
    items = split_list(value, keep_empty=True)
    for output in outputs or [""]:
        item = items.pop(index) if items else ABSENT
        hole = ev.holes.lone(item)
        if hole and ";" in "".join(hole.options):
            item, remainder = _pop_from_unknown(ev, item, index)
            items.insert(len(items) if index else 0, remainder)
        if output:
            ev.variables.set(output, item)
    if value:
        ev.variables.set(name, ";".join(items))


def _pop_from_unknown(ev: Evaluator, mark: str, index: int) -> tuple[str, str]:
    """The item and the rest, of a list that one mark stands for."""

    def item(text: str) -> str:
        return text.split(";")[index]

    def remainder(text: str) -> str:
        return text.rpartition(";")[0] if index else text.partition(";")[2]

    return ev.holes.compute(item, mark), ev.holes.compute(remainder, mark)


# list(TRANSFORM)


def _transform(ev: Evaluator, items: list[str], args: list[str]) -> list[str]:
    if len(items) * len("".join(args)) > limits.VALUE_LENGTH:
        raise Undecided
    items = ev.holes.spread(items)
    ev.work += len(items) >> 2
    action, *rest = args
    selector = rest[_TRANSFORM_VALUE_COUNTS.get(action, 0) :]
    for index in _selected_indexes(ev, items, selector):
        items[index] = _transform_item(ev, items[index], action, rest)
    return items


def _selected_indexes(ev: Evaluator, items: list[str], selector: list[str]) -> Iterable[int]:
    indexes = range(len(items))
    if not selector or not items:
        return indexes
    match selector:
        case ["AT", *words]:
            return [indexes[int(word)] for word in words]
        case ["FOR", first, last, *step]:
            stride = int(step[0]) if step else 1
            return range(indexes[int(first)], indexes[int(last)] + 1, stride)
        case ["REGEX", pattern] if is_known(pattern):
            return [at for at in indexes if regex(pattern, items[at]).search(items[at])]
        case ["PREDICATE", function]:
            answers = [_call_back(ev, function, item) for item in items]
            if all(map(is_known, answers)):
                return [at for at in indexes if is_true(answers[at])]
    raise Undecided


def _transform_item(ev: Evaluator, item: str, action: str, args: list[str]) -> str:
    match action:
        case "APPEND":
            return item + args[0]
        case "PREPEND":
            return args[0] + item
        case "REPLACE":
            if not is_known(args[0]):
                return _doubted(ev, item)
            return regex_replace(ev, args[0], args[1], item)
        case "APPLY":
            return _call_back(ev, args[0], item)
        case "GENEX_STRIP":
            return strip_generator_expressions(item)
        case "TOLOWER":
            return to_lower(item)
        case "TOUPPER":
            return to_upper(item)
        case "STRIP":
            return strip_space(item)
    raise Undecided


# Edits in place


def _edit(ev: Evaluator, mode: str, items: list[str], args: list[str]) -> list[str]:
    match mode:
        case "TRANSFORM":
            return _transform(ev, items, args)
        case "INSERT":
            index = int(args[0]) if is_known(args[0]) else len(items)
            return [*items[:index], *args[1:], *items[index:]]
        case "REMOVE_ITEM":
            unwanted = set(args)
            return _mark_filtered(ev, [item for item in items if item not in unwanted])
        case "REMOVE_AT":
            return _remove_at(items, args)
        case "REMOVE_DUPLICATES":
            return _mark_filtered(ev, list(dict.fromkeys(items)))
        case "FILTER":
            return _filter(ev, _mark_filtered(ev, items), args)
        case "SORT":
            return _sort(items, args)
        case "REVERSE":
            return items[::-1]
    raise Undecided


def _mark_filtered(ev: Evaluator, items: list[str]) -> list[str]:
    """An unknown item may be a list, and have lost items too."""
    return [
        ev.holes.filtered(item) if len(item) == 1 and item >= UNKNOWN else item for item in items
    ]


def _remove_at(items: list[str], indexes: list[str]) -> list[str]:
    if not items:
        return items
    removed = {int(index) % len(items) for index in indexes}
    return [item for index, item in enumerate(items) if index not in removed]


def _filter(ev: Evaluator, items: list[str], args: list[str]) -> list[str]:
    keeps_matches = args[0] == "INCLUDE"
    kept = []
    for item in items:
        is_match = _passes(ev, item, mode=args[1], test=args[2])
        if is_match is None:
            kept.append(_doubted(ev, item))
        elif is_match == keeps_matches:
            kept.append(item)
    return kept


def _passes(ev: Evaluator, item: str, mode: str, test: str) -> bool | None:
    if not is_known(item + test):
        return None
    if mode == "REGEX":
        return bool(regex(test, item).search(item))
    answer = _call_back(ev, test, item)
    return is_true(answer) if is_known(answer) else None


def _sort(items: list[str], options: list[str]) -> list[str]:
    def text_key(item: str) -> str:
        text = paths.name(item) if "FILE_BASENAME" in options else item
        return to_lower(text) if "INSENSITIVE" in options else text

    def natural_key(item: str) -> _NaturalKey:
        # strverscmp() reads such a number as a fraction.
        if _LEADING_ZERO.search(item):
            raise Undecided
        pieces = _NUMBER_OR_CHARACTER.findall(text_key(item))
        return [("0", int(number)) if number else (char, 0) for number, char in pieces]

    if "COMPARATOR" in options:
        raise Undecided
    descends = "DESCENDING" in options
    if "NATURAL" in options:
        return sorted(items, key=natural_key, reverse=descends)
    return sorted(items, key=text_key, reverse=descends)


HANDLERS: dict[str, Handler] = {"list": _list}
