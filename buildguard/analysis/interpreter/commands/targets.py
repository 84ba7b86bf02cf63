"""Commands that declare targets, and their sources, include paths and flags."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler, Listed
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import without_generator_expressions
from buildguard.analysis.model.project_model import (
    Flags,
    GlobbedSource,
    Installed,
    Target,
    TargetKind,
)
from buildguard.analysis.model.values import split_list
from buildguard.common import limits, paths
from buildguard.syntax.keywords import Keywords, words

FLAG_PROPERTIES = words("COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS LINK_OPTIONS LINK_FLAGS")
PATH_PROPERTIES = words(
    "SOURCES INCLUDE_DIRECTORIES PRECOMPILE_HEADERS LINK_DEPENDS OBJECT_DEPENDS IMPORTED_LOCATION "
    "LINK_DIRECTORIES"
)
_LIBRARY_KINDS = {name: TargetKind(name) for name in words("SHARED MODULE STATIC OBJECT")}
_TYPE_NAMES = {kind: f"{name}_LIBRARY" for name, kind in _LIBRARY_KINDS.items()}
_TYPE_NAMES[TargetKind.EXECUTABLE] = "EXECUTABLE"
_SCOPES = words("PRIVATE PUBLIC INTERFACE LINK_PRIVATE LINK_PUBLIC")
_EXPORTED_SCOPES = words("PUBLIC INTERFACE LINK_PUBLIC")
_FILE_SET_KEYWORDS = words("BASE_DIRS FILES TYPE FILE_SET")
_MODIFIERS = _FILE_SET_KEYWORDS | words(
    "STATIC SHARED MODULE OBJECT INTERFACE UNKNOWN WIN32 MACOSX_BUNDLE EXCLUDE_FROM_ALL "
    "SYSTEM BEFORE AFTER HEADERS debug optimized general"
)


def possible_items(ev: Evaluator, args: list[str]) -> list[str]:
    """Everything that the arguments may list, in any configuration."""
    text = ";".join(args)
    ev.work += len(args) >> 2
    if text.isascii() and "$<" not in text:
        return split_list(text)
    if text != ev.last_listed.text:  # it mostly goes into two properties, or to two commands
        ev.last_listed = Listed(text, _undecided_items(ev, args))
    ev.work += len(ev.last_listed.items) >> 3
    return list(ev.last_listed.items)


def _undecided_items(ev: Evaluator, args: list[str]) -> list[str]:
    text = ";".join(ev.holes.spread(args))
    ev.work += text.count(";") >> 3
    items = ev.holes.spread(split_list(without_generator_expressions(text)))
    variants: list[str] = []
    for item in items:
        variants += (item,) if item.isascii() else ev.holes.variants(item)
    return [part for part in ";".join(variants).split(";") if part]


def locate(ev: Evaluator, name: str) -> str:
    """CMake looks for a relative source in the source folder, then in the build folder."""
    directory = ev.frame.directory
    path = resolve(directory.source, name)
    if path == name or ev.tree.is_file(path) or ev.model.is_touched(path):
        return path
    built = resolve(directory.binary, name)
    if not ev.model.is_touched(built):
        ev.model.either_tree[built] = path
    return built


def note_installed(ev: Evaluator, args: list[str]) -> None:
    ev.model.installs += [Installed(name, ev.command) for name in possible_items(ev, args)]


def as_definitions(macros: Iterable[str]) -> str:
    return " ".join(f"-D{macro}" for macro in macros)


def extend_property(ev: Evaluator, target: Target, name: str, values: list[str]) -> None:
    plain_name = name.removeprefix("INTERFACE_")
    if plain_name in FLAG_PROPERTIES:
        _add_flags(ev, target, name, values)
        return
    items = [item for item in possible_items(ev, values) if item not in _MODIFIERS]
    if plain_name == "SOURCES":
        _note_globbed(ev, target, items)
    elif plain_name == "LINK_LIBRARIES":
        _note_options_among(ev, items, target.name, public=name != plain_name)
    items = _as_stored(ev, plain_name, items)
    if ev.assumed and items and name in ("SOURCES", "INCLUDE_DIRECTORIES", "LINK_LIBRARIES"):
        for_linker = name != "INCLUDE_DIRECTORIES"
        ev.model.switched.append(Flags("", ev.site(), target.name, for_linker=for_linker))
    if plain_name == "INCLUDE_DIRECTORIES":
        ev.model.note_include(items, ev.site())
    if name == "INCLUDE_DIRECTORIES" and "BEFORE" in values:
        name = "FIRST_INCLUDE_DIRECTORIES"
    target.properties[name] += items


def _add_flags(ev: Evaluator, target: Target, name: str, values: list[str]) -> None:
    if "DEFINITIONS" in name:
        text = as_definitions(value.removeprefix("-D") for value in values)
    else:
        text = " ".join(values)
    flags = Flags(
        text,
        ev.site(),
        target.name,
        public=name.startswith("INTERFACE_"),
        deduplicated="FLAGS" not in name,
        for_linker="LINK" in name,
    )
    ev.model.flags.append(flags)


def _note_globbed(ev: Evaluator, target: Target, sources: list[str]) -> None:
    for source in sources:
        if glob := ev.globbed.get(source):
            path = resolve(ev.frame.directory.source, source)
            ev.model.globbed_sources.append(GlobbedSource(glob, path, target))


def _note_options_among(
    ev: Evaluator, libraries: list[str], target: str = "", public: bool = False
) -> None:
    text = " ".join(libraries)
    if text.startswith("-") or " -" in text:
        flags = Flags(text, ev.site(), target, public=public, for_linker=True)
        ev.model.other_link_flags.append(flags)


def _as_stored(ev: Evaluator, name: str, items: list[str]) -> list[str]:
    if name == "SOURCES":
        return [locate(ev, item) for item in items]
    if name in PATH_PROPERTIES:
        base = ev.frame.directory.source
        # A precompiled header may be given as <name> or "name", for the compiler to find.
        return [item if item[0] in '<"' else resolve(base, item) for item in items]
    return items


def declare(ev: Evaluator, name: str, *, compiled: bool, in_default_build: bool) -> Target:
    """The arms of a condition may each declare the same target."""
    ev.work += limits.WORK_PER_STEP
    in_default_build = in_default_build and ev.frame.directory.in_default_build
    site = ev.site()
    if name not in ev.model.targets:
        ev.model.targets[name] = Target(name, site, compiled, in_default_build)
    target = ev.model.targets[name]
    target.compiled |= compiled
    target.in_default_build |= in_default_build
    return target


def _add_target(ev: Evaluator, args: list[str]) -> None:
    name, *rest = args
    kind = rest[0] if rest else ""
    if kind == "ALIAS":
        ev.model.aliases[name] = rest[1]
        return
    is_imported = "IMPORTED" in args[:3]
    target = declare(
        ev,
        name,
        compiled=not is_imported and kind != "INTERFACE",
        in_default_build="EXCLUDE_FROM_ALL" not in args,
    )
    if is_imported:
        target.kind = TargetKind.OTHER
        target.type_name = ""
        return
    if "executable" in ev.built_in:
        target.kind = TargetKind.EXECUTABLE
        target.output_folder = _folder_for_programs(ev)
    else:
        target.kind = _LIBRARY_KINDS.get(kind, TargetKind.OTHER)
    type_name = _TYPE_NAMES.get(target.kind, "")
    target.type_name = type_name if target.type_name in (None, type_name) else ""
    extend_property(ev, target, "SOURCES", rest)


def _folder_for_programs(ev: Evaluator) -> str:
    find = ev.variables.find
    return find("CMAKE_RUNTIME_OUTPUT_DIRECTORY") or find("EXECUTABLE_OUTPUT_PATH") or ""


def add_wrapped_target(ev: Evaluator, args: list[str]) -> None:
    """cuda_add_library(), pybind11_add_module() and the like."""
    name, *rest = args
    items = possible_items(ev, rest)
    sources = [item for item in items if paths.suffix(item) in paths.CODE_SUFFIXES]
    _add_target(ev, [name, *sources])


def _add_to_target(name: str, ev: Evaluator, args: list[str]) -> None:
    """target_sources() and its kin. `name` is the property that the command adds to."""
    target = ev.model.target(args[0])
    if not target:
        target = declare(ev, args[0], compiled=False, in_default_build=False)
    if _SCOPES.isdisjoint(args):
        if len(args) > 1:
            _add_in_scope(ev, target, name, "", args[1:])
        return
    goes_first = name == "INCLUDE_DIRECTORIES" and "BEFORE" in args
    for section in Keywords(args[1:], _SCOPES).sections:
        values = [*section.values, "BEFORE"] if goes_first else section.values
        if values:
            _add_in_scope(ev, target, name, section.keyword, values)


def _add_in_scope(ev: Evaluator, target: Target, name: str, scope: str, values: list[str]) -> None:
    if scope != "INTERFACE":
        extend_property(ev, target, name, values)
    if scope in _EXPORTED_SCOPES or (not scope and name == "LINK_LIBRARIES"):
        extend_property(ev, target, f"INTERFACE_{name}", values)
    if "FILE_SET" in values and scope in _EXPORTED_SCOPES:
        note_installed(ev, values)
    if "BASE_DIRS" in values:
        folders = Keywords(values, _FILE_SET_KEYWORDS).all("BASE_DIRS")
        extend_property(ev, target, "INCLUDE_DIRECTORIES", folders)
        extend_property(ev, target, "INTERFACE_INCLUDE_DIRECTORIES", folders)


def _include_directories(ev: Evaluator, args: list[str]) -> None:
    directory = ev.frame.directory
    items = possible_items(ev, args)
    folders = [resolve(directory.source, item) for item in items if item not in _MODIFIERS]
    ev.model.note_include(folders, ev.site())
    if ev.assumed and folders:
        ev.model.switched.append(Flags("", ev.site()))
    added = [folder for folder in folders if folder not in directory.includes]
    if "BEFORE" in args:
        directory.includes[:0] = added
    else:
        directory.includes += added


def _add_directory_flags(ev: Evaluator, args: list[str]) -> None:
    command = ev.built_in
    text = as_definitions(args) if command == "add_compile_definitions" else " ".join(args)
    ev.model.flags.append(Flags(text, ev.site(), for_linker=command == "add_link_options"))


def _link_libraries(ev: Evaluator, args: list[str]) -> None:
    _note_options_among(ev, possible_items(ev, args))


HANDLERS: dict[str, Handler] = {
    "add_library": _add_target,
    "add_executable": _add_target,
    "add_dependencies": partial(_add_to_target, "DEPENDENCIES"),
    "target_sources": partial(_add_to_target, "SOURCES"),
    "target_include_directories": partial(_add_to_target, "INCLUDE_DIRECTORIES"),
    "target_link_libraries": partial(_add_to_target, "LINK_LIBRARIES"),
    "target_precompile_headers": partial(_add_to_target, "PRECOMPILE_HEADERS"),
    "target_compile_definitions": partial(_add_to_target, "COMPILE_DEFINITIONS"),
    "target_compile_options": partial(_add_to_target, "COMPILE_OPTIONS"),
    "target_link_options": partial(_add_to_target, "LINK_OPTIONS"),
    "target_link_directories": partial(_add_to_target, "LINK_DIRECTORIES"),
    "link_libraries": _link_libraries,
    "include_directories": _include_directories,
    "cuda_include_directories": _include_directories,
    "add_definitions": _add_directory_flags,
    "add_compile_definitions": _add_directory_flags,
    "add_compile_options": _add_directory_flags,
    "add_link_options": _add_directory_flags,
}
