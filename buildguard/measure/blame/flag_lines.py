"""The calls behind a changed command line, from the difference between two traces."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from buildguard.measure.blame.roots import Root
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.trace_file import Call, Trace

_SHAPES_COMMANDS = re.compile(
    r"(add|remove)_(definitions|compile_\w+|link_options|custom_\w+)|(include|link)_(directories|libraries)|target_\w+"
    r"|set_(target|source_files|directory)_properties|cmake_instrumentation"
)
_SETTING = re.compile(r"CMAKE_(?!REQUIRED_|MODULE_PATH|FIND_)\w+")


def _shapes_commands(call: Call) -> bool:
    if call.name in ("set", "string", "list"):
        return any(map(_SETTING.fullmatch, call.args[:2]))
    if call.name == "set_property":
        return call.args[:1] != ["CACHE"] and any(
            re.match("COMPILE_|LINK_|INCLUDE_|RULE_", arg) for arg in call.args
        )
    return bool(_SHAPES_COMMANDS.fullmatch(call.name))


def _cores(words: Iterable[str]) -> list[str]:
    """Flags as the CMake code is likely to spell them. A plain word would match too much, if there is better."""
    marked = [word for word in words if not word.isalpha()] or words
    bare = (re.sub(r"^-[DIL]|^-isystem|[\\\"']", "", word) for word in marked)
    values = (value if len(value := word.rpartition("=")[2]) > 3 else word for word in bare)
    return [value for value in values if len(value) > 1]


def _differing(trace: Trace, other: Trace | None, wanted: Callable[[Call], bool]) -> list[Call]:
    """The wanted calls of one run that the other did not make."""

    def key(call: Call) -> int:
        return hash((call.file, call.line, *call.args))

    made, found = Counter(map(key, filter(wanted, other.calls() if other else ()))), []
    for call in filter(wanted, trace.calls()):
        made[key(call)] -= 1
        # project() only loads the cached flags.
        if made[key(call)] < 0 and not any(
            each.name in ("project", "enable_language") for each in call.lineage()
        ):
            found.append(call)
    return found


def calls_behind(root: Root, traces: Sequence[Trace], layout: Layout) -> tuple[list[Call], bool]:
    """The calls that handled the changed words, and True; or else those that changed any setting, and False."""
    old, new = (None, None, *traces)[-2:]
    for words, trace, other in ((root.added, new, old), (root.removed, old, new)):
        # Nearly every call holds the two top folders.
        if trace and (
            cores := [core for core in _cores(words) if core not in (layout.source, layout.binary)]
        ):
            pattern = re.compile("|".join(map(re.escape, cores)))

            def mentions(call: Call, pattern: re.Pattern[str] = pattern) -> bool:
                if call.name in ("if", "elseif", "message") or not pattern.search(
                    ";".join(call.args)
                ):
                    return False
                return _shapes_commands(call) or layout.is_users(call.file)

            if calls := _differing(trace, other, mentions):
                return sorted(
                    calls, key=lambda call: not (call.name == "set" and call.args[-1] == "FORCE")
                ), True

    def is_own_setting(call: Call) -> bool:
        return _shapes_commands(call) and layout.is_users(call.file)

    if not (old and new):
        return [], False
    return _differing(new, old, is_own_setting) or _differing(old, new, is_own_setting), False
