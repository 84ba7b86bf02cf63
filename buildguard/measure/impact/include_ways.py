"""The ways by which includes lead to a changed file, and the includes that all of them pass."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from buildguard.measure.impact.dominators import Dominators, Link
from buildguard.measure.impact.includes import Includes

_CHANGE = "<change>"  # every changed file leads here, so that all ways have one end


class Ways:
    def __init__(self, changed: Sequence[str], includes: Includes) -> None:
        # What is nearest to the change comes first, among the files and among each one's headers.
        self.included: dict[str, list[str]] = {path: [_CHANGE] for path in changed}
        reached = list(self.included)
        for header in reached:
            for includer in includes.includers_of(header):
                if includer in self.included:
                    self.included[includer].append(header)
                else:
                    self.included[includer] = [header]
                    reached.append(includer)
        self._dominators = Dominators(self.included, _CHANGE)

    def plain_vital_links(self, source: str) -> Sequence[Link]:
        """As `vital_links`, for a compile that follows these includes, all and only."""
        return self._dominators.bridges(source)

    def vital_links(self, source: str, headers: Sequence[str]) -> Iterator[Link]:
        """The includes without any one of which a compile would not read a changed file."""
        read = (self.included.keys() & headers) - {source}
        direct = self.included.get(source, [])
        # A flag or a macro has brought in what no file is seen to include.
        unexplained = read.difference(direct, *map(self.included.__getitem__, read))
        first = [*direct, *sorted(unexplained)]
        return Compile(source, first, self.included, read | {_CHANGE}).bridges(_CHANGE)


class Compile(NamedTuple):
    """The includes that one compile follows. A search looks only at those that it needs."""

    source: str
    first: Sequence[str]  # what the source includes
    included: Mapping[str, Sequence[str]]  # by each other includer, in any compile
    read: Set[str]

    def _headers_of(self, path: str) -> list[str]:
        """The likeliest to lead to the end comes last, to be taken first from a stack."""
        headers = self.first if path == self.source else self.included[path]
        return [header for header in reversed(headers) if header in self.read]

    def way_to(self, end: str) -> list[str]:
        """Empty if there is none."""
        includer_of = {self.source: self.source}
        pending = [self.source]
        while pending and end not in includer_of:
            path = pending.pop()
            for header in self._headers_of(path):
                if header not in includer_of:
                    includer_of[header] = path
                    pending.append(header)
        way = [end] if end in includer_of else []
        while way and way[-1] != self.source:
            way.append(includer_of[way[-1]])
        return way[::-1]

    def bridges(self, end: str) -> Iterator[Link]:
        """The links of one way that no detour gets around, but for the last one, to the end."""
        way = self.way_to(end)
        position_of = {path: position for position, path in enumerate(way)}
        furthest = 0  # where on the way the detours so far can end
        seen: set[str] = set()
        for position, (includer, header) in enumerate(pairwise(way[:-1])):
            detours = [other for other in self._headers_of(includer) if other != header]
            while detours:
                path = detours.pop()
                if path in position_of:
                    furthest = max(furthest, position_of[path])
                    if furthest >= len(way) - 2:
                        return
                elif path not in seen:
                    seen.add(path)
                    detours += self._headers_of(path)
            if furthest <= position:
                yield includer, header
