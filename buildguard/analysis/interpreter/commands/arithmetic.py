"""math(), in CMake's signed 64-bit integers."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.values import COUNTED_UP, HOLE, Hole
from buildguard.syntax.cmake_regex import Undecided

_LONGEST_EXPRESSION = 200
_EXPRESSION_CHARACTERS = frozenset("0123456789+-*/%&|^<>() ")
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


def _calculate(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_calculate(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        operate = _OPERATORS[type(node.op)]
        exact = operate(_calculate(node.left), _calculate(node.right))
        return (exact + 2**63) % 2**64 - 2**63
    raise Undecided


def _value_of(expression: str) -> int:
    if len(expression) > _LONGEST_EXPRESSION or not _EXPRESSION_CHARACTERS.issuperset(expression):
        raise Undecided
    return _calculate(ast.parse(expression, mode="eval").body)


def _is_sum(expression: str) -> bool:
    has_operator = len(expression.replace(" ", "")) > 2
    return has_operator and _SUM_CHARACTERS.issuperset(HOLE.sub("", expression))


def _math(ev: Evaluator, args: list[str]) -> None:
    output = args[1]
    expression = args[2].strip()
    try:
        result = str(_value_of(expression))
    except (Undecided, SyntaxError, ZeroDivisionError):
        name = COUNTED_UP if _is_sum(expression) else ""
        result = ev.holes.add(Hole("derived", name, inputs=(expression,)))
    ev.variables.set(output, result)


HANDLERS: dict[str, Handler] = {"math": _math}
