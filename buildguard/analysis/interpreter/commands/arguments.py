"""Commands that take lists of arguments apart."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.variables import ABSENT, UNSET
from buildguard.analysis.model.values import split_list
from buildguard.syntax.keywords import Keywords
from buildguard.syntax.words import unix_words, windows_words


class _Parsed(NamedTuple):
    by_keyword: dict[str, list[str]]
    unparsed: list[str]


def _cmake_parse_arguments(ev: Evaluator, args: list[str]) -> None:
    if args[0] == "PARSE_ARGV":
        values = split_list(ev.variables.get("ARGV"))[int(args[1]) :]
        args = args[2:]
    else:
        values = [item for arg in args[4:] for item in split_list(arg)]
    prefix = args[0]
    options, singles, multiples = map(split_list, args[1:4])
    keywords = frozenset(options + singles + multiples)
    spread = ev.holes.spread(values)
    uncovered = set(spread) - set(values)
    if not keywords.isdisjoint(uncovered):
        values = spread
    parsed = _parse(Keywords(values, keywords), singles, multiples)
    _set_results(ev, prefix, parsed, keywords, options)


def _parse(keywords: Keywords, singles: list[str], multiples: list[str]) -> _Parsed:
    by_keyword: dict[str, list[str]] = {}
    unparsed: list[str] = []
    for keyword, _, values in keywords.sections:
        if keyword in multiples:
            by_keyword.setdefault(keyword, []).extend(values)
        elif keyword in singles:
            by_keyword[keyword] = values[:1]
            unparsed += values[1:]
        else:
            by_keyword[keyword] = []
            unparsed += values
    return _Parsed(by_keyword, unparsed)


def _set_results(
    ev: Evaluator, prefix: str, parsed: _Parsed, keywords: frozenset[str], options: list[str]
) -> None:
    found = parsed.by_keyword
    # An unknown item among the unparsed ones may hold any keyword.
    is_vague = any(hole and not hole.options for hole in map(ev.holes.lone, parsed.unparsed))
    for keyword in keywords:
        if is_vague and keyword not in found:
            value = UNSET
        elif keyword in options:
            value = "TRUE" if keyword in found else "FALSE"
        else:
            value = ";".join(found.get(keyword, ())) or ABSENT
        ev.variables.set(f"{prefix}_{keyword}", value)
    ev.variables.set(f"{prefix}_UNPARSED_ARGUMENTS", ";".join(parsed.unparsed) or ABSENT)


def _separate_arguments(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    if len(args) == 1:
        ev.variables.set(name, ev.variables.get(name).replace(" ", ";"))
        return
    split = windows_words if args[1] == "WINDOWS_COMMAND" else unix_words
    words = split(args[-1]) if len(args) > 2 else []
    ev.variables.set(name, ";".join(word.replace(";", "\\;") for word in words))


HANDLERS: dict[str, Handler] = {
    "cmake_parse_arguments": _cmake_parse_arguments,
    "separate_arguments": _separate_arguments,
}
