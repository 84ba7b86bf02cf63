"""list()."""

from __future__ import annotations

from collections.abc import Callable, Container

from buildguard.analysis.interpreter.commands.strings import regex_replace, to_lower, to_upper
from buildguard.analysis.interpreter.commands.variables import assign, value_to_extend
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.values import UNKNOWN, is_known, split_list
from buildguard.common import limits
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.words import SPACE

_TRANSFORM_VALUE_COUNTS = {"APPEND": 1, "PREPEND": 1, "REPLACE": 2}


def _list(ev: Evaluator, args: list[str]) -> None:
    mode, name, *rest = args
    if mode in ("APPEND", "PREPEND"):
        if rest:
            _add_items(ev, mode, name, rest)
        return
    value = ev.variables.get(name)
    ev.work += len(value) >> 7
    if mode in _QUERIES:
        *query_args, output = rest
        ev.variables.set(output, _query(ev, mode, value, query_args))
        return
    items = split_list(value, keep_empty=True)
    if mode in ("JOIN", "TRANSFORM") and len(items) * len("".join(rest)) > limits.VALUE_LENGTH:
        raise Undecided
    if mode == "JOIN":
        glue, output = rest[:2]
        ev.variables.set(output, glue.join(items))
    elif mode == "TRANSFORM":
        output = rest[rest.index("OUTPUT_VARIABLE") + 1] if "OUTPUT_VARIABLE" in rest else name
        ev.variables.set(output, ";".join(_transform(ev, items, rest)))
    else:
        ev.variables.set(name, ";".join(_edit(ev, mode, items, rest)))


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


# list(TRANSFORM)


def _transform(ev: Evaluator, items: list[str], args: list[str]) -> list[str]:
    items = ev.holes.spread(items)
    ev.work += len(items) >> 2
    action, *rest = args
    selector = rest[_TRANSFORM_VALUE_COUNTS.get(action, 0) :]
    selected = _selected_indexes(items, selector)
    return [
        _transform_item(item, action, rest) if index in selected else item
        for index, item in enumerate(items)
    ]


def _selected_indexes(items: list[str], selector: list[str]) -> Container[int]:
    if selector[:1] == ["AT"] and items:
        return {int(word) % len(items) for word in selector[1:] if word.lstrip("-").isdigit()}
    if selector[:1] == ["REGEX"]:
        return {index for index, item in enumerate(items) if regex(selector[1], item).search(item)}
    return range(len(items))


def _transform_item(item: str, action: str, args: list[str]) -> str:
    match action:
        case "APPEND":
            return item + args[0]
        case "PREPEND":
            return args[0] + item
        case "REPLACE":
            return regex_replace(args[0], args[1], item)
        case "TOLOWER":
            return to_lower(item)
        case "TOUPPER":
            return to_upper(item)
        case "STRIP":
            return item.strip(SPACE)
    return item


# Edits in place


def _edit(ev: Evaluator, mode: str, items: list[str], args: list[str]) -> list[str]:
    match mode:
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
            return _mark_filtered(ev, _filter(items, args))
        case "POP_FRONT":
            return _pop(ev, items, args, index=0)
        case "POP_BACK":
            return _pop(ev, items, args, index=-1)
        case "SORT":
            return sorted(items, reverse="DESCENDING" in args)
        case "REVERSE":
            return items[::-1]
    return items


def _mark_filtered(ev: Evaluator, items: list[str]) -> list[str]:
    """An unknown item may be a list, and have lost items too."""
    return [
        ev.holes.filtered(item) if len(item) == 1 and item >= UNKNOWN else item for item in items
    ]


def _remove_at(items: list[str], indexes: list[str]) -> list[str]:
    if not items:
        return items
    removed = {int(index) % len(items) for index in indexes if is_known(index)}
    return [item for index, item in enumerate(items) if index not in removed]


def _filter(items: list[str], args: list[str]) -> list[str]:
    keeps_matches = args[0] == "INCLUDE"
    kept = []
    for item in items:
        pattern = args[2]
        if not is_known(item + pattern) or bool(regex(pattern, item).search(item)) == keeps_matches:
            kept.append(item)
    return kept


def _pop(ev: Evaluator, items: list[str], outputs: list[str], index: int) -> list[str]:
    for output in outputs or [""]:
        item = items.pop(index) if items else ""
        if output:
            ev.variables.set(output, item)
    return items


HANDLERS: dict[str, Handler] = {"list": _list}
