"""The tokenizer. It follows CMake's lexer, legacy unquoted arguments included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from buildguard.common.regexes import possessive
from buildguard.syntax.source import ParseError, Source

_GAP = r"(?:[ \t\r\n]++|#(?!\[=*\[)[^\n]*+)*+"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"#(?!\[=*\[)[^\n]*+"
_PLAIN_BRACKET = r"(?<![ \t\r\n()])\[|\[(?!=*+\[)"  # within a word, or else no opener
# Everything up to the next parenthesis or bracket opener.
_RUN = rf'(?:[^()"#\\\[]++|{_QUOTED}|\\.\[?|{_COMMENT}|{_PLAIN_BRACKET})*+'
_HEAD = possessive(rf"{_GAP}(?:([A-Za-z_][A-Za-z0-9_]*+)[ \t\r]*+(\(){_RUN})?", re.S)
_BODY = possessive(_RUN, re.S)
_BRACKET = re.compile(r"#?\[(=*)\[")
_PLAIN = r'\$\([A-Za-z0-9_]*+\)|[^ \t\r\n()#\\"$]++|\$|\\.'
_NOT_PLAIN = re.compile(r"[^ \t\r\n!$-'*-Z^-~]")
_TOKEN = possessive(
    rf"(?P<bracket>#?\[(?P<level>=*+)\[.*?\](?P=level)\])|(?P<comment>#[^\n]*+)|(?P<quoted>{_QUOTED})"
    rf'|(?P<plain>[()]|(?:{_PLAIN})(?:{_PLAIN}|"(?:{_PLAIN}|[ \t])*+")*+)',
    re.S,
)


@dataclass(slots=True, eq=False)
class Argument:
    kind: Literal["plain", "quoted", "bracket"]
    text: str  # without its delimiters
    start: int
    end: int


class Command:
    __slots__ = ("_arguments", "end", "name", "open", "plans", "source", "start")

    def __init__(self, source: Source, name: str, start: int, open_at: int, end: int) -> None:
        self.source, self.name, self.start, self.open, self.end = source, name, start, open_at, end
        self._arguments: list[Argument] | None = None
        self.plans: list[Any] = []  # the evaluator's parse of the arguments

    @property
    def arguments(self) -> list[Argument]:
        """Split on first use: most commands of a large project are never looked into."""
        if self._arguments is None:
            self._arguments = list(_split(self.source.text, self.open + 1, self.end - 1))
        return self._arguments

    def plain_words(self) -> list[str] | None:
        """The arguments' texts, if white space alone separates them. Several times faster than `arguments`."""
        inside = self.source.text[self.open + 1 : self.end - 1]
        return None if _NOT_PLAIN.search(inside) else inside.split()

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    def spelling(self, argument: Argument) -> str:
        return self.source.text[argument.start : argument.end]


def _split(text: str, start: int, end: int) -> Iterator[Argument]:
    for match in _TOKEN.finditer(text, start, end):
        kind, token = match.lastgroup, match[0]
        if kind == "plain":
            yield Argument("plain", token, *match.span())
        elif kind == "quoted":
            yield Argument("quoted", token[1:-1].replace("\r\n", "\n"), *match.span())
        elif token[0] != "#":
            fence = len(match["level"]) + 2
            yield Argument(
                "bracket",
                token[fence:-fence].replace("\r\n", "\n").removeprefix("\n"),
                *match.span(),
            )


def _skip_bracket(text: str, position: int) -> int | None:
    opener = _BRACKET.match(text, position)
    if not opener:
        return None
    closer = f"]{opener[1]}]"
    end = text.find(closer, opener.end())
    if end < 0:
        raise ParseError("this bracket is never closed", position)
    return end + len(closer)


def _close(text: str, position: int, start: int) -> int:
    depth = 1
    while True:
        char = text[position : position + 1]
        if char in ("(", ")"):
            depth += 1 if char == "(" else -1
            position += 1
            if not depth:
                return position
        elif char == '"':
            raise ParseError("this quote is never closed", position)
        elif (after := _skip_bracket(text, position)) is not None:
            position = after
        else:
            raise ParseError("this command has no closing parenthesis", start)
        position = _BODY.match(text, position).end()  # type: ignore[union-attr]  # matches the empty string


def _not_on_own_line(text: str, gap: int, start: int) -> ParseError:
    if "\r" in text[gap:start]:
        return ParseError("CMake takes no lone CR for a line end; save the file with LF", start)
    return ParseError("this command must start a new line", start)


def read_commands(source: Source) -> list[Command]:
    text, position, commands = source.text, source.start, []
    while True:
        match = _HEAD.match(text, position)
        assert match
        if match[1] and position > source.start and text.find("\n", position, match.start(1)) < 0:
            raise _not_on_own_line(text, position, match.start(1))
        position = match.end()
        if match[1]:
            position = _close(text, position, match.start(1))
            commands.append(
                Command(source, match[1].lower(), match.start(1), match.start(2), position)
            )
        elif position == len(text):
            return commands
        elif text[position] == "#" and (after := _skip_bracket(text, position)):
            position = after
        else:
            raise ParseError(
                f"expected a command, found {text[position : position + 30].split(chr(10))[0]!r}",
                position,
            )


def comments(source: Source) -> Iterator[tuple[int, str]]:
    """Every comment, with its offset. The source must parse."""
    for match in _TOKEN.finditer(source.text, source.start):
        if match[0][0] == "#":
            yield match.start(), match[0]
