"""Generators that are told where to write: they get a staging folder, under which their files keep their names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.guesses import scripts
from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import USES, Index, in_script, words_of
from buildguard.fixes.methods.copies import publish_folder
from buildguard.fixes.methods.staging_file import publish
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.writers import STREAMS
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit, only_if
from buildguard.fixes.text.path_code import Slot, absolute, label_for, quoted, slot_of
from buildguard.syntax.keywords import CUSTOM_COMMAND
from buildguard.syntax.reader import Command

_TITLE = "generate into a staging folder and copy what differs"
_DOUBT = "the generator is given another path, which it may put into its output"
# These write the path of their output into it.
_PATH_AWARE = frozenset(
    {"bison", "yacc", "byacc", "flex", "lex", "re2c", "moc", "swig", "cython", "gperf"}
)
# In a staging folder it would not see, or not clear away, what earlier runs left.
_TENDS_ITS_FOLDER = re.compile(
    r"rmtree|unlink|os\.remove|\brm\b|abspath|realpath|relpath|resolve\(|\.\./|pardir|[\"']a[bt+]*[\"']"
)
_DERIVES_PATHS = re.compile(
    r"splitext|with_suffix|with_name|dirname|\.parent\b|\.replace\(|\[:-|\$\{\w+%|\+ *[\"']\.\w+[\"']"
)


def _is_folder(event: Event, files: Sequence[str]) -> bool:
    return event.path not in files or event.effect.folder


def _named_outputs(index: Index, renewals: Sequence[Renewal]) -> list[Event] | None:
    """The arguments to redirect, if the program's files are all named by them and nothing else writes those."""
    causes = list(dict.fromkeys(renewal.cause for renewal in renewals))
    if any(
        c.action not in (Action.WRITE, Action.MENTION) or not c.effect.tool or not c.argument
        for c in causes
    ):
        return None
    for renewal in renewals:
        others = any(
            event.site.command is not renewal.cause.site.command for event in renewal.writes
        )
        if others or index.project.guards.removal(renewal.path, renewal.cause.site):
            return None
        if index.tree.is_checked_in(renewal.path) or renewal.cause.effect.tool in _PATH_AWARE:
            return None
    return causes


def _script_of(index: Index, event: Event) -> str:
    return scripts.script_text(index.model, index.model.by_site[event.site])


def _split(spelling: str) -> tuple[str, str] | None:
    match = re.fullmatch(r"(.+)/((?:[^/${}]|\$\{\w+\})+)", spelling)
    return (match[1], match[2]) if match else None


def redirect(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    causes = _named_outputs(index, renewals)
    if not causes or (causes[0].job and not in_script(causes[0].site.frame)):
        return None
    command, files = causes[0].site.command, [renewal.path for renewal in renewals]
    text = _script_of(index, causes[0])
    known = not any(event.action is Action.RUN for event in index.model.by_site[causes[0].site])
    if (
        in_script(causes[0].site.frame)
        or _TENDS_ITS_FOLDER.search(text)
        or any(c.effect.tool in STREAMS for c in causes)
    ):
        return None
    if not known and not text and not all(cause.effect.guessed for cause in causes):
        return None
    folders = [cause.path for cause in causes if _is_folder(cause, files)]
    prepared = (e.path for e in index.model.events if e.action is Action.MAKE_FOLDER)
    used = (e.path for e in index.by_command[command] if e.action in USES and e not in causes)
    if any(
        paths.is_within(path, folder) and path != folder
        for path in (*prepared, *used)
        for folder in folders
    ):
        return None
    slots = {slot_of(cause): _is_folder(cause, files) for cause in causes}
    spelled = {slot: absolute(index, slot).removesuffix("/") for slot in slots}
    name = index.claim(
        f"{label_for(causes[0].path if len(causes) == 1 else paths.name(_program(causes[0], index)))}.staged",
        command,
    )
    variable = index.fresh_name("staging_folder")
    staging, opening = (
        f"${{{variable}}}",
        [f'set({variable} "${{CMAKE_CURRENT_BINARY_DIR}}/CMakeFiles/{name}")'],
    )
    if list(slots.values()) == [True]:
        (destination,) = spelled.values()
        targets = {slot: staging + "/" * slot.text.endswith("/") for slot in slots}
    elif (layout := _layout(index, causes, spelled, opening)) is not None:
        destination, names = layout
        targets = {slot: f"{staging}/{names[slot]}" for slot in slots}
    else:
        return None
    made = [staging, *(targets[slot].removesuffix("/") for slot, folder in slots.items() if folder)]
    opening += [f'file(REMOVE_RECURSE "{staging}")', f"file(MAKE_DIRECTORY {quoted(made)})"]
    if folders or len(slots) > 1 or not (known or text) or _DERIVES_PATHS.search(text):
        closing = publish_folder(index, staging, destination)
    else:
        ((slot, staged),) = targets.items()
        closing = only_if(f'EXISTS "{staged}"', [publish(staged, spelled[slot])])
    changes = [
        edits.before(command, opening),
        *(slot.becomes(target) for slot, target in targets.items()),
    ]
    return Rewrite(_TITLE, [*changes, edits.after(command, closing)], [_DOUBT], files)


def _program(event: Event, index: Index) -> str:
    runs = (
        e.path
        for e in index.model.by_site[event.site]
        if e.action is Action.RUN and is_known(e.path)
    )
    return next(runs, "") or event.effect.tool


def _layout(
    index: Index, causes: list[Event], spelled: dict[Slot, str], opening: list[str]
) -> tuple[str, dict[Slot, str]] | None:
    """The one folder that the outputs are in, and their names."""
    parts = {slot: _split(spelling) for slot, spelling in spelled.items()}
    found = {slot: part for slot, part in parts.items() if part}
    one_level = all(_is_one_name(found[slot_of(c)][1], c) for c in causes if slot_of(c) in found)
    if (
        len(found) == len(parts)
        and one_level
        and len({folder for folder, _ in found.values()}) == 1
    ):
        return next(iter(found.values()))[0], {slot: name for slot, (_, name) in found.items()}
    by_run = {
        event.site: {paths.parent(e.path) for e in causes if e.site is event.site}
        for event in causes
    }
    if any(len(folders) > 1 for folders in by_run.values()):
        return None
    folder, names = index.fresh_name("output_folder"), {}
    opening.append(f'get_filename_component({folder} "{next(iter(spelled.values()))}" PATH)')
    for number, (slot, spelling) in enumerate(spelled.items(), 1):
        variable = index.fresh_name("output_name" + f"_{number}" * (len(spelled) > 1))
        opening.append(f'get_filename_component({variable} "{spelling}" NAME)')
        names[slot] = f"${{{variable}}}"
    return f"${{{folder}}}", names


def _is_one_name(spelling: str, event: Event) -> bool:
    """A variable in the last part may hold folders too."""
    return "$" not in spelling or (
        not spelling.startswith("$")
        and paths.name(event.path).startswith(spelling.partition("$")[0])
    )


def _command_end(command: Command, slot: Slot) -> int:
    words, at = words_of(command), command.arguments.index(slot.argument)
    end = next((i for i in range(at, len(words)) if words[i] in CUSTOM_COMMAND), len(words))
    return command.arguments[end - 1].end


def redirect_step(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    """In a custom target, one more COMMAND does the publishing."""
    causes = _named_outputs(index, renewals)
    if not causes or not causes[0].job or in_script(causes[0].site.frame):
        return None
    files = [renewal.path for renewal in renewals]
    rewrite = Rewrite(
        "write a staging file and copy it if different", outputs=files, published=files
    )
    for cause in causes:
        assert cause.job
        command, slot, text = cause.site.command, slot_of(cause), _script_of(index, cause)
        later = [
            e
            for e in cause.job.events
            if e.site is cause.site and e is not cause and cause.path in (e.path, e.source)
        ]
        if (
            _is_folder(cause, files)
            or later
            or sum(e.action in WRITES for e in cause.job.events if e.path == cause.path) > 1
        ):
            return None
        if cause.effect.tool not in STREAMS:
            opaque = any(event.action is Action.RUN for event in index.model.by_site[cause.site])
            if (
                (opaque and not text)
                or _DERIVES_PATHS.search(text)
                or _TENDS_ITS_FOLDER.search(text)
            ):
                raise Refusal(
                    "the generator may write further files beside the one that it is given"
                )
            rewrite.doubts.append(_DOUBT)
        if "cd" in words_of(command):
            raise Refusal("the commands change their working directory")
        staged = f"{slot.text}.tmp"
        if not paths.is_within(cause.path, BUILD) or any(index.listings_of(f"{cause.path}.tmp")):
            staged = "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/" + index.claim(
                f"{label_for(cause.path)}.tmp", command
            )
        end = _command_end(command, slot)
        step = f"COMMAND ${{CMAKE_COMMAND}} -E copy_if_different {quoted([staged, slot.text])}"
        rewrite.edits += [
            slot.becomes(staged),
            Edit(command, end, end, edits.next_keyword(command, end) + step),
        ]
    return rewrite
