"""The first few strings that a partly unknown value can be."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import product

MOST_VARIANTS = 16
LONGEST_VARIED = 4000
_LONGEST_REMEMBERED = 300


@cache
def _ranked(rows: int, columns: int) -> list[tuple[int, int]]:
    """The first options of both come first, so that the cut loses neither altogether."""
    return sorted(product(range(rows), range(columns)), key=sum)[:MOST_VARIANTS]


def _fill_in(texts: list[str], mark: str, options: list[str]) -> list[str]:
    if len(texts) == 1:
        return [texts[0].replace(mark, option) for option in options]
    pairs = _ranked(len(texts), len(options))
    return [texts[row].replace(mark, options[column]) for row, column in pairs]


class Variants:
    """Where there are too many, exact variants keep the mark, and others are cut short."""

    def __init__(
        self,
        marks_in: Callable[[str], list[str]],
        options_of: Callable[[str], tuple[str, ...]],
        exact: bool,
    ) -> None:
        self._marks_in = marks_in
        self._options_of = options_of
        self._exact = exact
        self._known: dict[str, list[str]] = {}

    def of(self, text: str) -> list[str]:
        known = self._known
        if text in known:
            return known[text]
        self._resolve([mark for mark in self._marks_in(text) if mark not in known])
        if text in known:  # it is a single mark
            return known[text]
        found = self._combine(text)
        if len(text) <= _LONGEST_REMEMBERED:
            known[text] = found
        return found

    def _resolve(self, pending: list[str]) -> None:
        """Chains of choices can be thousands long, so this does not recurse."""
        known = self._known
        while pending:
            mark = pending.pop()
            if mark in known:
                continue
            options = self._options_of(mark)
            if not options or sum(map(len, options)) > LONGEST_VARIED:
                known[mark] = [mark]
                continue
            waiting = {inner for inner in self._marks_in("".join(options)) if inner not in known}
            if waiting:
                pending += (mark, *waiting)
            else:
                known[mark] = self._of_options(mark, options)

    def _of_options(self, mark: str, options: tuple[str, ...]) -> list[str]:
        variants = [variant for option in options for variant in self._combine(option)]
        distinct = list(dict.fromkeys(variants))
        if self._exact and len(distinct) > MOST_VARIANTS:
            return [mark]
        return distinct[:MOST_VARIANTS]

    def _combine(self, text: str) -> list[str]:
        """Every mark of the text must be resolved."""
        if len(text) > LONGEST_VARIED:
            return [text]
        found = [text]
        for mark in dict.fromkeys(self._marks_in(text)):
            options = self._known[mark]
            if options == [mark]:
                continue
            if self._exact and len(found) * len(options) > MOST_VARIANTS:
                return [text]
            growth = text.count(mark) * max(map(len, options))
            if len(found[0]) + growth > 2 * LONGEST_VARIED:
                break
            found = _fill_in(found, mark, options)
        return list(dict.fromkeys(found))
