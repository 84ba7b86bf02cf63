"""The stretch of code during which a file is being written, and the places where that stretch can end."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import CALLS, Frame, Site
from buildguard.fixes.index import (
    Index,
    assigning,
    common_frame,
    frames_below,
    position_in,
    statement_of,
    words_of,
)
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.text.edits import Edit, after, before
from buildguard.fixes.text.path_code import REFERENCE, Slot
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.reader import Command

_LOOPS = ("foreach", "while")
_SCOPES = ("function", "directory", "script", "block")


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
        positions = [
            position_in(frame, s)
            for s in dict.fromkeys(statement_of(frame, e.site) for e in events)
        ]
        return cls(events, frame, min(positions), max(positions))

    @property
    def statements(self) -> list[Statement]:
        return self.frame.body[self.first : self.last + 1]

    def holds(self, site: Site) -> bool:
        """Whether something happens after the first event and before the end."""
        return (
            site.order > self.events[0].site.order
            and statement_of(self.frame, site) in self.statements
        )

    def inner_frames(self) -> list[Frame]:
        return list(
            dict.fromkeys(
                frame for event in self.events for frame in frames_below(self.frame, event.site)
            )
        )

    def commands(self) -> list[Command]:
        """Its own, and those of the functions and files through which it writes, whether they were evaluated or not."""
        called = (frame.body for frame in self.inner_frames() if frame.kind in CALLS)
        return list(
            dict.fromkeys(command for body in (self.statements, *called) for command in walk(body))
        )

    def starts_with(self, wanted: Collection[Command]) -> bool:
        """Whether every way through the first statement meets one of these commands."""
        bodies = {frame.opener: frame.body for frame in self.inner_frames() if frame.kind in CALLS}

        def meets(body: list[Statement]) -> bool:
            for statement in body:
                if isinstance(statement, Command):
                    if statement in wanted or meets(bodies.get(statement, [])):
                        return True
                elif statement.clauses[-1].head.name == "else" and all(
                    meets(c.body) for c in statement.clauses
                ):
                    return True
                if any(_exits([statement])):
                    return False
            return False

        return meets(self.statements[:1])

    def exits(self, index: Index) -> list[Command]:
        """The commands that can leave the span early."""
        for command in walk(self.statements):
            if _leaves_its_caller(index, command.name, set()):
                raise Refusal(
                    f"the macro called at {where(command)} can return before the file is complete"
                )
        return [command for command in _exits(self.statements) if command not in self.passed]

    @property
    def passed(self) -> list[Command]:
        """The commands of the first statement that can only run before the first event."""
        lineage = [
            self.events[0].site.command,
            *(f.opener for f in frames_below(self.frame, self.events[0].site)),
        ]
        if any(isinstance(block, Block) and block.name in _LOOPS for block in lineage):
            return []
        return list(takewhile(lambda command: command not in lineage, walk(self.statements[:1])))

    def ending_with(self, index: Index, code: Sequence[str], whole: bool = False) -> list[Edit]:
        """`whole` also covers the ways out of the first statement that come before its first event."""
        exits = dict.fromkeys([*self.exits(index), *(_exits(self.statements) if whole else ())])
        return [*(before(command, code) for command in exits), after(self.statements[-1], code)]

    def carry(self, index: Index, spelling: str, site: Site) -> str | None:
        """A spelling that is right at a site, rewritten so that it is right where the span ends."""
        statement: Statement | None = site.command
        frame: Frame | None = site.frame
        carried: str | None = spelling
        while frame and carried is not None:
            position = position_in(frame, statement)
            end = self.last + 1 if frame is self.frame else 0 if frame.kind in _SCOPES else None
            if assigning(REFERENCE.findall(carried), frame.body[position + 1 : end]):
                return None
            if frame is self.frame:
                break
            carried = _outside(index, carried, frame, position)
            statement, frame = frame.opener, frame.parent
        return carried


def _exits(body: list[Statement], in_loop: bool = False) -> Iterator[Command]:
    for statement in body:
        if isinstance(statement, Command):
            if statement.name == "return" or (
                statement.name in ("break", "continue") and not in_loop
            ):
                yield statement
        elif statement.name not in ("function", "macro"):
            for clause in statement.clauses:
                yield from _exits(clause.body, in_loop or statement.name in _LOOPS)


def _leaves_its_caller(index: Index, name: str, seen: set[str]) -> bool:
    clause = index.definitions.get(name)
    if not clause or clause.head.name != "macro" or name in seen:
        return False
    seen.add(name)
    return any(_exits(clause.body)) or any(
        _leaves_its_caller(index, inner.name, seen) for inner in walk(clause.body)
    )


def _outside(index: Index, spelling: str, frame: Frame, position: int) -> str | None:
    """The same path for the code around a frame: local variables give way to what they were set to."""
    opener = frame.opener
    if isinstance(opener, Block) and opener.name != "block":
        return None if assigning(REFERENCE.findall(spelling), [opener]) else spelling
    if frame.kind in _SCOPES:
        for statement in reversed(frame.body[:position]):
            for command in assigning(REFERENCE.findall(spelling), [statement]):
                words = words_of(command)
                if (
                    command is not statement
                    or command.name != "set"
                    or words[2:3] not in ([], ["CACHE"])
                ):
                    return None
                value = "".join(
                    Slot.whole(command, argument).text for argument in command.arguments[1:2]
                )
                spelling = spelling.replace(f"${{{words[0]}}}", value)
    names = REFERENCE.findall(spelling)
    own = {
        "directory": ("CMAKE_CURRENT_", "PROJECT_"),
        "file": ("CMAKE_CURRENT_LIST_",),
        "script": ("",),
    }
    if any(
        name.startswith(own.get(frame.kind, ("ARG", "CMAKE_CURRENT_FUNCTION"))) for name in names
    ):
        return None
    if frame.kind in ("function", "macro") and isinstance(opener, Command):
        definition = index.definitions.get(opener.name)
        if not definition or definition.body is not frame.body:
            return None
        parameters = words_of(definition.head)[1:]
        given = dict(
            zip(parameters, (Slot.whole(opener, a).text for a in opener.arguments), strict=False)
        )
        if any(name in parameters and name not in given for name in names):
            return None
        return REFERENCE.sub(lambda match: given.get(match[1], match[0]), spelling)
    return spelling
