"""Reads a file's old text, and writes the new text only if it differs."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.rewrite import Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import only_if
from buildguard.fixes.text.path_code import REFERENCE, absolute, slot_of
from buildguard.syntax.reader import Command


def compare_first(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    """One variable written over a file of the project needs no staging file."""
    command = renewals[0].cause.site.command
    variable = _written_variable(command)
    if variable is None:
        return None
    writes = index.by_command[command]
    files = [write.path for write in writes]
    others = _by_other_commands(index, command, files)
    if not all(_is_harmless(index, event) for event in others):
        return None
    if any(map(_is_in_macro, writes)) or not has_plain_text(writes):
        return None
    # A file that is read first is edited in place, and so it is there.
    read_first = _are_read_first(writes, others)
    if not read_first and not all(map(index.tree.is_checked_in, files)):
        return None
    destination = absolute(index, slot_of(writes[0]))
    opening = if_different(index, destination, variable, may_be_missing=not read_first)
    return Rewrite(
        "write only if the text differs",
        edits.wrap(command, opening),
        outputs=files,
        published=files,
    )


def has_plain_text(events: Sequence[Event]) -> bool:
    """file(READ) drops carriage returns, and file(WRITE) stops at a zero byte."""
    return not any(event.effect.tool or event.source or "\r" in event.content for event in events)


def if_different(index: Index, destination: str, new: str, *, may_be_missing: bool) -> list[str]:
    """Reads the old text and opens an if(). `new` is an operand for it."""
    old = index.fresh_name("old_content")
    read = f'file(READ "{destination}" {old})'
    if not may_be_missing:
        return [read, f"if(NOT {old} STREQUAL {new})"]
    exists = f'EXISTS "{destination}"'
    return [*only_if(exists, [read]), f"if(NOT {exists} OR NOT {old} STREQUAL {new})"]


def _written_variable(command: Command) -> str | None:
    """The name in `file(WRITE path "${name}")`."""
    words = words_of(command)
    if command.name != "file" or words[0] != "WRITE" or len(words) != 3:
        return None
    content = command.arguments[2]
    reference = REFERENCE.fullmatch(content.text)
    return reference[1] if reference and content.kind == "quoted" else None


def _by_other_commands(index: Index, command: Command, files: list[str]) -> list[Event]:
    events = (event for path in files for event in index.model.by_path[path])
    return [event for event in events if event.site.command is not command]


def _is_harmless(index: Index, event: Event) -> bool:
    return event.action is Action.READ or bool(index.project.guards.settles(event.site))


def _is_in_macro(event: Event) -> bool:
    return any(frame.kind == "macro" for frame in event.site.frame.lineage())


def _are_read_first(writes: list[Event], others: list[Event]) -> bool:
    reads = [e for e in others if e.action is Action.READ and e.site.command.name == "file"]
    return all(any(_always_precedes(read, write) for read in reads) for write in writes)


def _always_precedes(read: Event, write: Event) -> bool:
    return (
        read.path == write.path
        and read.site.order < write.site.order
        and write.site.implies(read.site)
    )
