"""Which rewrites can be made together, and which have to wait for another round."""

from __future__ import annotations

from collections.abc import Iterable

from buildguard.common import paths
from buildguard.fixes.applied import Applied
from buildguard.fixes.choice import REDIRECT
from buildguard.linter.fault import Declare


def in_turn(candidates: Iterable[Applied]) -> list[Applied]:
    return sorted(candidates, key=_turn)


def _turn(applied: Applied) -> int:
    """Most rewrites of a command may bring its missing dependencies along, and so go first.

    A staging folder hides them instead, and so goes last.
    """
    if REDIRECT in applied.rewrite.methods:
        return 2
    return 1 if applied.ends_staleness else 0


def without_overlap(candidates: Iterable[Applied]) -> list[Applied]:
    """Rewrites that touch the same command or file wait for the next round."""
    batch = []
    taken: set[object] = set()
    needed: set[object] = set()
    for applied in candidates:
        footprint = _footprint(applied)
        inputs = applied.rewrite.inputs
        if taken.isdisjoint([*footprint, *inputs]) and needed.isdisjoint(footprint):
            batch.append(applied)
            taken |= footprint
            needed.update(inputs)
    return batch


def _footprint(applied: Applied) -> set[object]:
    """The commands and the files that a rewrite touches."""
    rewrite = applied.rewrite
    touched: set[object] = {*rewrite.texts}
    # Any number of commands can be given the same dependency, each on its own.
    if not all(isinstance(repair, Declare) for repair in applied.fault.repairs):
        touched.update(rewrite.inputs)
    if applied.ends_waste:
        touched.update(rewrite.outputs)
    for edit in rewrite.edits:
        if not edit.shared:
            touched.add((paths.real(edit.source.path), edit.anchor.start))
    return touched
