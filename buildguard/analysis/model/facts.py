"""What real builds showed of a project, in terms that outlast an edit to its code."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from buildguard.results.causes import StepKind
from buildguard.syntax.reader import Command


class FactKind(Enum):
    RENEWS = auto()  # the file gets a new timestamp, and keeps its bytes
    NEVER_MAKES = auto()  # the step declares the file, and leaves it missing
    VARIES = auto()  # the macros change in the file or, without one, in the flags
    READS = auto()  # and no change to the file runs the step, or CMake, again
    WRITES = auto()  # without declaring the file, which another step reads
    RACES = auto()  # the step may read the file before another has made it


class CommandText(NamedTuple):
    """Names a command wherever it moves in its file, for as long as it is not itself rewritten."""

    path: str
    text: str

    @classmethod
    def of(cls, command: Command) -> CommandText:
        return cls(command.source.path, command.text)


class BuildStep(NamedTuple):
    kind: StepKind
    target: str
    output: str
    source: str = ""  # of a compile
    is_targets_own: bool = False  # the commands of a custom target


@dataclass(frozen=True)
class Fact:
    """One fault that was seen. Its paths are the model's."""

    kind: FactKind
    path: str
    command: CommandText | None  # the line that was blamed
    step: BuildStep | None = None  # None for the configure
    maker: str = ""  # in a race, the target that makes the file
    macros: frozenset[str] = frozenset()
