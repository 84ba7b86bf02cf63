"""Truth, versions and comparisons of known values, as CMake's conditions see them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from buildguard.analysis.model.values import split_list
from buildguard.syntax.cmake_regex import regex

_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"})
_NUMBER = re.compile(r"\s*+[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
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
    return value.upper() not in _FALSE and not value.endswith("-NOTFOUND")


@lru_cache(maxsize=4096)
def constant_truth(word: str) -> bool | None:
    """None for a word that names a variable."""
    if word.upper() in _TRUE:
        return True
    if _NUMBER.fullmatch(word):
        return float(word) != 0
    return None if is_true(word) else False


def version(text: str) -> tuple[int, ...]:
    dotted = re.split(r"[^\d.]", text)[0]
    numbers = [int(part[:_MOST_DIGITS]) for part in re.findall(r"\d+", dotted)]
    padding = [0] * (_VERSION_PARTS - len(numbers))
    return (*numbers, *padding)


def compare(name: str, left: str, right: str) -> bool:
    if name == "IN_LIST":
        return left in split_list(right, keep_empty=True)
    if name == "MATCHES":
        return bool(regex(right, left).search(left))
    if name.startswith(("STR", "PATH_")):
        holds = _ORDER[name.removeprefix("STR").removeprefix("PATH_")]
        return holds(left, right)
    if name.startswith("VERSION_"):
        holds = _ORDER[name.removeprefix("VERSION_")]
        return holds(version(left), version(right))
    # CMake ignores what follows a number, such as the line end of a program's output.
    left_number = _NUMBER.match(left)
    right_number = _NUMBER.match(right)
    if not left_number or not right_number:
        return False
    return _ORDER[name](float(left_number[0]), float(right_number[0]))
