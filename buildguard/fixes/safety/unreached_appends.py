"""Where appends come from all over a project, some may be in code that the analysis never ran."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from buildguard.analysis.model.actions import Action
from buildguard.fixes.index import Index, statement_of
from buildguard.fixes.rewrite import where
from buildguard.fixes.safety.plain_writes import plain_write
from buildguard.fixes.safety.redirections import Redirections
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.text.path_code import Slot, slot_of
from buildguard.syntax.blocks import walk
from buildguard.syntax.reader import Command


def follow_unreached_appends(index: Index, spans: list[Span], redirections: Redirections) -> None:
    scattered = list(filter(_appends_from_elsewhere, spans))
    if not scattered:
        return
    appends = [event for span in scattered for event in span.events_of(Action.APPEND)]
    spellings = {slot_of(event).text for event in appends}
    functions = {name for span in scattered for name in span.appending_functions(index)}
    if index.model.gaps:
        redirections.doubts.append("the analysis is partial, so it may have missed an append")
    dead = _dead_code(index, redirections.slots)
    for command in _all_commands(index):
        if slot := _unreached_append(index, command, spellings):
            if not _starts_its_own_file(index, slot, redirections.slots):
                redirections.add(slot, "" if command in dead else _doubt_about(command))
        elif command.name in functions and command.source.path not in index.model.files:
            redirections.doubts.append(_doubt_about(command))


def _appends_from_elsewhere(span: Span) -> bool:
    """Whether an append is in a function or a file that the span calls."""
    for append in span.events_of(Action.APPEND):
        statement = statement_of(span.frame, append.site)
        if statement is not None and append.site.command not in walk([statement]):
            return True
    return False


def _all_commands(index: Index) -> Iterator[Command]:
    """Those of files that were not evaluated too."""
    for script in index.tree.scripts.values():
        yield from script.commands


def _dead_code(index: Index, slots: Collection[Slot]) -> set[Command]:
    """The commands of the functions that nothing calls, in the files that hold these slots."""
    called = {command.name for command in _all_commands(index)}
    files = {slot.command.source.path for slot in slots}
    dead: set[Command] = set()
    for name, definition in index.definitions.items():
        if name not in called and definition.head.source.path in files:
            dead.update(walk(definition.body))
    return dead


def _unreached_append(index: Index, command: Command, spellings: set[str]) -> Slot | None:
    write = plain_write(command)
    if write and write.appends and write.slot.text in spellings and command not in index.model.ran:
        return write.slot
    return None


def _starts_its_own_file(index: Index, append: Slot, redirected: Collection[Slot]) -> bool:
    """The same words, but for a file that the code around them starts itself."""
    script = index.tree.scripts[append.command.source.path]
    writes = filter(None, map(plain_write, script.commands))
    starts = (write.slot for write in writes if not write.appends)
    return any(start.text == append.text and start not in redirected for start in starts)


def _doubt_about(command: Command) -> str:
    place = where(command)
    return f"{place} was not reached by the analysis, and may append after the file is published"
