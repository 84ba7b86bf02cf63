"""Partly unknown strings.

A value is a plain `str`. Each unknown part is a mark: one character from Unicode's unassigned
planes, which stands for a `Hole`. So joining, splitting and comparing values stay ordinary string
work, and a value carries its own history.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from buildguard.analysis.model.sites import Site, Test
from buildguard.analysis.model.variants import LONGEST_VARIED, MOST_VARIANTS, Variants
from buildguard.syntax.source import encode

FIRST_MARK = 0x40000
LAST_MARK = 0x10FFFF
HOLE = re.compile(f"[{chr(FIRST_MARK)}-{chr(LAST_MARK)}]")
UNKNOWN = chr(FIRST_MARK)  # the mark of which nothing is known; no other mark sorts before it
COUNTED_UP = "\0sum"  # the name of a derived hole that adds a number to its input
DIGESTS = frozenset({"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"})
_SEPARATOR = re.compile(r"\\;|[;\[\]]")
_LONGEST_NARROWED = 500
_MOST_ITEMS_WITH_REPEATS = 4000
LONGEST_COMMAND_LINE = 100  # in items
_MOST_MARKS_LISTED = 6

Kind = Literal[
    "unset",  # a variable that the project has not set; the user or an earlier run may have
    "cache",  # a cache entry that keeps its first value
    "choice",  # exactly one of the options
    "derived",  # computed from the inputs; `name` is the text replaced in them, if that is all
    "file",  # content, hash or time of the file `name`
    "glob",  # the name of a file that matches the pattern `name`
    "process",
    "clock",  # `name` is how often it changes: second, day or month
    "random",
    "commit",
]


@dataclass(slots=True, eq=False)
class Hole:
    """The unknown part of a value. In the value's text it stands as one character, its `mark`."""

    kind: Kind
    name: str = ""
    options: tuple[str, ...] = ()  # for kinds other than "choice": the likely values
    inputs: tuple[str, ...] = ()
    site: Site | None = None
    tests: tuple[Test, ...] = ()  # what decides a choice
    mark: str = UNKNOWN


def is_known(text: str) -> bool:
    return text.isascii() or (text < UNKNOWN and not HOLE.search(text))


def has_known_name(path: str) -> bool:
    """Without one, two paths that read the same may be any two files."""
    return is_known(path.rpartition("/")[2])


def digest(kind: str, text: str) -> str:
    return hashlib.new(kind.lower(), encode(text), usedforsecurity=False).hexdigest()


def marks(text: str) -> list[str]:
    """The characters that stand for unknown parts."""
    return [] if text.isascii() else HOLE.findall(text)


def split_list(text: str, keep_empty: bool = False) -> list[str]:
    if not text:
        return []
    items = _split_with_escapes(text) if "[" in text or "\\" in text else text.split(";")
    if keep_empty or "" not in items:
        return items
    return [item for item in items if item]


def is_plain_list(text: str) -> bool:
    """Whether splitting the text into items and joining them gives the same text."""
    has_empty_item = text[0] == ";" or text[-1] == ";" or ";;" in text
    return not has_empty_item and "[" not in text and "\\" not in text


def _split_with_escapes(text: str) -> list[str]:
    """A `;` in square brackets or after a backslash separates nothing."""
    items = []
    start = 0
    depth = 0
    for match in _SEPARATOR.finditer(text):
        sign = match[0]
        if sign == "[":
            depth += 1
        elif sign == "]":
            depth -= 1
        elif sign == ";" and not depth:
            items.append(text[start : match.start()].replace("\\;", ";"))
            start = match.end()
    items.append(text[start:].replace("\\;", ";"))
    return items


def _shows_history(hole: Hole) -> bool:
    """A cache entry hides its history, since it keeps its first value."""
    return hole.kind != "cache"


def _has_list(options: tuple[str, ...]) -> bool:
    return any(not option or ";" in option for option in options)


class Holes:
    """The holes of one evaluation."""

    def __init__(self) -> None:
        self._all = [Hole("derived")]
        self._unset: dict[str, str] = {}
        self._unset_marks: set[str] = set()
        self._likely = Variants(marks, self._likely_options, exact=False)
        self._exact = Variants(marks, self._exact_options, exact=True)
        self._parts: dict[Hole, list[Hole]] = {}
        self._spliced: dict[str, list[str]] = {}

    def __getitem__(self, mark: str) -> Hole:
        index = ord(mark) - FIRST_MARK
        return self._all[index if index < len(self._all) else 0]

    @property
    def is_full(self) -> bool:
        return FIRST_MARK + len(self._all) > LAST_MARK

    def lone(self, text: str) -> Hole | None:
        """The hole, if the text is one mark and nothing else."""
        return self[text] if len(text) == 1 and text >= UNKNOWN else None

    def is_opaque(self, text: str) -> bool:
        """A quick test for a lone mark that has an unknown exact variant."""
        if len(text) != 1:
            return False
        hole = self[text]
        if hole.kind != "choice":
            return True
        for option in hole.options:
            if len(option) == 1 and option >= UNKNOWN and self[option].kind != "choice":
                return True
        return False

    def of_kind(self, *kinds: str) -> list[Hole]:
        return [hole for hole in self._all if hole.kind in kinds]

    def show(self, text: str) -> str:
        def describe(match: re.Match[str]) -> str:
            hole = self[match[0]]
            return f"${{{hole.name}}}" if hole.kind in ("unset", "cache") else "*"

        return HOLE.sub(describe, text)

    # Making holes

    def add(self, hole: Hole) -> str:
        code = FIRST_MARK + len(self._all)
        if code > LAST_MARK:
            return UNKNOWN
        self._all.append(hole)
        hole.mark = chr(code)
        return hole.mark

    def unset(self, name: str) -> str:
        if name not in self._unset:
            self._unset[name] = self.add(Hole("unset", name))
            self._unset_marks.add(self._unset[name])
        return self._unset[name]

    def forget(self, name: str) -> None:
        """From here on the variable is not set, whatever an earlier run left in the cache."""
        self._unset[name] = self.add(Hole("derived"))

    def derived(self, *inputs: str, site: Site | None = None) -> str:
        unknown = tuple([text for text in inputs if not is_known(text)])
        return self.add(Hole("derived", inputs=unknown, site=site))

    def edited(self, text: str, removed: str = "") -> str:
        """The text after an edit that may have changed its unknown parts. Its shape stays."""

        def edit(match: re.Match[str]) -> str:
            mark = match[0]
            hole = self[mark]
            if hole.kind == "glob":
                return mark
            return self.add(Hole("derived", removed, hole.options, inputs=(mark,)))

        return HOLE.sub(edit, text)

    def filtered(self, mark: str) -> str:
        """What is left of an unknown list.

        It may have stopped growing, and is no longer all that a glob found."""

        def narrow(match: re.Match[str]) -> str:
            hole = self[match[0]]
            if hole.kind == "glob" and hole.name:
                return self.add(Hole("glob", site=hole.site))
            return match[0]

        options = tuple(
            HOLE.sub(narrow, option) if len(option) < _LONGEST_NARROWED else option
            for option in self[mark].options
        )
        return self.add(Hole("derived", options=options, inputs=(mark,)))

    def choice(self, values: Iterable[str], tests: tuple[Test, ...] = ()) -> str:
        """One of the values."""
        options = tuple(values)
        if len(options) != 2:
            options = tuple(dict.fromkeys(options))
        elif options[0] == options[1]:  # comparing is cheaper than hashing a long list
            return options[0]
        if len(options) == 1:
            return options[0]
        start, rests = _split_shared_start(options)
        return start + self.add(Hole("choice", options=rests, tests=tests))

    def compute(self, function: Callable[..., str], *inputs: str, site: Site | None = None) -> str:
        """Apply a string function to each value that its one undecided input can have."""
        unknown = tuple([text for text in inputs if not text.isascii() and HOLE.search(text)])
        if not unknown:
            return function(*inputs)
        results = []
        if len(unknown) == 1 and self.may_be_listed(unknown[0]):
            at = inputs.index(unknown[0])
            variants = self.variants(unknown[0])
            if all(map(is_known, variants)):
                results = [function(*inputs[:at], text, *inputs[at + 1 :]) for text in variants]
        options = tuple(dict.fromkeys(results))
        return self.add(Hole("derived", options=options, inputs=unknown, site=site))

    # What a value can be

    def variants(self, text: str, exact: bool = False) -> list[str]:
        """The first few strings that a value can be.

        Unless exact, defaults and likely values count as real."""
        if text.isascii():
            return [text]
        return self._exact.of(text) if exact else self._likely.of(text)

    def may_be_listed(self, text: str) -> bool:
        """A quick test. If it fails, the value has unknown variants, or far too many."""
        if len(text) == 1:
            options = self._likely_options(text)
            return bool(options) and all(map(self._has_options, options))
        return len(text) <= LONGEST_VARIED and len(set(marks(text))) <= _MOST_MARKS_LISTED

    def _has_options(self, text: str) -> bool:
        """Or needs none, as it is no lone mark."""
        return len(text) != 1 or text < UNKNOWN or bool(self[text].options)

    def _exact_options(self, mark: str) -> tuple[str, ...]:
        hole = self[mark]
        return hole.options if hole.kind == "choice" else ()

    def _likely_options(self, mark: str) -> tuple[str, ...]:
        """A variable that is set on some paths most likely is set."""
        options = self[mark].options
        if self._unset_marks.isdisjoint(options):
            return options
        return tuple([option for option in options if option not in self._unset_marks]) or options

    def spread(self, items: Iterable[str]) -> list[str]:
        """Items with every list that may stand behind one of them spliced in."""
        result: list[str] = []
        opened: set[str] = set()
        for item in items:
            if len(item) != 1 or item < UNKNOWN:
                result.append(item)
                continue
            if len(result) < _MOST_ITEMS_WITH_REPEATS:  # a command may name one list twice
                opened.clear()
            self._splice(item, opened, result)
        return result

    def spread_once(self, items: Iterable[str]) -> list[str]:
        """Like `spread`, without the repeats that come from several arms listing the same."""
        result: list[str] = []
        behind: set[str] = set()
        opened: set[str] = set()
        for item in items:
            if len(item) != 1 or item < UNKNOWN:
                result.append(item)
                continue
            spliced: list[str] = []
            self._splice(item, opened, spliced)
            result += [inner for inner in dict.fromkeys(spliced) if inner not in behind]
            behind.update(spliced)
        return result

    def _splice(self, mark: str, opened: set[str], result: list[str]) -> None:
        spliced = self._spliced
        pending = [mark]
        while pending:
            item = pending.pop()
            if len(item) != 1 or item < UNKNOWN:
                result.append(item)
                continue
            if item not in spliced:
                spliced[item] = self._items_behind(item)[::-1]  # last first, for the stack
            if spliced[item] == [item]:
                result.append(item)
            elif item not in opened:
                opened.add(item)
                pending += spliced[item]

    def _items_behind(self, mark: str) -> list[str]:
        options = self._likely_options(mark)
        if not _has_list(options):
            hole = self[mark]
            if hole.kind != "choice" or (len(options) != 1 and not self._may_hide_list(hole)):
                return [mark]
        items = [item for option in options for item in split_list(option)]
        # A long list is of files, and its arms mostly repeat each other.
        # A short one may be a command line.
        return list(dict.fromkeys(items)) if len(items) > LONGEST_COMMAND_LINE else items

    def _may_hide_list(self, hole: Hole) -> bool:
        """Plain alternatives, such as programs, stay one item."""
        choices = [hole]
        for choice in choices:  # grows as choices are opened
            if len(choices) > MOST_VARIANTS or _has_list(choice.options):
                return True
            for inner in map(self.lone, choice.options):
                if inner and inner.kind == "choice":
                    choices.append(inner)
        return False

    # Where a value comes from

    def origins(
        self, *texts: str, through: Callable[[Hole], bool] = _shows_history
    ) -> Iterator[Hole]:
        """Every hole that the texts were made from."""
        pending = self._holes_in(texts)
        seen = set(pending)
        for hole in pending:  # grows as holes are opened
            yield hole
            if (hole.options or hole.inputs) and through(hole):
                for inner in self.parts_of(hole):
                    if inner not in seen:
                        seen.add(inner)
                        pending.append(inner)

    def parts_of(self, hole: Hole) -> list[Hole]:
        """The holes in its options and inputs."""
        parts = self._parts.get(hole)
        if parts is None:
            parts = self._parts[hole] = self._holes_in(hole.options + hole.inputs)
        return parts

    def _holes_in(self, texts: Iterable[str]) -> list[Hole]:
        return [self[mark] for mark in dict.fromkeys(marks("".join(texts)))]


def _split_shared_start(options: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """A shared start stays outside a choice, so a list that grew in one arm is still a list."""
    if not options[0] or options[0][0] != options[1][:1]:
        return "", options
    start = min(options, key=len)
    if not start:
        return "", options
    for option in options:
        if not option.startswith(start):
            return "", options
    rests = tuple([option[len(start) :] for option in options])
    if all(rest[:1] in ("", ";") for rest in rests):
        return f"{start};", tuple([rest[1:] for rest in rests])
    if any(";" in rest for rest in rests):
        return "", options
    return start, rests
