"""For writes that cannot be redirected: a helper module gives unchanged files their times back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from buildguard.analysis.effects.table import KEEP_TIMESTAMPS
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.analysis.queries.unprovided import is_named_as_generated
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script
from buildguard.fixes.methods.generator_blocks import block_around, holds_only_generated
from buildguard.fixes.methods.helper_files import helper
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import absolute, escape, literal, quoted, slot_of
from buildguard.syntax.blocks import Statement

_MODULE = "KeepTimestamps.cmake"
_MOST_NAMES = 4


@dataclass
class _Batch:
    """Files that are set aside together, and all that happens to them."""

    events: list[Event]
    renewals: list[Renewal]

    def ends_before(self, event: Event) -> bool:
        return all(own.site.order < event.site.order for own in self.events)

    def absorb(self, other: _Batch) -> None:
        self.events += [event for event in other.events if event not in self.events]
        self.renewals += other.renewals


class _Stretch(NamedTuple):
    """The code between the helper's two calls, and the files that it looks after."""

    span: Span
    patterns: list[str]


def keep_timestamps(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    one_a_file = [_Batch(_history(index, renewal), [renewal]) for renewal in renewals]
    starts = [batch.events[0] for batch in one_a_file]
    if not _applies(renewals[0].cause, starts):
        return None
    if any(map(_is_written_at_generate_time, renewals)):
        raise Refusal("file(GENERATE) writes only after all other commands have run")
    files = [renewal.path for renewal in renewals]
    return _around(index, _stretches(index, _merged(one_a_file)), files)


def keep_for_block(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    """One pair of calls for several generators, since it is hard to tell whose file is whose."""
    cause = renewals[0].cause
    is_program = cause.effect.tool and not cause.job and not in_script(cause.site.frame)
    block = block_around(index, cause.site) if is_program else None
    if not block:
        return None
    writes = [event for renewal in block.renewals for event in _history(index, renewal)]
    span = Span.around(sorted({*block.runs, *writes}, key=lambda event: event.site.order))
    if span.frame is not cause.site.frame:
        return None
    files = list(dict.fromkeys([*(renewal.path for renewal in block.renewals), *block.globbed]))
    folders = {path: _generated_folder(index, path) for path in files}
    others = [renewal for renewal in block.renewals if not folders[renewal.path]]
    whole = dict.fromkeys(filter(None, folders.values()))
    patterns = [f"{literal(index.model, folder, span.frame)}/*" for folder in whole]
    patterns += _patterns(index, span, others)
    return _around(index, [_Stretch(span, patterns)], files)


def _generated_folder(index: Index, path: str) -> str:
    """That a generator has to itself, around a file. Its headers count as much as its sources."""
    inside = takewhile(lambda folder: _is_in_trees(index, folder), paths.parents(path))
    generated = list(takewhile(lambda folder: holds_only_generated(index, folder), inside))
    return next(filter(is_named_as_generated, generated), "".join(generated[:1]))


def _is_in_trees(index: Index, path: str) -> bool:
    return paths.is_within(path, BUILD) or paths.is_within(path, index.model.root)


def _around(index: Index, stretches: list[_Stretch], files: list[str]) -> Rewrite:
    module, new_files = helper(index, _MODULE, mark=KEEP_TIMESTAMPS)
    doubt = (
        f"it adds {index.model.show(module)}, which sets the old files aside while they are written"
    )
    rewrite = Rewrite(
        "give unchanged files their timestamps back",
        doubts=[doubt],
        outputs=files,
        new_files=new_files,
    )
    for stretch in stretches:
        rewrite.edits += _opening(index, stretch, module)
        rewrite.edits += stretch.span.ending_with(index, ["keep_timestamps_end()"], whole=True)
    return rewrite


def _applies(cause: Event, starts: list[Event]) -> bool:
    if cause.job or in_script(cause.site.frame):
        return False
    if any(start.action in (Action.APPEND, Action.TOUCH) for start in starts):
        return False
    return _is_program_or_folder(cause) or all(map(_is_program_or_folder, starts))


def _is_program_or_folder(event: Event) -> bool:
    return bool(event.effect.tool or event.effect.folder)


def _is_written_at_generate_time(renewal: Renewal) -> bool:
    return any(write.site.command.arguments[0].text == "GENERATE" for write in renewal.writes)


def _history(index: Index, renewal: Renewal) -> list[Event]:
    """All that happens to the file, with the programs that may start it before CMake adds to it."""
    first = renewal.writes[0]
    events = []
    if removal := index.project.guards.removal(renewal.path, first.site):
        events.append(removal)
    if first.action is Action.APPEND:
        for event in index.model.by_path.get(renewal.path, ()):
            is_earlier = event.site.order < first.site.order
            if is_earlier and event.action is Action.MENTION and not event.job:
                events.append(event)
    return sorted({*events, renewal.cause, *renewal.writes}, key=lambda event: event.site.order)


def _merged(batches: list[_Batch]) -> list[_Batch]:
    """Batches whose writing overlaps in time become one."""
    merged: list[_Batch] = []
    for batch in sorted(batches, key=lambda batch: batch.events[0].site.order):
        if merged and not merged[-1].ends_before(batch.events[0]):
            merged[-1].absorb(batch)
        else:
            merged.append(batch)
    return merged


def _stretches(index: Index, batches: list[_Batch]) -> list[_Stretch]:
    """Batches that are runs of the same statements share one."""
    spans = [Span.around(batch.events) for batch in batches]
    stretches: dict[tuple[Statement, Statement], _Stretch] = {}
    for span, batch in zip(spans, batches, strict=True):
        ends = (span.statements[0], span.statements[-1])
        stretch = stretches.setdefault(ends, _Stretch(span, []))
        stretch.patterns.extend(_patterns(index, span, batch.renewals))
    if len({last for _, last in stretches}) < len(stretches):
        raise Refusal("the calls of this command start their files in different places")
    return list(stretches.values())


def _patterns(index: Index, span: Span, renewals: Sequence[Renewal]) -> list[str]:
    model = index.model
    patterns = []
    unnamed: dict[tuple[str, str], list[str]] = {}  # by folder and suffix
    for renewal in renewals:
        path = renewal.path
        if not _is_in_trees(index, path):
            raise Refusal(f"{model.show(path)} is outside the source and build trees")
        if pattern := _pattern_in_own_words(index, span, renewal):
            patterns.append(pattern)
        else:
            folder = literal(model, paths.parent(path), span.frame)
            unnamed.setdefault((folder, paths.suffix(path)), []).append(paths.name(path))
    for (folder, suffix), names in unnamed.items():
        patterns += _patterns_in_folder(folder, suffix, names)
    return list(dict.fromkeys(patterns))


def _patterns_in_folder(folder: str, suffix: str, names: list[str]) -> list[str]:
    if len(names) > _MOST_NAMES and "/" in folder and is_known(suffix):
        names = [f"*{suffix}"]
    return [f"{folder}/{_with_wildcards(name)}" for name in names]


def _pattern_in_own_words(index: Index, span: Span, renewal: Renewal) -> str | None:
    """From the project's words for the file or its folder, if they hold where the span starts."""
    first = span.events[0]
    if first.site.frame is not span.frame:
        return None
    for event in (renewal.cause, first):
        if event.site is not first.site or event.action is Action.RUN:
            continue
        if not paths.is_within(renewal.path, event.path):
            continue
        try:
            spelling = absolute(index, slot_of(event)).removesuffix("/")
        except Refusal:
            continue
        return spelling + _pattern_below(index, event, rest=renewal.path[len(event.path) :])
    return None


def _pattern_below(index: Index, event: Event, rest: str) -> str:
    """`rest` leads from the path of the event to the file."""
    if not rest:
        return ""
    if event.action is Action.REMOVE:
        return "/*"
    directory = event.site.frame.directory
    holds_much_else = event.path in (BUILD, index.model.root, directory.binary, directory.source)
    return _with_wildcards(rest) if holds_much_else else f"/*{paths.suffix(rest)}"


def _with_wildcards(name: str) -> str:
    return HOLE.sub("*", escape(name))


def _opening(index: Index, stretch: _Stretch, module: str) -> list[Edit]:
    first = stretch.span.statements[0]
    path = edits.head_of(first).source.path
    relative = paths.relative(module, paths.parent(path))
    include = f'include("${{CMAKE_CURRENT_LIST_DIR}}/{relative}")'
    begin = f"{KEEP_TIMESTAMPS}({quoted(stretch.patterns)})"
    if not any(frame.kind in ("function", "macro") for frame in stretch.span.frame.lineage()):
        return [edits.before(first, [include, begin])]
    # In a call, the list directory is the caller's.
    top_level = index.tree.scripts[path].body
    definition = next(outer for outer in top_level if outer.start <= first.start < outer.end)
    include_above = edits.before(definition, [include], edits.ANY_COMMENT)
    return [replace(include_above, shared=True), edits.before(first, [begin])]
