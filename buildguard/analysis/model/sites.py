"""Where in an evaluation something happened: the command, its call stack and its conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from buildguard.syntax.blocks import Statement
from buildguard.syntax.reader import Command

FrameKind = Literal["file", "directory", "script", "function", "macro", "arm", "round", "block"]
CALLS = frozenset({"file", "directory", "script", "function", "macro"})
_NAMED_CALLS = ("function", "macro", "script")


class Test(NamedTuple):
    """One undecided part of a condition. `holds` is None where either outcome may lead here."""

    operator: str
    operands: tuple[str, ...]
    holds: bool | None = True

    def negated(self) -> Test:
        return Test(self.operator, self.operands, None if self.holds is None else not self.holds)


@dataclass(slots=True, eq=False)
class Guard:
    """The undecided condition of one arm of an if(), or of the code after an early exit."""

    tests: tuple[Test, ...]
    certain: tuple[Test, ...]  # those that must hold here
    command: Command
    order: int  # shared by the arms of one if()
    unless: tuple[Test, ...] = ()  # if any of these fails, the arm runs whatever the rest says


@dataclass(slots=True, eq=False)
class Directory:
    source: str
    binary: str
    parent: Directory | None = None
    includes: list[str] = field(default_factory=list)
    include_current: bool = False
    # CMAKE_C_FLAGS and its kin at the directory's end, where CMake reads them.
    final_flags: dict[str, str] = field(default_factory=dict)
    in_default_build: bool = True

    def lineage(self) -> Iterator[Directory]:
        current: Directory | None = self
        while current:
            yield current
            current = current.parent


@dataclass(slots=True, eq=False)
class Frame:
    """One run of a body: a file, a call, an arm or a loop round."""

    kind: FrameKind
    body: list[Statement]
    directory: Directory
    parent: Frame | None = None
    opener: Statement | None = None  # the statement of the parent's body that started this run
    guard: Guard | None = None
    exits: tuple[Guard, ...] = ()  # what guards the code after each undecided early exit
    depth: int = 0
    is_in_last_round: bool = False  # of the foreach() in its body that is running

    def lineage(self) -> Iterator[Frame]:
        current: Frame | None = self
        while current:
            yield current
            current = current.parent


@dataclass(slots=True, eq=False)
class Site:
    """One run of a command."""

    command: Command
    frame: Frame
    order: int  # rises as the evaluation goes on
    _guards: list[Guard] | None = None

    @property
    def traced_command(self) -> Command:
        """No trace looks into a child script, so there it is the command that starts the script."""
        outermost = self.command
        for frame in self.frame.lineage():
            if frame.kind == "script" and isinstance(frame.opener, Command):
                outermost = frame.opener
        return outermost

    @property
    def guards(self) -> list[Guard]:
        if self._guards is None:
            self._guards = []
            for frame in self.frame.lineage():
                if frame.guard:
                    self._guards.append(frame.guard)
                if frame.exits:
                    self._guards += [guard for guard in frame.exits if guard.order < self.order]
        return self._guards

    @property
    def callers(self) -> list[Command]:
        """The calls of functions, macros and scripts that led here, innermost first."""
        openers = [frame.opener for frame in self.frame.lineage() if frame.kind in _NAMED_CALLS]
        return [opener for opener in openers if isinstance(opener, Command)]

    def excludes(self, other: Site) -> bool:
        """Whether the two can never run in the same configuration."""
        theirs = other.guards
        certain = {test for guard in theirs for test in guard.certain}
        arms = {guard.order: guard for guard in theirs}
        for guard in self.guards:
            is_another_arm = arms.get(guard.order, guard) is not guard
            if is_another_arm or any(test.negated() in certain for test in guard.certain):
                return True
        return False

    def implies(self, other: Site) -> bool:
        """Whether the other runs in every configuration in which this one does."""
        mine = {guard.tests for guard in self.guards}
        return all(guard.tests in mine for guard in other.guards)

    def accompanies(self, other: Site) -> bool:
        return self.implies(other) or other.implies(self)
