"""Commands that decide what runs next: subdirectories and exits."""

from __future__ import annotations

from buildguard.analysis.interpreter.commands.indirect_calls import fixed_plans, run_deferred_calls
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.evaluator import Deferred, Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.sites import Directory, Frame, Guard, Test
from buildguard.common import paths

_ADD_IF_LEFT = "add_subdirectory, if left"  # no project can call this


def enter_directory(ev: Evaluator, directory: Directory) -> None:
    table = ev.variables.new_table(ev.variables.scope)
    table.flatten()
    ev.work += len(table.values) >> 8
    folders = {
        "CMAKE_CURRENT_SOURCE_DIR": directory.source,
        "CMAKE_CURRENT_BINARY_DIR": directory.binary,
    }
    with ev.scope(table, **folders), ev.policy_scope():
        ev.include(f"{directory.source}/CMakeLists.txt", "directory", directory)
        run_deferred_calls(ev, directory)
        directory.include_current = is_true(ev.variables.find("CMAKE_INCLUDE_CURRENT_DIR") or "")
        directory.final_flags = {name: ev.variables.find(name) or "" for name in ev.flag_variables}


def _add_subdirectory(ev: Evaluator, args: list[str]) -> None:
    parent = ev.frame.directory
    folders = [arg for arg in args if arg not in ("EXCLUDE_FROM_ALL", "SYSTEM")]
    for written in ev.holes.variants(folders[0]):
        source = resolve(parent.source, written)
        hole = ev.holes.lone(paths.name(source))
        if hole and hole.kind in ("derived", "file", "process"):
            _guess_subdirectories(
                ev, parent.source if source == hole.mark else paths.parent(source)
            )
        if not _can_enter(ev, source):
            continue
        if len(folders) > 1:
            binary = ev.holes.variants(folders[1])[0]
        else:
            binary = paths.relative(source, parent.source)
        directory = Directory(
            source=source,
            binary=resolve(parent.binary, binary),
            parent=parent,
            includes=list(parent.includes),
            in_default_build=parent.in_default_build and "EXCLUDE_FROM_ALL" not in args,
        )
        enter_directory(ev, directory)


def _can_enter(ev: Evaluator, folder: str) -> bool:
    script = f"{folder}/CMakeLists.txt"
    if not ev.tree.is_file(script) or ev.included[script]:
        return False
    return not ev.done or paths.real(folder) not in ev.done


def _guess_subdirectories(ev: Evaluator, folder: str) -> None:
    """A list of folders that we could not follow most likely holds those that nothing else adds."""
    order = ev.site().order
    if not paths.is_within(folder, ev.tree.root) or folder in ev.guessed:
        return
    ev.guessed.add(folder)
    unknown = Test("?", (folder,))
    arm = Frame(
        kind="arm",
        body=[],
        directory=ev.frame.directory,
        parent=ev.frame,
        guard=Guard(tests=(unknown,), certain=(), command=ev.command, order=order),
        depth=ev.frame.depth + 1,
    )
    deferred = ev.deferred.setdefault(arm.directory, [])
    for name in sorted(ev.tree.listing(folder)):
        deferred.append(Deferred(ev.command, arm, _ADD_IF_LEFT, fixed_plans([f"{folder}/{name}"])))


def _add_if_left(ev: Evaluator, args: list[str]) -> None:
    if f"{args[0]}/CMakeLists.txt" not in ev.model.files:
        _add_subdirectory(ev, args)


def _subdirs(ev: Evaluator, args: list[str]) -> None:
    for folder in args:
        _add_subdirectory(ev, [folder])


def _return(ev: Evaluator, args: list[str]) -> Exit:
    for propagated in args[1:]:
        ev.variables.propagate(propagated)
    return Exit.RETURN


def _message(ev: Evaluator, args: list[str]) -> Exit | None:
    return Exit.FATAL if args[:1] == ["FATAL_ERROR"] else None


HANDLERS: dict[str, Handler] = {
    "add_subdirectory": _add_subdirectory,
    "subdirs": _subdirs,
    _ADD_IF_LEFT: _add_if_left,
    "return": _return,
    "break": lambda ev, args: Exit.BREAK,
    "continue": lambda ev, args: Exit.CONTINUE,
    "message": _message,
}
