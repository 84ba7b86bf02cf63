"""Commands that declare targets, and their sources, include paths and flags."""

from __future__ import annotations

from functools import partial

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import without_generator_expressions
from buildguard.analysis.model.project_model import Flags, Target
from buildguard.analysis.model.values import split_list
from buildguard.common import limits, paths
from buildguard.syntax.keywords import Keywords, words

_SCOPES = words("PRIVATE PUBLIC INTERFACE LINK_PRIVATE LINK_PUBLIC")
_MODIFIERS = words(
    "STATIC SHARED MODULE OBJECT INTERFACE UNKNOWN WIN32 MACOSX_BUNDLE EXCLUDE_FROM_ALL SYSTEM BEFORE AFTER "
    "FILE_SET TYPE BASE_DIRS FILES HEADERS debug optimized general"
)
FLAG_PROPERTIES = words("COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS LINK_OPTIONS LINK_FLAGS")
PATH_PROPERTIES = words(
    "SOURCES INCLUDE_DIRECTORIES PRECOMPILE_HEADERS LINK_DEPENDS OBJECT_DEPENDS IMPORTED_LOCATION"
)


def items(ev: Evaluator, args: list[str]) -> list[str]:
    """Everything that the arguments may list, in any configuration."""
    text = ";".join(args)
    ev.work += len(args) >> 2
    if text.isascii() and "$<" not in text:
        return split_list(text)
    text = ";".join(ev.holes.spread(args))
    ev.work += text.count(";") >> 2
    listed = ev.holes.spread(split_list(without_generator_expressions(text)))
    return [
        part for item in listed for v in ev.holes.variants(item) for part in v.split(";") if part
    ]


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


def extend(ev: Evaluator, target: Target, name: str, values: list[str]) -> None:
    plain = name.removeprefix("INTERFACE_")
    if plain in FLAG_PROPERTIES:
        text = (
            " ".join(f"-D{value.removeprefix('-D')}" for value in values)
            if "DEFINITIONS" in name
            else " ".join(values)
        )
        ev.model.flags.append(
            Flags(
                text,
                ev.site(),
                target.name,
                public=plain != name,
                deduplicated="FLAGS" not in name,
                for_linker="LINK" in name,
            )
        )
        return
    found = [item for item in items(ev, values) if item not in _MODIFIERS]
    if plain == "SOURCES":
        found = [locate(ev, item) for item in found]
    elif plain in PATH_PROPERTIES:
        found = [
            item if item[0] in '<"' else resolve(ev.frame.directory.source, item) for item in found
        ]
    if ev.assumed and found and name in ("SOURCES", "INCLUDE_DIRECTORIES", "LINK_LIBRARIES"):
        ev.model.switched.append(
            Flags("", ev.site(), target.name, for_linker=name != "INCLUDE_DIRECTORIES")
        )
    if plain == "INCLUDE_DIRECTORIES":
        ev.model.note_include(found, ev.site())
    target.properties["FIRST_" * ("BEFORE" in values and name == "INCLUDE_DIRECTORIES") + name] += (
        found
    )


def declare(ev: Evaluator, name: str, compiled: bool, wanted: bool) -> Target:
    """The arms of a condition may each declare the same target."""
    ev.work += limits.WORK_PER_STEP
    wanted = wanted and ev.frame.directory.in_default_build
    target = ev.model.targets.setdefault(name, Target(name, ev.site(), compiled, wanted))
    target.compiled |= compiled
    target.in_default_build |= wanted
    return target


def _add_target(ev: Evaluator, args: list[str]) -> None:
    if args[1:2] == ["ALIAS"]:
        ev.model.aliases[args[0]] = args[2]
        return
    imported = "IMPORTED" in args[:3]
    target = declare(
        ev, args[0], not imported and args[1:2] != ["INTERFACE"], "EXCLUDE_FROM_ALL" not in args
    )
    target.executable = "executable" in ev.command.name and not imported
    if not imported:
        extend(ev, target, "SOURCES", args[1:])


def add_wrapped_target(ev: Evaluator, args: list[str]) -> None:
    """cuda_add_library(), pybind11_add_module() and the like."""
    _add_target(
        ev,
        [
            args[0],
            *(arg for arg in items(ev, args[1:]) if paths.suffix(arg) in paths.CODE_SUFFIXES),
        ],
    )


def _target_property(name: str, ev: Evaluator, args: list[str]) -> None:
    target = ev.model.target(args[0]) or declare(ev, args[0], compiled=False, wanted=False)
    for scope, _, listed in Keywords(args[1:], _SCOPES).sections:
        values = listed + ["BEFORE"] * ("BEFORE" in args and name == "INCLUDE_DIRECTORIES")
        if values and scope != "INTERFACE":
            extend(ev, target, name, values)
        if values and not scope.endswith("PRIVATE") and (scope or name == "LINK_LIBRARIES"):
            extend(ev, target, f"INTERFACE_{name}", values)
        if "BASE_DIRS" in values:
            folders = Keywords(values, words("BASE_DIRS FILES TYPE FILE_SET")).all("BASE_DIRS")
            for prefix in ("", "INTERFACE_"):
                extend(ev, target, f"{prefix}INCLUDE_DIRECTORIES", folders)


def _include_directories(ev: Evaluator, args: list[str]) -> None:
    directory = ev.frame.directory
    folders = [
        resolve(directory.source, item) for item in items(ev, args) if item not in _MODIFIERS
    ]
    ev.model.note_include(folders, ev.site())
    if ev.assumed and folders:
        ev.model.switched.append(Flags("", ev.site()))
    at = 0 if "BEFORE" in args else len(directory.includes)
    directory.includes[at:at] = [folder for folder in folders if folder not in directory.includes]


def _directory_flags(ev: Evaluator, args: list[str]) -> None:
    name = ev.command.name
    text = (
        " ".join(f"-D{arg}" for arg in args)
        if name == "add_compile_definitions"
        else " ".join(args)
    )
    ev.model.flags.append(Flags(text, ev.site(), for_linker=name == "add_link_options"))


HANDLERS: dict[str, Handler] = {
    "add_library": _add_target,
    "add_executable": _add_target,
    "add_dependencies": partial(_target_property, "DEPENDENCIES"),
    "include_directories": _include_directories,
    "cuda_include_directories": _include_directories,
    **dict.fromkeys(
        ("add_definitions", "add_compile_definitions", "add_compile_options", "add_link_options"),
        _directory_flags,
    ),
    **{
        f"target_{name.lower()}": partial(_target_property, name)
        for name in words(
            "SOURCES INCLUDE_DIRECTORIES LINK_LIBRARIES PRECOMPILE_HEADERS COMPILE_DEFINITIONS COMPILE_OPTIONS "
            "LINK_OPTIONS"
        )
    },
}
