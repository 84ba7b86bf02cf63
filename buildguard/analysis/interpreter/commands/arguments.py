"""Commands that take lists of arguments apart."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.policy_scopes import Policy
from buildguard.analysis.interpreter.variables import ABSENT, UNSET
from buildguard.analysis.model.values import is_known, split_list
from buildguard.syntax.keywords import Keywords
from buildguard.syntax.words import unix_words, windows_words


class _Parsed(NamedTuple):
    by_keyword: dict[str, list[str]]
    unparsed: list[str]


def _cmake_parse_arguments(ev: Evaluator, args: list[str]) -> None:
    takes_own = args[0] in ("PARSE_ARGV", "PARSE_ARGN")
    if takes_own:
        values = _own_arguments(ev, args)
        args = args[-4:]
    else:
        values = [item for arg in args[4:] for item in split_list(arg)]
    prefix = args[0]
    options, singles, multiples = map(split_list, args[1:4])
    keywords = frozenset(options + singles + multiples)
    if not is_known("".join(values)):
        spread = ev.holes.spread(values)
        uncovered = set(spread) - set(values)
        if not keywords.isdisjoint(uncovered):
            values = spread
    parsed = _parse(Keywords(values, keywords), singles, multiples)
    _set_results(ev, prefix, parsed, keywords, options)
    if takes_own:
        for keyword in parsed.by_keyword.keys() & singles:
            value = "".join(parsed.by_keyword[keyword]).replace("\\;", ";")
            is_defined = value or Policy.EMPTY_VALUE_IS_DEFINED in ev.policies.new
            ev.variables.set(f"{prefix}_{keyword}", value if is_defined else ABSENT)


def _own_arguments(ev: Evaluator, args: list[str]) -> list[str]:
    """Those of the running function. Each stays one item, even if it is empty or a list."""
    get = ev.variables.get
    count = int(get("ARGC"))
    start = int(args[1]) if args[0] == "PARSE_ARGV" else count - int(get("ARGNC"))
    if count and ev.variables.find(f"ARGV{count - 1}") is None:  # too many to be numbered
        return split_list(get("ARGV"))[start:]
    return [get(f"ARGV{index}").replace(";", "\\;") for index in range(start, count)]


def _parse(keywords: Keywords, singles: list[str], multiples: list[str]) -> _Parsed:
    by_keyword: dict[str, list[str]] = {}
    unparsed: list[str] = []
    for keyword, _, values in keywords.sections:
        if keyword in multiples:
            by_keyword.setdefault(keyword, []).extend(values)
        elif keyword in singles:
            by_keyword[keyword] = values[:1] or by_keyword.get(keyword, [])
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
            value = ";".join(found[keyword]) if found.get(keyword) else ABSENT
        ev.variables.set(f"{prefix}_{keyword}", value)
    unparsed = ";".join(parsed.unparsed) if parsed.unparsed else ABSENT
    ev.variables.set(f"{prefix}_UNPARSED_ARGUMENTS", unparsed)


def _separate_arguments(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    if len(args) == 1:
        ev.variables.set(name, ev.variables.get(name).replace(" ", ";"))
        return
    if "PROGRAM" in args[2:-1]:
        ev.variables.set(name, ev.holes.derived(args[-1]))
        return
    split = windows_words if args[1] == "WINDOWS_COMMAND" else unix_words
    words = split(args[-1]) if len(args) > 2 else []
    ev.variables.set(name, ";".join(word.replace(";", "\\;") for word in words))


HANDLERS: dict[str, Handler] = {
    "cmake_parse_arguments": _cmake_parse_arguments,
    "separate_arguments": _separate_arguments,
}
