"""Setting and getting properties."""

from __future__ import annotations

from buildguard.analysis.interpreter.commands.targets import (
    FLAG_PROPERTIES,
    PATH_PROPERTIES,
    extend,
    items,
    locate,
)
from buildguard.analysis.interpreter.commands.variables import store_in_cache
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import Flags

_TRACKED = FLAG_PROPERTIES | PATH_PROPERTIES | {"LINK_LIBRARIES"}


def _key(ev: Evaluator, scope: str, owner: str, name: str) -> str:
    if scope == "DIRECTORY":
        owner = resolve(ev.frame.directory.source, owner or ".")
    return f"{scope}:{owner}:{name}"


def _store(
    ev: Evaluator, scope: str, owners: list[str], name: str, values: list[str], mode: str = ""
) -> None:
    table, model, directory = ev.variables.properties, ev.model, ev.frame.directory
    for owner in owners or [""]:
        key = _key(ev, scope, owner, name)
        old = table.find(key) if mode else ""
        ev.variables.put(
            table, key, (old or "") + (";" if old and mode == "APPEND" else "") + ";".join(values)
        )
        if scope == "TARGET" and (target := model.target(owner)):
            if name.removeprefix("INTERFACE_") in _TRACKED:
                extend(ev, target, name, values)
            elif name == "EXCLUDE_FROM_ALL" and values and values[0].isascii():
                target.in_default_build = not is_true(values[0])
        elif scope == "CACHE" and name == "VALUE":
            old = ev.lookup(f"CACHE{{{owner}}}") + ";" * (mode == "APPEND") if mode else ""
            store_in_cache(ev, owner, old + ";".join(values), forced=True)
    if name == "CMAKE_CONFIGURE_DEPENDS":
        model.configure_depends.update(
            resolve(directory.source, item) for item in items(ev, values)
        )
    elif scope == "DIRECTORY" and name == "INCLUDE_DIRECTORIES":
        directory.includes += items(ev, values)
    elif name in FLAG_PROPERTIES and scope in ("DIRECTORY", "SOURCE"):
        sources = tuple(locate(ev, item) for item in items(ev, owners)) if scope == "SOURCE" else ()
        text = (
            " ".join(f"-D{value}" for value in values)
            if name == "COMPILE_DEFINITIONS"
            else " ".join(values)
        )
        model.flags.append(Flags(text, ev.site(), sources=sources))
    elif scope == "SOURCE" and name in (
        "OBJECT_DEPENDS",
        "SYMBOLIC",
        "HEADER_FILE_ONLY",
        "GENERATED",
        "LANGUAGE",
    ):
        for item in items(ev, owners):
            properties = model.source_properties[locate(ev, item)]
            if any(map(is_true, values)):
                properties.setdefault(name, []).extend(items(ev, values))
            else:
                properties.pop(name, None)


def _set_property(ev: Evaluator, args: list[str]) -> None:
    at = args.index("PROPERTY")
    mode = next((arg for arg in args[1:at] if arg in ("APPEND", "APPEND_STRING")), "")
    _store(
        ev, args[0], [arg for arg in args[1:at] if arg != mode], args[at + 1], args[at + 2 :], mode
    )


def _set_properties(ev: Evaluator, args: list[str]) -> None:
    scope = {"set_target_properties": "TARGET", "set_directory_properties": "DIRECTORY"}.get(
        ev.command.name, "SOURCE"
    )
    at = args.index("PROPERTIES")
    for name, value in zip(args[at + 1 :: 2], args[at + 2 :: 2], strict=False):
        _store(ev, scope, args[:at], name, value.split(";"))


def _fetch(ev: Evaluator, scope: str, owner: str, name: str) -> str:
    target = ev.model.target(owner) if scope == "TARGET" else None
    if target and name in ("SOURCE_DIR", "BINARY_DIR"):
        return target.directory.source if name == "SOURCE_DIR" else target.directory.binary
    if target and target.properties.get(name):
        return ";".join(target.properties[name])
    if scope == "DIRECTORY" and name == "INCLUDE_DIRECTORIES":
        return ";".join(ev.frame.directory.includes)
    value = ev.variables.properties.find(_key(ev, scope, owner, name))
    return ev.holes.derived() if value is None else value


def _get_property(ev: Evaluator, args: list[str]) -> None:
    at = args.index("PROPERTY")
    value = _fetch(ev, args[1], args[2] if at > 2 else "", args[at + 1])
    ev.variables.set(args[0], ev.holes.derived(value) if args[at + 2 :] else value)


def _get_directory_property(ev: Evaluator, args: list[str]) -> None:
    ev.variables.set(
        args[0], _fetch(ev, "DIRECTORY", args[2] if args[1] == "DIRECTORY" else "", args[-1])
    )


HANDLERS: dict[str, Handler] = {
    "set_property": _set_property,
    "set_target_properties": _set_properties,
    "set_source_files_properties": _set_properties,
    "set_directory_properties": _set_properties,
    "get_property": _get_property,
    "get_directory_property": _get_directory_property,
    "get_target_property": lambda ev, args: ev.variables.set(
        args[0], _fetch(ev, "TARGET", args[1], args[2])
    ),
    "get_source_file_property": lambda ev, args: ev.variables.set(
        args[0], _fetch(ev, "SOURCE", args[1], args[-1])
    ),
    "get_cmake_property": lambda ev, args: ev.variables.set(
        args[0], _fetch(ev, "GLOBAL", "", args[1])
    ),
}
