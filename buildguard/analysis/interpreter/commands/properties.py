"""Setting and getting properties."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.analysis.interpreter.commands.targets import (
    FLAG_PROPERTIES,
    PATH_PROPERTIES,
    as_definitions,
    extend_property,
    locate,
    note_installed,
    possible_items,
)
from buildguard.analysis.interpreter.commands.variables import store_in_cache
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import Flags, Target
from buildguard.analysis.model.values import is_known
from buildguard.syntax.keywords import words

_TARGET_PROPERTIES = FLAG_PROPERTIES | PATH_PROPERTIES | {"LINK_LIBRARIES"}
_SOURCE_PROPERTIES = words("OBJECT_DEPENDS SYMBOLIC HEADER_FILE_ONLY GENERATED LANGUAGE")
_APPENDED_BY_FIXES = words("LINK_DEPENDS OBJECT_DEPENDS COMPILE_OPTIONS")
_WITHOUT_DEFAULT = words("OUTPUT_NAME PREFIX SUFFIX")
_SCOPE_OF_COMMAND = {"set_target_properties": "TARGET", "set_directory_properties": "DIRECTORY"}
_SEPARATORS = {"APPEND": ";", "APPEND_STRING": ""}


class _Setting(NamedTuple):
    scope: str  # as set_property() names it
    owners: list[str]
    name: str
    values: list[str]
    append_mode: str = ""  # APPEND or APPEND_STRING


def property_key(scope: str, owner: str, name: str) -> str:
    return f"{scope}:{owner}:{name}"


def _key(ev: Evaluator, scope: str, owner: str, name: str) -> str:
    if scope == "DIRECTORY":
        owner = resolve(ev.frame.directory.source, owner or ".")
    elif scope == "TARGET":
        owner = ev.model.aliases.get(owner, owner)
    return property_key(scope, owner, name)


def _store(ev: Evaluator, setting: _Setting) -> None:
    for owner in setting.owners or [""]:
        _store_text(ev, setting, owner)
        if setting.scope == "TARGET" and (target := ev.model.target(owner)):
            _apply_to_target(ev, setting, target)
        elif setting.name == "LINK_DEPENDS":
            ev.model.unowned_link_depends += possible_items(ev, setting.values)
        elif setting.scope == "CACHE" and setting.name == "VALUE":
            _apply_to_cache(ev, setting, owner)
    _apply_to_build(ev, setting)
    if setting.name in _APPENDED_BY_FIXES and not setting.append_mode:
        owners = _sources(ev, setting) if setting.scope == "SOURCE" else setting.owners
        ev.model.replacers |= {(owner, setting.name): ev.site() for owner in owners}


def _store_text(ev: Evaluator, setting: _Setting, owner: str) -> None:
    table = ev.variables.properties
    key = _key(ev, setting.scope, owner, setting.name)
    text = ";".join(setting.values)
    if setting.append_mode and (old := table.find(key)):
        text = old + _SEPARATORS[setting.append_mode] + text
    ev.variables.put(table, key, text)


def _apply_to_target(ev: Evaluator, setting: _Setting, target: Target) -> None:
    values = setting.values
    if setting.name.removeprefix("INTERFACE_") in _TARGET_PROPERTIES:
        extend_property(ev, target, setting.name, values)
    elif setting.name == "EXCLUDE_FROM_ALL" and values and values[0].isascii():
        target.in_default_build = not is_true(values[0])
    elif setting.name == "PUBLIC_HEADER":
        note_installed(ev, values)
    elif setting.name == "RUNTIME_OUTPUT_DIRECTORY":
        target.output_folder = "".join(values)
    elif setting.name in ("OUTPUT_NAME", "RUNTIME_OUTPUT_NAME"):
        target.output_name = "".join(values)
    elif setting.name.startswith("LINK_FLAGS_"):
        flags = Flags(" ".join(values), ev.site(), target.name, for_linker=True)
        ev.model.other_link_flags.append(flags)


def _apply_to_cache(ev: Evaluator, setting: _Setting, entry: str) -> None:
    text = ";".join(setting.values)
    if setting.append_mode:
        text = ev.lookup(f"CACHE{{{entry}}}") + _SEPARATORS[setting.append_mode] + text
    store_in_cache(ev, entry, text, forced=True)


def _apply_to_build(ev: Evaluator, setting: _Setting) -> None:
    """Enter in the model what a property of a directory or of sources means for the build."""
    scope = setting.scope
    name = setting.name
    values = setting.values
    directory = ev.frame.directory
    if name == "CMAKE_CONFIGURE_DEPENDS":
        for item in possible_items(ev, values):
            ev.model.configure_depends.add(resolve(directory.source, item))
    elif scope == "DIRECTORY" and name == "INCLUDE_DIRECTORIES":
        directory.includes += possible_items(ev, values)
    elif scope in ("DIRECTORY", "SOURCE") and name in FLAG_PROPERTIES:
        sources = _sources(ev, setting) if scope == "SOURCE" else ()
        text = as_definitions(values) if name == "COMPILE_DEFINITIONS" else " ".join(values)
        ev.model.flags.append(Flags(text, ev.site(), sources=sources))
    elif scope == "SOURCE" and name in _SOURCE_PROPERTIES:
        _apply_to_sources(ev, setting)


def _sources(ev: Evaluator, setting: _Setting) -> tuple[str, ...]:
    return tuple(locate(ev, item) for item in possible_items(ev, setting.owners))


def _apply_to_sources(ev: Evaluator, setting: _Setting) -> None:
    for source in _sources(ev, setting):
        properties = ev.model.source_properties[source]
        if any(map(is_true, setting.values)):
            properties.setdefault(setting.name, []).extend(possible_items(ev, setting.values))
        else:
            properties.pop(setting.name, None)


def _set_property(ev: Evaluator, args: list[str]) -> None:
    keyword = args.index("PROPERTY")
    subjects = args[1:keyword]
    append_mode = next((arg for arg in subjects if arg in _SEPARATORS), "")
    owners = [arg for arg in subjects if arg != append_mode]
    name, *values = args[keyword + 1 :]
    _store(ev, _Setting(args[0], owners, name, values, append_mode))


def _set_properties(ev: Evaluator, args: list[str]) -> None:
    scope = _SCOPE_OF_COMMAND.get(ev.built_in, "SOURCE")
    keyword = args.index("PROPERTIES")
    owners = args[:keyword]
    pairs = args[keyword + 1 :]
    for name, value in zip(pairs[::2], pairs[1::2], strict=False):
        _store(ev, _Setting(scope, owners, name, value.split(";")))


def _fetch(ev: Evaluator, scope: str, owner: str, name: str) -> str:
    if scope == "TARGET" and (target := ev.model.target(owner)):
        if name == "SOURCE_DIR":
            return target.directory.source
        if name == "BINARY_DIR":
            return target.directory.binary
        if name == "NAME" and is_known(target.name):
            return target.name
        if name == "TYPE" and target.type_name:
            return target.type_name
        if name == "IMPORTED" and target.type_name:
            return "FALSE"
        if values := target.properties.get(name):
            return ";".join(values)
    if scope == "DIRECTORY" and name == "INCLUDE_DIRECTORIES":
        return ";".join(ev.frame.directory.includes)
    value = ev.variables.properties.find(_key(ev, scope, owner, name))
    return ev.holes.derived() if value is None else value


def _get_property(ev: Evaluator, args: list[str]) -> None:
    output, scope = args[:2]
    keyword = args.index("PROPERTY")
    owner = args[2] if keyword > 2 else ""
    name, *questions = args[keyword + 1 :]  # such as SET or DEFINED
    value = _fetch(ev, scope, owner, name)
    ev.variables.set(output, ev.holes.derived(value) if questions else value)


def _get_directory_property(ev: Evaluator, args: list[str]) -> None:
    folder = args[2] if args[1] == "DIRECTORY" else ""
    ev.variables.set(args[0], _fetch(ev, "DIRECTORY", folder, name=args[-1]))


def _get_target_property(ev: Evaluator, args: list[str]) -> None:
    output, target, name = args[:3]
    if _is_surely_unset(ev, target, name):
        ev.variables.set(output, f"{output}-NOTFOUND")
    else:
        ev.variables.set(output, _fetch(ev, "TARGET", target, name))


def _is_surely_unset(ev: Evaluator, owner: str, name: str) -> bool:
    target = ev.model.target(owner)
    if name not in _WITHOUT_DEFAULT or not target or not target.type_name:
        return False
    return ev.variables.properties.find(property_key("TARGET", target.name, name)) is None


def _get_source_file_property(ev: Evaluator, args: list[str]) -> None:
    output, source = args[:2]
    ev.variables.set(output, _fetch(ev, "SOURCE", source, name=args[-1]))


def _get_cmake_property(ev: Evaluator, args: list[str]) -> None:
    output, name = args[:2]
    ev.variables.set(output, _fetch(ev, "GLOBAL", "", name))


HANDLERS: dict[str, Handler] = {
    "set_property": _set_property,
    "set_target_properties": _set_properties,
    "set_source_files_properties": _set_properties,
    "set_directory_properties": _set_properties,
    "get_property": _get_property,
    "get_directory_property": _get_directory_property,
    "get_target_property": _get_target_property,
    "get_source_file_property": _get_source_file_property,
    "get_cmake_property": _get_cmake_property,
}
