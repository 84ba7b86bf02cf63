"""Truth, versions and comparisons of known values, as CMake's conditions see them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from buildguard.analysis.interpreter.variables import ABSENT
from buildguard.analysis.model.values import split_list
from buildguard.syntax.cmake_regex import regex

_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE"})
_NUMBER = re.compile(r"\s*+[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_MOST_DIGITS = 18
_VERSION_PARTS = 4
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
COMPARISONS = frozenset(
    {kind + name for kind in ("", "STR", "VERSION_") for name in _ORDER}
    | {"MATCHES", "IN_LIST", "PATH_EQUAL"}
)


def is_true(value: str) -> bool:
    is_not_found = value == "NOTFOUND" or value.endswith("-NOTFOUND")
    return value.upper() not in _FALSE and not is_not_found


@lru_cache(maxsize=4096)
def constant_truth(word: str) -> bool | None:
    """None for a word that names a variable."""
    if word.upper() in _TRUE:
        return True
    if _NUMBER.fullmatch(word):
        return float(word) != 0
    if _HEXADECIMAL.fullmatch(word):
        return int(word, 16) != 0
    return None if is_true(word) else False


def version(text: str) -> tuple[int, ...]:
    dotted = re.split(r"[^\d.]", text)[0]
    numbers = [int(part[:_MOST_DIGITS] or 0) for part in dotted.split(".")]
    padding = [0] * (_VERSION_PARTS - len(numbers))
    return (*numbers, *padding)


def compare(name: str, left: str, right: str) -> bool:
    if name == "IN_LIST":
        is_one_empty_item = not right and right is not ABSENT
        return not left if is_one_empty_item else left in split_list(right, keep_empty=True)
    if name == "MATCHES":
        return bool(regex(right, left).search(left))
    if name == "PATH_EQUAL":
        return re.split("/+", left) == re.split("/+", right)
    if name.startswith("STR"):
        holds = _ORDER[name.removeprefix("STR")]
        return holds(left, right)
    if name.startswith("VERSION_"):
        holds = _ORDER[name.removeprefix("VERSION_")]
        return holds(version(left), version(right))
    # CMake ignores what follows a number, such as the line end of a program's output.
    left_number = _leading_number(left)
    right_number = _leading_number(right)
    if left_number is None or right_number is None:
        return False
    return _ORDER[name](left_number, right_number)


def _leading_number(text: str) -> float | None:
    if hexadecimal := _HEXADECIMAL.match(text):
        return int(hexadecimal[0], 16)
    decimal = _NUMBER.match(text)
    return float(decimal[0]) if decimal else None
