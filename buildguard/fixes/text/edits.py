"""Changes to CMake text that leave every other byte alone, and that follow the style of their neighbours."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from buildguard.common.regexes import possessive
from buildguard.syntax.blocks import Block, Statement
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

# Lays out new code for a file, given the columns that its indentation takes. None leaves it to the neighbours.
Formatter: TypeAlias = Callable[[str, str, int], str | None]

_REST_OF_LINE = possessive(r"(?:[ \t]*+#\[(=*)\[.*?\]\1\])*+[^\r\n]*+", re.S)
_NESTING = re.compile(
    r"^([ \t]*)(?:if|foreach|function|macro)[ \t]*\(.*\)\s*\n\1([ \t]+)\w", re.I | re.M
)
ANY_COMMENT = re.compile(r"[ \t]*(#)(?!.*\]=*\])")  # but not the end of a bracket comment
_SILENCER = re.compile(r"[ \t]*(#)\s*buildguard\s*:", re.I)
_KEYWORD = re.compile("[A-Z_]+")
_NAME = re.compile(r"^(\t*)(\w+)\(")


@dataclass(frozen=True)
class Edit:
    anchor: Command  # the command that is changed, or that new code is laid out like
    start: int
    end: int
    text: str = ""
    code: tuple[str, ...] = ()  # new lines, in lower case and nested with tabs
    position: Literal["before", "after", "instead"] = "instead"
    shared: bool = False  # several rewrites may ask for the very same

    @property
    def source(self) -> Source:
        return self.anchor.source


def head_of(statement: Statement) -> Command:
    return statement.clauses[0].head if isinstance(statement, Block) else statement


def line_start(source: Source, offset: int) -> int:
    return source.line_span(offset)[0]


def indentation(source: Source, offset: int) -> str:
    lead = source.text[line_start(source, offset) : offset]
    return lead[: len(lead) - len(lead.lstrip(" \t"))]


def newline_at(source: Source, offset: int) -> str:
    end = source.text.find("\n", offset)
    end = source.text.rfind("\n") if end < 0 else end
    return "\r\n" if end > 0 and source.text[end - 1] == "\r" else "\n"


@lru_cache(maxsize=32)
def indent_unit(source: Source) -> str:
    units = Counter(match[2] for match in _NESTING.finditer(source.text))
    return units.most_common(1)[0][0] if units else "  "


def nested(lines: Iterable[str]) -> list[str]:
    return [f"\t{line}" for line in lines]


def only_if(condition: str, lines: Iterable[str]) -> list[str]:
    return [f"if({condition})", *nested(lines), "endif()"]


def _line_end(statement: Statement) -> int:
    match = _REST_OF_LINE.match(head_of(statement).source.text, statement.end)
    assert match
    return match.end()


def before(
    statement: Statement, code: Sequence[str], comments: re.Pattern[str] = _SILENCER
) -> Edit:
    """Comments of this kind on the lines above stay with the statement."""
    source, start = head_of(statement).source, statement.start
    while (line := line_start(source, start)) > source.start:
        comment = comments.match(source.text, line_start(source, line - 1), line)
        if not comment:
            break
        start = comment.start(1)
    return Edit(head_of(statement), start, start, code=tuple(code), position="before")


def after(statement: Statement, code: Sequence[str]) -> Edit:
    end = _line_end(statement)
    return Edit(head_of(statement), end, end, code=tuple(code), position="after")


def instead(statement: Statement, code: Sequence[str]) -> Edit:
    return Edit(head_of(statement), statement.start, statement.end, code=tuple(code))


def drop(statement: Statement) -> Edit:
    """With its line, unless a comment shares that."""
    head = head_of(statement)
    source = head.source
    start, end = line_start(source, statement.start), source.line_span(statement.end - 1)[1]
    if (source.text[start : statement.start] + source.text[statement.end : end]).strip():
        rest = source.text[statement.end : end]
        start, end = statement.start, end - len(rest.lstrip(" \t"))
    return Edit(head, start, end)


def drop_arguments(command: Command, first: int, last: int) -> Edit:
    """With the space before them, unless a comment is in it."""
    arguments = command.arguments
    start = arguments[first - 1].end
    commented = "#" in command.source.text[start : arguments[first].start]
    return Edit(command, arguments[first].start if commented else start, arguments[last].end)


def next_keyword(command: Command, offset: int) -> str:
    """The space to put before a new keyword: a new line, if the command gives its keywords lines of their own."""
    source = command.source
    for argument in command.arguments:
        lead = source.text[line_start(source, argument.start) : argument.start]
        if not lead.strip() and _KEYWORD.fullmatch(argument.text):
            return newline_at(source, offset) + lead
    return " "


def wrap(command: Command, opening: Sequence[str]) -> list[Edit]:
    """Put a command under the if() that ends `opening`. Text inside its arguments is not indented."""
    source, unit = command.source, indent_unit(command.source)
    breaks = (command.start + match.end() for match in re.finditer("\n", command.text))
    starts = [at for at in breaks if not any(a.start < at < a.end for a in command.arguments)]
    indents = [
        Edit(command, at, at, unit)
        for at in (command.start, *starts)
        if source.text[at] not in "\r\n"
    ]
    return [before(command, opening), *indents, after(command, ["endif()"])]


def _like_neighbours(edit: Edit) -> list[str]:
    source, anchor = edit.source, edit.anchor
    upper = source.text[anchor.start : anchor.open].strip().isupper()

    def restyle(match: re.Match[str]) -> str:
        # Many projects write `if (` and yet `set(`.
        like = re.compile(rf"^[ \t]*{match[2]}([ \t]*)\(", re.I | re.M)
        gaps = Counter(like.findall(source.text)).most_common(1)
        gap = (
            gaps[0][0]
            if gaps
            else " "
            * (source.text[anchor.open - 1] == " " and anchor.name not in ("if", "foreach"))
        )
        return f"{match[1]}{match[2].upper() if upper else match[2]}{gap}("

    lines = (_NAME.sub(restyle, line) for line in edit.code)
    return [
        re.sub(r"^\t+", lambda tabs: indent_unit(source) * len(tabs[0]), line) for line in lines
    ]


def _render(edit: Edit, formatter: Formatter | None) -> str:
    if not edit.code:
        return edit.text
    lines, indent = _like_neighbours(edit), indentation(edit.source, edit.anchor.start)
    if formatter and (
        laid_out := formatter(edit.source.path, "\n".join(lines), len(indent.expandtabs(4)))
    ):
        lines = laid_out.split("\n")
    separator = newline_at(edit.source, edit.start) + indent
    return (
        separator * (edit.position == "after")
        + separator.join(lines)
        + separator * (edit.position == "before")
    )


def apply(edits: Iterable[Edit], formatter: Formatter | None = None) -> dict[str, str]:
    """The new text of each file. Equal edits count once; overlapping ones raise ValueError."""
    by_source: dict[Source, list[Edit]] = {}
    for edit in dict.fromkeys(edits):
        by_source.setdefault(edit.source, []).append(edit)
    texts = {}
    for source, own in by_source.items():
        pieces, position = [], 0
        for edit in sorted(own, key=lambda edit: (edit.start, edit.end)):
            if edit.start < position:
                raise ValueError(f"two edits overlap at line {source.position(edit.start)[0]}")
            pieces += [source.text[position : edit.start], _render(edit, formatter)]
            position = edit.end
        texts[source.path] = "".join(pieces) + source.text[position:]
    return texts
