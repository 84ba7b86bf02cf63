"""Removals of a file that is about to be written: which can go, and what goes with them."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.fixes.index import Index, statement_of, words_of
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.safety.writers import Writers
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, slot_of
from buildguard.syntax.blocks import Block, Statement
from buildguard.syntax.reader import Command


class Dropped(NamedTuple):
    edits: list[Edit]
    slots_left: list[Slot]  # those of the writers that are still in the code


def drop_needless_removals(index: Index, writers: Writers, starts: Collection[Command]) -> Dropped:
    """A removal does nothing for a file that the next statement of the span is sure to write.

    The spans that began with such a removal are shortened.
    """
    changes = []
    slots = list(writers.slots)
    for command in _opening_removals(writers.spans):
        spans = [span for span in writers.spans if span.events[0].site.command is command]
        rests = {span: Span.around(span.events[1:], span.frame) for span in spans}
        if len(command.arguments) < 2 or command.name != "file" or writers.read_back:
            continue
        if not _rests_suffice(index, rests, starts):
            continue
        edit, slots = _drop(spans[0].events[0], slots)
        changes.append(edit)
        for span, rest in rests.items():
            span.events = rest.events
            span.first = rest.first
    return Dropped(changes, slots)


def is_always_removed(span: Span) -> bool:
    """Whether each removal in the span happens in every configuration."""
    for event in span.events:
        if event.action is not Action.REMOVE:
            continue
        stands_alone = statement_of(span.frame, event.site) is _only_there_for(event)
        if not stands_alone and not span.starts_with([event.site.command]):
            return False
    return True


def _opening_removals(spans: list[Span]) -> list[Command]:
    firsts = (span.events[0] for span in spans)
    commands = (event.site.command for event in firsts if event.action is Action.REMOVE)
    return list(dict.fromkeys(commands))


def _rests_suffice(index: Index, rests: dict[Span, Span], starts: Collection[Command]) -> bool:
    for span, rest in rests.items():
        if rest.first <= span.first or not rest.starts_with(starts):
            return False
    return all(span.exits(index) == rest.exits(index) for span, rest in rests.items())


def _drop(removal: Event, slots: list[Slot]) -> tuple[Edit, list[Slot]]:
    """The edit, and the slots that outlast it."""
    command = removal.site.command
    removed = slot_of(removal)
    left = [slot for slot in slots if slot != removed]
    if len(command.arguments) > 2:
        position = command.arguments.index(removed.argument)
        return edits.drop_arguments(command, position, position), left
    statement = _only_there_for(removal)
    head = edits.head_of(statement)
    return edits.drop(statement), [slot for slot in left if slot.command is not head]


def _only_there_for(removal: Event) -> Statement:
    """The removal, with the `if(EXISTS)` around it if that holds nothing else."""
    command = removal.site.command
    block = removal.site.frame.opener
    if not isinstance(block, Block) or block.name != "if":
        return command
    if [clause.body for clause in block.clauses] != [[command]]:
        return command
    tests_the_file = words_of(block.clauses[0].head) == ["EXISTS", slot_of(removal).text]
    has_comment = "#" in command.source.text[block.start : block.end]
    return block if tests_the_file and not has_comment else command
