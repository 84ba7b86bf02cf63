"""Commands that move to other code: directories, modules, packages and exits."""

from __future__ import annotations

from dataclasses import replace

from buildguard.analysis.interpreter.conditions import is_true, version
from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.expansion import TEMPLATE_REFERENCE
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.sites import Directory, Frame, FrameKind, Guard, Test
from buildguard.analysis.model.values import is_known, split_list
from buildguard.common import paths
from buildguard.syntax.blocks import parse
from buildguard.syntax.reader import Command
from buildguard.syntax.source import ParseError, Source

_IF_LEFT = "add_subdirectory, if left"  # no project can call this


def enter_directory(ev: Evaluator, directory: Directory) -> None:
    table = ev.variables.new_table(ev.variables.scope)
    with ev.scope(
        table, CMAKE_CURRENT_SOURCE_DIR=directory.source, CMAKE_CURRENT_BINARY_DIR=directory.binary
    ):
        ev.include(f"{directory.source}/CMakeLists.txt", "directory", directory)
        outer = ev.frame
        for command, frame, name, args in ev.deferred.pop(directory, ()):
            ev.frame = replace(frame, directory=directory)
            ev.execute(command, name, args)
        ev.frame = outer
        directory.include_current = is_true(ev.variables.find("CMAKE_INCLUDE_CURRENT_DIR") or "")


def _add_subdirectory(ev: Evaluator, args: list[str]) -> None:
    current = ev.frame.directory
    places = [arg for arg in args if arg not in ("EXCLUDE_FROM_ALL", "SYSTEM")]
    for written in ev.holes.variants(places[0]):
        source = resolve(current.source, written)
        if (hole := ev.holes.lone(paths.name(source))) and hole.kind in (
            "derived",
            "file",
            "process",
        ):
            _guess_subdirectories(
                ev, current.source if source == hole.mark else paths.parent(source)
            )
        if (
            not ev.tree.is_file(f"{source}/CMakeLists.txt")
            or ev.included[f"{source}/CMakeLists.txt"]
        ):
            continue
        if ev.done and paths.real(source) in ev.done:
            continue
        inside = (
            paths.relative(source, current.source)
            if len(places) < 2
            else ev.holes.variants(places[1])[0]
        )
        wanted = current.in_default_build and "EXCLUDE_FROM_ALL" not in args
        binary = resolve(current.binary, inside)
        enter_directory(
            ev, Directory(source, binary, current, list(current.includes), in_default_build=wanted)
        )


def _guess_subdirectories(ev: Evaluator, folder: str) -> None:
    """A list of folders that we could not follow most likely holds those that nothing else adds."""
    site = ev.site()
    guard = Guard((Test("?", (folder,)),), (), ev.command, site.order)
    frame = Frame("arm", [], ev.frame.directory, ev.frame, None, guard, (), ev.frame.depth + 1)
    if paths.is_within(folder, ev.tree.root) and folder not in ev.guessed:
        ev.guessed.add(folder)
        calls = [
            (ev.command, frame, _IF_LEFT, [f"{folder}/{name}"])
            for name in sorted(ev.tree.listing(folder))
        ]
        ev.deferred.setdefault(frame.directory, []).extend(calls)


def _add_if_left(ev: Evaluator, args: list[str]) -> None:
    if f"{args[0]}/CMakeLists.txt" not in ev.model.files:
        _add_subdirectory(ev, args)


def _subdirs(ev: Evaluator, args: list[str]) -> None:
    for arg in args:
        _add_subdirectory(ev, [arg])


def run_file(ev: Evaluator, path: str, kind: FrameKind, directory: Directory | None = None) -> bool:
    """Evaluate a CMake file, or the template that it is configured from."""
    made = next(
        (e for e in reversed(ev.model.writes(path)) if e.source and e.action is Action.UPDATE), None
    )
    if made and ev.tree.is_file(made.source):
        path = made.source
        for name, value in made.bindings.items():
            ev.variables.set(f"@{name}", value)
            if made.expands_references and ev.variables.find(name) is None:
                ev.variables.set(name, value)
        if not ev.tree.script(path) and TEMPLATE_REFERENCE.search(ev.tree.text(path)):
            return False
    if not ev.tree.is_file(path) or paths.is_within(path, BUILD):
        return False
    ev.include(path, kind, directory)
    return path in ev.tree.scripts


def _modules(ev: Evaluator, name: str) -> list[str]:
    folders = ev.holes.spread(split_list(ev.variables.get("CMAKE_MODULE_PATH")))
    base = ev.frame.directory.source
    candidates = (
        resolve(base, f"{v}/{name}.cmake") for folder in folders for v in ev.holes.variants(folder)
    )
    return [path for path in candidates if is_known(path) and ev.tree.is_file(path)][:1]


def _include(ev: Evaluator, args: list[str]) -> None:
    for name in ev.holes.variants(args[0]):
        for path in (not paths.is_absolute(name) and _modules(ev, name)) or [
            resolve(ev.frame.directory.source, name)
        ]:
            if ev.model.is_touched(path):
                ev.model.add(
                    Event(Effect(Action.READ, path, ""), Action.READ, path, ev.site(), ev.job)
                )
            ev.model.configure_depends.add(path)
            run_file(ev, path, "file")


def _find_package(ev: Evaluator, args: list[str]) -> None:
    if "CONFIG" not in args and "NO_MODULE" not in args:
        for path in _modules(ev, f"Find{args[0]}"):
            if not ev.included[path]:
                ev.include(path)


def _include_guard(ev: Evaluator, args: list[str]) -> Exit | None:
    table = ev.variables.properties if "GLOBAL" in args else ev.variables.scope
    key = f"include_guard:{ev.command.source.path}"
    if table.find(key) == "1":
        return Exit.RETURN
    ev.variables.put(table, key, "1")
    return None


def _return(ev: Evaluator, args: list[str]) -> Exit:
    for name in args[1:]:
        ev.variables.set_in_parent(name, ev.variables.get(name))
    return Exit.RETURN


def _cmake_language(ev: Evaluator, args: list[str]) -> Exit | None:
    if args[0] == "EVAL":
        _evaluate(ev, " ".join(args[2:]))
        return None
    name, *rest = args[args.index("CALL") + 1 :]
    if name.lower() == "cmake_language":
        return None
    if args[0] == "DEFER":
        directory = ev.frame.directory
        wanted = args[args.index("DIRECTORY") + 1] if "DIRECTORY" in args[:4] else directory.source
        owner = next((other for other in directory.lineage() if other.source == wanted), directory)
        ev.deferred.setdefault(owner, []).append((ev.command, ev.frame, name.lower(), rest))
        return None
    return ev.execute(ev.command, name.lower(), rest)


def _evaluate(ev: Evaluator, code: str) -> None:
    """Only plain commands are followed. They count as run by the call, since they have no place of their own."""
    call = ev.command
    ev.work += len(code) >> 5
    try:
        body = [] if ev.exhausted() else parse(Source(call.source.path, code)).body
    except ParseError:
        return
    for command in body:
        if isinstance(command, Command) and command.name != "cmake_language":
            ev.execute(call, command.name, ev.arguments(command))


def _cmake_minimum_required(ev: Evaluator, args: list[str]) -> None:
    if not ev.model.minimum_version:
        ev.model.minimum_version = version(args[1].split("...")[0])


def _project(ev: Evaluator, args: list[str]) -> None:
    name, directory, variables = args[0], ev.frame.directory, ev.variables
    variables.set("PROJECT_NAME", name)
    variables.set("PROJECT_IS_TOP_LEVEL", "OFF" if directory.parent else "ON")
    for part, value in (("SOURCE_DIR", directory.source), ("BINARY_DIR", directory.binary)):
        variables.set(f"PROJECT_{part}", value)
        variables.put(variables.cache, f"{name}_{part}", value)
    if not directory.parent:
        variables.put(variables.cache, "CMAKE_PROJECT_NAME", name)
    if "VERSION" in args:
        whole = args[args.index("VERSION") + 1]
        parts = (
            [*whole.split("."), "", "", ""] if is_known(whole) else [ev.holes.derived(whole)] * 4
        )
        for ending, value in zip(
            ("", "_MAJOR", "_MINOR", "_PATCH", "_TWEAK"), (whole, *parts), strict=False
        ):
            variables.set(f"PROJECT_VERSION{ending}", value)
            variables.set(f"{name}_VERSION{ending}", value)


HANDLERS: dict[str, Handler] = {
    "add_subdirectory": _add_subdirectory,
    "subdirs": _subdirs,
    _IF_LEFT: _add_if_left,
    "include": _include,
    "find_package": _find_package,
    "include_guard": _include_guard,
    "return": _return,
    "break": lambda ev, args: Exit.BREAK,
    "continue": lambda ev, args: Exit.CONTINUE,
    "message": lambda ev, args: Exit.FATAL if args[:1] == ["FATAL_ERROR"] else None,
    "cmake_language": _cmake_language,
    "cmake_minimum_required": _cmake_minimum_required,
    "project": _project,
}
