"""What cache entries and options do to a guard on the second run."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.model.project_model import CacheWrite, Model
from buildguard.analysis.model.sites import Test
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.queries.guard_conditions import Deciding

_PLATFORMS = frozenset(
    {"UNIX", "LINUX", "WIN32", "APPLE", "MSVC", "MINGW", "CYGWIN", "ANDROID", "IOS"}
)


class CacheGuards:
    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def writes(self) -> dict[str, list[CacheWrite]]:
        found = defaultdict(list)
        for write in self._model.cache_writes:
            found[write.name].append(write)
        return found

    def overrides(self, test: Test) -> bool:
        """A platform, or an option as it comes, makes the rest of a condition count for nothing.

        For example, `if(UNIX OR NOT EXISTS ...)`.
        """
        if test.operator != "TRUE":
            return False
        hole = self._model.holes.lone(test.operands[0])
        if not hole:
            return False
        if hole.kind != "cache" or not hole.options:
            return hole.name in _PLATFORMS
        if any(write.forced for write in self.writes.get(hole.name, ())):
            return False
        default = hole.options[0]
        return is_known(default) and is_true(default) != test.holds

    def changes_to(self, entry: Hole) -> list[CacheWrite]:
        """Without FORCE, set(CACHE) leaves an entry as it is."""
        if entry.kind not in ("unset", "cache"):
            return []
        writes = self.writes.get(entry.name, ())
        return [write for write in writes if write.forced or entry.kind == "unset"]

    def is_remembered(self, entry: Hole, deciding: Deciding) -> bool:
        """Whether this run stores the cache entry after testing it, as these lines do:

        if(NOT DONE)
          set(DONE ON CACHE INTERNAL "")
        """
        test = deciding.test
        for write in self.changes_to(entry):
            if write.site.order < deciding.guard.order:
                if write.internal and self._is_seen_only_through_flag(entry, deciding):
                    return True
            elif test.operator == "DEFINED":
                return test.holds is not True  # if(NOT DEFINED X) is false from now on
            elif not _can_be_judged(test, write):
                return write.forced or test.holds is not True
            elif is_true(write.value) != test.holds:
                return True  # the stored value turns the test round
        return False

    def _is_seen_only_through_flag(self, entry: Hole, deciding: Deciding) -> bool:
        """An earlier test set a flag and stored the entry, and the guard reads the flag."""
        if deciding.direct:
            return False
        holes = self._model.holes
        return all(entry not in holes.origins(*test.operands) for test in deciding.guard.tests)


def _can_be_judged(test: Test, write: CacheWrite) -> bool:
    """Whether the stored value tells how the test comes out."""
    return test.operator == "TRUE" and test.holds is not None and is_known(write.value)
