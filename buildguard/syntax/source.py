"""A file's text, decoded so that every byte can be written back."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from buildguard.common import limits


class ParseError(Exception):
    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def encoding_problem(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "the file is UTF-32; save it as UTF-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        return "the file is UTF-16; save it as UTF-8"
    return None


class Position(NamedTuple):
    """Both count from 1."""

    line: int
    column: int


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.start = 1 if text.startswith("\ufeff") else 0  # past a byte order mark

    @classmethod
    def from_bytes(cls, path: str, data: bytes) -> Source:
        if len(data) > limits.FILE_BYTES:
            raise ParseError(f"the file is larger than the limit of {limits.FILE_BYTES >> 20} MiB")
        if problem := encoding_problem(data):
            raise ParseError(problem)
        return cls(path, decode(data))

    @cached_property
    def line_starts(self) -> list[int]:
        return [self.start, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = max(bisect_right(self.line_starts, offset), 1)
        characters_before = max(offset - self.line_starts[line - 1], 0)
        return Position(line, characters_before + 1)

    def line_span(self, offset: int) -> tuple[int, int]:
        """The line around an offset, with its line ending."""
        start = max(self.text.rfind("\n", 0, offset) + 1, self.start)
        newline = self.text.find("\n", offset)
        end = len(self.text) if newline < 0 else newline + 1
        return start, end

    def line(self, number: int) -> str:
        if not 0 < number <= len(self.line_starts):
            return ""
        start, end = self.line_span(self.line_starts[number - 1])
        return self.text[start:end].rstrip("\r\n")
