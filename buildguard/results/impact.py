"""What changes to files cost. Paths are as a reader sees them: from the source folder."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Question(Enum):
    FILES = auto()  # those that the user named
    BRANCH = auto()
    RANKING = auto()


class Doubt(StrEnum):
    """Why the whole effect of a change cannot be told."""

    CMAKE_INPUT = "cmake-input"
    UNWATCHED = "unwatched"
    NEW = "new"
    DELETED = "deleted"
    SUBMODULE = "submodule"
    NOT_BUILT = "not-built"
    OUT_OF_DATE = "out-of-date"
    EXTERNAL = "external-project"
    UNDECLARED_INPUT = "undeclared-input"
    UNDECLARED_OUTPUT = "undeclared-output"


@dataclass(frozen=True)
class Cost:
    compiles: int
    links: int
    commands: int  # custom commands
    seconds: float | None  # None where the build tool has no time for any of the steps
    at_most: bool = False  # some steps follow a file that may come out the same

    @property
    def steps(self) -> int:
        return self.compiles + self.links + self.commands


class TargetImpact(NamedTuple):
    name: str
    cost: Cost
    through: list[str]  # from a file that the target reads, to the changed one


class Removal(NamedTuple):
    """An #include, and what a change would no longer cost without it."""

    path: str
    line: int
    header: str  # as the directive spells it, with its quotes or brackets
    spares: Cost


@dataclass
class FileImpact:
    path: str
    cost: Cost  # with a doubt, the part that is known
    targets: list[TargetImpact]
    doubt: Doubt | None
    commits: int | None  # in the last year; None outside git
    removal: Removal | None = None


@dataclass
class Impact:
    question: Question
    files: list[FileImpact]
    total: Cost
    is_timed: bool  # else compiles stand for time, in the order of the files
    base: str | None = None
    goals: list[str] = field(default_factory=list)  # empty for the default build
    configuration: str | None = None  # of a build folder that has several
    skipped: list[str] = field(default_factory=list)  # besides the files' doubts

    @property
    def is_partial(self) -> bool:
        return any(file.doubt for file in self.files)

    @property
    def doubts(self) -> dict[Doubt, list[str]]:
        found: dict[Doubt, list[str]] = {}
        for file in self.files:
            if file.doubt:
                found.setdefault(file.doubt, []).append(file.path)
        return found
