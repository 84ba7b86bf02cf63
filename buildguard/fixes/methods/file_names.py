"""How new code names a file that a command uses: in the command's own words, or else literally."""

from __future__ import annotations

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import section_end
from buildguard.fixes.rewrite import Refusal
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


def is_from_list(event: Event) -> bool:
    return event.effect.index is not None and not event.argument


def _check_one_file(index: Index, command: Command, path: str) -> None:
    """A literal path is wrong where another configuration gives the command another file."""
    events = index.by_command[command]
    jobs = {event.job for event in events if event.job}
    in_jobs = [event for job in jobs for event in job.events]
    for event in (*events, *in_jobs):
        if path not in (event.path, event.source):
            continue
        given = event.effect.written if event.path == path else event.effect.source
        if is_known(given):
            continue
        if len(index.model.holes.variants(given)) != 1 or not index.tree.is_checked_in(path):
            shown = index.model.show(path)
            raise Refusal(f"which file the command uses for {shown} depends on the configuration")


def _spelling_in(index: Index, event: Event, path: str) -> str | None:
    if event.path == path:
        if event.argument:
            return absolute(index, slot_of(event))
        slot = _list_slot(index, event) if is_from_list(event) else _script_slot(event)
        return absolute(index, slot, (event.effect.written,)) if slot else None
    if event.source == path and (slot := _source_slot(event)):
        value = "/" if slot.text.startswith("$") else slot.text
        return absolute(index, slot, (value,))
    return None


def _source_slot(event: Event) -> Slot | None:
    """The analysis keeps the argument of a copy's destination only, so a source is told by look."""
    command = event.site.command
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
