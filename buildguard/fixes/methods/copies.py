"""Copies, renames and touches that have a careful form of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import section_end
from buildguard.fixes.methods.staging_file import publish
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, absolute, slot_of, value_after
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS
from buildguard.syntax.reader import Argument, Command

COPY_IF_DIFFERENT = "${CMAKE_COMMAND} -E copy_if_different"
_COPY = "cmake -e copy"
_COPY_FOLDER = "cmake -e copy_directory"
_TOOLS = frozenset({_COPY, _COPY_FOLDER, "cmake -e rename", "cp", "mv"})
_ENDS_A_CALL = EXECUTE_PROCESS | CUSTOM_COMMAND | {"&&", ";"}
_HARMLESS_KEYWORDS = frozenset(
    {"WORKING_DIRECTORY", "OUTPUT_QUIET", "ERROR_QUIET", "COMMAND_ERROR_IS_FATAL"}
)


class _Call(NamedTuple):
    verb: Argument  # the word that names the copy
    operands: list[Argument]


def careful_copy(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    if not all(map(_is_plain_copy, renewals)):
        return None
    if any(_has_other_writers(index, renewal) for renewal in renewals):
        return None
    files = [renewal.path for renewal in renewals]
    rewrite = Rewrite("copy only if different", outputs=files, published=files)
    for cause in dict.fromkeys(renewal.cause for renewal in renewals):
        if cause.effect.tool:
            edit = _careful_process(index, cause)
        else:
            edit = _careful_file_command(index, cause)
        if edit is None:
            return None
        rewrite.edits.append(edit)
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
    copy = publish(f"{source}/${{{name}}}", f"{destination}/${{{name}}}")
    return [
        f'file(GLOB_RECURSE {files} FOLLOW_SYMLINKS RELATIVE "{source}" "{source}/*")',
        f"foreach({name} ${{{files}}})",
        f"\t{copy}",
        "endforeach()",
    ]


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
    if command.name != "file" and not _is_bare(command):
        raise Refusal("the result of the touch is used")


def _is_there_anyway(index: Index, touch: Event) -> bool:
    if index.tree.is_checked_in(touch.path):
        return True
    writes = index.model.writes(touch.path)
    return any(write.site.command is not touch.site.command for write in writes)


def _careful_file_command(index: Index, event: Event) -> Edit:
    command = event.site.command
    if event.action is Action.RENAME:
        return _careful_rename(index, event, command.arguments[1:])
    end = command.arguments[-1].end
    return Edit(command, end, end, " ONLY_IF_DIFFERENT")


def _careful_process(index: Index, event: Event) -> Edit | None:
    tool = event.effect.tool
    if tool not in _TOOLS:
        return None
    command = event.site.command
    verb, operands = _call_of(event)
    if tool == _COPY or (tool == _COPY_FOLDER and index.supports(event.site, 3, 26)):
        return Edit(command, verb.start, verb.end, f"{verb.text}_if_different")
    if not _are_two_paths(operands):
        return None
    if tool == "cp":
        if "*" in operands[0].text:
            return None
        return Edit(command, verb.start, verb.end, COPY_IF_DIFFERENT)
    if event.action is Action.RENAME:
        return _careful_rename(index, event, operands) if _is_bare(command) else None
    return _careful_folder_copy(index, event, operands)


def _are_two_paths(operands: list[Argument]) -> bool:
    return len(operands) == 2 and not any(operand.text.startswith("-") for operand in operands)


def _careful_rename(index: Index, event: Event, operands: list[Argument]) -> Edit:
    command = event.site.command
    moves_folder = event.source in index.model.written_under
    if len(operands) != 2 or moves_folder or not event.argument or event.job:
        raise Refusal(f"the rename at {where(command)} is not of one file to another")
    source, destination = (_spelling(index, event, operand) for operand in operands)
    return edits.instead(command, [publish(source, destination), f'file(REMOVE "{source}")'])


def _careful_folder_copy(index: Index, event: Event, operands: list[Argument]) -> Edit | None:
    command = event.site.command
    # A copy of a folder that is there either succeeds, or now stops CMake.
    result = value_after(command, "RESULT_VARIABLE") if index.tree.is_folder(event.source) else None
    if not _is_bare(command, handled=["RESULT_VARIABLE"] if result else []):
        return None
    source, destination = (_spelling(index, event, operand) for operand in operands)
    code = publish_folder(index, source, destination)
    if result:
        code.append(f"set({result.text} 0)")
    return edits.instead(command, code)


def _call_of(event: Event) -> _Call:
    command = event.site.command
    calls = _calls(command, verb=event.effect.tool.rpartition(" ")[2])
    own = [call for call in calls if event.argument in call.operands]
    if not own:
        own = [call for call in calls if call.operands and not _is_another_copy(call, event)]
    if len(own) != 1:
        raise Refusal(f"the copy at {where(command)} is not spelled out there")
    return own[0]


def _calls(command: Command, verb: str) -> list[_Call]:
    calls = []
    for position, argument in enumerate(command.arguments):
        if paths.name(argument.text) == verb:
            end = section_end(command, position, _ENDS_A_CALL)
            calls.append(_Call(argument, command.arguments[position + 1 : end]))
    return calls


def _is_another_copy(call: _Call, event: Event) -> bool:
    """Whether one of its operands is known as the destination of a copy in the same job."""
    if not event.job:
        return False
    destinations = [other.argument for other in event.job.events if other.source]
    return any(operand is argument for operand in call.operands for argument in destinations)


def _is_bare(command: Command, handled: Sequence[str] = ()) -> bool:
    """Nothing depends on this being a process."""
    significant = EXECUTE_PROCESS.difference(_HARMLESS_KEYWORDS, handled)
    keywords = [word for word in words_of(command) if word in significant]
    return command.name == "execute_process" and keywords == ["COMMAND"]


def _spelling(index: Index, event: Event, operand: Argument) -> str:
    slot = Slot.whole(event.site.command, operand)
    if operand is event.argument:
        return absolute(index, slot)
    # The analysis keeps only where a source is, so it was relative if the text is not that path.
    value = "/" if slot.text.startswith(("$", "/", "@")) else slot.text
    return absolute(index, slot, (value,))
