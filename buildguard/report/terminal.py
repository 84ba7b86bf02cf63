"""The pieces of a report at a terminal, with or without colour."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum

from buildguard.report.tables import Rows
from buildguard.report.view import View, on_one_line
from buildguard.report.wording import label_of
from buildguard.results.findings import Place, Severity

LINE_WIDTH = 150
_INDENT = " " * 7
_DIFF_HEADINGS = ("diff --git", "--- ", "new file")


class Style(StrEnum):
    """The values are ANSI codes."""

    PLAIN = ""
    BOLD = "1"
    MARGIN = "34"
    ERROR = "1;31"
    WARNING = "1;33"
    NOTE = "1;36"
    ADDED = "32"
    REMOVED = "31"

    @classmethod
    def of(cls, severity: Severity) -> Style:
        return cls[severity.name]


_BY_SIGN = {"+": Style.ADDED, "-": Style.REMOVED}


class Terminal:
    def __init__(self, view: View) -> None:
        self.view = view

    def paint(self, text: str, style: Style = Style.PLAIN) -> str:
        """Every piece of text passes through here, so that none can steer the terminal."""
        text = on_one_line(text)
        if self.view.colour and style is not Style.PLAIN:
            return f"\x1b[{style}m{text}\x1b[0m"
        return text

    def numbered_line(self, number: int, text: str) -> str:
        return self.paint(f"{number:>4} | ", Style.MARGIN) + self.paint(text)

    def instruction(self, sentence: str, command: str) -> Iterator[str]:
        """The command has a line to itself, to be copied whole."""
        yield self.paint(sentence)
        if command:
            yield "    " + self.paint(command, Style.BOLD)

    def pointer(self, text: str) -> str:
        return self.paint("  --> ", Style.MARGIN) + self.paint(text)

    def list_heading(self, text: str) -> str:
        return self.paint("     = ", Style.MARGIN) + self.paint(f"{text}:", Style.BOLD)

    def excerpt(self, place: Place, mark: str, style: Style) -> Iterator[str]:
        """The place's line, underlined with `mark`."""
        yield self.pointer(self.view.position(place))

        text = place.text.expandtabs(4)[:LINE_WIDTH].rstrip()
        yield self.numbered_line(place.line, text)

        lead = len(place.text[: place.column - 1].expandtabs(4))
        width = min(place.width or len(text), len(text) - lead)
        underline = f"{mark * max(width, 1)} {label_of(place)}".rstrip()
        gutter = " " * len(f"{place.line:>4}")
        margin = self.paint(f"{gutter} | ", Style.MARGIN)
        yield margin + " " * min(lead, LINE_WIDTH) + self.paint(underline, style)

    def remark(self, name: str, text: str) -> Iterator[str]:
        first, *rest = text.split("\n")
        yield f"{self.list_heading(name)} {self.paint(first)}"
        yield from map(self._diff_line, rest)

    def diff(self, text: str) -> Iterator[str]:
        for line in text.splitlines():
            if not line.startswith(_DIFF_HEADINGS):
                yield self._diff_line(line)

    def _diff_line(self, line: str) -> str:
        return _INDENT + self.paint(line, _BY_SIGN.get(line[:1], Style.PLAIN))

    def table(self, rows: Rows) -> Iterator[str]:
        """Names on the left, and figures on the right."""
        name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        for index, (name, *figures) in enumerate(rows):
            cells = [name.ljust(name_width), *map(str.rjust, figures, widths)]
            yield self.paint("  ".join(cells), Style.PLAIN if index else Style.BOLD)
        yield ""
