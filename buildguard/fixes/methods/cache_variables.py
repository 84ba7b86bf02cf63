"""Stops a cache variable from growing."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.interpreter.commands.variables import FLAG_VARIABLE
from buildguard.analysis.model.project_model import CacheWrite
from buildguard.analysis.model.sites import Frame
from buildguard.fixes.index import Index, statement_of, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.syntax.reader import Command


def start_afresh(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    """An internal entry that collects values across directories is emptied when a run starts."""
    name = repairs[0].name
    writes = index.project.guards.cache_writes[name]
    if FLAG_VARIABLE.fullmatch(name) or not all(write.internal for write in writes):
        return None
    first = writes[0].site
    top = [frame for frame in first.frame.lineage() if frame.body][-1]
    statement = statement_of(top, first)
    assert statement
    return Rewrite(
        "empty the entry at the start of each run",
        [edits.before(statement, [f"unset({name} CACHE)"])],
        doubts=[f"{name} no longer holds what earlier runs added"],
    )


def plain_variable(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    """Only where a plain variable reaches all that the cache entry did."""
    writes = _growing_writes(index, repairs)
    name = writes[0].name
    if not all(_is_top_scope(write.site.frame) for write in writes):
        return None
    if FLAG_VARIABLE.fullmatch(name) and _follow_a_subdirectory_target(index, writes):
        return None
    return Rewrite(
        "use a plain variable",
        [_without_cache(write.site.command) for write in writes],
        doubts=[f"the cache no longer shows what is added to {name}"],
    )


def add_once(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    writes = _growing_writes(index, repairs)
    name = writes[0].name
    reference = f"${{{name}}}"
    position = index.fresh_name("already_added")
    rewrite = Rewrite(
        "add the value only if it is not there yet",
        doubts=[f"{name} keeps a value that was added once"],
    )
    for command in dict.fromkeys(write.site.command for write in writes):
        added = _added_text(command, reference)
        if added is None:
            return None
        # With separators around it, so that -Wall is not found in -Wall-but.
        gap = ";" if added.startswith(";") or added.endswith(";") else " "
        search = f'string(FIND "{gap}{reference}{gap}" "{gap}{added.strip(gap)}{gap}" {position})'
        rewrite.edits += edits.wrap(command, [search, f"if({position} EQUAL -1)"])
    return rewrite


def _growing_writes(index: Index, repairs: Sequence[CacheWrite]) -> list[CacheWrite]:
    """All of them, since one that is left would store the others' additions too."""
    name = repairs[0].name
    reported = {repair.site.command for repair in repairs}
    growing = []
    for write in index.project.guards.cache_writes[name]:
        command = write.site.command
        if write.forced and (command in reported or f"${{{name}}}" in command.text):
            growing.append(write)
    return growing


def _is_top_scope(frame: Frame) -> bool:
    if frame.directory.parent:
        return False
    return not any(outer.kind in ("function", "block") for outer in frame.lineage())


def _follow_a_subdirectory_target(index: Index, writes: list[CacheWrite]) -> bool:
    last = max(write.site.order for write in writes)
    targets = index.project.build.targets
    return any(target.directory.parent and target.site.order < last for target in targets)


def _without_cache(command: Command) -> edits.Edit:
    words = words_of(command)
    if command.name != "set" or "CACHE" not in words[2:]:
        raise Refusal(f"the entry is not stored by a plain set() at {where(command)}")
    return edits.drop_arguments(command, words.index("CACHE", 2), len(words) - 1)


def _added_text(command: Command, reference: str) -> str | None:
    """What `set(NAME "..." CACHE ...)` puts before or after the old value, if it does only that."""
    if command.name != "set" or words_of(command)[2:3] != ["CACHE"]:
        return None
    value = command.arguments[1]
    if value.kind != "quoted" or value.text.count(reference) != 1 or "\n" in value.text:
        return None
    before, _, after = value.text.partition(reference)
    return None if before and after else before + after
