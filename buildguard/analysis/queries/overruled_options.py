"""Options that a run acts on, and then forces to the opposite. The next run skips what it did.

if(WITH_FONTS)
  set(FONT_FOLDER /fonts)
  if(NOT EXISTS ${FONT_FOLDER})
    set(WITH_FONTS OFF CACHE BOOL "" FORCE)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.model.project_model import CacheWrite, Model
from buildguard.analysis.model.sites import Guard, Test
from buildguard.analysis.model.values import Holes, is_known


class Overruled(NamedTuple):
    write: CacheWrite
    guard: Guard  # around the write; it holds on the first run, and never again


def overruled_options(model: Model) -> Iterator[Overruled]:
    for write in model.cache_writes:
        if not write.forced or not is_known(write.value):
            continue
        for guard in write.site.guards:
            if any(_is_turned_round(model.holes, test, write) for test in guard.certain):
                yield Overruled(write, guard)


def _is_turned_round(holes: Holes, test: Test, write: CacheWrite) -> bool:
    """The entry's default passes the test, and the forced value fails it."""
    if test.operator != "TRUE" or test.holds == is_true(write.value):
        return False
    for value in holes.variants(test.operands[0], exact=True):
        entry = holes.lone(value)
        if entry and entry.kind == "cache" and entry.name == write.name:
            defaults = filter(is_known, entry.options)  # the result of a search has none
            return any(is_true(default) == test.holds for default in defaults)
    return False
