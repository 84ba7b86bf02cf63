"""Findings: the one type that every report format reads."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto

from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source, encode


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


SEVERITIES = (Severity.NOTE, Severity.WARNING, Severity.ERROR)  # the mildest first


def rank(severity: str) -> int:
    return SEVERITIES.index(Severity(severity))


class Category(StrEnum):
    WASTE = "waste"  # a needless rebuild
    STALE = "stale"  # a missed one
    CONTRACT = "contract"
    INPUT = "input"  # a fault in what buildguard was given


class Origin(StrEnum):
    """Whose concern a finding is."""

    OWN = "own"
    TESTS = "tests"
    BUNDLED = "bundled"  # in code from elsewhere


class Safety(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"


class Measured(StrEnum):
    """What real builds say about a finding."""

    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNTESTED = "untested"


class Check(StrEnum):
    """What an audit looks for beside its rules. An earlier report may not have."""

    CONFIGURE_STEPS = "configure-steps"
    EDIT_WASTE = "edit-waste"  # among the steps that an edit does lead to


class Role(Enum):
    """The part that a place plays in a finding or a cause. `report` has the words for it."""

    OTHER = auto()  # its `message` says which
    CALLER = auto()
    SINK = auto()  # where a changing value reaches the build
    PASSER = auto()  # hands such a value on
    OTHER_WRITER = auto()
    COMMAND = auto()  # of the target that is blamed
    TARGET = auto()  # of the command that is blamed


@dataclass(frozen=True)
class Place:
    path: str  # absolute; reports make it relative
    line: int
    column: int = 1
    message: str = ""
    text: str = ""  # the source line
    width: int = 0
    last_line: int = 0
    role: Role = Role.OTHER

    @classmethod
    def at(cls, source: Source, start: int, end: int = 0, message: str = "") -> Place:
        line, column = source.position(start)
        text = source.line(line)
        width = len(text) - column + 1 if not end else min(end - start, len(text) - column + 1)
        return cls(
            source.path,
            line,
            column,
            message,
            text,
            max(width, 1),
            source.position(max(end - 1, start))[0],
        )

    @classmethod
    def of(cls, command: Command, label: Role | str = "") -> Place:
        return cls.at(command.source, command.start, command.end).labelled(label)

    def labelled(self, label: Role | str) -> Place:
        if isinstance(label, Role):
            return replace(self, role=label, message="")
        return replace(self, role=Role.OTHER, message=label)


@dataclass(frozen=True)
class Fix:
    safety: Safety
    title: str
    diff: str
    reason: str = ""  # why it is unsafe


@dataclass
class Finding:
    rule: str
    category: Category
    severity: Severity
    message: str
    place: Place
    related: list[Place] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)  # the files, flags or variables concerned
    claim: str = ""  # the message with a gap for the subjects, if it has that form
    advice: str = ""
    sources: int = 0  # how many the text shows it to reach
    origin: Origin = Origin.OWN
    fix: Fix | None = None
    alternative: Fix | None = None
    measured: Measured | None = None
    measurement: str = ""
    new: bool | None = None  # None without a base to compare with
    allowed: bool = False  # its measured waste is within the allowance
    fingerprint: str = ""
    needs_build: bool = False  # neither the text nor the build graph shows it
    check: str = ""  # the one without which it would not stand, if that is not its rule
    unchecked_in_base: bool = False  # so it is not new, and yet the user may not know of it

    @property
    def places(self) -> list[Place]:
        return [self.place, *self.related]

    @property
    def urgency(self) -> tuple[bool, bool, int, int]:
        """Before anything is measured. The greater, the sooner it is shown."""
        is_loud = self.severity != Severity.NOTE
        return is_loud, self.origin == Origin.OWN, self.sources, rank(self.severity)

    def at_line(self, line: int) -> Finding:
        return replace(self, place=replace(self.place, line=line))

    def fails(self, threshold: str) -> bool:
        return rank(self.severity) >= rank(threshold) and self.stands

    @property
    def stands(self) -> bool:
        return self.measured != Measured.REFUTED and self.new is not False and not self.allowed

    @property
    def is_missed_rebuild(self) -> bool:
        """One that was measured, and is more than a note."""
        is_seen = self.category == Category.STALE and self.measured == Measured.CONFIRMED
        return is_seen and self.severity != Severity.NOTE

    @property
    def is_proven(self) -> bool:
        """A broken contract, or a missed rebuild that was measured."""
        return self.category == Category.CONTRACT or self.is_missed_rebuild

    @property
    def is_listed(self) -> bool:
        return self.stands or (self.unchecked_in_base and self.measured != Measured.REFUTED)


def fingerprint(finding: Finding, file: str) -> str:
    """Free of line numbers, so that it survives a moved line. Users have stored these."""
    parts = [finding.rule, file, *finding.place.text.split(), *finding.subjects[:1]]
    return hashlib.sha256(encode("\0".join(parts))).hexdigest()[:32]
