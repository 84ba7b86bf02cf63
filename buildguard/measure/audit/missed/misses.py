"""A miss: one file that one step or command uses in a way that the build does not know of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Program
from buildguard.measure.evidence.trace_file import Call


class MissKind(Enum):
    INPUT = auto()  # a step reads a file, and no change to it runs the step
    EXTERNAL_SOURCE = auto()  # the same, in a step of an external project
    OUTPUT = auto()  # a step writes what another reads, and does not declare it
    ORDER = auto()  # a step reads what another makes, and may run first
    CONFIGURE_INPUT = auto()  # the configure reads a file, and no change to it runs CMake
    COMMIT = auto()  # a step or the configure asks for the commit, and no commit runs it again
    UNREAD = auto()  # the reverse: a step depends on a file that it does not read


@dataclass(frozen=True)
class Miss:
    kind: MissKind
    path: str
    culprit: Edge | Call  # the step or command that lacks a declaration
    program: Program | None = None  # that was seen to use the file
    other: Edge | None = None  # the step that makes the file, or for an output, one that reads it
    reached: str = ""  # the file of the build that the configure makes from it, if it is no flag
