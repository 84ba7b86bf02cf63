"""Changes to CMake text that leave every other byte alone, in the style of their neighbours."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import TypeAlias

from buildguard.common.regexes import possessive
from buildguard.syntax.blocks import Block, Statement
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

# Lays out new code for a file, given the columns that its indentation takes.
# None leaves it to the neighbours.
Formatter: TypeAlias = Callable[[str, str, int], str | None]

_REST_OF_LINE = possessive(r"(?:[ \t]*+#\[(=*)\[.*?\]\1\])*+[^\r\n]*+", re.S)
_NESTING = re.compile(
    r"^([ \t]*)(?:if|foreach|function|macro)[ \t]*\(.*\)\s*\n\1([ \t]+)\w", re.I | re.M
)
ANY_COMMENT = re.compile(r"[ \t]*(#)(?!.*\]=*\])")  # but not the end of a bracket comment
_SILENCER = re.compile(r"[ \t]*(#)\s*buildguard\s*:", re.I)
_KEYWORD = re.compile("[A-Z_]+")
_WIDTH = 100
_WORD = re.compile(r'(?:"(?:[^"\\]|\\.)*"|\\.|[^\s"\\])+')
_MORE_THAN_WORDS = re.compile(r"\n|\[=*\[")
_COMMAND_START = re.compile(r"(\w+)\(")


class Placement(Enum):
    """Where new code goes, relative to the code that is there."""

    BEFORE = auto()
    AFTER = auto()
    INSTEAD = auto()


@dataclass(frozen=True)
class Edit:
    anchor: Command  # the command that is changed, or that new code is laid out like
    start: int
    end: int
    text: str = ""
    code: tuple[str, ...] = ()  # new lines, in lower case and nested with tabs
    placement: Placement = Placement.INSTEAD
    shared: bool = False  # several rewrites may ask for the very same

    @property
    def source(self) -> Source:
        return self.anchor.source


def head_of(statement: Statement) -> Command:
    return statement.clauses[0].head if isinstance(statement, Block) else statement


def line_start(source: Source, offset: int) -> int:
    return source.line_span(offset)[0]


def _lead(source: Source, offset: int) -> str:
    """What stands before the offset on its line."""
    return source.text[line_start(source, offset) : offset]


def indentation(source: Source, offset: int) -> str:
    lead = _lead(source, offset)
    return lead.removesuffix(lead.lstrip(" \t"))


def newline_at(source: Source, offset: int) -> str:
    end = source.text.find("\n", offset)
    if end < 0:
        end = source.text.rfind("\n")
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
    source = head_of(statement).source
    start = statement.start
    while (line := line_start(source, start)) > source.start:
        comment = comments.match(source.text, line_start(source, line - 1), line)
        if not comment:
            break
        start = comment.start(1)
    return Edit(head_of(statement), start, start, code=tuple(code), placement=Placement.BEFORE)


def after(statement: Statement, code: Sequence[str]) -> Edit:
    end = _line_end(statement)
    return Edit(head_of(statement), end, end, code=tuple(code), placement=Placement.AFTER)


def instead(statement: Statement, code: Sequence[str]) -> Edit:
    return Edit(head_of(statement), statement.start, statement.end, code=tuple(code))


def drop(statement: Statement) -> Edit:
    """With its line, unless a comment shares that."""
    head = head_of(statement)
    source = head.source
    line_end = source.line_span(statement.end - 1)[1]
    rest = source.text[statement.end : line_end]
    if _lead(source, statement.start).strip() or rest.strip():
        return Edit(head, statement.start, line_end - len(rest.lstrip(" \t")))
    return Edit(head, line_start(source, statement.start), line_end)


def drop_arguments(command: Command, first: int, last: int) -> Edit:
    """With the space before them, unless a comment is in it."""
    arguments = command.arguments
    start = arguments[first - 1].end
    if "#" in command.source.text[start : arguments[first].start]:
        start = arguments[first].start
    return Edit(command, start, arguments[last].end)


def next_keyword(command: Command, offset: int) -> str:
    """The space to put before a new keyword: a new line, if other keywords start one."""
    source = command.source
    for argument in command.arguments:
        lead = _lead(source, argument.start)
        if not lead.strip() and _KEYWORD.fullmatch(argument.text):
            return newline_at(source, offset) + lead
    return " "


def own_line(command: Command, offset: int) -> str:
    """The space to put before a keyword that has to start a line."""
    gap = next_keyword(command, offset)
    if gap != " ":
        return gap
    source = command.source
    return newline_at(source, offset) + indentation(source, command.start) + indent_unit(source)


def wrap(command: Command, opening: Sequence[str]) -> list[Edit]:
    """Put a command under the if() that ends `opening`. Text inside arguments is not indented."""
    unit = indent_unit(command.source)
    indents = [Edit(command, start, start, unit) for start in _lines_to_indent(command)]
    return [before(command, opening), *indents, after(command, ["endif()"])]


def _lines_to_indent(command: Command) -> Iterator[int]:
    yield command.start
    for newline in re.finditer("\n", command.text):
        start = command.start + newline.end()
        is_blank = command.source.text[start] in "\r\n"
        in_argument = any(argument.start < start < argument.end for argument in command.arguments)
        if not is_blank and not in_argument:
            yield start


@lru_cache(maxsize=64)
def _usual_gap(name: str, source: Source) -> str | None:
    gaps = Counter[str](re.findall(rf"^[ \t]*{name}([ \t]*)\(", source.text, re.I | re.M))
    return gaps.most_common(1)[0][0] if gaps else None


def _gap_after(name: str, anchor: Command) -> str:
    """The space before a command's parenthesis. Many projects write `if (` and yet `set(`."""
    text = anchor.source.text
    if (gap := _usual_gap(name, anchor.source)) is not None:
        return gap
    anchor_has_gap = text[anchor.open - 1] == " "
    return " " if anchor_has_gap and anchor.name not in ("if", "foreach") else ""


def _in_style_of(anchor: Command, line: str) -> str:
    """A line of new code, with the case, the spacing and the indentation of its neighbours."""
    source = anchor.source
    code = line.lstrip("\t")
    depth = len(line) - len(code)
    if start := _COMMAND_START.match(code):
        name = start[1]
        gap = _gap_after(name, anchor)
        if source.text[anchor.start : anchor.open].strip().isupper():
            name = name.upper()
        code = f"{name}{gap}({code[start.end() :]}"
    return indent_unit(source) * depth + code if depth else code


def _folded(line: str, room: int, unit: str) -> list[str]:
    """A long command goes on in further lines, each as full as it can be."""
    code = line.lstrip()
    is_whole_command = _COMMAND_START.match(code.replace(" (", "(", 1)) and code.endswith(")")
    if len(line.expandtabs(4)) <= room or not is_whole_command or _MORE_THAN_WORDS.search(line):
        return [line]
    lead = line.removesuffix(code)
    first, *words = _WORD.findall(code)
    lines = [lead + first]
    for word in words:
        longer = f"{lines[-1]} {word}"
        if len(longer.expandtabs(4)) <= room or word.startswith("("):
            lines[-1] = longer
        else:
            lines.append(lead + unit + word)
    return lines


def _render(edit: Edit, formatter: Formatter | None) -> str:
    if not edit.code:
        return edit.text
    lines = [_in_style_of(edit.anchor, line) for line in edit.code]
    indent = indentation(edit.source, edit.anchor.start)
    columns = len(indent.expandtabs(4))
    if formatter and (laid_out := formatter(edit.source.path, "\n".join(lines), columns)):
        lines = laid_out.split("\n")
    else:
        unit = indent_unit(edit.source)
        lines = [part for line in lines for part in _folded(line, _WIDTH - columns, unit)]
    line_break = newline_at(edit.source, edit.start) + indent
    code = line_break.join(lines)
    if edit.placement is Placement.AFTER:
        return line_break + code
    if edit.placement is Placement.BEFORE:
        return code + line_break
    return code


def _edited_text(source: Source, edits: list[Edit], formatter: Formatter | None) -> str:
    pieces = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < position:
            line, _ = source.position(edit.start)
            raise ValueError(f"two edits overlap at line {line}")
        pieces += [source.text[position : edit.start], _render(edit, formatter)]
        position = edit.end
    return "".join(pieces) + source.text[position:]


def apply(edits: Iterable[Edit], formatter: Formatter | None = None) -> dict[str, str]:
    """The new text of each file. Equal edits count once; overlapping ones raise ValueError."""
    by_source: dict[Source, list[Edit]] = {}
    for edit in dict.fromkeys(edits):
        by_source.setdefault(edit.source, []).append(edit)
    return {source.path: _edited_text(source, own, formatter) for source, own in by_source.items()}
