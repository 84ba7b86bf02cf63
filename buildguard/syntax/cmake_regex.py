"""CMake's regular expressions, run by Python's engine where that is sure to end soon."""

from __future__ import annotations

import re
from functools import lru_cache

_PIECE = re.compile(r"\\(.)|(\[\^?\]?[^\]]*\])|(.)", re.S)
_REPEATED_GROUP = re.compile(r"\((?:[^()]|\([^()]*\))*[*+|](?:[^()]|\([^()]*\))*\)[*+]|\)\)[*+]")
_MOST_STEPS = 3e8


class Undecided(Exception):
    """The command's result cannot be worked out."""


@lru_cache(maxsize=2048)
def _translate(pattern: str) -> tuple[re.Pattern[str], int, bool] | None:
    pieces, shape = [], []
    for escaped, members, plain in _PIECE.findall(pattern):
        if members:  # in CMake, a backslash in a class is itself
            pieces.append(
                "[" + re.sub(r"([\\\[\]&~|])", r"\\\1", members[1:-1]).replace("--", "-\\-") + "]"
            )
        else:
            pieces.append(
                re.escape(escaped)
                or {"{": r"\{", "}": r"\}", "$": r"\Z", "[": r"\["}.get(plain, plain)
            )
        shape.append(plain or "x")
    outline = "".join(shape)
    if "(?" in outline or len(outline) > 2000:
        return None
    try:
        compiled = re.compile("".join(pieces), re.S)
    except (re.error, RecursionError):
        return None
    repeats = outline.count("*") + outline.count("+") + outline.count("?") // 4
    return compiled, repeats, bool(_REPEATED_GROUP.search(outline))


def cost(pattern: str, subject: str) -> int:
    """The evaluation work that a search of a long subject may take."""
    translated = _translate(pattern) if len(subject) > 500 else None
    steps = _steps(len(subject), translated[1]) if translated else 0
    return int(steps) // 8_000 if steps <= _MOST_STEPS else 0


def _steps(length: int, repeats: int) -> float:
    return (length / max(repeats, 1)) ** (min(repeats, 12) + 1)


def regex(pattern: str, subject: str) -> re.Pattern[str]:
    """Refuses a pattern that could backtrack for long on this subject."""
    translated = _translate(pattern)
    if not translated:
        raise Undecided
    compiled, repeats, nested = translated
    if (
        (nested and len(subject) > 20)
        or repeats > 12
        or _steps(len(subject), repeats) > _MOST_STEPS
    ):
        raise Undecided
    return compiled
