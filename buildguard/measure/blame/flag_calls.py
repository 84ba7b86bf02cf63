"""The calls behind a changed command line, from the difference between two traces."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from buildguard.measure.blame.roots import Root
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.trace_file import Call, Trace

_SHAPES_COMMANDS = re.compile(
    r"(add|remove)_(definitions|compile_\w+|link_options|custom_\w+)"
    r"|(include|link)_(directories|libraries)"
    r"|target_\w+"
    r"|set_(target|source_files|directory)_properties"
    r"|cmake_instrumentation"
)
_SETTING = re.compile(r"CMAKE_(?!REQUIRED_|MODULE_PATH|FIND_)\w+")
_COMMAND_PROPERTY = re.compile("COMPILE_|LINK_|INCLUDE_|RULE_")
_PREFIX_OR_QUOTE = re.compile(r"^-[DIL]|^-isystem|[\\\"']")


class FlagCalls(NamedTuple):
    calls: list[Call]
    spell_change: bool  # they hold the changed words; otherwise they only change some setting


def calls_behind(root: Root, traces: Sequence[Trace], layout: Layout) -> FlagCalls:
    if not traces:
        return FlagCalls([], spell_change=False)
    new = traces[-1]
    old = traces[-2] if len(traces) > 1 else None
    calls = _calls_with_words(root.added, new, old, layout)
    if old and not calls:
        calls = _calls_with_words(root.removed, old, new, layout)
    if calls:
        return FlagCalls(calls, spell_change=True)
    settings = _changed_settings(old, new, layout) if old else []
    return FlagCalls(settings, spell_change=False)


def _calls_with_words(
    words: Sequence[str], trace: Trace, other: Trace | None, layout: Layout
) -> list[Call]:
    # Nearly every call holds the two top folders.
    cores = [core for core in _cores(words) if core not in (layout.source, layout.binary)]
    if not cores:
        return []
    pattern = re.compile("|".join(map(re.escape, cores)))

    def handles_word(call: Call) -> bool:
        if call.name in ("if", "elseif", "message") or not pattern.search(";".join(call.args)):
            return False
        return _shapes_commands(call) or layout.is_users(call.file)

    calls = _calls_only_in(trace, other, handles_word)
    return sorted(calls, key=lambda call: not _forces_cache_entry(call))


def _changed_settings(old: Trace, new: Trace, layout: Layout) -> list[Call]:
    def is_own_setting(call: Call) -> bool:
        return _shapes_commands(call) and layout.is_users(call.file)

    return _calls_only_in(new, old, is_own_setting) or _calls_only_in(old, new, is_own_setting)


def _calls_only_in(trace: Trace, other: Trace | None, wanted: Callable[[Call], bool]) -> list[Call]:
    """The wanted calls of one run that the other did not make."""
    other_calls = filter(wanted, other.calls()) if other else ()
    unmatched = Counter(map(_digest, other_calls))
    found = []
    for call in filter(wanted, trace.calls()):
        digest = _digest(call)
        unmatched[digest] -= 1
        if unmatched[digest] < 0 and not _only_loads_cached_flags(call):
            found.append(call)
    return found


def _digest(call: Call) -> int:
    return hash((call.file, call.line, *call.args))


def _only_loads_cached_flags(call: Call) -> bool:
    return any(each.name in ("project", "enable_language") for each in call.lineage())


def _forces_cache_entry(call: Call) -> bool:
    return call.name == "set" and call.args[-1] == "FORCE"


def _shapes_commands(call: Call) -> bool:
    if call.name in ("set", "string", "list"):
        return any(map(_SETTING.fullmatch, call.args[:2]))
    if call.name == "set_property":
        return call.args[:1] != ["CACHE"] and any(map(_COMMAND_PROPERTY.match, call.args))
    return bool(_SHAPES_COMMANDS.fullmatch(call.name))


def _cores(words: Sequence[str]) -> list[str]:
    """Flags as the CMake code is likely to spell them."""
    # A plain word would match too much, if there is better.
    distinctive = [word for word in words if not word.isalpha()] or words
    return [core for core in map(_core, distinctive) if len(core) > 1]


def _core(word: str) -> str:
    bare = _PREFIX_OR_QUOTE.sub("", word)
    value = bare.rpartition("=")[2]
    return value if len(value) > 3 else bare
