"""Which of some texts an unknown value ends up in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from buildguard.analysis.model.values import Hole, Holes, marks


class ValueFlow:
    """`Holes.origins` turned round, for the holes that reach one of the texts."""

    def __init__(self, holes: Holes, texts: Sequence[str]) -> None:
        self._holes = holes
        self._texts_holding: dict[str, list[int]] = {}
        for position, text in enumerate(texts):
            for mark in set(marks(text)):
                self._texts_holding.setdefault(mark, []).append(position)

    def texts_made_from(self, holes: Sequence[Hole]) -> list[int]:
        """Their positions, in order."""
        found: set[int] = set()
        for mark in self._marks_made_from(holes):
            found.update(self._texts_holding.get(mark, ()))
        return sorted(found)

    def may_come_from_file(self, hole: Hole) -> bool:
        """Nothing can be ruled out for a hole that reaches none of the texts."""
        return hole.mark in self._from_files or hole.mark not in self._users

    @cached_property
    def _from_files(self) -> set[str]:
        return self._marks_made_from(self._holes.of_kind("file"))

    def _marks_made_from(self, holes: Sequence[Hole]) -> set[str]:
        found = {hole.mark for hole in holes}
        pending = list(found)
        while pending:
            fresh = [user for user in self._users.get(pending.pop(), ()) if user not in found]
            found.update(fresh)
            pending += fresh
        return found

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        """For each mark that reaches a text, the marks that were made from it directly."""
        found: dict[str, list[str]] = {mark: [] for mark in self._texts_holding}
        pending = list(found)
        while pending:
            user = pending.pop()
            hole = self._holes[user]
            if hole.kind == "cache":  # it keeps its first value
                continue
            for part in self._holes.parts_of(hole):
                if part not in found:
                    found[part] = []
                    pending.append(part)
                found[part].append(user)
        return found
