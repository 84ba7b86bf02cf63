"""Lets a custom command finish that declares a file which it never makes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event, Job
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import section_end
from buildguard.fixes.methods.file_names import spell
from buildguard.fixes.methods.hidden_dependencies import add_inputs_of
from buildguard.fixes.methods.step_commands import after_commands, changes_folder, has_commands
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, could_be, is_surely_absolute, quoted
from buildguard.linter.fault import MakeOutput
from buildguard.syntax.keywords import CUSTOM_COMMAND

_MEANT_TO_REPEAT = re.compile(r"force|always|phony|dummy|fake|non.?exist|never|not?.?exist", re.I)
_DOUBT = "the command then runs only after a change to what it depends on"


def name_real_output(index: Index, repairs: Sequence[MakeOutput]) -> Rewrite | None:
    """Where the command writes a file of that name in another folder."""
    changes = []
    is_shared = False
    for job, output in _each(repairs):
        write = _write_of_namesake(job, output)
        if not write or not _users_follow(index, job, output, write.path):
            return None
        if index.tree.is_checked_in(write.path):
            shown = index.model.show(write.path)
            raise Refusal(f"{shown} is checked in, and `clean` would delete it as an OUTPUT")
        slot = _declaration(job, output)
        changes.append(slot.becomes(spell(index, job.site, write.path)))
        is_shared |= not paths.is_within(write.path, BUILD)
    rewrite = _finished(index, repairs, "name the file that is written as the OUTPUT", changes)
    if is_shared:
        rewrite.doubts.append("all build folders share the file, whatever options each has")
    return rewrite


def touch_stamp(index: Index, repairs: Sequence[MakeOutput]) -> Rewrite:
    command = repairs[0].job.site.command
    stamps = []
    for job, output in _each(repairs):
        _check_can_be_stamp(index, job, output)
        stamps.append(_absolute(_declaration(job, output), output))
    if not has_commands(command):
        raise Refusal("the commands are not spelled out here")
    edit = after_commands(command, f"${{CMAKE_COMMAND}} -E touch {quoted(stamps)}")
    return _finished(index, repairs, "touch the OUTPUT when the command has run", [edit])


def _each(repairs: Sequence[MakeOutput]) -> list[tuple[Job, str]]:
    return [(repair.job, repair.output) for repair in repairs]


def _finished(
    index: Index, repairs: Sequence[MakeOutput], title: str, changes: list[Edit]
) -> Rewrite:
    rewrite = Rewrite(title, changes, doubts=[_DOUBT])
    jobs = list(dict.fromkeys(repair.job for repair in repairs))
    command = jobs[0].site.command
    if any(job.site.command is command and job not in jobs for job in index.model.jobs):
        raise Refusal("other calls of this command do make their output")
    missing = {repair.output for repair in repairs}
    for job in jobs:
        add_inputs_of(index, job, rewrite)
        written = [event.path for event in job.events if event.action in WRITES]
        rewrite.outputs += [path for path in (*job.outputs, *written) if path not in missing]
    return rewrite


def _write_of_namesake(job: Job, output: str) -> Event | None:
    named = (event for event in job.events if event.action in (*WRITES, Action.MENTION))
    namesakes = (event for event in named if paths.name(event.path) == paths.name(output))
    return next((event for event in namesakes if event.path != output), None)


def _users_follow(index: Index, job: Job, output: str, written: str) -> bool:
    """CMake looks for a relative name in both trees, so those who use one find the new OUTPUT."""
    if index.model.either_tree.get(output) != written:
        return False
    name = paths.name(output)
    commands = (command for script in index.scripts for command in script.commands)
    naming = [each for each in commands if name in each.text and each is not job.site.command]
    words = (word for command in naming for word in words_of(command))
    return not any("BINARY_DIR" in word and name in word for word in words)


def _declaration(job: Job, output: str) -> Slot:
    """The argument of OUTPUT that gives this file and no other."""
    command = job.site.command
    start = words_of(command).index("OUTPUT") + 1 if "OUTPUT" in words_of(command) else 0
    arguments = command.arguments[start : section_end(command, start, CUSTOM_COMMAND)]
    if len(arguments) == len(job.outputs):
        slot = Slot.whole(command, arguments[job.outputs.index(output)])
        if could_be(slot.text, output) or output.endswith(f"/{slot.text}"):
            return slot
    raise Refusal("no single argument of OUTPUT holds the path")


def _absolute(slot: Slot, output: str) -> str:
    if output.endswith(f"/{slot.text}"):
        return f"${{CMAKE_CURRENT_BINARY_DIR}}/{slot.text}"
    if changes_folder(slot.command) and not is_surely_absolute(slot.text):
        raise Refusal("the OUTPUT may be relative, and the command runs in another folder")
    return slot.text


def _check_can_be_stamp(index: Index, job: Job, output: str) -> None:
    shown = index.model.show(output)
    if _MEANT_TO_REPEAT.search(paths.name(output)):
        raise Refusal(f"{shown} looks meant to be missing; if so, give it the property SYMBOLIC")
    if paths.suffix(output) in paths.CODE_SUFFIXES:
        raise Refusal(f"an empty {shown} could be compiled in place of the real one")
    if any(event.source == output for event in job.events):
        raise Refusal(f"the command moves or copies {shown}, so it is more than a stamp")
    folder = paths.parent(output)
    folders = {job.site.frame.directory.binary, *index.model.made_folders}
    if folder not in folders and not index.tree.is_folder(folder):
        raise Refusal(f"nothing is known to make the folder of {shown}")
