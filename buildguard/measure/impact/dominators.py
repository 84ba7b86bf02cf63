"""The steps that every way to one end must take, found for all starting points at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

Link = tuple[str, str]  # a file, and a header that it includes


class Dominators:
    """Cooper, Harvey and Kennedy's iteration, starting from the tree of shortest ways."""

    def __init__(self, included: Mapping[str, Sequence[str]], end: str) -> None:
        """The files, and each one's headers, are in the order of a search outwards from `end`."""
        self._included = included
        self._rank = {path: rank for rank, path in enumerate((end, *included))}
        # By rank: the nearest file that all ways from this one pass.
        self._gate = [0, *(self._rank[headers[0]] for headers in included.values())]
        self._paths = list(self._rank)
        self._bridges: dict[int, tuple[Link, ...]] = {0: ()}
        self._settle()

    def _settle(self) -> None:
        gate, rank_of = self._gate, self._rank
        forks = [
            (rank_of[path], rank_of[header])
            for path, headers in self._included.items()
            for header in headers[1:]
        ]
        has_changed = True
        while has_changed:
            has_changed = False
            for rank, other in forks:
                meeting = gate[rank]
                while meeting and meeting != other:
                    if meeting > other:
                        meeting = gate[meeting]
                    else:
                        other = gate[other]
                if meeting != gate[rank]:
                    gate[rank] = meeting
                    has_changed = True

    def bridges(self, source: str) -> tuple[Link, ...]:
        """The links without any one of which there is no way, but for the last one, to the end."""
        rank = self._rank.get(source, 0)
        unknown = []
        while rank not in self._bridges:
            unknown.append(rank)
            rank = self._gate[rank]
        found = self._bridges[rank]
        for rank in reversed(unknown):
            if self._has_one_exit(rank):
                found = ((self._paths[rank], self._paths[self._gate[rank]]), *found)
            self._bridges[rank] = found
        return found

    def _has_one_exit(self, rank: int) -> bool:
        """A header whose ways all lead back through its includer is no exit."""
        if not self._gate[rank]:
            return False
        for header in self._included[self._paths[rank]][1:]:
            other = self._rank[header]
            while other > rank:
                other = self._gate[other]
            if other != rank:
                return False
        return True
