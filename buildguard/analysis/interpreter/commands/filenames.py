"""Commands that take paths apart and put them together."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.values import UNKNOWN, Hole
from buildguard.common import paths


def _stem(path: str) -> str:
    name = paths.name(path)
    return name[:1] + name[1:].partition(".")[0]


_PARTS: dict[str, Callable[[str], str]] = {
    "DIRECTORY": lambda path: paths.parent(path.rstrip("/")),
    "NAME": paths.name,
    "NAME_WE": _stem,
    "EXT": lambda path: paths.name(path)[len(_stem(path)) :],
    "NAME_WLE": lambda path: posixpath.splitext(paths.name(path))[0],
    "LAST_EXT": lambda path: posixpath.splitext(path)[1],
}
_SAME = {
    "PATH": "DIRECTORY",
    "PARENT_PATH": "DIRECTORY",
    "FILENAME": "NAME",
    "STEM": "NAME_WE",
    "EXTENSION": "EXT",
}


def map_path(ev: Evaluator, function: Callable[[str], str], path: str) -> str:
    """Path functions work around unknown parts, unless the whole path is unknown."""
    variants = ev.holes.variants(path)
    results = [ev.holes.derived(v) if ev.holes.lone(v) else function(v) for v in variants]
    if variants == [path]:
        return results[0]
    return ev.holes.add(Hole("derived", options=tuple(dict.fromkeys(results)), inputs=(path,)))


def absolute(ev: Evaluator, path: str, args: list[str], keyword: str) -> str:
    base = args[args.index(keyword) + 1] if keyword in args else ev.frame.directory.source
    hole = ev.holes.lone(path)
    return (
        path if hole and not hole.options else map_path(ev, lambda text: resolve(base, text), path)
    )


def relative(ev: Evaluator, path: str, folder: str) -> str:
    folder = ev.holes.variants(folder)[0]

    def one(text: str) -> str:
        if text[:1] == folder[:1] and text and (text[0] >= UNKNOWN or paths.is_absolute(text)):
            return "" if text == folder else paths.relative("/" + text, "/" + folder)
        return ev.holes.derived(text, folder)

    return map_path(ev, one, path)


def _get_filename_component(ev: Evaluator, args: list[str]) -> None:
    name, path, mode = args[:3]
    if mode in ("ABSOLUTE", "REALPATH"):
        ev.variables.set(name, absolute(ev, path, args, "BASE_DIR"))
    else:
        ev.variables.set(
            name, map_path(ev, _PARTS.get(_SAME.get(mode, mode), ev.holes.derived), path)
        )


def _cmake_path(ev: Evaluator, args: list[str]) -> None:
    mode, name, rest = args[0], args[1], args[2:]
    path, output = ev.variables.get(name), name
    if "OUTPUT_VARIABLE" in rest:
        at = rest.index("OUTPUT_VARIABLE")
        output, rest = rest[at + 1], rest[:at] + rest[at + 2 :]
    if mode == "SET":
        result = rest[-1]
    elif mode == "GET":
        part = _SAME.get(rest[0], "")
        part = (
            {"NAME_WE": "NAME_WLE", "EXT": "LAST_EXT"}.get(part, part)
            if "LAST_ONLY" in rest
            else part
        )
        output, result = rest[-1], map_path(ev, _PARTS.get(part, ev.holes.derived), path)
    elif mode in ("APPEND", "APPEND_STRING"):
        start = ev.variables.find(name) or ""
        result = posixpath.join(start, *rest) if mode == "APPEND" else start + "".join(rest)
    elif mode == "ABSOLUTE_PATH":
        result = absolute(ev, path, rest, "BASE_DIRECTORY")
    elif mode == "RELATIVE_PATH":
        result = relative(ev, path, rest[1] if rest else ev.frame.directory.source)
    elif mode in ("REPLACE_EXTENSION", "REMOVE_EXTENSION"):
        ending = "." + rest[-1].lstrip(".") if mode == "REPLACE_EXTENSION" else ""
        cut = _PARTS["LAST_EXT" if "LAST_ONLY" in rest else "EXT"]
        result = map_path(ev, lambda text: text.removesuffix(cut(text)) + ending, path)
    elif mode in ("REPLACE_FILENAME", "REMOVE_FILENAME"):
        result = map_path(
            ev, lambda text: text.removesuffix(paths.name(text)) + "".join(rest), path
        )
    elif mode == "NORMAL_PATH":
        result = map_path(ev, posixpath.normpath, path)
    else:
        output, result = args[-1], path if mode == "NATIVE_PATH" else ev.holes.derived(path)
    ev.variables.set(output, result)


HANDLERS: dict[str, Handler] = {
    "get_filename_component": _get_filename_component,
    "cmake_path": _cmake_path,
}
