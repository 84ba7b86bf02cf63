"""Finds the flag that changed in a command of which only the hash is left.

The usual changes are undone one by one, until one of them gives the old hash."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, compress, islice
from typing import NamedTuple

from buildguard.measure.buildsystem.cmake_cache import Entry
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.buildsystem.ninja_oracle import Guess
from buildguard.results.causes import StepKind

_MOST_SEARCHES, _MOST_GUESSES, _MOST_CHARACTERS = 8, 4_000, 16 << 20
_WORD = re.compile(r"[^ ]+")
_OPTIMISATIONS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Og")
_STANDARDS = ("98", "99", "11", "14", "17", "20", "23", "2a", "2b", "26")
_SWITCHES = (("0", "1"), ("OFF", "ON"), ("FALSE", "TRUE"), ("false", "true"))
_BUILD_TYPE_FLAGS = re.compile(r"CMAKE_(?:C|CXX|CUDA|Fortran)_FLAGS_(?!INIT)\w+")


class Replacement(NamedTuple):
    new: str
    old: str


# One change to a command: all that it put in place of something else.
FlagChange = tuple[Replacement, ...]


def _undone(command: str, change: FlagChange) -> str:
    for new, old in change:
        command = command.replace(new, old, 1)
    return command


def _shown(change: FlagChange) -> str:
    removed = " ".join(word for part in change for word in part.old.split())
    added = " ".join(word for part in change for word in part.new.split())
    return "\n".join(f"{sign} {words}" for sign, words in (("-", removed), ("+", added)) if words)


def _other_values(word: str) -> Sequence[str]:
    if word in _OPTIMISATIONS:
        return _OPTIMISATIONS
    if word.startswith("-std="):
        return [word[:-2] + standard for standard in _STANDARDS]
    name, _, value = word.rpartition("=")
    return [f"{name}={other}" for pair in _SWITCHES if name and value in pair for other in pair]


def _additions(text: str) -> Iterator[FlagChange]:
    yield (Replacement(f" {text} ", " "),)
    # A group of flags that was empty has left its spaces behind.
    yield (Replacement(f" {text} ", "  "),)


def _swaps(text: str, others: Sequence[str]) -> Iterator[FlagChange]:
    for other in others:
        yield (Replacement(f" {text} ", f" {other} "),)


def _usual_changes(command: str, build_types: Sequence[str]) -> Iterator[FlagChange]:
    """The likeliest first."""
    matches = list(_WORD.finditer(command))
    words = [match[0] for match in matches]
    for flags in build_types:
        if f" {flags} " in command:
            yield from _additions(flags)
            yield from _swaps(flags, build_types)
    for word in words:
        yield from _additions(word)
        yield from _swaps(word, _other_values(word))
    # CMake sorts definitions, so two new ones need not be neighbours.
    definitions = [Replacement(f" {word} ", " ") for word in words if word.startswith("-D")]
    yield from islice(combinations(definitions, 2), _MOST_GUESSES // 2)
    for length in range(2, len(words)):
        for first, last in zip(matches, matches[length - 1 :], strict=False):
            yield from _additions(command[first.start() : last.end()])


def _flags_of_build_types(cache: Mapping[str, Entry]) -> list[str]:
    flags = {entry.value for name, entry in cache.items() if _BUILD_TYPE_FLAGS.fullmatch(name)}
    return sorted(flags - {""})


def differences(
    old_hashes: Mapping[Edge, str],
    cache: Mapping[str, Entry],
    confirmed: Callable[[Sequence[Guess]], list[bool]],
) -> dict[Edge, str]:
    """For each step whose old command can be found, how the new one differs."""
    build_types = _flags_of_build_types(cache)

    def guess(edge: Edge, change: FlagChange) -> Guess:
        return Guess(_undone(edge.command, change), old_hashes[edge])

    def change_to(edge: Edge) -> FlagChange | None:
        most = min(_MOST_GUESSES, _MOST_CHARACTERS // max(len(edge.command), 1))
        changes = list(islice(_usual_changes(edge.command, build_types), most))
        answers = confirmed([guess(edge, change) for change in changes])
        return next(compress(changes, answers), None)

    found: dict[Edge, str] = {}
    # Compiles go first: their flags are what a reader wants to see.
    unknown = sorted(old_hashes, key=lambda edge: edge.kind != StepKind.COMPILE)
    for _ in range(_MOST_SEARCHES):
        if not unknown:
            break
        sample = unknown[0]
        if change := change_to(sample):
            answers = confirmed([guess(edge, change) for edge in unknown])
            found |= dict.fromkeys(compress(unknown, answers), _shown(change))
            unknown = [edge for edge in unknown if edge not in found]
        else:
            hopeless = (sample.target, sample.kind)
            unknown = [edge for edge in unknown if (edge.target, edge.kind) != hopeless]
    return found
