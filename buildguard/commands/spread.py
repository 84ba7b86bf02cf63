"""Which of a base's sources a change has newly put behind a needless rebuild.

Sources are counted, since several targets may compile the same one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from buildguard.common import paths


class Compiles(NamedTuple):
    """Each compile is named by its source."""

    of_clean_build: Counter[str]
    wasted: Counter[str]
    useful: Counter[str]

    @property
    def spared(self) -> Counter[str]:
        return self.of_clean_build - self.wasted - self.useful


def newly_wasted(now: Compiles, before: Compiles, renames: Mapping[str, str]) -> set[str]:
    """A source that the base did not compile is not among them. `renames` gives old names."""
    old_names = {**_moves(now.of_clean_build, before.of_clean_build), **renames}
    spared_now = now.spared
    spared_before = before.spared

    def has_got_worse(source: str) -> bool:
        old = old_names.get(source, source)
        wastes_more = now.wasted[source] > before.wasted[old]
        return wastes_more and spared_now[source] < spared_before[old]

    return set(filter(has_got_worse, now.wasted))


def _moves(now: Collection[str], before: Collection[str]) -> dict[str, str]:
    """The old path of each source that has left one folder and turned up in another."""
    arrived = _by_unique_name(path for path in now if path not in before)
    gone = _by_unique_name(path for path in before if path not in now)
    return {arrived[name]: gone[name] for name in arrived.keys() & gone.keys()}


def _by_unique_name(sources: Iterable[str]) -> dict[str, str]:
    listed = list(sources)
    counts = Counter(map(paths.name, listed))
    return {paths.name(path): path for path in listed if counts[paths.name(path)] == 1}
