"""The places that have to name a staging file, as they are found."""

from __future__ import annotations

from dataclasses import dataclass, field

from buildguard.fixes.text.path_code import Slot


@dataclass
class Redirections:
    slots: dict[Slot, None]  # an ordered set
    doubts: list[str] = field(default_factory=list)
    read_back: bool = False  # whether some command looks at a file before it is complete

    def add(self, slot: Slot, doubt: str = "") -> None:
        """The doubt counts only for a slot that is new."""
        if slot in self.slots:
            return
        self.slots[slot] = None
        if doubt:
            self.doubts.append(doubt)
