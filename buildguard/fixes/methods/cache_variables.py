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


def _growing(index: Index, repairs: Sequence[CacheWrite]) -> list[CacheWrite]:
    """One that is left would store the others' additions too."""
    name, commands = repairs[0].name, {repair.site.command for repair in repairs}
    writes = index.project.guards.cache_writes[name]
    return [
        w
        for w in writes
        if w.forced and (w.site.command in commands or f"${{{name}}}" in w.site.command.text)
    ]


def _without_cache(command: Command) -> edits.Edit:
    words = words_of(command)
    if command.name != "set" or "CACHE" not in words[2:]:
        raise Refusal(f"the entry is not stored by a plain set() at {where(command)}")
    return edits.drop_arguments(command, words.index("CACHE", 2), len(words) - 1)


def _is_top_scope(frame: Frame) -> bool:
    return not frame.directory.parent and not any(
        outer.kind in ("function", "block") for outer in frame.lineage()
    )


def plain_variable(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    """Only where a plain variable reaches all that the cache entry did."""
    writes = _growing(index, repairs)
    last = max(write.site.order for write in writes)
    earlier = (t for t in index.project.build.targets if t.directory.parent and t.site.order < last)
    if not all(_is_top_scope(write.site.frame) for write in writes):
        return None
    if FLAG_VARIABLE.fullmatch(writes[0].name) and any(earlier):
        return None
    doubt = f"the cache no longer shows what is added to {writes[0].name}"
    return Rewrite(
        "use a plain variable", [_without_cache(write.site.command) for write in writes], [doubt]
    )


def start_afresh(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    """An internal entry that collects values across directories is emptied when a run starts."""
    name = repairs[0].name
    writes = index.project.guards.cache_writes[name]
    if FLAG_VARIABLE.fullmatch(name) or not all(write.internal for write in writes):
        return None
    top = next(frame for frame in reversed(list(writes[0].site.frame.lineage())) if frame.body)
    statement = statement_of(top, writes[0].site)
    assert statement
    doubt = f"{name} no longer holds what earlier runs added"
    return Rewrite(
        "empty the entry at the start of each run",
        [edits.before(statement, [f"unset({name} CACHE)"])],
        [doubt],
    )


def add_once(index: Index, repairs: Sequence[CacheWrite]) -> Rewrite | None:
    writes = _growing(index, repairs)
    name, position = writes[0].name, index.fresh_name("already_added")
    own = f"${{{name}}}"
    rewrite = Rewrite(
        "add the value only if it is not there yet",
        doubts=[f"{name} keeps a value that was added once"],
    )
    for command in dict.fromkeys(write.site.command for write in writes):
        words = words_of(command)
        if (
            command.name != "set"
            or words[2:3] != ["CACHE"]
            or command.arguments[1].kind != "quoted"
        ):
            return None
        if (
            words[1].count(own) != 1
            or own not in (words[1][: len(own)], words[1][-len(own) :])
            or "\n" in words[1]
        ):
            return None
        # With separators around it, so that -Wall is not found in -Wall-but.
        added = words[1].replace(own, "")
        gap = ";" if ";" in (added[:1], added[-1:]) else " "
        test = f'string(FIND "{gap}{own}{gap}" "{gap}{added.strip(gap)}{gap}" {position})'
        rewrite.edits += edits.wrap(command, [test, f"if({position} EQUAL -1)"])
    return rewrite
