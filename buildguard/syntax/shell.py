"""Just enough of the shell: words, command separators and redirections."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.common.regexes import possessive

_SIGN = r"&&|\|\||\d?>&\d|[\d&]?>>?|[;|<()\n]"
_WORD = r"""(?:[^\s;|&<>()'"\\]++|'[^']*+'|"[^"]*+"|\\.)++"""
_TOKEN = possessive(f"({_SIGN})|({_WORD})", re.S | re.ASCII)
_SEPARATORS = frozenset({"&&", "||", ";", "|", "(", ")", "\n"})
_REDIRECT = re.compile(r"([\d&]?>>?|<)(.*)", re.S)


class Simple(NamedTuple):
    """One program call. Positions are indexes into the words that were given."""

    words: list[tuple[int, str]]
    redirects: list[tuple[str, int, str]]
    conditional: bool  # follows `||`


def split(line: str) -> list[str]:
    def unquote(match: re.Match[str]) -> str:
        return next(group for group in match.groups() if group is not None)

    return [
        sign or re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", unquote, word)
        for sign, word in _TOKEN.findall(line)
    ]


def simple_commands(words: Sequence[str]) -> Iterator[Simple]:
    current = Simple([], [], False)
    remaining = iter(enumerate(words))
    for index, word in remaining:
        if word in _SEPARATORS:
            yield current
            current = Simple([], [], word == "||" or (current.conditional and word in ("(", "&&")))
        elif (redirect := _REDIRECT.fullmatch(word)) and not (word[0] == "<" and ">" in word):
            index, target = (index, redirect[2]) if redirect[2] else next(remaining, (index, ""))
            if target and not target.startswith(("&", "/dev/")) and target.upper() != "NUL":
                current.redirects.append((redirect[1], index, target))
        else:
            current.words.append((index, word))
    yield current
