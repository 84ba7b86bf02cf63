"""Which of some texts an unknown value ends up in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from buildguard.analysis.model.values import Hole, Holes, marks


class ValueFlow:
    """`Holes.origins` turned round, for the holes that reach one of the texts."""

    def __init__(self, holes: Holes, texts: Sequence[str]) -> None:
        self._holes = holes
        self._texts_holding: dict[Hole, list[int]] = {}
        for position, text in enumerate(texts):
            for mark in set(marks(text)):
                self._texts_holding.setdefault(holes[mark], []).append(position)

    def texts_made_from(self, holes: Sequence[Hole]) -> list[int]:
        """Their positions, in order."""
        found: set[int] = set()
        for hole in self._made_from(holes):
            found.update(self._texts_holding.get(hole, ()))
        return sorted(found)

    def may_come_from_file(self, hole: Hole) -> bool:
        """Nothing can be ruled out for a hole that reaches none of the texts."""
        return hole in self._from_files or hole not in self._users

    @cached_property
    def _from_files(self) -> set[Hole]:
        return self._made_from(self._holes.of_kind("file"))

    def _made_from(self, holes: Sequence[Hole]) -> set[Hole]:
        users = self._users
        found = set(holes)
        pending = list(found)
        for hole in pending:  # grows as users are found
            for user in users.get(hole, ()):
                if user not in found:
                    found.add(user)
                    pending.append(user)
        return found

    @cached_property
    def _users(self) -> dict[Hole, list[Hole]]:
        """For each hole that reaches a text, the holes that were made from it directly."""
        found: dict[Hole, list[Hole]] = {hole: [] for hole in self._texts_holding}
        pending = list(found)
        while pending:
            user = pending.pop()
            if user.kind == "cache":  # it keeps its first value
                continue
            for part in self._holes.parts_of(user):
                if part not in found:
                    found[part] = []
                    pending.append(part)
                found[part].append(user)
        return found
