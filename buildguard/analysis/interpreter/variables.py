"""Variables, cache entries and properties, with a journal to undo each arm of a condition."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TypeAlias

from buildguard.analysis.model.sites import Test
from buildguard.analysis.model.values import Holes
from buildguard.common import limits
from buildguard.syntax.source import Source


class _Absent(str):
    __slots__ = ()


_STORED = re.compile(r"(?:set|SET)[ \t]*+\(\s*+(\w++)\s[^()]{0,300}?\sCACHE\s")
_SIZE_OF_A_CHOICE = 1024  # in characters that would take as long to merge
_SIZE_PER_WORK = 4096

UNSET = "\0unset"  # hides an outer scope's value
ABSENT = _Absent()  # known not to be defined, where UNSET leaves room for the user's cache entries


@lru_cache(maxsize=64)
def cached_in(source: Source) -> frozenset[str]:
    """The names that a file stores in the cache. They may have a value before it sets them."""
    return frozenset(_STORED.findall(source.text)) if "CACHE" in source.text else frozenset()


@lru_cache(maxsize=256)
def reads_matches(source: Source) -> bool:
    return "CMAKE_MATCH_" in source.text


class Table:
    __slots__ = ("arms_outside", "fallback", "is_block", "parent", "values")

    def __init__(self, parent: Table | None = None, arms_outside: int = 0) -> None:
        self.values: dict[str, str] = {}
        self.parent = parent
        self.fallback = parent  # has the names that this table lacks
        self.arms_outside = arms_outside  # how many arms were open when it was made
        self.is_block = False

    def find(self, name: str) -> str | None:
        table = self
        while name not in table.values:
            if table.fallback is None:
                return None
            table = table.fallback
        value = table.values[name]
        return None if value is UNSET else value

    def own(self, name: str) -> str:
        """What PROPAGATE hands on, which is never a cache entry's value."""
        value = self.find(name)
        return UNSET if value is None else value

    def flatten(self) -> None:
        """Copies the outer scopes' values, which pays where a scope lasts long."""
        while self.fallback:
            self.values = self.fallback.values | self.values
            self.fallback = self.fallback.fallback


# By table and name: the old values while an arm runs, and the new ones once it is undone.
Changes: TypeAlias = dict[tuple[Table, str], str | None]


class Variables:
    def __init__(self, holes: Holes) -> None:
        self.holes = holes
        self.scope = Table()
        self.cache = Table()
        self.properties = Table()
        self.overflowed = False
        self._journals: list[Changes] = []

    def new_table(self, parent: Table | None = None) -> Table:
        return Table(parent, len(self._journals))

    def find(self, name: str) -> str | None:
        value = self.scope.find(name)
        return self.cache.find(name) if value is None else value

    def get(self, name: str) -> str:
        value = self.scope.find(name)
        if value is None:
            value = self.cache.find(name)
        return self.holes.unset(name) if value is None else value

    def put(self, table: Table, name: str, value: str) -> None:
        if len(value) > limits.VALUE_LENGTH:
            value = self.holes.derived()
            self.overflowed = True
        values = table.values
        if table.arms_outside < len(self._journals):
            self._journals[-1].setdefault((table, name), values.get(name))
        values[name] = value

    def set(self, name: str, value: str) -> None:
        scope = self.scope
        if scope.arms_outside >= len(self._journals) and len(value) <= limits.VALUE_LENGTH:
            scope.values[name] = value  # the usual case, in which there is nothing to undo
        else:
            self.put(scope, name, value)

    def update(self, values: dict[str, str]) -> None:
        for name, value in values.items():
            self.put(self.scope, name, value)

    def set_in_parent(self, name: str, value: str) -> None:
        if self.scope.parent:
            # The current scope began as a copy of its parent, so it keeps the old value.
            old = self.scope.find(name)
            self.set(name, UNSET if old is None else old)
            self.put(self.scope.parent, name, value)

    def propagate(self, name: str) -> None:
        """To the caller, through any block() on the way."""
        value = self.scope.own(name)
        inner = self.scope
        while self.scope.is_block and self.scope.parent:
            self.scope = self.scope.parent
        self.set_in_parent(name, value)
        self.scope = inner

    def begin_arm(self) -> None:
        self._journals.append({})

    def end_arm(self) -> Changes:
        """Undo the arm and return what it had set."""
        changes = self._journals.pop()
        for key, old in changes.items():
            table, name = key
            changes[key] = table.values[name]
            if old is None:
                del table.values[name]
            else:
                table.values[name] = old
        return changes

    def merge(self, arms: list[Changes], tests: tuple[Test, ...], leaving: Table | None) -> int:
        """Set each variable to a choice of its values in the arms. Returns the work it took.

        `leaving` is a scope that is about to end, so that nothing will read its variables.
        """
        changed: Changes = {}
        for arm in arms:
            changed |= arm
        size = 0
        for key in changed:
            table, name = key
            if table is leaving:
                continue
            old = table.find(name)
            values = []
            is_set = False
            for arm in arms:
                value = arm.get(key, old)
                if value is None or value is UNSET:
                    value = self._default(table, name)
                else:
                    is_set = True
                values.append(value)
            self.put(table, name, self.holes.choice(values, tests) if is_set else UNSET)
            size += len(arms) * (_SIZE_OF_A_CHOICE + len(old or ""))
        return size // _SIZE_PER_WORK

    def _default(self, table: Table, name: str) -> str:
        """What a name reads as where this table does not have it."""
        if table is self.properties:
            return ""
        cached = None if table is self.cache else self.cache.find(name)
        return self.holes.unset(name) if cached is None else cached
