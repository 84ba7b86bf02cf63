"""list() and math()."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Container

from buildguard.analysis.interpreter.commands.strings import regex_replace, to_lower, to_upper
from buildguard.analysis.interpreter.commands.variables import assign, current
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.values import COUNTED_UP, HOLE, UNKNOWN, Hole, is_known, split_list
from buildguard.common import limits
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.words import SPACE

_QUERIES: dict[str, Callable[..., str]] = {
    "LENGTH": lambda items: str(len(items)),
    "GET": lambda items, *indexes: ";".join(items[int(index)] for index in indexes),
    "FIND": lambda items, wanted: str(items.index(wanted) if wanted in items else -1),
    "SUBLIST": lambda items, start, count: ";".join(
        items[int(start) :][: None if count == "-1" else int(count)]
    ),
}


def _query(ev: Evaluator, mode: str, value: str, args: list[str]) -> str:
    def answer(text: str, *rest: str) -> str:
        return _QUERIES[mode](split_list(text, keep_empty=True), *rest)

    try:
        # An item that is partly known is still one item.
        if (
            all(map(is_known, args))
            and mode != "FIND"
            and not any(map(ev.holes.lone, value.split(";")))
        ):
            return answer(value, *args)
        return ev.holes.compute(answer, value, *args)
    except (IndexError, ValueError, TypeError):
        return ev.holes.derived(value)


def _transform(item: str, action: str, args: list[str]) -> str:
    if action in ("APPEND", "PREPEND"):
        return item + args[0] if action == "APPEND" else args[0] + item
    if action == "REPLACE":
        return regex_replace(args[0], args[1], item)
    if action in ("TOLOWER", "TOUPPER"):
        return to_lower(item) if action == "TOLOWER" else to_upper(item)
    return item.strip(SPACE) if action == "STRIP" else item


def _selected(items: list[str], selector: list[str]) -> Container[int]:
    if selector[:1] == ["AT"] and items:
        return {int(word) % len(items) for word in selector[1:] if word.lstrip("-").isdigit()}
    if selector[:1] == ["REGEX"]:
        return {at for at, item in enumerate(items) if regex(selector[1], item).search(item)}
    return range(len(items))


def _filtered(ev: Evaluator, items: list[str]) -> list[str]:
    return [
        ev.holes.filtered(item) if len(item) == 1 and item >= UNKNOWN else item for item in items
    ]


def _edit(ev: Evaluator, mode: str, items: list[str], args: list[str]) -> list[str]:
    if mode == "INSERT":
        at = int(args[0]) if is_known(args[0]) else len(items)
        return [*items[:at], *args[1:], *items[at:]]
    if mode == "REMOVE_ITEM":
        unwanted = set(args)
        return _filtered(ev, [item for item in items if item not in unwanted])
    if mode == "REMOVE_AT":
        dropped = {int(arg) % len(items) for arg in args if is_known(arg)} if items else set()
        return [item for index, item in enumerate(items) if index not in dropped]
    if mode == "REMOVE_DUPLICATES":
        return _filtered(ev, list(dict.fromkeys(items)))
    if mode == "FILTER":
        keep = args[0] == "INCLUDE"
        kept = (
            i
            for i in items
            if not is_known(i + args[2]) or bool(regex(args[2], i).search(i)) == keep
        )
        return _filtered(ev, list(kept))
    if mode in ("POP_FRONT", "POP_BACK"):
        for name in args or [""]:
            item = items.pop(0 if mode == "POP_FRONT" else -1) if items else ""
            if name:
                ev.variables.set(name, item)
        return items
    return (
        sorted(items, reverse="DESCENDING" in args)
        if mode == "SORT"
        else items[::-1]
        if mode == "REVERSE"
        else items
    )


def _list(ev: Evaluator, args: list[str]) -> None:
    mode, name, rest = args[0], args[1], args[2:]
    if mode in ("APPEND", "PREPEND"):
        if rest:
            old = [text] if (text := current(ev, name)) else []
            ev.work += len(text) >> 13
            assign(ev, name, ";".join(old + rest if mode == "APPEND" else rest + old))
        return
    value = ev.variables.get(name)
    ev.work += len(value) >> 7
    if mode in _QUERIES:
        ev.variables.set(rest[-1], _query(ev, mode, value, rest[:-1]))
        return
    items = split_list(value, keep_empty=True)
    if mode in ("JOIN", "TRANSFORM") and len(items) * len("".join(rest)) > limits.VALUE_LENGTH:
        raise Undecided
    if mode == "JOIN":
        ev.variables.set(rest[1], rest[0].join(items))
    elif mode == "TRANSFORM":
        output = rest[rest.index("OUTPUT_VARIABLE") + 1] if "OUTPUT_VARIABLE" in rest else name
        items = ev.holes.spread(items)
        ev.work += len(items) >> 2
        chosen = _selected(items, rest[{"APPEND": 2, "PREPEND": 2, "REPLACE": 3}.get(rest[0], 1) :])
        changed = (
            _transform(item, rest[0], rest[1:]) if at in chosen else item
            for at, item in enumerate(items)
        )
        ev.variables.set(output, ";".join(changed))
    else:
        ev.variables.set(name, ";".join(_edit(ev, mode, items, rest)))


_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: abs(a) // abs(b) * (1 if a * b > 0 else -1),
    ast.Mod: lambda a, b: abs(a) % abs(b) * (1 if a > 0 else -1),
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda a, b: a << (b & 63),
    ast.RShift: lambda a, b: a >> (b & 63),
}


def _calculate(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_calculate(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return (
            _OPERATORS[type(node.op)](_calculate(node.left), _calculate(node.right)) + 2**63
        ) % 2**64 - 2**63
    raise Undecided


def _math(ev: Evaluator, args: list[str]) -> None:
    text = args[2].strip()
    try:
        if len(text) > 200 or not set(text) <= set("0123456789+-*/%&|^<>() "):
            raise Undecided
        result = str(_calculate(ast.parse(text, mode="eval").body))
    except (Undecided, SyntaxError, ZeroDivisionError):
        counts = len(text.replace(" ", "")) > 2 and set(HOLE.sub("", text)) <= set("0123456789+ ")
        result = ev.holes.add(Hole("derived", COUNTED_UP if counts else "", inputs=(text,)))
    ev.variables.set(args[1], result)


HANDLERS: dict[str, Handler] = {"list": _list, "math": _math}
