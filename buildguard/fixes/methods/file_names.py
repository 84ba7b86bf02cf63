"""How new code names a file that a command uses: in the command's own words, or else literally."""

from __future__ import annotations

from dataclasses import replace

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import section_end
from buildguard.fixes.methods.list_words import words_behind_variables
from buildguard.fixes.rewrite import Refusal
from buildguard.fixes.safety.copy_calls import source_as_given, source_words
from buildguard.fixes.text.path_code import (
    REFERENCE,
    Slot,
    absolute,
    could_be,
    literal,
    slot_of,
    value_after,
)
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS
from buildguard.syntax.reader import Command


def spell(index: Index, site: Site, path: str, *, literally: bool = False) -> str:
    if not literally and (own := own_words(index, site.command, path)):
        return own
    _check_one_file(index, site.command, path)
    return literal(index.model, path, site.frame)


def own_words(index: Index, command: Command, path: str) -> str | None:
    """How the command itself spells a file, which stays right when the variables in it change."""
    for event in index.by_command[command]:
        try:
            spelling = _spelling_in(index, event, path)
        except Refusal:
            continue
        if spelling is not None:
            return spelling
    return None


def is_chosen_by_configuration(index: Index, command: Command, path: str) -> bool:
    """Whether another configuration may give the command another file in place of this one."""
    uses = [event for event in _events_started_by(index, command) if _concerns(event, path)]
    if not all(is_known(_given_for(event, path)) for event in uses):
        return True
    # The analysis of file(COPY) takes a cache variable for its default.
    sources = {event.source for event in uses if event.source}
    return command.name == "file" and any(_is_cached(index, command, each) for each in sources)


def is_from_list(event: Event) -> bool:
    return event.effect.index is not None and not event.argument


def _check_one_file(index: Index, command: Command, path: str) -> None:
    """A literal path is wrong where another configuration gives the command another file."""
    if is_chosen_by_configuration(index, command, path):
        shown = index.model.show(path)
        raise Refusal(f"which file the command uses for {shown} depends on the configuration")


def _events_started_by(index: Index, command: Command) -> list[Event]:
    """With those of its jobs, and of the CMake scripts that it runs."""
    events = index.by_command[command]
    jobs = {event.job for event in events if event.job}
    in_jobs = [event for job in jobs for event in job.events]
    if not any(event.action is Action.RUN_CMAKE for event in events):
        return [*events, *in_jobs]
    return [*in_jobs, *(e for e in index.model.events if e.site.traced_command is command)]


def _concerns(event: Event, path: str) -> bool:
    return event.path == path or (bool(event.source) and paths.is_within(path, event.source))


def _given_for(event: Event, path: str) -> str:
    return event.effect.path if event.path == path else event.effect.source


def _is_cached(index: Index, command: Command, source: str) -> bool:
    choosable = {write.name for write in index.model.cache_writes if not write.forced}
    fitting = [word for word in words_of(command) if _could_be_source(word, source)]
    return any(name in choosable for word in fitting for name in REFERENCE.findall(word))


def _spelling_in(index: Index, event: Event, path: str) -> str | None:
    if event.path == path:
        if event.argument:
            return absolute(index, slot_of(event))
        slot = _list_slot(index, event) if is_from_list(event) else _script_slot(event)
        slot = slot or _slot_behind_variable(index, event, event.effect.written)
        return absolute(index, slot, (event.effect.written,)) if slot else None
    if event.source == path:
        slot = _source_slot(event) or _slot_behind_variable(index, event, event.effect.source)
        return absolute(index, slot, (source_as_given(event, slot),)) if slot else None
    if event.action is Action.RUN_CMAKE:
        return _defined_for_script(index, event, path)
    return None


def _runs_once(index: Index, command: Command) -> bool:
    """If not, words that name a file in one call may name none in another."""
    return len({event.site.frame for event in index.by_command[command]}) == 1


def _slot_behind_variable(index: Index, event: Event, given: str) -> Slot | None:
    """The file's word in a list such as `set(generate sh gen.sh data.txt)`, for use here."""
    command = event.site.command
    if not _runs_once(index, command):
        return None
    values = index.model.holes.variants(given)
    fitting = {
        word
        for word in words_behind_variables(event.site)
        if not REFERENCE.fullmatch(word) and all(could_be(word, value) for value in values)
    }
    if len(fitting) != 1:
        return None
    return replace(Slot.whole(command, command.arguments[-1]), text=fitting.pop())


def _defined_for_script(index: Index, run: Event, path: str) -> str | None:
    """The value of the `-DNAME=value` that gives a script a file of the project."""
    command = run.site.command
    if not _runs_once(index, command) or not index.tree.is_checked_in(path):
        return None
    texts = [Slot.whole(command, argument).text for argument in command.arguments]
    for given in run.effect.argv:
        option, _, value = given.partition("=")
        if not _is_always(index, value, path):
            continue
        spellings = [text.partition("=")[2] for text in texts if text.startswith(f"{option}=")]
        if len(spellings) == 1 and '"' not in spellings[0]:
            return spellings[0]
    return None


def _is_always(index: Index, value: str, path: str) -> bool:
    variants = index.model.holes.variants(value)
    return all(paths.is_absolute(each) and paths.join("", each) == path for each in variants)


def _source_slot(event: Event) -> Slot | None:
    """The analysis keeps the argument of a copy's destination only, so a source is told by look."""
    command = event.site.command
    if event.effect.tool:
        operands = source_words(event)
    else:
        operands = command.arguments[: section_end(command, 0, {"DESTINATION"})]
    slots = [Slot.whole(command, operand) for operand in operands if operand is not event.argument]
    fitting = [slot for slot in slots if _could_be_source(slot.text, event.source)]
    return _only(_without_bare_variables(fitting) or fitting)


def _could_be_source(text: str, source: str) -> bool:
    is_keyword = text.isupper() and "$" not in text
    if is_keyword or "CMAKE_COMMAND" in text:
        return False
    return could_be(text.rstrip("/"), source) or source.endswith(f"/{text}")


def _script_slot(event: Event) -> Slot | None:
    command = event.site.command
    if event.action is Action.RUN_CMAKE and words_of(command).count("-P") == 1:
        return value_after(command, "-P")
    slots = (Slot.whole(command, argument) for argument in command.arguments)
    fitting = [slot for slot in slots if could_be(slot.text, event.effect.written)]
    return _only(_without_bare_variables(fitting))


def _list_slot(index: Index, event: Event) -> Slot | None:
    """The one variable on a program's command line that holds several files, and nothing else."""
    command = event.site.command
    words = words_of(command)
    if words.count("COMMAND") != 1:
        return None
    start = words.index("COMMAND") + 1
    end = section_end(command, start, CUSTOM_COMMAND | EXECUTE_PROCESS)
    events = index.model.by_site[event.site]
    if not _one_list_gives_all_files(index, events, written_words=end - start):
        return None
    placed = {other.argument for other in events}
    unplaced = [word for word in command.arguments[start + 1 : end] if word not in placed]
    return _only([Slot.whole(command, word) for word in unplaced if REFERENCE.fullmatch(word.text)])


def _one_list_gives_all_files(index: Index, events: list[Event], written_words: int) -> bool:
    """Whether the command line is as long as if one of its words were a list of absolute paths."""
    argv = next((event.effect.argv for event in events if event.action is Action.RUN), ())
    listed = list(filter(is_from_list, events))
    if len(argv) != written_words - 1 + len(listed):
        return False
    return all(
        index.tree.is_file(event.path) and paths.is_absolute(event.effect.written)
        for event in listed
    )


def _without_bare_variables(slots: list[Slot]) -> list[Slot]:
    return [slot for slot in slots if not REFERENCE.fullmatch(slot.text)]


def _only(slots: list[Slot]) -> Slot | None:
    return slots[0] if len(slots) == 1 else None
