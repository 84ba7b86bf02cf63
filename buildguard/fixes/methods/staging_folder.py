"""Gives a generator a staging folder to write into, under which its files keep their names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from buildguard.analysis.model.actions import USES
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script
from buildguard.fixes.methods.copies import publish_folder
from buildguard.fixes.methods.generator_outputs import (
    OTHER_PATH_DOUBT,
    Program,
    named_outputs,
    names_a_folder,
)
from buildguard.fixes.methods.staging_file import publish
from buildguard.fixes.rewrite import Rewrite
from buildguard.fixes.safety.writers import STREAMS
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import only_if
from buildguard.fixes.text.path_code import Slot, absolute, label_for, quoted, slot_of

_TITLE = "generate into a staging folder and copy what differs"
_FOLDER_AND_NAME = re.compile(r"(?P<folder>.+)/(?P<name>(?:[^/${}]|\$\{\w+\})+)")


class _Output(NamedTuple):
    """An argument that tells the generator where to write."""

    slot: Slot
    spelling: str  # absolute
    is_folder: bool


class _Layout(NamedTuple):
    """How the staging folder stands in for the real one."""

    destination: str
    suffixes: list[str]  # for each output, what follows the staging folder in its new path
    setup: list[str]  # code that sets the variables in these


def redirect(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    causes = named_outputs(index, renewals)
    if not causes or causes[0].job or in_script(causes[0].site.frame):
        return None
    files = [renewal.path for renewal in renewals]
    folders = [cause.path for cause in causes if names_a_folder(cause, files)]
    program = Program.behind(index, causes[0])
    if not _can_be_redirected(program, causes) or _needs_contents(index, causes, folders):
        return None

    command = causes[0].site.command
    outputs = _outputs(index, causes, files)
    name = index.claim(f"{_label(program, causes)}.staged", command)
    layout = _layout(index, causes, outputs)
    if layout is None:
        return None
    variable = index.fresh_name("staging_folder")
    staging = f"${{{variable}}}"
    targets = {
        output: staging + suffix for output, suffix in zip(outputs, layout.suffixes, strict=True)
    }
    opening = [
        f'set({variable} "${{CMAKE_CURRENT_BINARY_DIR}}/CMakeFiles/{name}")',
        *layout.setup,
        *_fresh_folders(staging, targets),
    ]
    if folders or len(outputs) > 1 or program.may_write_siblings:
        closing = publish_folder(index, staging, layout.destination)
    else:
        staged = targets[outputs[0]]
        closing = only_if(f'EXISTS "{staged}"', [publish(staged, outputs[0].spelling)])
    changes = [
        edits.before(command, opening),
        *(output.slot.becomes(target) for output, target in targets.items()),
        edits.after(command, closing),
    ]
    return Rewrite(_TITLE, changes, doubts=[OTHER_PATH_DOUBT], outputs=files)


def _can_be_redirected(program: Program, causes: list[Event]) -> bool:
    if program.tends_its_folder or any(cause.effect.tool in STREAMS for cause in causes):
        return False
    return not program.is_opaque or all(cause.effect.guessed for cause in causes)


def _needs_contents(index: Index, causes: list[Event], folders: list[str]) -> bool:
    """Whether the program counts on something in its folders, which a staging folder would lack."""
    events = index.by_command[causes[0].site.command]
    used = [event.path for event in events if event.action in USES and event not in causes]
    return any(
        path != folder and paths.is_within(path, folder)
        for path in (*index.model.made_folders, *used)
        for folder in folders
    )


def _outputs(index: Index, causes: list[Event], files: list[str]) -> list[_Output]:
    slots = {slot_of(cause): names_a_folder(cause, files) for cause in causes}
    return [
        _Output(slot, absolute(index, slot).removesuffix("/"), is_folder)
        for slot, is_folder in slots.items()
    ]


def _label(program: Program, causes: list[Event]) -> str:
    """From the one output, or else from the program."""
    if len(causes) == 1:
        return label_for(causes[0].path)
    script = next((run.path for run in program.runs if is_known(run.path)), "")
    return label_for(paths.name(script or causes[0].effect.tool))


def _fresh_folders(staging: str, targets: dict[_Output, str]) -> list[str]:
    inner = [target.removesuffix("/") for output, target in targets.items() if output.is_folder]
    return [
        f'file(REMOVE_RECURSE "{staging}")',
        f"file(MAKE_DIRECTORY {quoted([staging, *inner])})",
    ]


def _layout(index: Index, causes: list[Event], outputs: list[_Output]) -> _Layout | None:
    """None unless the outputs are one folder, or are in one."""
    first = outputs[0]
    if len(outputs) == 1 and first.is_folder:
        slash = "/" if first.slot.text.endswith("/") else ""
        return _Layout(first.spelling, [slash], setup=[])
    if layout := _layout_as_spelled(causes, outputs):
        return layout
    if _each_run_has_one_folder(causes):
        return _layout_at_run_time(index, outputs)
    return None


def _layout_as_spelled(causes: list[Event], outputs: list[_Output]) -> _Layout | None:
    folders = set()
    names = {}
    for output in outputs:
        parts = _FOLDER_AND_NAME.fullmatch(output.spelling)
        if not parts:
            return None
        folders.add(parts["folder"])
        names[output.slot] = parts["name"]
    if len(folders) > 1 or not all(_is_one_name(names[slot_of(c)], c) for c in causes):
        return None
    return _Layout(folders.pop(), [f"/{name}" for name in names.values()], setup=[])


def _is_one_name(spelling: str, event: Event) -> bool:
    """A variable in the last part may hold folders too."""
    if "$" not in spelling:
        return True
    fixed_start = spelling.partition("$")[0]
    return bool(fixed_start) and paths.name(event.path).startswith(fixed_start)


def _each_run_has_one_folder(causes: list[Event]) -> bool:
    folders: dict[Site, set[str]] = {}
    for cause in causes:
        folders.setdefault(cause.site, set()).add(paths.parent(cause.path))
    return all(len(own) == 1 for own in folders.values())


def _layout_at_run_time(index: Index, outputs: list[_Output]) -> _Layout:
    folder = index.fresh_name("output_folder")
    setup = [f'get_filename_component({folder} "{outputs[0].spelling}" PATH)']
    suffixes = []
    for number, output in enumerate(outputs, 1):
        name = index.fresh_name(f"output_name_{number}" if len(outputs) > 1 else "output_name")
        setup.append(f'get_filename_component({name} "{output.spelling}" NAME)')
        suffixes.append(f"/${{{name}}}")
    return _Layout(f"${{{folder}}}", suffixes, setup)
