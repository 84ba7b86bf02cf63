"""Variables, cache entries and properties, with a journal so that both arms of a condition can be tried."""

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
UNSET = "\0unset"  # hides an outer scope's value
ABSENT = _Absent()  # known not to be defined, where UNSET leaves room for the user's cache entries


@lru_cache(maxsize=64)
def cached_in(source: Source) -> frozenset[str]:
    """The names that a file stores in the cache, and that so may have a value before anything sets them."""
    return frozenset(_STORED.findall(source.text)) if "CACHE" in source.text else frozenset()


class Table:
    __slots__ = ("born", "parent", "values")

    def __init__(self, parent: Table | None = None, born: int = 0) -> None:
        self.values: dict[str, str] = {}
        self.parent = parent
        self.born = born  # how many arms were open when it was made

    def find(self, name: str) -> str | None:
        table: Table | None = self
        while table:
            value = table.values.get(name)
            if value is not None:
                return None if value is UNSET else value
            table = table.parent
        return None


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
        value = self.find(name)
        return self.holes.unset(name) if value is None else value

    def put(self, table: Table, name: str, value: str) -> None:
        if len(value) > limits.VALUE_LENGTH:
            value, self.overflowed = self.holes.derived(), True
        values = table.values
        if table.born < len(self._journals):
            self._journals[-1].setdefault((table, name), values.get(name))
        values[name] = value

    def set(self, name: str, value: str) -> None:
        self.put(self.scope, name, value)

    def set_in_parent(self, name: str, value: str) -> None:
        if self.scope.parent:
            # The current scope began as a copy of its parent, so it keeps the old value.
            old = self.scope.find(name)
            self.set(name, UNSET if old is None else old)
            self.put(self.scope.parent, name, value)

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

    def merge(self, arms: list[Changes], tests: tuple[Test, ...]) -> int:
        """Set each variable to a choice of its values in the arms. Returns the work that it took."""
        changed: Changes = {}
        for arm in arms:
            changed |= arm
        work = 0
        for key in changed:
            table, name = key
            old = table.find(name)
            values = [arm.get(key, old) for arm in arms]
            absent = [value is None or value is UNSET for value in values]
            if all(absent):
                self.put(table, name, UNSET)
                continue
            default = self._absent(table, name) if any(absent) else ""
            known = [default if value is None or value is UNSET else value for value in values]
            self.put(table, name, self.holes.choice(known, tests))
            work += len(arms) * (1024 + len(old or ""))
        return work >> 12

    def _absent(self, table: Table, name: str) -> str:
        if table is self.properties:
            return ""
        cached = None if table is self.cache else self.cache.find(name)
        return self.holes.unset(name) if cached is None else cached
