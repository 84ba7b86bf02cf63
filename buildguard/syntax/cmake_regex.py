"""CMake's regular expressions, run by Python's engine where that is sure to end soon."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_PIECE = re.compile(r"\\(.)|(\[\^?\]?[^\]]*\])|(.)", re.S)
_REPEATED_GROUP = re.compile(r"\((?:[^()]|\([^()]*\))*[*+|](?:[^()]|\([^()]*\))*\)[*+]|\)\)[*+]")
_SPECIAL_IN_CLASS = re.compile(r"([\\\[\]&~|])")
_IN_PYTHON = {"{": r"\{", "}": r"\}", "$": r"\Z", "[": r"\["}
_LONGEST_PATTERN = 2000
_MOST_REPEATS = 12
_MOST_STEPS = 3e8
_STEPS_PER_WORK = 8_000
_LONGEST_FREE_SUBJECT = 500
_LONGEST_FOR_NESTED_REPEATS = 20


class Undecided(Exception):
    """The command's result cannot be worked out."""


class _Translation(NamedTuple):
    compiled: re.Pattern[str]
    repeats: int
    has_nested_repeats: bool

    def steps(self, subject: str) -> float:
        """Roughly the worst case of backtracking."""
        share = len(subject) / max(self.repeats, 1)
        return share ** (min(self.repeats, _MOST_REPEATS) + 1)


def _character_class(written: str) -> str:
    """In CMake, a backslash in a class is itself."""
    members = _SPECIAL_IN_CLASS.sub(r"\\\1", written[1:-1])
    return "[" + members.replace("--", "-\\-") + "]"


@lru_cache(maxsize=2048)
def _translate(pattern: str) -> _Translation | None:
    pieces = []
    outline = ""  # the pattern with an `x` for each escape and class
    for escaped, character_class, plain in _PIECE.findall(pattern):
        if character_class:
            pieces.append(_character_class(character_class))
        elif escaped:
            pieces.append(re.escape(escaped))
        else:
            pieces.append(_IN_PYTHON.get(plain, plain))
        outline += plain or "x"
    if "(?" in outline or len(outline) > _LONGEST_PATTERN:
        return None
    try:
        compiled = re.compile("".join(pieces), re.S)
    except (re.error, RecursionError):
        return None
    repeats = outline.count("*") + outline.count("+") + outline.count("?") // 4
    return _Translation(compiled, repeats, bool(_REPEATED_GROUP.search(outline)))


def cost(pattern: str, subject: str) -> int:
    """The evaluation work that a search of a long subject may take."""
    if len(subject) <= _LONGEST_FREE_SUBJECT:
        return 0
    translation = _translate(pattern)
    if not translation:
        return 0
    steps = translation.steps(subject)
    return int(steps) // _STEPS_PER_WORK if steps <= _MOST_STEPS else 0


def regex(pattern: str, subject: str) -> re.Pattern[str]:
    """Refuses a pattern that could backtrack for long on this subject."""
    translation = _translate(pattern)
    if not translation:
        raise Undecided
    if translation.has_nested_repeats and len(subject) > _LONGEST_FOR_NESTED_REPEATS:
        raise Undecided
    if translation.repeats > _MOST_REPEATS or translation.steps(subject) > _MOST_STEPS:
        raise Undecided
    return translation.compiled
