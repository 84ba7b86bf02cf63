"""What changed in a root's file or command line, as lines to show."""

from __future__ import annotations

import difflib
import os

from buildguard.measure.blame.roots import Root
from buildguard.measure.evidence.snapshot import State
from buildguard.results.causes import CauseKind

_MOST_COMPARED_LINES = 20_000
_MOST_SHOWN_LINES = 12
_MOST_COLUMNS = 300


def difference_of(root: Root) -> list[str]:
    if root.kind == CauseKind.CHANGED_COMMAND:
        return _command_difference(root)
    change = root.change
    if root.kind == CauseKind.CHANGED_BYTES and change and change.before and change.after:
        return _file_difference(change.before, change.after)
    return []


def _command_difference(root: Root) -> list[str]:
    lines = []
    if root.removed:
        lines.append(f"- {' '.join(root.removed)}")
    if root.added:
        lines.append(f"+ {' '.join(root.added)}")
    return lines or ["the same words, in another order"]


def _file_difference(before: State, after: State) -> list[str]:
    if before.text is None or after.text is None:
        return [f"{before.stamp.size:,} bytes became {after.stamp.size:,}"]
    diff = difflib.unified_diff(_lines(before.text), _lines(after.text), n=0, lineterm="")
    hunks = list(diff)[2:]  # without the two file names
    changed = [line for line in hunks if not line.startswith("@@")]
    return [f"{line[0]} {line[1:_MOST_COLUMNS]}" for line in changed[:_MOST_SHOWN_LINES]]


def _lines(text: bytes) -> list[str]:
    return os.fsdecode(text).splitlines()[:_MOST_COMPARED_LINES]
