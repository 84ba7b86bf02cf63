"""Paths as cmake_path() sees them: by their spelling alone, as C++'s std::filesystem does."""

from __future__ import annotations

import posixpath
import re

from buildguard.common import paths

_SLASHES = re.compile("//+")
_DOTS = (".", "..")


def generic(path: str) -> str:
    return _SLASHES.sub("/", path)


def filename(path: str) -> str:
    return path.rpartition("/")[2]


def folder(path: str) -> str:
    """With its closing slash."""
    return path.removesuffix(filename(path))


def parent(path: str) -> str:
    start = folder(path)
    return start.rstrip("/") or start[:1]


def extension(path: str) -> str:
    """From the first dot, unless that begins the name."""
    name = filename(path)
    _, dot, rest = name[1:].partition(".")
    return "" if name in _DOTS else dot + rest


def last_extension(path: str) -> str:
    return "." + path.rpartition(".")[2] if extension(path) else ""


def stem(path: str) -> str:
    return filename(path).removesuffix(extension(path))


def longest_stem(path: str) -> str:
    return filename(path).removesuffix(last_extension(path))


def joined(path: str, *others: str) -> str:
    for other in others:
        path = other if paths.is_absolute(other) else posixpath.join(path, other)
    return path


def normal(path: str) -> str:
    """Unlike Python's, it keeps the slash that marks a folder."""
    if not path:
        return ""
    short = posixpath.normpath(generic(path))
    names_folder = filename(path) in ("", *_DOTS)
    return f"{short}/" if names_folder and filename(short) not in ("", *_DOTS) else short
