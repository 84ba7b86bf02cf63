"""C text as the preprocessor sees it: lines joined, and comments and `#if 0` blocks blanked."""

from __future__ import annotations

import re
from bisect import bisect_right

from buildguard.common.regexes import possessive

BLANKS = " \t\f\v\r\0"
GAP = f"[{BLANKS}]*+"
LINE_START = rf"^(?:\A\ufeff)?{GAP}"
HASH = "(?:#|%:)"

_LONE_RETURN = re.compile(r"\r(?!\n)")
_SPLICE = re.compile(r"\\[ \t\f\v]*+\r?\n")
# Each alternative starts with a literal, which lets the engine skip to the next one quickly.
_COMMENT_OR_LITERAL = possessive(
    r"""
      //[^\n]*+ (?:\n//[^\n]*+)*+
    | /\* [^*]*+ (?:\*(?!/)[^*]*+)*+ (?:\*/)?
    | " (?:(?<=\bR")|(?<=\b[uUL]R")|(?<=\bu8R"))
        (?P<fence>[^\s()\\]{0,16}) \( .*? (?:\)(?P=fence)"|\Z)  # a raw string
    | " (?:[^"\\\n]++|\\.)*+ "?
    | ' (?<=[0-9a-fA-F]') (?<!u8') (?=\w)  # between digits, as in 1'000
    | ' (?:[^'\\\n]++|\\.)*+ '?
    | < (?:(?<=include<)|(?<=include[ ]<)) [^>\n]*+
    """,
    re.S | re.X,
)
_ZERO = re.compile(rf"if{GAP}0{GAP}$", re.M)
_CONDITIONAL = re.compile(rf"{LINE_START}{HASH}{GAP}(if|el|endif)", re.M)


def with_plain_lines(text: str) -> str:
    """A lone CR ends a line, as it does for a compiler. Offsets stay."""
    return _LONE_RETURN.sub("\n", text) if "\r" in text else text


class Joined:
    """Text in which a line that ends in a backslash goes on with the next."""

    def __init__(self, text: str) -> None:
        self._written = with_plain_lines(text)
        self.text = _SPLICE.sub("", self._written) if "\\" in text else self._written
        self._splices = _SPLICE.finditer(self._written)
        self._joints = [-1]  # where lines were joined, as far as anyone has asked
        self._removed = [0]  # how much was removed up to each joint

    def written_offset(self, offset: int) -> int:
        """Where a character stands in the file."""
        if len(self.text) == len(self._written):
            return offset
        while self._joints[-1] <= offset:
            splice = next(self._splices, None)
            if not splice:
                break
            removed = self._removed[-1]
            self._joints.append(splice.start() - removed)
            self._removed.append(removed + len(splice[0]))
        last_joint = bisect_right(self._joints, offset) - 1
        return offset + self._removed[last_joint]


def blank_comments(text: str) -> str:
    """Offsets stay. A raw string is kept on one line, so that nothing in it is a directive."""

    def blanked(match: re.Match[str]) -> str:
        token = match[0]
        return " " * len(token) if token[0] == "/" else token.replace("\n", " ")

    return _COMMENT_OR_LITERAL.sub(blanked, text)


def without_comments(text: str) -> str:
    return blank_comments(Joined(text).text)


def blank_disabled(text: str) -> str:
    """Blanks what `#if 0` turns off, with the conditions nested in it. Offsets stay."""
    if not _ZERO.search(text):
        return text
    pieces = []
    done = 0  # how much of the text is in the pieces
    depth = 0  # of the conditions, from the `#if 0` inwards
    for match in _CONDITIONAL.finditer(text):
        word = match[1]
        if not depth:
            if _ZERO.match(text, match.start(1)):
                pieces.append(text[done : match.start()])
                done = match.start()
                depth = 1
        elif word == "if":
            depth += 1
        elif depth == 1:  # #else, #elif and #endif all end what is turned off
            pieces.append(" " * (match.start() - done))
            done = match.start()
            depth = 0
        elif word == "endif":
            depth -= 1
    rest = text[done:]
    pieces.append(" " * len(rest) if depth else rest)
    return "".join(pieces)
