"""The stretch of code during which a file is being written, and the places where it can end."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import CALLS, Frame, Site
from buildguard.fixes.index import Index, common_frame, frames_below, position_in, statement_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.safety.scopes import carry_out
from buildguard.fixes.text.edits import Edit, after, before
from buildguard.fixes.text.path_code import slot_of
from buildguard.syntax.blocks import Statement, walk
from buildguard.syntax.reader import Command

_LOOPS = ("foreach", "while")


@dataclass(eq=False)
class Span:
    """Statements `first` to `last` of one run of a body."""

    events: list[Event]
    frame: Frame
    first: int
    last: int

    @classmethod
    def around(cls, events: list[Event], frame: Frame | None = None) -> Span:
        frame = frame or common_frame(event.site for event in events)
        statements = {statement_of(frame, event.site) for event in events}
        positions = [position_in(frame, statement) for statement in statements]
        return cls(events, frame, min(positions), max(positions))

    @property
    def path(self) -> str:
        return self.events[0].path

    @property
    def statements(self) -> list[Statement]:
        return self.frame.body[self.first : self.last + 1]

    def events_of(self, action: Action) -> list[Event]:
        return [event for event in self.events if event.action is action]

    def spellings(self) -> set[str]:
        """The ways in which its commands name the file."""
        return {slot_of(event).text for event in self.events}

    def holds(self, site: Site) -> bool:
        """Whether something happens after the first event and before the end."""
        has_started = site.order > self.events[0].site.order
        return has_started and statement_of(self.frame, site) in self.statements

    def inner_frames(self) -> list[Frame]:
        return self._frames_down_to(self.events)

    def _frames_down_to(self, events: list[Event]) -> list[Frame]:
        frames = (frame for event in events for frame in frames_below(self.frame, event.site))
        return list(dict.fromkeys(frames))

    def _calls(self) -> list[Frame]:
        """The runs of the functions and files through which it writes."""
        return [frame for frame in self.inner_frames() if frame.kind in CALLS]

    def appending_functions(self, index: Index) -> set[str]:
        """The names of the project's functions and macros through which it appends."""
        frames = self._frames_down_to(self.events_of(Action.APPEND))
        called = {frame.opener.name for frame in frames if isinstance(frame.opener, Command)}
        return called & index.definitions.keys()

    def commands(self) -> list[Command]:
        """Its own, and those of the functions and files through which it writes, run or not."""
        bodies = [self.statements, *(call.body for call in self._calls())]
        return list(dict.fromkeys(command for body in bodies for command in walk(body)))

    def starts_with(self, wanted: Collection[Command]) -> bool:
        """Whether every way through the first statement meets one of these commands."""
        called = {call.opener: call.body for call in self._calls()}
        return _always_meets(self.statements[:1], wanted, called)

    def exits(self, index: Index) -> list[Command]:
        """The commands that can leave the span early."""
        for command in walk(self.statements):
            if _leaves_its_caller(index, command.name, seen=set()):
                place = where(command)
                raise Refusal(f"the macro called at {place} can return before the file is complete")
        return [command for command in _exits(self.statements) if command not in self.passed]

    @property
    def passed(self) -> list[Command]:
        """The commands of the first statement that can only run before the first event."""
        start = self.events[0].site
        frames = frames_below(self.frame, start)
        if any(frame.kind == "round" for frame in frames):
            return []
        way_in = [start.command, *(frame.opener for frame in frames)]
        return list(takewhile(lambda command: command not in way_in, walk(self.statements[:1])))

    def ending_with(self, index: Index, code: Sequence[str], whole: bool = False) -> list[Edit]:
        """`whole` also covers the ways out of the first statement, before its first event."""
        exits = self.exits(index)
        if whole:
            exits += _exits(self.statements)
        early_ends = [before(command, code) for command in dict.fromkeys(exits)]
        return [*early_ends, after(self.statements[-1], code)]

    def carry(self, index: Index, spelling: str, site: Site) -> str | None:
        """A spelling that is right at a site, rewritten so that it is right where the span ends."""
        return carry_out(index, spelling, site, self.frame, self.last)


def _always_meets(
    body: list[Statement],
    wanted: Collection[Command],
    called: Mapping[Statement | None, list[Statement]],
) -> bool:
    """`called` holds the body that each known call runs."""
    for statement in body:
        if isinstance(statement, Command):
            if statement in wanted or _always_meets(called.get(statement, []), wanted, called):
                return True
        elif statement.clauses[-1].head.name == "else":
            if all(_always_meets(arm.body, wanted, called) for arm in statement.clauses):
                return True
        if any(_exits([statement])):
            return False
    return False


def _exits(body: list[Statement], in_loop: bool = False) -> Iterator[Command]:
    leaving = ("return",) if in_loop else ("return", "break", "continue")
    for statement in body:
        if isinstance(statement, Command):
            if statement.name in leaving:
                yield statement
        elif statement.name not in ("function", "macro"):
            for clause in statement.clauses:
                yield from _exits(clause.body, in_loop or statement.name in _LOOPS)


def _leaves_its_caller(index: Index, name: str, seen: set[str]) -> bool:
    definition = index.definitions.get(name)
    if not definition or definition.head.name != "macro" or name in seen:
        return False
    seen.add(name)
    if any(_exits(definition.body)):
        return True
    return any(_leaves_its_caller(index, inner.name, seen) for inner in walk(definition.body))
