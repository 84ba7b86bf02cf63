"""Partly unknown strings.

A value is a plain `str`. Each unknown part is a mark: one character from Unicode's unassigned
planes, which stands for a `Hole`. So joining, splitting and comparing values stay ordinary string
work, and a value carries its own history.
"""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from buildguard.analysis.model.sites import Site, Test
from buildguard.syntax.source import encode

FIRST_MARK = 0x40000
LAST_MARK = 0x10FFFF
HOLE = re.compile(f"[{chr(FIRST_MARK)}-{chr(LAST_MARK)}]")
UNKNOWN = chr(FIRST_MARK)  # the mark of which nothing is known; no other mark sorts before it
COUNTED_UP = "\0sum"  # the name of a derived hole that adds a number to its input
DIGESTS = frozenset({"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"})
_SEPARATOR = re.compile(r"\\;|[;\[\]]")

Kind = Literal[
    "unset",  # a variable that the project has not set; the user or an earlier run may have
    "cache",  # a cache entry that keeps its first value
    "choice",  # exactly one of the options
    "derived",  # computed from the inputs; `name` is the text replaced in them, if that is all
    "file",  # content, hash or time of the file `name`
    "glob",  # the name of a file that matches the pattern `name`
    "process",
    "clock",  # `name` is how often it changes: second, day or month
    "random",
    "commit",
]


@dataclass(slots=True, eq=False)
class Hole:
    kind: Kind
    name: str = ""
    options: tuple[str, ...] = ()  # for kinds other than "choice": the likely values
    inputs: tuple[str, ...] = ()
    site: Site | None = None
    tests: tuple[Test, ...] = ()  # what decides a choice
    mark: str = UNKNOWN


def is_known(text: str) -> bool:
    return text.isascii() or not HOLE.search(text)


def digest(kind: str, text: str) -> str:
    return hashlib.new(kind.lower(), encode(text), usedforsecurity=False).hexdigest()


def marks(text: str) -> list[str]:
    """The characters that stand for unknown parts."""
    return [] if text.isascii() else HOLE.findall(text)


def split_list(text: str, keep_empty: bool = False) -> list[str]:
    if not text:
        return []
    items = _split_with_escapes(text) if "[" in text or "\\" in text else text.split(";")
    if keep_empty or "" not in items:
        return items
    return [item for item in items if item]


def _split_with_escapes(text: str) -> list[str]:
    """A `;` in square brackets or after a backslash separates nothing."""
    items = []
    start = 0
    depth = 0
    for match in _SEPARATOR.finditer(text):
        sign = match[0]
        if sign == "[":
            depth += 1
        elif sign == "]":
            depth -= 1
        elif sign == ";" and not depth:
            items.append(text[start : match.start()].replace("\\;", ";"))
            start = match.end()
    items.append(text[start:].replace("\\;", ";"))
    return items
