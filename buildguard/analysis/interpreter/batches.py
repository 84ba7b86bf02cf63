"""Recognises the if() in a loop that hands on the items gathered so far, and starts a new batch.

While its condition is undecided the list may never have been emptied, so each round would hand on
all earlier items again. We choose where the batches end instead, and each item is handed on once.
"""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto

from buildguard.analysis.model.expansion import referenced_names
from buildguard.analysis.model.sites import Frame
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.reader import Command

_RUNS_LEFT_OPEN = 4
_BATCH_SIZE = 100


class Batch(Enum):
    GOES_ON = auto()
    ENDS = auto()


class Batches:
    def __init__(self) -> None:
        self._runs: Counter[Block] = Counter()
        self._ends_batches: dict[Block, bool] = {}

    def decide(self, block: Block, frame: Frame) -> Batch | None:
        """For an undecided if() without an else(). None leaves it undecided."""
        if self._ends_batches.get(block) is False:
            return None
        while frame.kind == "arm" and frame.parent:
            frame = frame.parent
        if not frame.parent or not _is_foreach(frame):
            return None
        self._runs[block] += 1
        runs = self._runs[block]
        if runs < _RUNS_LEFT_OPEN:
            return None
        if runs == _RUNS_LEFT_OPEN:
            self._ends_batches[block] = _ends_batches(block, frame.body)
            return None
        is_due = runs % _BATCH_SIZE == 0 or frame.parent.is_in_last_round
        return Batch.ENDS if is_due else Batch.GOES_ON


def _is_foreach(frame: Frame) -> bool:
    return frame.opener is not None and frame.opener.name == "foreach"


def _ends_batches(block: Block, loop_body: list[Statement]) -> bool:
    """Whether it uses and empties a list that the rest of the loop only adds to."""
    names = _used_and_emptied(block.clauses[0].body)
    if not names:
        return False
    extended = set()
    for command in walk(loop_body):
        if block.start <= command.start < block.end:
            continue
        words = _words(command)
        if command.name == "list" and words[:1] == ["APPEND"]:
            extended.update(words[1:2])
        elif command.name in ("set", "unset"):
            names.difference_update(words[:1])
    return not names.isdisjoint(extended)


def _used_and_emptied(body: list[Statement]) -> set[str]:
    emptied = set()
    used: set[str] = set()
    for statement in body:
        if isinstance(statement, Command) and statement.name in ("set", "unset"):
            words = _words(statement)
            if not any(words[1:]):
                emptied.update(used.intersection(words[:1]))
        for command in walk([statement]):
            used.update(referenced_names(command.text))
    return emptied


def _words(command: Command) -> list[str]:
    return [argument.text for argument in command.arguments]
