"""Commands that take paths apart and put them together."""

from __future__ import annotations

from collections.abc import Callable

from buildguard.analysis.interpreter.commands import path_parts
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.variables import ABSENT, UNSET
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.values import UNKNOWN, Hole, is_known
from buildguard.common import paths


def with_forward_slashes(path: str) -> str:
    """And without a closing one. Two at the start name a server, and stay."""
    slashed = path.replace("\\", "/")
    single = slashed[:1] + path_parts.generic(slashed[1:])
    return single[:1] + single[1:].removesuffix("/")


def _directory(path: str) -> str:
    folder = path_parts.parent(with_forward_slashes(path))
    is_drive = folder[1:] == ":"
    return f"{folder}/" if is_drive else folder


def _name_before_dots(path: str) -> str:
    return paths.name(path).partition(".")[0]


def _name_before_last_dot(path: str) -> str:
    return paths.name(path).rsplit(".", 1)[0]


# Unlike cmake_path(), get_filename_component() takes `.profile` for an extension.
_COMPONENTS: dict[str, Callable[[str], str]] = {
    "DIRECTORY": _directory,
    "PATH": _directory,
    "NAME": paths.name,
    "NAME_WE": _name_before_dots,
    "NAME_WLE": _name_before_last_dot,
    "EXT": lambda path: paths.name(path).removeprefix(_name_before_dots(path)),
    "LAST_EXT": lambda path: paths.name(path).removeprefix(_name_before_last_dot(path)),
}
# For cmake_path(GET), without and with LAST_ONLY.
_PARTS: dict[str, Callable[[str], str]] = {
    "PARENT_PATH": lambda path: path_parts.generic(path_parts.parent(path)),
    "FILENAME": path_parts.filename,
    "STEM": path_parts.stem,
    "EXTENSION": path_parts.extension,
}
_LAST_ONLY_PARTS = _PARTS | {
    "STEM": path_parts.longest_stem,
    "EXTENSION": path_parts.last_extension,
}


def _map_path(ev: Evaluator, function: Callable[[str], str], path: str) -> str:
    """Path functions work around unknown parts, unless the whole path is unknown."""
    holes = ev.holes
    variants = holes.variants(path)
    results = [holes.derived(text) if holes.lone(text) else function(text) for text in variants]
    if variants == [path]:
        return results[0]
    return holes.add(Hole("derived", options=tuple(dict.fromkeys(results)), inputs=(path,)))


def _shortened(ev: Evaluator, path: str, short: str) -> str:
    """A `..` does not undo an unknown part, which may be several folders."""
    return ev.holes.derived(path) if is_known(short) and not is_known(path) else short


def _base_folder(ev: Evaluator, args: list[str], keyword: str) -> str:
    return args[args.index(keyword) + 1] if keyword in args else ev.frame.directory.source


def absolute(ev: Evaluator, path: str, args: list[str], base_keyword: str) -> str:
    base = _base_folder(ev, args, base_keyword)
    hole = ev.holes.lone(path)
    if hole and not hole.options:
        return path
    return _map_path(ev, lambda text: _shortened(ev, text, resolve(base, text)), path)


def relative(ev: Evaluator, path: str, folder: str) -> str:
    folder = ev.holes.variants(folder)[0]

    def from_folder(text: str) -> str:
        is_rooted = text[:1] >= UNKNOWN or paths.is_absolute(text)
        if not is_rooted or text[:1] != folder[:1]:
            return ev.holes.derived(text, folder)
        way = paths.relative("/" + text, "/" + folder)
        if way == ".":
            return ""
        return f"{way}/" if paths.name(way) == ".." else way

    return _map_path(ev, from_folder, path)


def _get_filename_component(ev: Evaluator, args: list[str]) -> None:
    output, path, mode = args[:3]
    if mode in ("ABSOLUTE", "REALPATH"):
        result = absolute(ev, path, args, "BASE_DIR")
    else:
        result = _map_path(ev, _COMPONENTS.get(mode, ev.holes.derived), path)
    if "CACHE" in args[3:]:
        _keep_first_value(ev, output, result)
    else:
        ev.variables.set(output, result)
    if "PROGRAM_ARGS" in args:
        ev.variables.set(args[args.index("PROGRAM_ARGS") + 1], ev.holes.derived(path))


def _keep_first_value(ev: Evaluator, name: str, value: str) -> None:
    old = ev.variables.find(name)
    if old is None or old is ABSENT or not is_known(old) or old.endswith("NOTFOUND"):
        ev.variables.put(ev.variables.cache, name, value)
        ev.variables.set(name, UNSET)


def _cmake_path(ev: Evaluator, args: list[str]) -> None:
    mode, name, *rest = args
    output = name
    if "OUTPUT_VARIABLE" in rest:
        index = rest.index("OUTPUT_VARIABLE")
        output = rest[index + 1]
        del rest[index : index + 2]
    normalizes = mode == "NORMAL_PATH" or "NORMALIZE" in rest
    rest = [word for word in rest if word != "NORMALIZE"]
    result = _edited_path(ev, mode, name, rest)
    if result is None:
        output = rest[-1]
        result = _answer_about_path(ev, mode, name, rest)
    if normalizes:
        result = _map_path(ev, lambda text: _shortened(ev, text, path_parts.normal(text)), result)
    ev.variables.set(output, result)


def _answer_about_path(ev: Evaluator, mode: str, name: str, args: list[str]) -> str:
    if mode in ("CONVERT", "COMPARE"):  # these take a path, and not a variable's name
        return ev.holes.derived(name, *args)
    path = ev.variables.get(name)
    if mode == "GET":
        parts = _LAST_ONLY_PARTS if "LAST_ONLY" in args else _PARTS
        return _map_path(ev, parts.get(args[0], ev.holes.derived), path)
    return path if mode == "NATIVE_PATH" else ev.holes.derived(path)


def _edited_path(ev: Evaluator, mode: str, name: str, args: list[str]) -> str | None:
    """None for the modes of cmake_path() that do not edit."""
    path = ev.variables.get(name)
    match mode:
        case "SET":
            return path_parts.generic(args[-1])
        case "NORMAL_PATH":
            return path
        case "APPEND":
            return path_parts.generic(path_parts.joined(ev.variables.find(name) or "", *args))
        case "APPEND_STRING":
            return (ev.variables.find(name) or "") + "".join(args)
        case "ABSOLUTE_PATH":
            return _made_absolute(ev, path, _base_folder(ev, args, "BASE_DIRECTORY"))
        case "RELATIVE_PATH":
            return _made_relative(ev, path, _base_folder(ev, args, "BASE_DIRECTORY"))
        case "REPLACE_EXTENSION" | "REMOVE_EXTENSION":
            return _with_extension(ev, path, args)
        case "REMOVE_FILENAME":
            return _map_path(ev, path_parts.folder, path)
        case "REPLACE_FILENAME":
            return _map_path(ev, lambda text: _with_filename(text, "".join(args)), path)
    return None


def _made_absolute(ev: Evaluator, path: str, base: str) -> str:
    def below_base(text: str) -> str:
        is_rooted = text[:1] >= UNKNOWN or paths.is_absolute(text)
        return text if is_rooted else path_parts.generic(path_parts.joined(base, text))

    hole = ev.holes.lone(path)
    return path if hole and not hole.options else _map_path(ev, below_base, path)


def _made_relative(ev: Evaluator, path: str, base: str) -> str:
    def as_cmake_path_spells_it(way: str) -> str:
        return way.removesuffix("/") if way.endswith("../") else way or "."

    way = _map_path(ev, as_cmake_path_spells_it, relative(ev, path, base))
    # CMake compares the two as they are spelled, and we have tidied them.
    is_tidy = all(path_parts.normal(text) == text.rstrip("/") for text in (path, base))
    return way if is_tidy else ev.holes.add(Hole("derived", options=(way,), inputs=(path, base)))


def _with_filename(path: str, name: str) -> str:
    return path_parts.joined(path_parts.folder(path), name) if path_parts.filename(path) else path


def _with_extension(ev: Evaluator, path: str, args: list[str]) -> str:
    old = path_parts.last_extension if "LAST_ONLY" in args else path_parts.extension
    new = "".join(word for word in args if word != "LAST_ONLY")
    if new and not new.startswith("."):
        new = f".{new}"
    return _map_path(ev, lambda text: text.removesuffix(old(text)) + new, path)


HANDLERS: dict[str, Handler] = {
    "get_filename_component": _get_filename_component,
    "cmake_path": _cmake_path,
}
