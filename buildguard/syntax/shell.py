"""Just enough of the shell: words, command separators and redirections."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.common.regexes import possessive

_SIGN = r"&&|\|\||\d?>&\d|[\d&]?>>?|[;|<()\n]"
_WORD = r"""(?:[^\s;|&<>()'"\\]++|'[^']*+'|"[^"]*+"|\\.)++"""
_TOKEN = possessive(f"({_SIGN})|({_WORD})", re.S | re.ASCII)
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_SEPARATORS = frozenset({"&&", "||", ";", "|", "(", ")", "\n"})
_REDIRECT = re.compile(r"([\d&]?>>?|<)(.*)", re.S)


class Redirect(NamedTuple):
    sign: str
    position: int  # of the word that ends in the target
    target: str


class Simple(NamedTuple):
    """One program call. Positions are indexes into the words that were given."""

    words: list[tuple[int, str]]
    redirects: list[Redirect]
    conditional: bool  # follows `||`


def _unquoted(match: re.Match[str]) -> str:
    return next(group for group in match.groups() if group is not None)


def split(line: str) -> list[str]:
    return [sign or _QUOTING.sub(_unquoted, word) for sign, word in _TOKEN.findall(line)]


def _is_file(target: str) -> bool:
    return bool(target) and not target.startswith(("&", "/dev/")) and target.upper() != "NUL"


def _is_placeholder(word: str) -> bool:
    """Such as `<SOURCE_DIR>`, which only looks like a redirection."""
    return word[0] == "<" and ">" in word


def simple_commands(words: Sequence[str]) -> Iterator[Simple]:
    current = Simple([], [], conditional=False)
    remaining = enumerate(words)
    for position, word in remaining:
        if word in _SEPARATORS:
            yield current
            stays_conditional = current.conditional and word in ("(", "&&")
            current = Simple([], [], conditional=word == "||" or stays_conditional)
            continue
        redirect = _REDIRECT.fullmatch(word)
        if not redirect or _is_placeholder(word):
            current.words.append((position, word))
            continue
        sign, target = redirect.groups()
        if not target:
            position, target = next(remaining, (position, ""))
        if _is_file(target):
            current.redirects.append(Redirect(sign, position, target))
    yield current
