"""Comparisons with a file's old content that let the write through every time."""

from __future__ import annotations

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Test
from buildguard.analysis.model.values import DIGESTS, Hole, Holes, digest, is_known
from buildguard.analysis.queries.guard_conditions import Deciding
from buildguard.syntax.reader import Command


def always_passes(holes: Holes, deciding: Deciding, old: Hole, guarded: list[Event]) -> bool:
    """A comparison that is the wrong way round, or with a text that the file will never hold."""
    wanted = _compared_with(holes, deciding.test, old)
    if not wanted or not old.site:
        return False
    write = _only_plain_write(old.name, guarded)
    if not write:
        return False
    if deciding.test.holds:
        return wanted == write.content and len(deciding.guard.tests) == 1
    return _never_reads_back(old.site.command, written=write.content, wanted=wanted)


def _compared_with(holes: Holes, test: Test, old: Hole) -> str:
    """The text that the old content has to equal. Empty if the test is not that simple."""
    if test.operator != "STREQUAL":
        return ""
    others = [text for text in test.operands if old.mark not in holes.variants(text, exact=True)]
    if len(others) != 1 or old in holes.origins(others[0]):
        return ""
    return others[0]


def _only_plain_write(path: str, events: list[Event]) -> Event | None:
    writes = [event for event in events if event.path == path and event.action in WRITES]
    if len(writes) != 1:
        return None
    [write] = writes
    return write if write.action is Action.WRITE and not write.effect.tool else None


def _never_reads_back(read: Command, written: str, wanted: str) -> bool:
    """Whether this file() command, given what is written, cannot yield what is wanted."""
    mode = read.arguments[0].text
    both_known = is_known(written + wanted)
    if mode in DIGESTS:
        return both_known and digest(mode, written) != wanted
    if mode == "STRINGS":
        return "\n" in wanted
    reads_whole_file = mode == "READ" and len(read.arguments) == 3
    if not reads_whole_file or written == wanted:
        return False
    has_known_extra = written.startswith(wanted) and is_known(written[len(wanted) :])
    return both_known or has_known_extra
