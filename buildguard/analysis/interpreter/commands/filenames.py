"""Commands that take paths apart and put them together."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.values import UNKNOWN, Hole
from buildguard.common import paths


def _directory(path: str) -> str:
    return paths.parent(path.rstrip("/"))


def _stem(path: str) -> str:
    name = paths.name(path)
    return name[:1] + name[1:].partition(".")[0]


def _extension(path: str) -> str:
    return paths.name(path).removeprefix(_stem(path))


def _longest_stem(path: str) -> str:
    return posixpath.splitext(paths.name(path))[0]


def _last_extension(path: str) -> str:
    return posixpath.splitext(path)[1]


# For cmake_path(GET), without and with LAST_ONLY, and for get_filename_component().
_PARTS: dict[str, Callable[[str], str]] = {
    "PATH": _directory,
    "PARENT_PATH": _directory,
    "FILENAME": paths.name,
    "STEM": _stem,
    "EXTENSION": _extension,
}
_LAST_ONLY_PARTS = _PARTS | {"STEM": _longest_stem, "EXTENSION": _last_extension}
_COMPONENTS = _PARTS | {
    "DIRECTORY": _directory,
    "NAME": paths.name,
    "NAME_WE": _stem,
    "EXT": _extension,
    "NAME_WLE": _longest_stem,
    "LAST_EXT": _last_extension,
}


def _map_path(ev: Evaluator, function: Callable[[str], str], path: str) -> str:
    """Path functions work around unknown parts, unless the whole path is unknown."""
    holes = ev.holes
    variants = holes.variants(path)
    results = [holes.derived(text) if holes.lone(text) else function(text) for text in variants]
    if variants == [path]:
        return results[0]
    return holes.add(Hole("derived", options=tuple(dict.fromkeys(results)), inputs=(path,)))


def absolute(ev: Evaluator, path: str, args: list[str], base_keyword: str) -> str:
    base = ev.frame.directory.source
    if base_keyword in args:
        base = args[args.index(base_keyword) + 1]
    hole = ev.holes.lone(path)
    if hole and not hole.options:
        return path
    return _map_path(ev, lambda text: resolve(base, text), path)


def relative(ev: Evaluator, path: str, folder: str) -> str:
    folder = ev.holes.variants(folder)[0]

    def from_folder(text: str) -> str:
        is_rooted = text[:1] >= UNKNOWN or paths.is_absolute(text)
        if not is_rooted or text[:1] != folder[:1]:
            return ev.holes.derived(text, folder)
        return "" if text == folder else paths.relative("/" + text, "/" + folder)

    return _map_path(ev, from_folder, path)


def _get_filename_component(ev: Evaluator, args: list[str]) -> None:
    output, path, mode = args[:3]
    if mode in ("ABSOLUTE", "REALPATH"):
        result = absolute(ev, path, args, "BASE_DIR")
    else:
        result = _map_path(ev, _COMPONENTS.get(mode, ev.holes.derived), path)
    ev.variables.set(output, result)


def _cmake_path(ev: Evaluator, args: list[str]) -> None:
    mode, name, *rest = args
    path = ev.variables.get(name)
    output = name
    if "OUTPUT_VARIABLE" in rest:
        index = rest.index("OUTPUT_VARIABLE")
        output = rest[index + 1]
        del rest[index : index + 2]
    if mode == "GET":
        parts = _LAST_ONLY_PARTS if "LAST_ONLY" in rest else _PARTS
        part = _map_path(ev, parts.get(rest[0], ev.holes.derived), path)
        ev.variables.set(rest[-1], part)
    elif mode in ("APPEND", "APPEND_STRING"):
        start = ev.variables.find(name) or ""
        joined = posixpath.join(start, *rest) if mode == "APPEND" else start + "".join(rest)
        ev.variables.set(output, joined)
    elif (edited := _edited_path(ev, mode, path, rest)) is not None:
        ev.variables.set(output, edited)
    else:
        ev.variables.set(args[-1], path if mode == "NATIVE_PATH" else ev.holes.derived(path))


def _edited_path(ev: Evaluator, mode: str, path: str, args: list[str]) -> str | None:
    """None for the modes of cmake_path() that do not edit."""
    match mode:
        case "SET":
            return args[-1]
        case "ABSOLUTE_PATH":
            return absolute(ev, path, args, "BASE_DIRECTORY")
        case "RELATIVE_PATH":
            return relative(ev, path, args[1] if args else ev.frame.directory.source)
        case "REPLACE_EXTENSION" | "REMOVE_EXTENSION":
            old = _last_extension if "LAST_ONLY" in args else _extension
            new = "." + args[-1].lstrip(".") if mode == "REPLACE_EXTENSION" else ""
            return _with_ending(ev, path, old, new)
        case "REPLACE_FILENAME" | "REMOVE_FILENAME":
            return _with_ending(ev, path, paths.name, "".join(args))
        case "NORMAL_PATH":
            return _map_path(ev, posixpath.normpath, path)
    return None


def _with_ending(ev: Evaluator, path: str, old_ending: Callable[[str], str], new: str) -> str:
    return _map_path(ev, lambda text: text.removesuffix(old_ending(text)) + new, path)


HANDLERS: dict[str, Handler] = {
    "get_filename_component": _get_filename_component,
    "cmake_path": _cmake_path,
}
