"""Copies, renames and touches that have a careful form of their own."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.staging_file import publish
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, absolute, slot_of, value_after
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS
from buildguard.syntax.reader import Argument, Command

_TITLE = "copy only if different"
_CMAKE_COPY = "${CMAKE_COMMAND} -E copy_if_different"
_KEYWORDS = EXECUTE_PROCESS | CUSTOM_COMMAND | {"&&", ";"}


def publish_folder(index: Index, source: str, destination: str) -> list[str]:
    files, name = index.fresh_name("files_to_copy"), index.fresh_name("file_to_copy")
    return [
        f'file(GLOB_RECURSE {files} FOLLOW_SYMLINKS RELATIVE "{source}" "{source}/*")',
        f"foreach({name} ${{{files}}})",
        f"\t{publish(f'{source}/${{{name}}}', f'{destination}/${{{name}}}')}",
        "endforeach()",
    ]


def _call_of(event: Event) -> tuple[Argument, list[Argument]]:
    """The word that names the copy, and its operands."""
    command, verb = event.site.command, event.effect.tool.rpartition(" ")[2]
    calls = []
    for at, word in enumerate(words := words_of(command)):
        if paths.name(word) == verb:
            end = next((i for i in range(at, len(words)) if words[i] in _KEYWORDS), len(words))
            calls.append((command.arguments[at], command.arguments[at + 1 : end]))
    own = [call for call in calls if event.argument in call[1]]
    if not own:
        own = [
            call
            for call in calls
            if call[1] and not any(_is_output(command, a, event) for a in call[1])
        ]
    if len(own) != 1:
        raise Refusal(f"the copy at {where(command)} is not spelled out there")
    return own[0]


def _is_output(command: Command, argument: Argument, event: Event) -> bool:
    return any(
        other.argument is argument
        for other in (event.job.events if event.job else ())
        if other.source
    )


def _reword(command: Command, word: Argument, text: str) -> Edit:
    return Edit(command, word.start, word.end, text)


def _is_bare(command: Command, *handled: str) -> bool:
    """Nothing depends on this being a process."""
    harmless = {
        "WORKING_DIRECTORY",
        "OUTPUT_QUIET",
        "ERROR_QUIET",
        "COMMAND_ERROR_IS_FATAL",
        *handled,
    }
    keywords = [
        word for word in words_of(command) if word in EXECUTE_PROCESS and word not in harmless
    ]
    return command.name == "execute_process" and keywords == ["COMMAND"]


def _operand(index: Index, event: Event, argument: Argument) -> str:
    slot = Slot.whole(event.site.command, argument)
    if argument is event.argument:
        return absolute(index, slot)
    # The analysis keeps only where a source is, so it was relative if the text is not that whole path.
    return absolute(index, slot, ("/" if slot.text.startswith(("$", "/", "@")) else slot.text,))


def _rename(index: Index, event: Event, operands: list[Argument]) -> list[Edit]:
    command = event.site.command
    if (
        len(operands) != 2
        or event.source in index.model.written_under
        or not event.argument
        or event.job
    ):
        raise Refusal(f"the rename at {where(command)} is not of one file to another")
    source, destination = (_operand(index, event, argument) for argument in operands)
    return [edits.instead(command, [publish(source, destination), f'file(REMOVE "{source}")'])]


def _file_command(index: Index, event: Event) -> list[Edit] | None:
    command = event.site.command
    if event.action is Action.RENAME:
        return _rename(index, event, command.arguments[1:])
    last = command.arguments[-1]
    return (
        [Edit(command, last.end, last.end, " ONLY_IF_DIFFERENT")]
        if event.action is Action.COPY
        else None
    )


def _process(index: Index, event: Event) -> list[Edit] | None:
    command, tool = event.site.command, event.effect.tool
    if tool not in ("cmake -e copy", "cmake -e copy_directory", "cmake -e rename", "cp", "mv"):
        return None
    word, operands = _call_of(event)
    if tool == "cmake -e copy" or (
        tool == "cmake -e copy_directory" and index.supports(event.site, 3, 26)
    ):
        return [_reword(command, word, f"{word.text}_if_different")]
    if any(operand.text.startswith("-") for operand in operands) or len(operands) != 2:
        return None
    if tool == "cp":
        return None if "*" in operands[0].text else [_reword(command, word, _CMAKE_COPY)]
    if event.action is Action.RENAME:
        return _rename(index, event, operands) if _is_bare(command) else None
    # A copy of a folder that is there either succeeds, or now stops CMake.
    result = value_after(command, "RESULT_VARIABLE") if index.tree.is_folder(event.source) else None
    if not _is_bare(command, *["RESULT_VARIABLE"] * bool(result)):
        return None
    code = publish_folder(index, *(_operand(index, event, argument) for argument in operands))
    return [edits.instead(command, [*code, f"set({result.text} 0)"] if result else code)]


def careful_copy(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    if any(
        r.cause.action not in (Action.COPY, Action.RENAME) or r.defeated or not r.cause.source
        for r in renewals
    ):
        return None
    if any(
        len({e.site.command for e in r.writes}) > 1
        or index.project.guards.removal(r.path, r.cause.site)
        for r in renewals
    ):
        return None
    files = [renewal.path for renewal in renewals]
    rewrite = Rewrite(_TITLE, outputs=files, published=files)
    for cause in dict.fromkeys(renewal.cause for renewal in renewals):
        found = (_process if cause.effect.tool else _file_command)(index, cause)
        if found is None:
            return None
        rewrite.edits += found
    return rewrite


def touch_once(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    cause = renewals[0].cause
    command, words = cause.site.command, words_of(cause.site.command)
    if cause.action is not Action.TOUCH or cause.job:
        return None
    events = [event for event in index.by_command[command] if event.action is Action.TOUCH]
    if any(index.project.guards.removal(event.path, event.site) for event in events):
        return None
    exists = any(
        index.tree.is_checked_in(e.path)
        or any(w.site.command is not command for w in index.model.writes(e.path))
        for e in events
    )
    if exists or "TOUCH_NOCREATE" in words or "touch_nocreate" in words:
        raise Refusal("the file is there already, so the touch is meant to force a rebuild")
    if command.name != "file" and not _is_bare(command):
        raise Refusal("the result of the touch is used")
    missing = dict.fromkeys(f'NOT EXISTS "{absolute(index, slot_of(event))}"' for event in events)
    return Rewrite(
        "touch the file only if it is missing",
        edits.wrap(command, [f"if({' OR '.join(missing)})"]),
        ["the touch may be meant to force a rebuild"],
        [renewal.path for renewal in renewals],
    )
