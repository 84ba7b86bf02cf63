"""The lines of C text, each with the arms of `#if` that it stands in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from buildguard.syntax.preprocessor import GAP, HASH, LINE_START, blank_comments

_DIRECTIVE = re.compile(rf"{LINE_START}{HASH}{GAP}(\w*)")
_LINE = re.compile(r"(?:[^\n\\]|\\\r?\n|\\)*\n?")  # a backslash joins two

Arms = tuple[int, ...]  # where each begins, the outermost first


class CodeLine(NamedTuple):
    start: int
    end: int  # past its line ending
    code: str  # with blanks for its comments
    directive: str  # such as `include`; empty for other lines
    arms: Arms  # those that are open after it


def code_lines(text: str) -> Iterator[CodeLine]:
    """A comment over several lines is one line, with the code before and after it."""
    arms: Arms = ()
    for match in _LINE.finditer(blank_comments(text)):
        if not match[0]:
            return
        directive = found[1] if (found := _DIRECTIVE.match(match[0])) else ""
        if directive.startswith(("el", "endif")):
            arms = arms[:-1]
        if directive.startswith(("el", "if")):
            arms = (*arms, match.start())
        yield CodeLine(match.start(), match.end(), match[0], directive, arms)


def encloses(outer: Arms, inner: Arms) -> bool:
    return inner[: len(outer)] == outer
