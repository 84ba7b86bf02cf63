"""Searches with a regular expression, and the variables that they leave."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.interpreter.policy_scopes import Policy
from buildguard.analysis.model.values import is_known
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.source import Source, decode, encode

_ESCAPE = re.compile(r"\\(.)")
_ANCHOR = re.compile(r"(?<![\[\\])\^")
_SPECIAL = re.compile(r"[\^$.\[\]*+?|()\\]")
_MOST_RESTARTS = 500
_GROUPS = 10


class _Found(NamedTuple):
    start: int  # in the whole text, of which the match may have seen only the end
    match: re.Match[str]

    @property
    def end(self) -> int:
        return self.start + len(self.match[0])


def in_bytes(function: Callable[..., str], *texts: str) -> str:
    """CMake searches bytes, so `.` matches half of an `é`."""
    whole = "".join(texts)
    if whole.isascii() or not is_known(whole):
        return function(*texts)
    result = function(*(encode(text).decode("latin-1") for text in texts))
    return decode(result.encode("latin-1"))


def first_match(pattern: str, text: str) -> str:
    match = regex(pattern, text).search(text)
    return match[0] if match else ""


def all_matches(ev: Evaluator, pattern: str, text: str) -> str:
    return ";".join(found.match[0] for found in _find_all(ev, pattern, text))


def _find_all(ev: Evaluator, pattern: str, text: str) -> list[_Found]:
    compiled = regex(pattern, text)
    if _ANCHOR.search(pattern) and Policy.ANCHOR_MATCHES_ONCE not in ev.policies.new:
        return list(_with_moving_anchor(compiled, text))
    return [_Found(match.start(), match) for match in compiled.finditer(text)]


def _with_moving_anchor(compiled: re.Pattern[str], text: str) -> Iterator[_Found]:
    """`^` matches wherever the last match ended, so `^a` removes every leading `a`."""
    offset = 0
    was_empty = False
    for _ in range(_MOST_RESTARTS):
        matches = compiled.finditer(text[offset:])
        match = next(matches, None)
        if match and was_empty and not match.end():
            match = next(matches, None)
        if not match:
            return
        yield _Found(offset + match.start(), match)
        offset += match.end()
        was_empty = not match[0]
    raise Undecided


def replace_all(ev: Evaluator, pattern: str, replacement: str, text: str) -> str:
    pieces: list[str] = []
    position = 0
    for found in _find_all(ev, pattern, text):
        pieces += (text[position : found.start], _expanded(replacement, found.match))
        position = found.end
    return "".join(pieces) + text[position:]


def _expanded(replacement: str, match: re.Match[str]) -> str:
    def unescape(escape: re.Match[str]) -> str:
        char = escape[1]
        if char in "0123456789":
            return match[int(char)] or ""
        return "\n" if char == "n" else char

    return _ESCAPE.sub(unescape, replacement)


def quote(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def record_last_match(ev: Evaluator, pattern: str, text: str) -> None:
    """Sets CMAKE_MATCH_0 and the variables of the groups, where the file may read them."""
    if not _reads_groups(ev.command.source):
        return
    if not (pattern + text).isascii():
        ev.record_match(pattern, text)
        return
    found = _find_all(ev, pattern, text)
    groups = [found[-1].match[0], *found[-1].match.groups(default="")] if found else []
    for number in range(_GROUPS):
        name = f"CMAKE_MATCH_{number}"
        value = groups[number] if number < len(groups) else ""
        if number < len(groups) or ev.variables.scope.find(name):
            ev.variables.set(name, value)


@lru_cache(maxsize=64)
def _reads_groups(source: Source) -> bool:
    return "CMAKE_MATCH_" in source.text
