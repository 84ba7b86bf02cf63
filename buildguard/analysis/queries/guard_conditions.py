"""The tests that decide a guard, and the values that they were made from."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from buildguard.analysis.model.sites import Guard, Test
from buildguard.analysis.model.values import Hole, Holes, is_known

_MOST_ORIGINS = 60
_MOST_TESTS = 60


class Deciding(NamedTuple):
    """A test that has a say in a guard."""

    test: Test
    guard: Guard
    direct: bool  # False for an earlier test, which set a flag that the guard reads


class GuardTests:
    def __init__(self, holes: Holes) -> None:
        self._holes = holes
        self._origins: dict[tuple[str, ...], list[Hole]] = {}
        self._earlier: dict[tuple[str, ...], list[Test]] = {}

    def of(self, guard: Guard) -> list[Deciding]:
        return list(dict.fromkeys(self._deciding(guard)))[:_MOST_TESTS]

    def _deciding(self, guard: Guard) -> Iterator[Deciding]:
        for test in guard.tests:
            yield Deciding(test, guard, direct=True)
            for earlier in self.behind_flags(test):
                yield Deciding(earlier, guard, direct=False)

    def behind_flags(self, test: Test) -> list[Test]:
        """The earlier tests that set a flag which this one reads."""
        if test.operator == "EXISTS":
            return []
        if test.operands not in self._earlier:
            flags = filter(self._is_choice_of_flags, self.origins(test))
            tests = dict.fromkeys(earlier for flag in flags for earlier in flag.tests)
            self._earlier[test.operands] = [
                Test(each.operator, each.operands, None) for each in tests
            ]
        return self._earlier[test.operands]

    def _is_choice_of_flags(self, hole: Hole) -> bool:
        return bool(hole.tests) and all(map(self._is_flag, hole.options))

    def _is_flag(self, value: str) -> bool:
        hole = self._holes.lone(value)
        return hole.kind != "file" if hole else is_known(value)

    def origins(self, test: Test) -> list[Hole]:
        """Only the nearest, as a guard is never far from what it guards."""
        if test.operands not in self._origins:
            nearest = islice(self._holes.origins(*test.operands), _MOST_ORIGINS)
            self._origins[test.operands] = list(nearest)
        return self._origins[test.operands]

    def looks_at_inputs(self, test: Test) -> bool:
        """As opposed to asking whether a file or a flag is there."""
        if test.operator == "TRUE":
            return any(hole.tests for hole in self.origins(test))
        return test.operator not in ("EXISTS", "DEFINED")

    def asks_for_files(self, test: Test) -> bool:
        """Whether a file exists, or a glob found any."""
        if test.operator == "TRUE":
            return any(hole.kind == "glob" for hole in self.origins(test))
        return test.operator == "EXISTS"

    def compares_the_time(self, test: Test) -> bool:
        """What holds the time is never the same twice."""
        return test.operator == "STREQUAL" and any(map(_is_new_each_run, self.origins(test)))


def _is_new_each_run(hole: Hole) -> bool:
    return hole.kind == "random" or (hole.kind == "clock" and hole.name == "second")
