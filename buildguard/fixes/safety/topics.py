"""Finds the statements of a body that concern a write, without reading all of it each time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from buildguard.fixes.index import Index, may_set, once_per_index
from buildguard.fixes.safety.plain_writes import plain_write
from buildguard.syntax.blocks import Statement, walk
from buildguard.syntax.reader import Command

_Outline = dict[str, list[int]]  # the positions of the statements, by topic


def statements_about(index: Index, body: list[Statement], topics: Iterable[str]) -> list[int]:
    """The positions of those that call one of these, may set it, or write the path it spells."""
    outlines = _outlines(index)
    if id(body) not in outlines:
        outlines[id(body)] = _outline(body)
    outline = outlines[id(body)]
    return sorted({position for topic in topics for position in outline.get(topic, ())})


@once_per_index
def _outlines(index: Index) -> dict[int, _Outline]:
    """By the identity of the body, which the index keeps alive."""
    return {}


def _outline(body: list[Statement]) -> _Outline:
    found = defaultdict(list)
    for position, statement in enumerate(body):
        for command in walk([statement]):
            for topic in _topics(command):
                found[topic].append(position)
    return found


def _topics(command: Command) -> Iterator[str]:
    yield command.name
    yield from may_set(command)
    if write := plain_write(command):
        yield write.slot.text
