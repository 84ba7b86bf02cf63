"""The tokenizer. It follows CMake's lexer, legacy unquoted arguments included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from buildguard.common.regexes import possessive
from buildguard.syntax.source import ParseError, Source

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"#(?!\[=*\[)[^\n]*+"
_GAP = rf"(?:[ \t\r\n]++|{_COMMENT})*+"
_PLAIN_BRACKET = r"(?<![ \t\r\n()])\[|\[(?!=*+\[)"  # within a word, or else no opener
# Everything up to the next parenthesis or bracket opener.
_RUN = rf'(?:[^()"#\\\[]++|{_QUOTED}|\\.\[?|{_COMMENT}|{_PLAIN_BRACKET})*+'
# The gap before a command, its name, its parenthesis and the first run of its arguments.
_HEAD = possessive(rf"{_GAP}(?:([A-Za-z_][A-Za-z0-9_]*+)[ \t\r]*+(\(){_RUN})?", re.S)
_BODY = possessive(_RUN, re.S)
_BRACKET = re.compile(r"#?\[(=*)\[")
_PLAIN = r'\$\([A-Za-z0-9_]*+\)|[^ \t\r\n()#\\"$]++|\$|\\.'
# Anything but white space and printable ASCII, and any of these: " # ( ) [ \ ]
_NOT_PLAIN = re.compile(r"[^ \t\r\n!$-'*-Z^-~]")
_TOKEN = possessive(
    rf"(?P<bracket>#?\[(?P<level>=*+)\[.*?\](?P=level)\])"
    rf"|(?P<comment>#[^\n]*+)"
    rf"|(?P<quoted>{_QUOTED})"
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
        self.source = source
        self.name = name  # in lower case
        self.start = start
        self.open = open_at  # the offset of the opening parenthesis
        self.end = end
        self._arguments: list[Argument] | None = None
        self.plans: list[Any] = []  # the evaluator's parse of the arguments

    @property
    def arguments(self) -> list[Argument]:
        """Split on first use: most commands of a large project are never looked into."""
        if self._arguments is None:
            self._arguments = list(_split(self.source.text, self.open + 1, self.end - 1))
        return self._arguments

    def plain_words(self) -> list[str] | None:
        """The arguments' texts, if white space alone separates them.

        Several times faster than `arguments`."""
        inside = self.source.text[self.open + 1 : self.end - 1]
        return None if _NOT_PLAIN.search(inside) else inside.split()

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start).line

    def spelling(self, argument: Argument) -> str:
        return self.source.text[argument.start : argument.end]


def _split(text: str, start: int, end: int) -> Iterator[Argument]:
    for match in _TOKEN.finditer(text, start, end):
        kind = match.lastgroup
        token = match[0]
        if kind == "plain":
            yield Argument("plain", token, *match.span())
        elif kind == "quoted":
            yield Argument("quoted", token[1:-1].replace("\r\n", "\n"), *match.span())
        elif token[0] != "#":
            fence = len(match["level"]) + 2
            inside = token[fence:-fence].replace("\r\n", "\n")
            yield Argument("bracket", inside.removeprefix("\n"), *match.span())


def _skip_bracket(text: str, position: int) -> int | None:
    """The end of the bracket argument or comment that opens here, if one does."""
    opener = _BRACKET.match(text, position)
    if not opener:
        return None
    closer = f"]{opener[1]}]"
    end = text.find(closer, opener.end())
    if end < 0:
        raise ParseError("this bracket is never closed", position)
    return end + len(closer)


def _command_end(text: str, position: int, start: int) -> int:
    """`position` is where the first run of the arguments ends."""
    depth = 1
    while True:
        char = text[position : position + 1]
        if char == ")":
            depth -= 1
            position += 1
            if not depth:
                return position
        elif char == "(":
            depth += 1
            position += 1
        elif char == '"':
            raise ParseError("this quote is never closed", position)
        elif (after := _skip_bracket(text, position)) is not None:
            position = after
        else:
            raise ParseError("this command has no closing parenthesis", start)
        run = _BODY.match(text, position)
        assert run  # it matches the empty string
        position = run.end()


def _not_on_own_line(text: str, gap: int, start: int) -> ParseError:
    if "\r" in text[gap:start]:
        return ParseError("CMake takes no lone CR for a line end; save the file with LF", start)
    return ParseError("this command must start a new line", start)


def _skip_bracket_comment(text: str, position: int) -> int:
    """Nothing else may stand where the search for a command stopped."""
    if text[position] == "#" and (after := _skip_bracket(text, position)):
        return after
    found = text[position : position + 30].partition("\n")[0]
    raise ParseError(f"expected a command, found {found!r}", position)


def read_commands(source: Source) -> list[Command]:
    text = source.text
    position = source.start
    commands: list[Command] = []
    while True:
        head = _HEAD.match(text, position)
        assert head  # it matches the empty string
        name = head[1]
        if name:
            start = head.start(1)
            if position > source.start and text.find("\n", position, start) < 0:
                raise _not_on_own_line(text, position, start)
            position = _command_end(text, head.end(), start)
            commands.append(Command(source, name.lower(), start, head.start(2), position))
        elif head.end() == len(text):
            return commands
        else:
            position = _skip_bracket_comment(text, head.end())


def comments(source: Source) -> Iterator[tuple[int, str]]:
    """Every comment, with its offset. The source must parse."""
    for match in _TOKEN.finditer(source.text, source.start):
        if match[0][0] == "#":
            yield match.start(), match[0]
