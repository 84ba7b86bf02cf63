"""math(), in CMake's signed 64-bit integers."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.values import COUNTED_UP, HOLE, Hole
from buildguard.syntax.cmake_regex import Undecided

_LONGEST_EXPRESSION = 200
_NUMBER = re.compile(r"0[xX](?P<hexadecimal>[0-9a-fA-F]+)|(?P<decimal>[0-9]+)")
_EXPRESSION_CHARACTERS = frozenset("0123456789+-*/%&|^~<>() ")
_STEPS = {"INCREMENT": "+ 1", "DECREMENT": "- 1"}
_SUM_CHARACTERS = frozenset("0123456789+ ")


def _divide(left: int, right: int) -> int:
    """Towards zero, as in C."""
    quotient = abs(left) // abs(right)
    return quotient if left * right > 0 else -quotient


def _remainder(left: int, right: int) -> int:
    remainder = abs(left) % abs(right)
    return remainder if left > 0 else -remainder


_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.Mod: _remainder,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda number, bits: number << (bits & 63),
    ast.RShift: lambda number, bits: number >> (bits & 63),
}
_SIGNS: dict[type, Callable[[int], int]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def _calculate(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp) and type(node.op) in _SIGNS:
        return _wrapped(_SIGNS[type(node.op)](_calculate(node.operand)))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        operate = _OPERATORS[type(node.op)]
        return _wrapped(operate(_calculate(node.left), _calculate(node.right)))
    raise Undecided


def _wrapped(exact: int) -> int:
    return (exact + 2**63) % 2**64 - 2**63


def _in_decimal(number: re.Match[str]) -> str:
    """Python refuses leading zeros, which CMake ignores."""
    return str(int(number["decimal"]) if number["decimal"] else int(number["hexadecimal"], 16))


def _value_of(expression: str) -> int:
    if len(expression) > _LONGEST_EXPRESSION:
        raise Undecided
    plain = _NUMBER.sub(_in_decimal, expression)
    if not _EXPRESSION_CHARACTERS.issuperset(plain):
        raise Undecided
    return _wrapped(_calculate(ast.parse(plain, mode="eval").body))


def _is_sum(expression: str) -> bool:
    has_operator = len(expression.replace(" ", "")) > 2
    return has_operator and _SUM_CHARACTERS.issuperset(HOLE.sub("", expression))


def _math(ev: Evaluator, args: list[str]) -> None:
    mode, output, *rest = args
    expression = f"{ev.variables.get(output)} {_STEPS[mode]}" if mode in _STEPS else rest[0]
    expression = expression.strip()
    try:
        value = _value_of(expression)
        result = hex(value % 2**64) if "HEXADECIMAL" in rest else str(value)
    except (Undecided, SyntaxError, ZeroDivisionError):
        name = COUNTED_UP if _is_sum(expression) else ""
        result = ev.holes.add(Hole("derived", name, inputs=(expression,)))
    ev.variables.set(output, result)


HANDLERS: dict[str, Handler] = {"math": _math}
