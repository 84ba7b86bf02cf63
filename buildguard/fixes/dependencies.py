"""Adds what is missing from DEPENDS, BYPRODUCTS and CMAKE_CONFIGURE_DEPENDS."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard import paths
from buildguard.analysis.keywords import CUSTOM_COMMAND
from buildguard.analysis.model import Event, Job
from buildguard.analysis.sites import Frame
from buildguard.analysis.values import is_known
from buildguard.checks.fault import Declare, Watch
from buildguard.fixes import edits
from buildguard.fixes.edits import Edit
from buildguard.fixes.index import Index, in_script, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.spelling import REFERENCE, Slot, absolute, could_be, literal, quoted, slot_of
from buildguard.syntax.reader import Command

_MOST_LISTED = 6
_WATCH = "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS {})"


def _source_slot(event: Event) -> Slot | None:
    """The analysis keeps the argument of a copy's destination only, so its source is told by its look."""
    command, words = event.site.command, words_of(event.site.command)
    end = words.index("DESTINATION") if "DESTINATION" in words else None
    slots = [Slot.whole(command, a) for a in command.arguments[:end] if a is not event.argument]
    slots = [slot for slot in slots if not slot.text.isupper() or "$" in slot.text]
    fitting = [s for s in slots if could_be(s.text.rstrip("/"), event.source) or event.source.endswith(f"/{s.text}")]
    fitting = [slot for slot in fitting if "CMAKE_COMMAND" not in slot.text]
    named = [slot for slot in fitting if not REFERENCE.fullmatch(slot.text)] or fitting
    return named[0] if len(named) == 1 else None


def _script_slot(event: Event) -> Slot | None:
    command = event.site.command
    slots = (Slot.whole(command, argument) for argument in command.arguments)
    named = [s for s in slots if could_be(s.text, event.effect.written) and not REFERENCE.fullmatch(s.text)]
    return named[0] if len(named) == 1 else None


def own_words(index: Index, command: Command, path: str) -> str | None:
    """How the command itself spells a file, which stays right when the variables in it change."""
    for event in index.by_command[command]:
        try:
            if event.path == path:
                slot = slot_of(event) if event.argument else _script_slot(event)
                values = [] if event.argument else [event.effect.written]
            elif event.source == path:
                slot = _source_slot(event)
                values = [slot.text if slot and not slot.text.startswith("$") else "/"]
            else:
                continue
            if slot:
                return absolute(index, slot, values)
        except Refusal:
            continue
    return None


def spell(index: Index, command: Command, frame: Frame, path: str, literally: bool = False) -> str:
    return (not literally and own_words(index, command, path)) or literal(index.model, path, frame)


def check_declared(index: Index, path: str, frame: Frame) -> Job | None:
    """The step that makes a file, if one does. A dependency on it is refused where that would be a race."""
    build, shown = index.project.build, index.model.show(path)
    writers = [event for event, _ in build.written.get(path, ())]
    writers += filter(None, [index.project.generators.outputs.get(path)])
    maker = build.declared.get(path)
    for event in writers:
        if event.job and event.job is not maker:
            raise Refusal(f"the command at {where(event.site.command)} writes {shown} without declaring it")
    if maker and maker.kind == "command" and maker.site.frame.directory is not frame.directory:
        raise Refusal(f"{shown} is made in another directory, whose commands cannot be depended on from here")
    return maker


def _add_to(command: Command, keyword: str, items: str) -> Edit:
    words, arguments = words_of(command), command.arguments
    if keyword in words:
        at = words.index(keyword) + 1
        end = arguments[next((i for i in range(at, len(words)) if words[i] in CUSTOM_COMMAND), len(words)) - 1].end
        return Edit(command, end, end, f" {items}")
    end = arguments[-2 if words[-1] == "VERBATIM" else -1].end
    return Edit(command, end, end, f"{edits.next_keyword(command, end)}{keyword} {items}")


def _items(index: Index, repair: Declare, literally: bool) -> list[str]:
    job, item, model = repair.job, repair.item, index.model
    command, frame = job.site.command, job.site.frame
    if model.target(item) and is_known(item):
        return [item]
    if repair.keyword == "BYPRODUCTS":
        if not index.supports(job.site, 3, 2):
            raise Refusal("BYPRODUCTS needs CMake 3.2, and the project supports older ones")
        if index.tree.is_checked_in(item):
            raise Refusal(f"{model.show(item)} is checked in, and `clean` would delete a byproduct")
        if sum(event.job is not None for event in {e.job: e for e in model.writes(item)}.values()) > 1:
            raise Refusal(f"several build steps write {model.show(item)}")
        return [spell(index, command, frame, item, literally)]
    maker = check_declared(index, item, frame)
    # Make has no rule for a byproduct, so the target that makes it has to come first.
    first = [maker.name] if maker and maker.kind != "command" and is_known(maker.name) else []
    return [*first, spell(index, command, frame, item, literally)]


def declare(index: Index, repairs: Sequence[Declare], literally: bool = False) -> Rewrite:
    command, keyword = repairs[0].job.site.command, repairs[0].keyword
    by_job: dict[Job, list[str]] = {job: [] for job in index.model.jobs if job.site.command is command}
    for repair in repairs:
        by_job[repair.job] += _items(index, repair, literally)
    items = list(dict.fromkeys(item for own in by_job.values() for item in own))
    # In a function, what is added applies to every call.
    for item in items:
        varies = any(not name.startswith(("CMAKE_", "PROJECT_")) for name in REFERENCE.findall(item))
        if not varies and not all(item in own for own in by_job.values()):
            if keyword == "BYPRODUCTS" or not all(_is_named(job, repairs) for job in by_job):
                raise Refusal("the calls of this command use different files, which it does not name itself")
    files = [repair.item for repair in repairs if not index.model.target(repair.item)]
    rewrite = Rewrite(f"add to {keyword}", [_add_to(command, keyword, quoted(items))], outputs=files)
    if keyword == "DEPENDS":
        rewrite.outputs, rewrite.inputs = [path for repair in repairs for path in repair.job.outputs], files
    return rewrite


def _is_named(job: Job, repairs: Sequence[Declare]) -> bool:
    used = {path for event in job.events for path in (event.path, event.source)}
    return any(repair.item in used for repair in repairs)


def _copied_folder(index: Index, repair: Watch) -> str | None:
    events = index.by_command[repair.site.command]
    return next((e.source for e in events if e.source and e.source in paths.parents(repair.path)), None)


def watch(index: Index, repairs: Sequence[Watch], literally: bool = False) -> Rewrite:
    command = repairs[0].site.command
    if any(in_script(repair.site.frame) for repair in repairs):
        raise Refusal("a script cannot make CMake run again")
    events = index.by_command[command]
    # Ninja refuses a file that is listed under two spellings, and would never settle on one that the build writes.
    roundabout = re.search(r"\.\.|//|/\./", command.text + " ".join(event.effect.written for event in events))
    built = (write.job for event in events for write in index.model.writes(event.source or event.path))
    literally = (
        literally or bool(roundabout) or any(built) or any(e.path in index.project.build.declared for e in events)
    )
    code, listed = [], []
    for repair in repairs:
        folder = _copied_folder(index, repair)
        if folder and len(repairs) > _MOST_LISTED:
            name = index.fresh_name("copied_files")
            code.append(f'file(GLOB_RECURSE {name} "{spell(index, command, repair.site.frame, folder, literally)}/*")')
            code.append(_WATCH.format(f"${{{name}}}"))
        else:
            listed.append(spell(index, command, repair.site.frame, repair.path, literally))
    lines = list(dict.fromkeys(zip(code[::2], code[1::2], strict=True)))
    code = [line for pair in lines for line in pair] + [_WATCH.format(quoted(listed))] * bool(listed)
    inputs = [repair.path for repair in repairs]
    made = (*index.project.build.written, *index.project.generators.outputs)
    outputs = [path for path in made if any(item.path in inputs for item in index.project.inputs_of(path))]
    # Before it, since a read often stores its result in the variable that held the path.
    return Rewrite("add to CMAKE_CONFIGURE_DEPENDS", [edits.before(command, code)], outputs=outputs, inputs=inputs)
