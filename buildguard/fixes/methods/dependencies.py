"""Adds what is missing from DEPENDS, BYPRODUCTS and CMAKE_CONFIGURE_DEPENDS."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event, Job
from buildguard.analysis.model.sites import Frame
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import USES, Index, in_script, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import (
    REFERENCE,
    Slot,
    absolute,
    could_be,
    literal,
    quoted,
    slot_of,
    value_after,
)
from buildguard.linter.fault import Declare, Watch
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS
from buildguard.syntax.reader import Command

_MOST_LISTED = 6
_WATCH = "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS {})"


def _source_slot(event: Event) -> Slot | None:
    """The analysis keeps the argument of a copy's destination only, so its source is told by its look."""
    command, words = event.site.command, words_of(event.site.command)
    end = words.index("DESTINATION") if "DESTINATION" in words else None
    slots = [Slot.whole(command, a) for a in command.arguments[:end] if a is not event.argument]
    slots = [slot for slot in slots if not slot.text.isupper() or "$" in slot.text]
    fitting = [
        s
        for s in slots
        if could_be(s.text.rstrip("/"), event.source) or event.source.endswith(f"/{s.text}")
    ]
    fitting = [slot for slot in fitting if "CMAKE_COMMAND" not in slot.text]
    named = [slot for slot in fitting if not REFERENCE.fullmatch(slot.text)] or fitting
    return named[0] if len(named) == 1 else None


def _script_slot(event: Event) -> Slot | None:
    command = event.site.command
    if event.action is Action.RUN_CMAKE and words_of(command).count("-P") == 1:
        return value_after(command, "-P")
    slots = (Slot.whole(command, argument) for argument in command.arguments)
    named = [
        s
        for s in slots
        if could_be(s.text, event.effect.written) and not REFERENCE.fullmatch(s.text)
    ]
    return named[0] if len(named) == 1 else None


def is_from_list(event: Event) -> bool:
    return event.effect.index is not None and not event.argument


def _list_slot(index: Index, event: Event) -> Slot | None:
    """The one variable on a program's command line that holds several files, and nothing else."""
    command, events = event.site.command, index.model.by_site[event.site]
    words, argv = (
        words_of(command),
        next((e.effect.argv for e in events if e.action is Action.RUN), ()),
    )
    if words.count("COMMAND") != 1:
        return None
    start = words.index("COMMAND") + 1
    end = next(
        (at for at in range(start, len(words)) if words[at] in CUSTOM_COMMAND | EXECUTE_PROCESS),
        len(words),
    )
    placed = {other.argument for other in events}
    lists = [
        a
        for a in command.arguments[start + 1 : end]
        if REFERENCE.fullmatch(a.text) and a not in placed
    ]
    listed = [other for other in events if is_from_list(other)]
    only_files = len(argv) == end - start - 1 + len(listed) and all(
        index.tree.is_file(e.path) for e in listed
    )
    absolute_paths = all(paths.is_absolute(other.effect.written) for other in listed)
    return (
        Slot.whole(command, lists[0]) if len(lists) == 1 and only_files and absolute_paths else None
    )


def own_words(index: Index, command: Command, path: str) -> str | None:
    """How the command itself spells a file, which stays right when the variables in it change."""
    for event in index.by_command[command]:
        try:
            if event.path == path:
                if event.argument:
                    slot: Slot | None = slot_of(event)
                else:
                    slot = _list_slot(index, event) if is_from_list(event) else _script_slot(event)
                values = () if event.argument else (event.effect.written,)
            elif event.source == path:
                slot = _source_slot(event)
                values = (slot.text if slot and not slot.text.startswith("$") else "/",)
            else:
                continue
            if slot:
                return absolute(index, slot, values)
        except Refusal:
            continue
    return None


def spell(index: Index, command: Command, frame: Frame, path: str, literally: bool = False) -> str:
    if not literally and (own := own_words(index, command, path)):
        return own
    jobs = {event.job for event in index.by_command[command] if event.job}
    for event in (*index.by_command[command], *(event for job in jobs for event in job.events)):
        if path in (event.path, event.source):
            given = event.effect.written if event.path == path else event.effect.source
            one_file = len(index.model.holes.variants(given)) == 1 and index.tree.is_checked_in(
                path
            )
            if not is_known(given) and not one_file:
                raise Refusal(
                    f"which file the command uses for {index.model.show(path)} depends on the configuration"
                )
    return literal(index.model, path, frame)


def check_declared(index: Index, path: str, frame: Frame) -> Job | None:
    """The step that makes a file, if one does. A dependency on it is refused where that would be a race."""
    build, shown = index.project.build, index.model.show(path)
    writers = [event for event, _ in build.written.get(path, ())]
    writers += filter(None, [index.project.generators.outputs.get(path)])
    maker = build.declared.get(path)
    for event in writers:
        if event.job and event.job is not maker:
            raise Refusal(
                f"the command at {where(event.site.command)} writes {shown} without declaring it"
            )
    if maker and maker.kind == "command" and maker.site.frame.directory is not frame.directory:
        raise Refusal(
            f"{shown} is made in another directory, whose commands cannot be depended on from here"
        )
    return maker


def _add_to(command: Command, keyword: str, items: str) -> Edit:
    words, arguments = words_of(command), command.arguments
    if keyword in words:
        at = words.index(keyword) + 1
        end = arguments[
            next((i for i in range(at, len(words)) if words[i] in CUSTOM_COMMAND), len(words)) - 1
        ].end
        return Edit(command, end, end, f" {items}")
    end = arguments[-2 if words[-1] == "VERBATIM" else -1].end
    return Edit(command, end, end, f"{edits.next_keyword(command, end)}{keyword} {items}")


def _is_always_a_file(index: Index, command: Command, path: str) -> bool:
    """In the other calls of a function too, the argument that names this file has to name one that is there."""
    events, build = index.by_command[command], index.project.build
    naming = [event for event in events if event.path == path]
    arguments, effects = (
        {event.argument for event in naming if event.argument},
        {id(event.effect) for event in naming},
    )
    for event in events:
        # One of several values that the argument can have may be anything, such as an option.
        if id(event.effect) in effects and not is_known(event.path):
            return False
        if event.argument in arguments and is_known(event.path):
            check_declared(index, event.path, event.site.frame)
            if not (
                index.tree.is_file(event.path)
                or event.path in build.written
                or event.path in build.declared
            ):
                return False
    return True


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
        if (
            sum(event.job is not None for event in {e.job: e for e in model.writes(item)}.values())
            > 1
        ):
            raise Refusal(f"several build steps write {model.show(item)}")
        return [spell(index, command, frame, item, literally)]
    maker = check_declared(index, item, frame)
    literally = literally or not _is_always_a_file(index, command, item)
    # Make has no rule for a byproduct, so the target that makes it has to come first.
    first = [maker.name] if maker and maker.kind != "command" and is_known(maker.name) else []
    return [*first, spell(index, command, frame, item, literally)]


def declare(index: Index, repairs: Sequence[Declare], literally: bool = False) -> Rewrite:
    command, keyword = repairs[0].job.site.command, repairs[0].keyword
    by_job: dict[Job, list[str]] = {
        job: [] for job in index.model.jobs if job.site.command is command
    }
    for repair in repairs:
        by_job[repair.job] += _items(index, repair, literally)
    items = list(dict.fromkeys(item for own in by_job.values() for item in own))
    # In a function, what is added applies to every call.
    for item in items:
        varies = any(
            not name.endswith(("_SOURCE_DIR", "_BINARY_DIR")) for name in REFERENCE.findall(item)
        )
        same_place = len({job.site.frame.directory for job in by_job}) == 1 or "CURRENT" not in item
        if not varies and same_place and not all(item in own for own in by_job.values()):
            if keyword == "BYPRODUCTS" or not all(_is_named(job, repairs) for job in by_job):
                raise Refusal(
                    "the calls of this command use different files, which it does not name itself"
                )
    files = [repair.item for repair in repairs if not index.model.target(repair.item)]
    rewrite = Rewrite(
        f"add to {keyword}", [_add_to(command, keyword, quoted(items))], outputs=files
    )
    inferred = (
        index.project.generators.outputs.get(path) for path in files if keyword == "BYPRODUCTS"
    )
    if any(
        event and event.action is not Action.RUN and event.path not in files for event in inferred
    ):
        rewrite.doubts.append("the names of the files in the generator's folder are inferred")
    if keyword == "DEPENDS":
        rewrite.outputs, rewrite.inputs = (
            [path for repair in repairs for path in repair.job.outputs],
            files,
        )
    return rewrite


def _is_named(job: Job, repairs: Sequence[Declare]) -> bool:
    used = {path for event in job.events for path in (event.path, event.source)}
    return any(repair.item in used for repair in repairs)


def _copied_folder(index: Index, repair: Watch) -> str | None:
    events = index.by_command[repair.site.command]
    return next(
        (e.source for e in events if e.source and e.source in paths.parents(repair.path)), None
    )


def _is_direct(index: Index, command: Command, spelling: str) -> bool:
    """Ninja refuses a file that is listed under two spellings, such as one with `..` in it."""
    events = index.by_command[command]
    unseen = any(event.source for event in events) and not spelling.startswith(
        ("${CMAKE_", "${PROJECT_")
    )
    values = [spelling, *(event.effect.written for event in events if event.action in USES)]
    return not unseen and not re.search(r"\.\.|//|/\./", " ".join(values))


def _watching(index: Index, repairs: Sequence[Watch], literally: bool) -> list[str]:
    command = repairs[0].site.command
    name, names = index.fresh_name("configure_input"), index.fresh_name("configure_inputs")
    repeated, is_list = len({repair.site.frame for repair in repairs}) > 1, len(repairs) > 1
    listed, indirect = [], []
    for repair in repairs:
        folder = _copied_folder(index, repair) if len(repairs) > _MOST_LISTED else None
        own = None if literally else own_words(index, command, folder or repair.path)
        if folder:
            indirect.append(f"{own or literal(index.model, folder, repair.site.frame)}/*")
        elif (
            own
            and not _is_direct(index, command, own)
            and (repeated or (is_list and REFERENCE.fullmatch(own)))
        ):
            indirect.append(own)
        else:
            listed.append(
                own
                if own and _is_direct(index, command, own)
                else literal(index.model, repair.path, repair.site.frame)
            )
    code = [_WATCH.format(quoted(listed))] * bool(listed)
    items = list(dict.fromkeys(item for item in indirect if not item.endswith("/*")))
    if patterns := [item for item in indirect if item.endswith("/*")]:
        code.append(f"file(GLOB_RECURSE {names} {quoted(patterns)})")
        items.append(f"${{{names}}}")
    if items:
        words = (item if REFERENCE.fullmatch(item) else f'"{item}"' for item in items)
        body = [
            f'get_filename_component({name} "${{{name}}}" ABSOLUTE)',
            _WATCH.format(f'"${{{name}}}"'),
        ]
        code += [f"foreach({name} {' '.join(words)})", *edits.nested(body), "endforeach()"]
    return code


def watch(index: Index, repairs: Sequence[Watch], literally: bool = False) -> Rewrite:
    command = repairs[0].site.command
    if any(in_script(repair.site.frame) for repair in repairs):
        raise Refusal("a script cannot make CMake run again")
    # In other calls the command may read a file that the build writes, and CMake would then run after every build.
    read = [event.source or event.path for event in index.by_command[command]]
    built = any(
        path in index.project.build.declared or any(e.job for e in index.model.writes(path))
        for path in read
    )
    code = _watching(index, repairs, literally or built)
    inputs = [repair.path for repair in repairs]
    outputs = [path for name in inputs for path in index.made_from.get(name, ())]
    # Before it, since a read often stores its result in the variable that held the path.
    return Rewrite(
        "add to CMAKE_CONFIGURE_DEPENDS",
        [edits.before(command, code)],
        outputs=outputs,
        inputs=inputs,
    )
