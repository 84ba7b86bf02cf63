"""Adds the files that CMake reads to CMAKE_CONFIGURE_DEPENDS."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from buildguard.common import paths
from buildguard.fixes.index import USES, Index, in_script
from buildguard.fixes.methods.file_names import own_words
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.path_code import REFERENCE, literal, quoted
from buildguard.linter.fault import Watch
from buildguard.syntax.reader import Command

_MOST_LISTED = 6
_WATCH = "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS {})"
_DETOUR = re.compile(r"\.\.|//|/\./")


class _Spellings(NamedTuple):
    direct: list[str]  # can be listed as they are
    indirect: list[str]  # have to be globbed or made absolute first


def watch(index: Index, repairs: Sequence[Watch], literally: bool = False) -> Rewrite:
    if any(in_script(repair.site.frame) for repair in repairs):
        raise Refusal("a script cannot make CMake run again")
    command = repairs[0].site.command
    # The command's own words would cover a built file too, and CMake would run after every build.
    literally = literally or _ever_reads_a_built_file(index, command)
    direct, indirect = _spellings(index, repairs, literally)
    code = []
    if direct:
        code.append(_WATCH.format(quoted(direct)))
    if indirect:
        code += _watch_in_a_loop(index, indirect)
    inputs = [repair.path for repair in repairs]
    return Rewrite(
        "add to CMAKE_CONFIGURE_DEPENDS",
        # Before it, since a read often stores its result in the variable that held the path.
        [edits.before(command, code)],
        outputs=[output for path in inputs for output in index.made_from.get(path, ())],
        inputs=inputs,
    )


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
    repeated = len({repair.site.frame for repair in repairs}) > 1
    found = _Spellings([], [])
    for repair in repairs:
        folder = _copied_folder(index, repair) if len(repairs) > _MOST_LISTED else None
        own = None if literally else own_words(index, command, folder or repair.path)
        if folder:
            spelling = own or literal(index.model, folder, repair.site.frame)
            found.indirect.append(f"{spelling}/*")
        elif own and _is_direct(index, command, own):
            found.direct.append(own)
        elif own and (repeated or _is_list(own, repairs)):
            found.indirect.append(own)
        else:
            found.direct.append(literal(index.model, repair.path, repair.site.frame))
    return found


def _copied_folder(index: Index, repair: Watch) -> str | None:
    for event in index.by_command[repair.site.command]:
        if event.source and event.source in paths.parents(repair.path):
            return event.source
    return None


def _is_list(spelling: str, repairs: Sequence[Watch]) -> bool:
    return len(repairs) > 1 and bool(REFERENCE.fullmatch(spelling))


def _is_direct(index: Index, command: Command, spelling: str) -> bool:
    """Ninja refuses a file that is listed under two spellings, such as one with `..` in it."""
    events = index.by_command[command]
    is_copy = any(event.source for event in events)
    if is_copy and not spelling.startswith(("${CMAKE_", "${PROJECT_")):
        return False
    values = [event.effect.written for event in events if event.action in USES]
    return not any(map(_DETOUR.search, (spelling, *values)))


def _watch_in_a_loop(index: Index, spellings: list[str]) -> list[str]:
    patterns = [spelling for spelling in spellings if spelling.endswith("/*")]
    items = [spelling for spelling in dict.fromkeys(spellings) if not spelling.endswith("/*")]
    code = []
    if patterns:
        matches = index.fresh_name("configure_inputs")
        code.append(f"file(GLOB_RECURSE {matches} {quoted(patterns)})")
        items.append(f"${{{matches}}}")
    name = index.fresh_name("configure_input")
    words = " ".join(item if REFERENCE.fullmatch(item) else f'"{item}"' for item in items)
    body = [
        f'get_filename_component({name} "${{{name}}}" ABSOLUTE)',
        _WATCH.format(f'"${{{name}}}"'),
    ]
    return [*code, f"foreach({name} {words})", *edits.nested(body), "endforeach()"]
