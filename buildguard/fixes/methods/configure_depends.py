"""Adds the files that CMake reads to CMAKE_CONFIGURE_DEPENDS."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from buildguard.analysis.model.actions import USES
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script, once_per_index
from buildguard.fixes.methods.file_names import is_chosen_by_configuration, own_words, spell
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import REFERENCE, is_surely_absolute, quoted
from buildguard.linter.checks.missing_configure_depends import unwatched_reads
from buildguard.linter.fault import Watch
from buildguard.syntax.reader import Command

_MOST_LISTED = 6
_WATCH = "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS {})"
_PROJECT_FOLDER = re.compile(r"\$\{(?:CMAKE|CMAKE_CURRENT|PROJECT)_(?:SOURCE|BINARY|LIST)_DIR\}")
_DETOUR = re.compile(r"\.\.|//|/\./")


class _Spellings(NamedTuple):
    direct: list[str]  # can be listed as they are
    indirect: list[str]  # have to be globbed or made absolute first


def watch(index: Index, repairs: Sequence[Watch], literally: bool = False) -> Rewrite:
    if any(in_script(repair.site.frame) for repair in repairs):
        raise Refusal("a script cannot make CMake run again")
    by_command: dict[Command, list[Watch]] = {}
    for repair in (*repairs, *_left_unwatched(index, repairs)):
        by_command.setdefault(repair.site.command, []).append(repair)
    inputs = [repair.path for repair in repairs]
    return Rewrite(
        "add to CMAKE_CONFIGURE_DEPENDS",
        [_watch_for_command(index, own, literally) for own in by_command.values()],
        outputs=[output for path in inputs for output in index.project.made_from.get(path, ())],
        inputs=inputs,
    )


def _left_unwatched(index: Index, repairs: Sequence[Watch]) -> list[Watch]:
    """Other reads of the same files, in configurations that the repairs do not reach.

    The linter is content once a file is watched anywhere, so nothing would report them later.
    """
    reads = _reads_by_file(index)
    command = repairs[0].site.command
    planned = list(repairs)
    for path in dict.fromkeys(repair.path for repair in repairs):
        for read in reads.get(path, ()):
            is_other = read.site.command is not command
            if is_other and not any(_covers(index, repair, read) for repair in planned):
                planned.append(read)
    return planned[len(repairs) :]


@once_per_index
def _reads_by_file(index: Index) -> dict[str, list[Watch]]:
    found: dict[str, list[Watch]] = {}
    for read in unwatched_reads(index.project):
        found.setdefault(read.path, []).append(read)
    return found


def _covers(index: Index, repair: Watch, read: Watch) -> bool:
    if repair.path != read.path or not read.site.implies(repair.site):
        return False
    commands = (repair.site.command, read.site.command)
    return not any(is_chosen_by_configuration(index, each, read.path) for each in commands)


def _watch_for_command(index: Index, repairs: Sequence[Watch], literally: bool) -> Edit:
    command = repairs[0].site.command
    # The command's own words would cover a built file too, and CMake would run after every build.
    literally = literally or _ever_reads_a_built_file(index, command)
    direct, indirect = _spellings(index, repairs, literally)
    code = []
    if direct:
        code.append(_WATCH.format(quoted(direct)))
    if indirect:
        code += _watch_normalised(index, indirect)
    # Before it, since a read often stores its result in the variable that held the path.
    return edits.before(command, code)


def _ever_reads_a_built_file(index: Index, command: Command) -> bool:
    """In any of its calls, not only those to repair."""
    for event in index.by_command[command]:
        path = event.source or event.path
        if path in index.project.build.declared:
            return True
        if any(write.job for write in index.model.writes(path)):
            return True
    return False


def _spellings(index: Index, repairs: Sequence[Watch], literally: bool) -> _Spellings:
    command = repairs[0].site.command
    is_repeated = len({event.site.frame for event in index.by_command[command]}) > 1
    found = _Spellings([], [])
    for repair in repairs:
        folder = _copied_folder(index, repair)
        if folder and (len(repairs) > _MOST_LISTED or _may_vary(index, command, folder)):
            spelling = spell(index, repair.site, folder, literally=literally)
            found.indirect.append(f"{spelling.removesuffix('/')}/*")
            continue
        own = None if literally else own_words(index, command, repair.path)
        if own and _is_direct(index, command, own):
            found.direct.append(own)
        elif own and (is_repeated or _has_free_variable(own)):
            found.indirect.append(own)
        else:
            spelling = spell(index, repair.site, repair.path, literally=True)
            chosen = found.indirect if _DETOUR.search(spelling) else found.direct
            chosen.append(spelling)
    return found


def _may_vary(index: Index, command: Command, folder: str) -> bool:
    """Another call or configuration may copy another folder, which holds other names."""
    own = own_words(index, command, folder)
    return _has_free_variable(own) if own else is_chosen_by_configuration(index, command, folder)


def _has_free_variable(spelling: str) -> bool:
    """One that a caller, a loop or the user may give another value."""
    return "$" in _PROJECT_FOLDER.sub("", spelling)


def _copied_folder(index: Index, repair: Watch) -> str | None:
    for event in index.by_command[repair.site.command]:
        if event.source and event.source in paths.parents(repair.path):
            return event.source
    return None


def _is_direct(index: Index, command: Command, spelling: str) -> bool:
    """Ninja refuses a file that is listed under two spellings, such as one with `..` in it."""
    events = index.by_command[command]
    is_copy = any(event.source for event in events)
    if is_copy and not is_surely_absolute(spelling):
        return False
    values = [event.effect.written for event in events if event.action in USES]
    return not any(map(_DETOUR.search, (spelling, *values)))


def _watch_normalised(index: Index, spellings: list[str]) -> list[str]:
    patterns = [spelling for spelling in spellings if spelling.endswith("/*")]
    items = [spelling for spelling in dict.fromkeys(spellings) if not spelling.endswith("/*")]
    code = []
    if patterns:
        matches = index.fresh_name("configure_inputs")
        code.append(f"file(GLOB_RECURSE {matches} {quoted(patterns)})")
        items.append(f"${{{matches}}}")
    name = index.fresh_name("configure_input")
    if len(items) == 1 and not REFERENCE.fullmatch(items[0]):
        return _watch_one(name, items[0])
    words = " ".join(item if REFERENCE.fullmatch(item) else f'"{item}"' for item in items)
    body = _watch_one(name, f"${{{name}}}")
    return [*code, f"foreach({name} {words})", *edits.nested(body), "endforeach()"]


def _watch_one(variable: str, spelling: str) -> list[str]:
    return [
        f'get_filename_component({variable} "{spelling}" ABSOLUTE)',
        _WATCH.format(f'"${{{variable}}}"'),
    ]
