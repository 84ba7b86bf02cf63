"""A root: the file or flag that started a rebuild."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field

from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.snapshot import Change, State, text_of
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.findings import Check


@dataclass(frozen=True)
class Root:
    kind: CauseKind
    path: str = ""
    step: str = ""  # the output of the build step that is at fault; without one, the configure is
    removed: tuple[str, ...] = ()  # words of a command
    added: tuple[str, ...] = ()
    deliberate: bool = False  # by way of an output that is not meant to exist
    change: Change | None = field(default=None, compare=False)
    by_build: bool = False  # while the build ran, and not by CMake
    check: Check | None = None  # the one without which it would be no waste


def custom_step(edge: Edge) -> str:
    """A root's `step`, where only a custom command can be at fault itself."""
    return edge.output if edge.kind == StepKind.CUSTOM else ""


def root_of(change: Change, step: str = "") -> Root:
    return Root(_kind_of(change), change.path, step, change=change)


def _kind_of(change: Change) -> CauseKind:
    if change.same_bytes:
        return CauseKind.SAME_BYTES
    return CauseKind.CHANGED_BYTES if change.after else CauseKind.MISSING_OUTPUT


def changed_command(old: str, new: str, edge: Edge) -> Root:
    before = Counter(old.split())
    after = Counter(new.split())
    return Root(
        CauseKind.CHANGED_COMMAND,
        step=custom_step(edge),
        removed=tuple(before - after),
        added=tuple(after - before),
    )


def changed_recipe(change: Change, edge: Edge) -> Root:
    if change.same_bytes:
        return root_of(change)
    return changed_command(_recipe_words(change.before), _recipe_words(change.after), edge)


def _recipe_words(state: State | None) -> str:
    # flags.make lists the flags of single sources in comments, with semicolons between them.
    return os.fsdecode(text_of(state)).replace(";", " ")
