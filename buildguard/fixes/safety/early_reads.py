"""Whatever looks at a file while it is incomplete has to look at the staging file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.analysis.model.actions import USES, Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, assigning, tests_a_file, words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.safety.plain_writes import plain_write
from buildguard.fixes.safety.redirections import Redirections
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.text.edits import head_of
from buildguard.fixes.text.path_code import REFERENCE, Slot, slot_of
from buildguard.syntax.blocks import Block
from buildguard.syntax.reader import Command

_LOOKS_AT_FILES = frozenset(
    {"file", "execute_process", "configure_file", "include", "try_compile", "try_run"}
)
_CMAKES_OWN = re.compile(
    r"(?:add|target|set|get|cmake)_\w+|set|list|string|message|install|source_group|write_file"
    r"|if|elseif|foreach|while"
)
_PROBES = ("check_", "try_", "find_")


def follow_early_reads(
    index: Index, span: Span, all_spans: list[Span], redirections: Redirections
) -> None:
    """Redirects the commands that look at the span's file. Raises Refusal if one cannot be."""
    _EarlyReads(index, span, all_spans, redirections).follow()


class _EarlyReads:
    def __init__(
        self, index: Index, span: Span, all_spans: list[Span], redirections: Redirections
    ) -> None:
        self.index = index
        self.span = span
        self.all_spans = all_spans
        self.redirections = redirections
        self.spellings = span.spellings()
        self.name = paths.name(span.path)
        self.shown = index.model.show(span.path)
        self.removal_guards = _heads_around(span.events_of(Action.REMOVE))

    def follow(self) -> None:
        uses = self._uses()
        self._check_copies(uses)
        self._check_globs()
        readers = dict.fromkeys(event.site.command for event in uses)
        before_start = set(self.span.passed) - self.removal_guards
        for command in dict.fromkeys([*self.span.commands(), *readers]):
            self._check_probe(command)
            self._doubt_unknown_command(command)
            if command in readers:
                self._redirect_reader(command)
            elif command not in before_start and self._may_look(command):
                self._redirect_possible_reader(command)

    def _uses(self) -> list[Event]:
        """What the evaluation saw reading or copying the file during the span."""
        span = self.span
        reads = [event for event in self.index.model.by_path[span.path] if event.action in USES]
        job = span.events[0].job
        return [
            event
            for event in (*reads, *self.index.copies_of(span.path))
            if event.job is job and span.holds(event.site) and not _is_late(event.site.command)
        ]

    def _check_copies(self, uses: list[Event]) -> None:
        for event in uses:
            if not event.source:
                continue
            keeps_name = paths.name(event.path) == self.name
            if event.action in (Action.MIRROR, Action.RENAME) or keeps_name:
                place = where(event.site.command)
                raise Refusal(
                    f"{self.shown} is copied or moved at {place} while it is being written"
                )

    def _check_globs(self) -> None:
        for event in self.index.listings_of(self.span.path):
            if event.site.command.name != "install" and self.span.holds(event.site):
                place = where(event.site.command)
                raise Refusal(f"the glob at {place} runs while {self.shown} is being written")

    def _check_probe(self, command: Command) -> None:
        if command.name.startswith(_PROBES) and is_known(self.name) and self.name in command.text:
            place = where(command)
            raise Refusal(f"the check at {place} may read {self.shown} while it is being written")

    def _doubt_unknown_command(self, command: Command) -> None:
        name = command.name
        if name in self.index.definitions or name in _LOOKS_AT_FILES or _CMAKES_OWN.fullmatch(name):
            return
        if not self.spellings.isdisjoint(words_of(command)):
            doubt = f"{name}() at {where(command)} gets {self.shown} before it is complete"
            self.redirections.doubts.append(doubt)

    def _may_look(self, command: Command) -> bool:
        """Whether it may look at a file although no event says so."""
        if tests_a_file(command):
            return True
        has_events = bool(self.index.by_command[command])
        return command.name in _LOOKS_AT_FILES and not has_events and not _is_late(command)

    def _redirect_reader(self, command: Command) -> None:
        slots = list(self._slots_for_file(command))
        if not slots:
            raise Refusal(f"{self.shown} is read at {where(command)} while it is being written")
        for slot in slots:
            self._redirect(slot)

    def _redirect_possible_reader(self, command: Command) -> None:
        for slot in list(self._slots_for_file(command)):
            if slot not in self.redirections.slots and self._may_change_meaning(slot):
                place = where(command)
                raise Refusal(f"{place} may look at {self.shown} while it is being written")
            self._redirect(slot)

    def _may_change_meaning(self, slot: Slot) -> bool:
        setters = assigning(REFERENCE.findall(slot.text), self.span.statements)
        return any(setter.name != "foreach" for setter in setters)

    def _redirect(self, slot: Slot) -> None:
        command = slot.command
        if command in self.removal_guards or plain_write(command):
            self.redirections.add(slot)
        else:
            self.redirections.read_back = True
            self.redirections.add(slot, f"{where(command)} now looks at the staging file")

    def _slots_for_file(self, command: Command) -> Iterator[Slot]:
        """Where the command names the file, and could name the staging file in all its calls."""
        events = self.index.by_command[command]
        for argument in command.arguments:
            own = [event for event in events if event.argument is argument]
            resolves_to_file = any(event.path == self.span.path for event in own)
            if argument.text not in self.spellings and not resolves_to_file:
                continue
            slot = slot_of(own[0]) if own else Slot.whole(command, argument)
            # Another call may read a file that is complete, or that has no staging file.
            calls = own or [event for event in events if event.source]
            if slot in self.redirections.slots or all(map(self._meets_staged_file, calls)):
                yield slot

    def _meets_staged_file(self, event: Event) -> bool:
        return any(
            span.holds(event.site) and span.path in (event.path, event.source)
            for span in self.all_spans
        )


def _heads_around(events: list[Event]) -> set[Command]:
    """The first commands of the blocks in which the events happen."""
    openers = {frame.opener for event in events for frame in event.site.frame.lineage()}
    return {head_of(opener) for opener in openers if isinstance(opener, Block)}


def _is_late(command: Command) -> bool:
    """file(GENERATE) does its work after all other commands have run."""
    return command.name == "file" and words_of(command)[:1] == ["GENERATE"]
