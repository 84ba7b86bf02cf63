"""Copies, renames and touches that have a careful form of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import lookups, paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.staging_file import is_sure_to_start, publish
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.safety import copy_calls
from buildguard.fixes.safety.copy_calls import CopyCall
from buildguard.fixes.safety.process_keywords import command_line, is_bare
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit, nested, only_if
from buildguard.fixes.text.path_code import Slot, absolute, slot_of, value_after
from buildguard.syntax.reader import Argument, Command

COPY_IF_DIFFERENT = "${CMAKE_COMMAND} -E copy_if_different"
_COPY = "cmake -e copy"
_COPY_FOLDER = "cmake -e copy_directory"
_TOOLS = frozenset({_COPY, _COPY_FOLDER, "cmake -e rename", "cp", "mv"})
_GLOBS_LIST_FOLDERS = (3, 3)
_COPIES_SEVERAL_FILES = (3, 5)
_WILDCARD = re.compile(r"[*?\[]")


def careful_copy(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    if not all(map(_is_plain_copy, renewals)):
        return None
    if any(_has_other_writers(index, renewal) for renewal in renewals):
        return None
    files = [renewal.path for renewal in renewals]
    rewrite = Rewrite("copy only if different", outputs=files, published=files)
    for cause in dict.fromkeys(renewal.cause for renewal in renewals):
        if cause.effect.tool:
            changes = _careful_process(index, cause)
        else:
            changes = _careful_file_command(index, cause)
        if not changes:
            return None
        rewrite.edits += [edit for edit in changes if edit not in rewrite.edits]
        rewrite.doubts += _doubts(index, cause)
    return rewrite


def touch_once(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    cause = renewals[0].cause
    if cause.action is not Action.TOUCH or cause.job:
        return None
    command = cause.site.command
    touches = [event for event in index.by_command[command] if event.action is Action.TOUCH]
    if any(index.project.guards.removal(touch.path, touch.site) for touch in touches):
        return None
    _check_touch(index, command, touches)
    missing = [f'NOT EXISTS "{absolute(index, slot_of(touch))}"' for touch in touches]
    condition = " OR ".join(dict.fromkeys(missing))
    return Rewrite(
        "touch the file only if it is missing",
        edits.wrap(command, [f"if({condition})"]),
        doubts=["the touch may be meant to force a rebuild"],
        outputs=[renewal.path for renewal in renewals],
    )


def publish_folder(index: Index, source: str, destination: str) -> list[str]:
    files = index.fresh_name("files_to_copy")
    name = index.fresh_name("file_to_copy")
    original = f"{source}/${{{name}}}"
    copy = f"{destination}/${{{name}}}"
    options = "FOLLOW_SYMLINKS"
    body = [publish(original, copy)]
    if _can_list_folders(index):
        options += " LIST_DIRECTORIES true"
        make_folder = f'file(MAKE_DIRECTORY "{copy}")'
        body = [f'if(IS_DIRECTORY "{original}")', f"\t{make_folder}", "else()", *nested(body)]
        body.append("endif()")
    return [
        f'file(GLOB_RECURSE {files} {options} RELATIVE "{source}" "{source}/*")',
        f"foreach({name} ${{{files}}})",
        *nested(body),
        "endforeach()",
    ]


def _can_list_folders(index: Index) -> bool:
    return index.model.minimum_version >= _GLOBS_LIST_FOLDERS


def _is_plain_copy(renewal: Renewal) -> bool:
    cause = renewal.cause
    copies = cause.action in (Action.COPY, Action.RENAME)
    return copies and bool(cause.source) and not renewal.defeated


def _has_other_writers(index: Index, renewal: Renewal) -> bool:
    commands = {write.site.command for write in renewal.writes}
    return len(commands) > 1 or bool(index.project.guards.removal(renewal.path, renewal.cause.site))


def _check_touch(index: Index, command: Command, touches: list[Event]) -> None:
    never_creates = not {"TOUCH_NOCREATE", "touch_nocreate"}.isdisjoint(words_of(command))
    if never_creates or any(_is_there_anyway(index, touch) for touch in touches):
        raise Refusal("the file is there already, so the touch is meant to force a rebuild")
    if command.name != "file" and not is_bare(command):
        raise Refusal("the result of the touch is used")


def _is_there_anyway(index: Index, touch: Event) -> bool:
    if index.tree.is_checked_in(touch.path):
        return True
    writes = index.model.writes(touch.path)
    return any(write.site.command is not touch.site.command for write in writes)


def _runs_of(index: Index, copy: Event) -> list[Event]:
    """An edit changes every call of a function, not only the one that is at fault."""
    events = index.by_command[copy.site.command]
    return [event for event in events if event.source and event.effect.tool == copy.effect.tool]


def _doubts(index: Index, copy: Event) -> list[str]:
    runs = _runs_of(index, copy)
    if copy.effect.tool == "cp" and any(lookups.is_link(run.path) for run in runs):
        return ["cp writes through a link, which CMake replaces"]
    if copy.effect.tool == _COPY_FOLDER and not _can_list_folders(index):
        if any(_may_hold_empty_folder(index, run.source) for run in runs):
            return ["empty folders are no longer copied"]
    return []


def _may_hold_empty_folder(index: Index, folder: str) -> bool:
    if not index.tree.is_folder(folder):
        return True
    entries = index.tree.listing(folder)
    below = (f"{folder}/{name}" for name, is_folder in entries.items() if is_folder)
    unlinked = (path for path in below if not lookups.is_link(path))
    return not entries or any(_may_hold_empty_folder(index, path) for path in unlinked)


def _careful_file_command(index: Index, event: Event) -> list[Edit]:
    command = event.site.command
    mode, *operands = command.arguments
    if mode.text == "RENAME":
        return [_careful_rename(index, event, operands)]
    if mode.text != "COPY_FILE":
        return []
    end = operands[-1].end
    return [Edit(command, end, end, " ONLY_IF_DIFFERENT")]


def _careful_process(index: Index, event: Event) -> list[Edit]:
    tool = event.effect.tool
    if tool not in _TOOLS:
        return []
    command = event.site.command
    call = copy_calls.call_of(event)
    runs = _runs_of(index, event)
    copy_calls.check_options(call, runs, understood=copy_calls.REPLACEABLE.get(tool, frozenset()))
    if tool == _COPY or (tool == _COPY_FOLDER and index.supports(event.site, 3, 26)):
        return _with_verb(command, call, f"{call.verb.text}_if_different")
    if tool == "cp":
        can_replace = _cmake_can_copy(index, call, runs)
        return _with_verb(command, call, COPY_IF_DIFFERENT) if can_replace else []
    if not _is_whole_command(call, runs):
        return []
    operands = [*call.sources, call.arguments[-1]]
    if event.action is Action.RENAME:
        return [_careful_rename(index, event, operands)] if is_bare(command) else []
    return _careful_folder_copy(index, event, operands)


def _with_verb(command: Command, call: CopyCall, verb: str) -> list[Edit]:
    """Without options, and with the destination last, which is all that older CMake takes."""
    destination = call.line.destination
    changes = [Edit(command, call.verb.start, call.verb.end, verb)]
    if not call.line.options or not destination:
        return changes
    kept = call.sources
    if call.line.names_folder:
        if not kept or '"' in destination.text:
            raise Refusal(f"the copy at {where(command)} is not spelled out there")
        # With the slash, a folder that is missing does not become the name of a file.
        folder = destination.text.removesuffix("/")
        changes.append(Edit(command, kept[-1].end, kept[-1].end, f' "{folder}/"'))
    else:
        kept.append(call.arguments[destination.position])
    for argument in call.arguments:
        if argument not in kept:
            position = command.arguments.index(argument)
            changes.append(edits.drop_arguments(command, position, position))
    return changes


def _cmake_can_copy(index: Index, call: CopyCall, runs: list[Event]) -> bool:
    if not call.sources or any(_WILDCARD.search(source.text) for source in call.sources):
        return False
    if any(index.tree.is_folder(run.source) for run in runs):
        return False
    has_several = any(len(copy_calls.sources_given(run)) > 1 for run in runs)
    return not has_several or index.supports(runs[0].site, *_COPIES_SEVERAL_FILES)


def _is_whole_command(call: CopyCall, runs: list[Event]) -> bool:
    """One source, its destination last, and no wrapper such as `cmake -E chdir` before them."""
    first = runs[0]
    if len(call.sources) != 1 or any(len(copy_calls.sources_given(run)) != 1 for run in runs):
        return False
    if call.arguments[-1].text.startswith("-"):
        return False
    words_of_program = len(first.effect.tool.split())
    return len(command_line(first.site.command)) == words_of_program + len(call.arguments)


def _careful_rename(index: Index, event: Event, operands: list[Argument]) -> Edit:
    command = event.site.command
    runs = _runs_of(index, event)
    if len(operands) != 2 or not all(_renames_one_file(index, run) for run in runs):
        raise Refusal(f"the rename at {where(command)} is not of one file to another")
    source, destination = _spellings(index, runs, operands)
    code = [publish(source, destination), f'file(REMOVE "{source}")']
    # CMake goes on after a process that finds no file, but not after such a configure_file().
    may_fail = command.name != "file" and "COMMAND_ERROR_IS_FATAL" not in words_of(command)
    if may_fail and not all(_has_its_source(index, run) for run in runs):
        code = only_if(f'EXISTS "{source}"', code)
    return edits.instead(command, code)


def _renames_one_file(index: Index, rename: Event) -> bool:
    model = index.model
    source = rename.source
    if not rename.argument or rename.job or index.tree.is_folder(source):
        return False
    if source in model.written_under or source in model.made_folders:
        return False
    return bool(paths.suffix(source)) or _has_its_source(index, rename)


def _has_its_source(index: Index, rename: Event) -> bool:
    """Whether CMake itself has written it, in each run and each configuration."""
    site = rename.site
    for write in filter(is_sure_to_start, index.model.writes(rename.source)):
        comes_first = write.site.order < site.order and site.implies(write.site)
        if comes_first and not write.effect.folder:
            return True
    return False


def _careful_folder_copy(index: Index, event: Event, operands: list[Argument]) -> list[Edit]:
    command = event.site.command
    runs = _runs_of(index, event)
    # A copy of a folder that is there either succeeds, or now stops CMake.
    is_there = all(index.tree.is_folder(run.source) for run in runs)
    result = value_after(command, "RESULT_VARIABLE") if is_there else None
    if not is_bare(command, handled=["RESULT_VARIABLE"] if result else []):
        return []
    if not is_there and "COMMAND_ERROR_IS_FATAL" in words_of(command):
        return []
    if not all(_can_be_globbed(index, run.source) for run in runs):
        raise Refusal(f"a glob cannot list the files that are copied at {where(command)}")
    code = publish_folder(index, *_spellings(index, runs, operands))
    if result:
        code.append(f"set({result.text} 0)")
    return [edits.instead(command, code)]


def _can_be_globbed(index: Index, folder: str) -> bool:
    """A wildcard would change the pattern, and a `;` or a lone bracket the list of results."""
    if _WILDCARD.search(folder):
        return False
    files = index.tree.walk(folder) if index.tree.is_folder(folder) else ()
    return not any(";" in path or path.count("[") != path.count("]") for path in files)


def _spellings(index: Index, runs: list[Event], operands: list[Argument]) -> tuple[str, str]:
    """The source and the destination, as absolute paths."""
    command = runs[0].site.command
    source, destination = (Slot.whole(command, operand) for operand in operands)
    given = tuple(copy_calls.source_as_given(run, source) for run in runs)
    return absolute(index, source, given), absolute(index, destination)
