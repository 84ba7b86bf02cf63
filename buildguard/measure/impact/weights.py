"""The cost of a rebuild as one number, quickly enough to ask it of every file of a project.

A walk for each file would take time in proportion to files times steps. But all the compiles of a
target lead on to the same steps, so what follows them is found once, and kept as bits."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import compress

from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.reach import Reach, is_counted

_DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


@dataclass(eq=False)
class _Sequel:
    """The steps that read what some step writes. Steps with the same readers share one."""

    steps: tuple[Edge, ...]
    later: set[_Sequel] = field(default_factory=set)  # the sequels of these steps
    bits: int = 0  # these steps, and all that follow them


class Followers:
    def __init__(self, reach: Reach) -> None:
        self.steps = reach.graph.needed
        # Only a step that follows another gets a bit. Few compiles do, so the numbers stay short.
        self.bit_of: dict[Edge, int] = {}
        self._sequel_of: dict[Edge, _Sequel] = {}
        sequels: dict[tuple[Edge, ...], _Sequel] = {}
        for edge in self.steps:
            steps = tuple(reach.next_steps(edge))
            self._sequel_of[edge] = sequels.setdefault(steps, _Sequel(steps))
        for sequel in sequels.values():
            sequel.later.update(self._sequel_of[step] for step in sequel.steps)
            for step in sequel.steps:
                sequel.bits |= 1 << self.bit_of.setdefault(step, len(self.bit_of))
        _add_later_bits(list(_latest_first(sequels.values())))

    def bits_after(self, steps: Collection[Edge]) -> int:
        bits = 0
        for sequel in set(map(self._sequel_of.__getitem__, steps)):
            bits |= sequel.bits
        return bits

    def among(self, steps: Collection[Edge], bits: int) -> set[Edge]:
        """Those of the steps whose bit is set."""
        return {step for step in self.bit_of.keys() & steps if bits >> self.bit_of[step] & 1}


def _latest_first(sequels: Collection[_Sequel]) -> Iterator[_Sequel]:
    seen: set[_Sequel] = set()
    pending = [(sequel, False) for sequel in sequels]
    while pending:
        sequel, is_finished = pending.pop()
        if is_finished:
            yield sequel
        elif sequel not in seen:
            seen.add(sequel)
            pending.append((sequel, True))
            pending += ((later, False) for later in sequel.later - seen)


def _add_later_bits(latest_first: list[_Sequel]) -> None:
    """One round does it, unless recorded headers or byproducts close a circle."""
    has_grown = True
    while has_grown:
        has_grown = False
        for sequel in latest_first:
            before = sequel.bits
            for later in sequel.later:
                sequel.bits |= later.bits
            has_grown |= sequel.bits != before


class Scale:
    def __init__(self, followers: Followers, weight_of: Callable[[Edge], int]) -> None:
        self._followers = followers
        self._own = {step: weight_of(step) if is_counted(step) else 0 for step in followers.steps}
        self._by_bit = [self._own[step] for step in followers.bit_of]
        self._of_bits: dict[int, int] = {}
        self._weigh_one = cache(lambda step: self._weigh([step]))  # the commonest question

    def weigh(self, steps: Collection[Edge]) -> int:
        """These steps and all that follow them, each once."""
        if len(steps) == 1:
            return self._weigh_one(*steps)
        return self._weigh(steps)

    def _weigh(self, steps: Collection[Edge]) -> int:
        bits = self._followers.bits_after(steps)
        if bits not in self._of_bits:
            flags = f"{bits:b}"[::-1].encode().translate(_DIGITS_TO_FLAGS)
            self._of_bits[bits] = sum(compress(self._by_bit, flags))
        own = sum(map(self._own.__getitem__, steps))
        twice = sum(map(self._own.__getitem__, self._followers.among(steps, bits)))
        return self._of_bits[bits] + own - twice
