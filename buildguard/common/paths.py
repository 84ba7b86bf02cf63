"""Paths as CMake writes them: strings with forward slashes."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from buildguard.common import lookups

SOURCE_SUFFIXES = frozenset(
    """
    .c .cc .cpp .cxx .c++ .cu .hip .m .mm .s .asm .f .for .f90 .f95 .f03 .rc .ispc .swift .cppm .ixx
    """.split()
)
HEADER_SUFFIXES = frozenset(
    ".h .hh .hpp .hxx .h++ .cuh .inc .inl .ipp .tcc .tpp .txx .def .gen .fi".split()
)
SCRIPT_SUFFIXES = frozenset(".py .pl .sh .rb .js .lua".split())
CODE_SUFFIXES = SOURCE_SUFFIXES | HEADER_SUFFIXES

_GLOB_TOKEN = re.compile(r"(\*\*/?|[*?]|\[[!^]?[\w.-]+\])")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def posix(path: str | os.PathLike[str]) -> str:
    return os.fspath(path).replace(os.sep, "/")


@lookups.noted
def real(path: str | os.PathLike[str]) -> str:
    return posix(os.path.realpath(path))


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def join(base: str, path: str) -> str:
    whole = path if is_absolute(path) else f"{base}/{path}"
    if "/." in whole or "//" in whole or whole.endswith("/"):
        if whole.startswith("//"):  # which normpath would keep
            whole = "/" + whole.lstrip("/")
        return posixpath.normpath(whole)
    return whole


def name(path: str) -> str:
    return path.rpartition("/")[2]


def parent(path: str) -> str:
    folder, slash, _ = path.rpartition("/")
    return folder or slash


def parents(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        if path:
            yield path


def by_folder(items: Iterable[str]) -> dict[str, list[str]]:
    """The paths at or below each folder."""
    found: dict[str, list[str]] = {}
    for path in items:
        for folder in (path, *parents(path)):
            found.setdefault(folder, []).append(path)
    return found


def suffix(path: str) -> str:
    _, dot, ending = name(path).rpartition(".")
    return dot + ending.lower() if dot else ""


def is_within(path: str, folder: str) -> bool:
    if not path.startswith(folder):
        return False
    return len(path) == len(folder) or path[len(folder)] == "/" or folder == "/"


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(path, folder)


@lru_cache(maxsize=4096)
def glob_pattern(pattern: str) -> re.Pattern[str]:
    """`*` and `?` stay within one folder; `**/` crosses folders."""
    parts = _GLOB_TOKEN.split(re.sub(r"\*{3,}", "**", pattern))
    text = re.escape(parts[0])
    for token, literal in zip(parts[1::2], parts[2::2], strict=True):
        text += _WILDCARDS.get(token, token.replace("[!", "[^"))
        text += re.escape(literal)
    try:
        return re.compile(text + r"\Z", re.S)
    except re.error:  # a backwards range such as [z-a]
        return re.compile(re.escape(pattern) + r"\Z")


def matches(path: str, pattern: str) -> bool:
    """Whether the pattern matches the path or a folder above it."""
    regex = glob_pattern(pattern.rstrip("/"))
    return any(regex.match(candidate) for candidate in (path, *parents(path)))
