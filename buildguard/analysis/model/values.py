"""Partly unknown strings.

A value is a plain `str`. Each unknown part is one character from Unicode's unassigned planes, which stands for a
`Hole`. So joining, splitting and comparing values stay ordinary string work, and a value carries its own history.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Literal

from buildguard.analysis.model.sites import Site, Test
from buildguard.syntax.source import encode

_FIRST, _LAST = 0x40000, 0x10FFFF
HOLE = re.compile(f"[{chr(_FIRST)}-{chr(_LAST)}]")
UNKNOWN = chr(_FIRST)
COUNTED_UP = "\0sum"  # the name of a derived hole that adds a number to its input
DIGESTS = frozenset({"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"})
_MOST_VARIANTS = 16
_LONGEST_VARIED = 4000
_SEPARATOR = re.compile(r"\\;|[;\[\]]")

Kind = Literal[
    "unset",  # a variable that the project has not set; the user or an earlier run may have
    "cache",  # a cache entry that keeps its first value
    "choice",  # exactly one of the options
    "derived",  # computed from the inputs; `name` is the text that was replaced in them, if that is all
    "file",  # content, hash or time of the file `name`
    "glob",  # the name of a file that matches the pattern `name`
    "process",
    "clock",  # `name` is how often it changes: second, day or month
    "random",
    "commit",
]


@dataclass(slots=True, eq=False)
class Hole:
    kind: Kind
    name: str = ""
    options: tuple[str, ...] = ()  # for kinds other than "choice": the likely values
    inputs: tuple[str, ...] = ()
    site: Site | None = None
    tests: tuple[Test, ...] = ()  # what decides a choice
    mark: str = UNKNOWN


def is_known(text: str) -> bool:
    return text.isascii() or not HOLE.search(text)


def digest(kind: str, text: str) -> str:
    return hashlib.new(kind.lower(), encode(text), usedforsecurity=False).hexdigest()


def marks(text: str) -> list[str]:
    """The characters that stand for unknown parts."""
    return [] if text.isascii() else HOLE.findall(text)


def split_list(text: str, keep_empty: bool = False) -> list[str]:
    if "[" not in text and "\\" not in text:
        items = text.split(";") if text else []
    else:
        items, start, depth = [], 0, 0
        for match in _SEPARATOR.finditer(text):
            depth += {"[": 1, "]": -1}.get(match[0], 0)
            if match[0] == ";" and not depth:
                items.append(text[start : match.start()].replace("\\;", ";"))
                start = match.end()
        items.append(text[start:].replace("\\;", ";"))
    return items if keep_empty or "" not in items else [item for item in items if item]


@cache
def _ranked(rows: int, columns: int) -> list[tuple[int, int]]:
    """The first options of both come first, so that the cut loses neither altogether."""
    return sorted(product(range(rows), range(columns)), key=sum)[:_MOST_VARIANTS]


def _combine(text: str, known: dict[str, list[str]], exact: bool) -> list[str]:
    found = [text]
    for char in dict.fromkeys(marks(text)) if len(text) <= _LONGEST_VARIED else ():
        options = known[char]
        if options != [char]:
            if exact and len(found) * len(options) > _MOST_VARIANTS:
                return [text]
            if len(found[0]) + text.count(char) * max(map(len, options)) > 2 * _LONGEST_VARIED:
                break
            if len(found) == 1:
                found = [found[0].replace(char, option) for option in options]
                continue
            found = [
                found[old].replace(char, options[new])
                for old, new in _ranked(len(found), len(options))
            ]
    return list(dict.fromkeys(found))


class Holes:
    def __init__(self) -> None:
        self._all = [Hole("derived")]
        self._unset: dict[str, str] = {}
        self._variants: tuple[dict[str, list[str]], dict[str, list[str]]] = {}, {}  # likely, exact
        self._inner: dict[Hole, list[str]] = {}
        self._spread: dict[str, list[str]] = {}

    def add(self, hole: Hole) -> str:
        if _FIRST + len(self._all) > _LAST:
            return UNKNOWN
        self._all.append(hole)
        hole.mark = chr(_FIRST + len(self._all) - 1)
        return hole.mark

    def of_kind(self, *kinds: str) -> list[Hole]:
        return [hole for hole in self._all if hole.kind in kinds]

    def __getitem__(self, char: str) -> Hole:
        index = ord(char) - _FIRST
        return self._all[index if index < len(self._all) else 0]

    def lone(self, text: str) -> Hole | None:
        return self[text] if len(text) == 1 and text >= UNKNOWN else None

    def unset(self, name: str) -> str:
        if name not in self._unset:
            self._unset[name] = self.add(Hole("unset", name))
        return self._unset[name]

    def forget(self, name: str) -> None:
        """From here on the variable is not set, whatever an earlier run left in the cache."""
        self._unset[name] = self.add(Hole("derived"))

    def edited(self, text: str, removed: str = "") -> str:
        """The text after an edit that may have changed its unknown parts. Its shape stays."""

        def mark(match: re.Match[str]) -> str:
            hole = self[match[0]]
            return (
                match[0]
                if hole.kind == "glob"
                else self.add(Hole("derived", removed, hole.options, (match[0],)))
            )

        return HOLE.sub(mark, text)

    def filtered(self, char: str) -> str:
        """What is left of an unknown list: it may have stopped growing, and is no longer all that a glob found."""

        def narrowed(match: re.Match[str]) -> str:
            hole = self[match[0]]
            return (
                self.add(Hole("glob", site=hole.site))
                if hole.kind == "glob" and hole.name
                else match[0]
            )

        options = tuple(
            HOLE.sub(narrowed, option) if len(option) < 500 else option
            for option in self[char].options
        )
        return self.add(Hole("derived", "", options, (char,)))

    def derived(self, *inputs: str, site: Site | None = None) -> str:
        return self.add(
            Hole("derived", inputs=tuple(text for text in inputs if not is_known(text)), site=site)
        )

    def choice(self, values: Iterable[str], tests: tuple[Test, ...] = ()) -> str:
        """One of the values. A shared start stays outside, so a list that grew in one arm is still a list."""
        options = tuple(values)
        # Comparing is cheaper than hashing a long list.
        options = (
            options[: 1 + (options[0] != options[1])]
            if len(options) == 2
            else tuple(dict.fromkeys(options))
        )
        if len(options) == 1:
            return options[0]
        start = min(options, key=len)
        if not start or not all(option.startswith(start) for option in options):
            return self.add(Hole("choice", "", options, tests=tests))
        rests = tuple([option[len(start) :] for option in options])
        if all(rest[:1] in ";" for rest in rests):
            return f"{start};" + self.add(
                Hole("choice", "", tuple([rest[1:] for rest in rests]), tests=tests)
            )
        if any(";" in rest for rest in rests):
            start, rests = "", options
        return start + self.add(Hole("choice", "", rests, tests=tests))

    def variants(self, text: str, exact: bool = False) -> list[str]:
        """The first few strings that a value can be. Unless exact, defaults and likely values count as real."""
        if text.isascii():
            return [text]
        known = self._variants[exact]
        if text not in known:
            pending = [char for char in HOLE.findall(text) if char not in known]
            while pending:  # chains of choices can be thousands long, so this does not recurse
                char = pending[-1]
                hole = self[char]
                options = hole.options if exact else self._set_options(hole)
                if (
                    not options
                    or (exact and hole.kind != "choice")
                    or sum(map(len, options)) > _LONGEST_VARIED
                ):
                    known[char] = [char]
                elif waiting := [inner for inner in marks("".join(options)) if inner not in known]:
                    pending += set(waiting)
                    continue
                elif char not in known:
                    found = list(
                        dict.fromkeys(
                            v for option in options for v in _combine(option, known, exact)
                        )
                    )
                    known[char] = (
                        [char] if exact and len(found) > _MOST_VARIANTS else found[:_MOST_VARIANTS]
                    )
                pending.pop()
            if text not in known:
                found = _combine(text, known, exact)
                if len(text) > 300:
                    return found
                known[text] = found
        return known[text]

    def _set_options(self, hole: Hole) -> tuple[str, ...]:
        kept = tuple(
            o for o in hole.options if not ((inner := self.lone(o)) and inner.kind == "unset")
        )
        return kept or hole.options

    def spread(self, items: Iterable[str]) -> list[str]:
        """Items with every list that may stand behind one of them spliced in."""
        result, seen = [], set[str]()
        for item in items:
            if len(item) != 1 or item < UNKNOWN:
                result.append(item)
                continue
            if len(result) < _LONGEST_VARIED:  # a command may name one list twice
                seen.clear()
            pending = [item]
            while pending:
                item = pending.pop()
                if len(item) == 1 and item >= UNKNOWN and item not in self._spread:
                    self._spread[item] = self._parts(item)
                parts = self._spread.get(item)
                if parts is None or parts == [item]:
                    result.append(item)
                elif item not in seen:
                    seen.add(item)
                    pending += parts
        return result

    def _parts(self, char: str) -> list[str]:
        """What a mark is spliced as, last first."""
        hole = self[char]
        options = self._set_options(hole)
        listed = any(not option or ";" in option for option in options)
        if listed or (hole.kind == "choice" and (len(options) == 1 or self._nests(char))):
            parts = [part for option in options for part in split_list(option)]
            # A long list is of files, and its arms mostly repeat each other. A short one may be a command line.
            return (list(dict.fromkeys(parts)) if len(parts) > 100 else parts)[::-1]
        return [char]

    def _nests(self, char: str) -> bool:
        """Whether a list may hide further down. Plain alternatives, such as programs, stay one item."""
        choices = [self[char]]
        for choice in choices:  # grows as choices are opened
            if len(choices) > _MOST_VARIANTS or any(
                not option or ";" in option for option in choice.options
            ):
                return True
            choices += [
                inner
                for inner in map(self.lone, choice.options)
                if inner and inner.kind == "choice"
            ]
        return False

    def compute(self, function: Callable[..., str], *inputs: str, site: Site | None = None) -> str:
        """Apply a string function to each value that its one undecided input can have."""
        if is_known("".join(inputs)):
            return function(*inputs)
        open_at = [index for index, text in enumerate(inputs) if not is_known(text)]
        results: tuple[str, ...] = ()
        if len(open_at) == 1:
            at = open_at[0]
            variants = self.variants(inputs[at])
            if all(map(is_known, variants)):
                results = tuple(
                    dict.fromkeys(function(*inputs[:at], v, *inputs[at + 1 :]) for v in variants)
                )
        return self.add(
            Hole("derived", options=results, inputs=tuple(inputs[at] for at in open_at), site=site)
        )

    def origins(
        self, *texts: str, through: Callable[[Hole], bool] = lambda hole: hole.kind != "cache"
    ) -> Iterator[Hole]:
        """Every hole that the texts were made from. A cache entry hides its history, since it keeps its first value."""
        pending = list(dict.fromkeys(marks("".join(texts))))
        seen = set(pending)
        for char in pending:  # grows as holes are opened
            hole = self[char]
            yield hole
            if (hole.options or hole.inputs) and through(hole):
                if fresh := [part for part in self.parts_of(hole) if part not in seen]:
                    seen.update(fresh)
                    pending += fresh

    def parts_of(self, hole: Hole) -> list[str]:
        """The marks in a hole's options and inputs."""
        if hole not in self._inner:
            self._inner[hole] = list(dict.fromkeys(marks("".join(hole.options + hole.inputs))))
        return self._inner[hole]

    def show(self, text: str) -> str:
        def describe(match: re.Match[str]) -> str:
            hole = self[match[0]]
            return f"${{{hole.name}}}" if hole.kind in ("unset", "cache") else "*"

        return HOLE.sub(describe, text)
