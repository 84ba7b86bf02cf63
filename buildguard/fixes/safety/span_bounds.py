"""Divides the writes of some files into spans, and finds where each span has to end."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import CALLS, Frame
from buildguard.fixes.index import Index, assigning, frames_below, position_in
from buildguard.fixes.rewrite import Refusal
from buildguard.fixes.safety.plain_writes import plain_write
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.safety.topics import statements_about
from buildguard.fixes.text.path_code import REFERENCE, Slot
from buildguard.syntax.blocks import Block, walk
from buildguard.syntax.reader import Command

# After one of these, nothing is left of a file's old content.
STARTS = (Action.WRITE, Action.UPDATE, Action.COPY, Action.RENAME, Action.REMOVE)


def spans_to_stage(
    index: Index, writes: Mapping[str, list[Event]], each_call: bool = False
) -> list[Span]:
    """`each_call` trusts that the calls of the same code do not overwrite each other."""
    episodes = (episode for events in writes.values() for episode in _episodes(events, each_call))
    return _without_harmless(index, list(map(Span.around, episodes)))


def _episodes(events: list[Event], each_call: bool) -> list[list[Event]]:
    """The writes of one file, split where each part gives the whole file by itself."""
    parts: list[list[Event]] = []
    for event in events:
        if not parts or _starts_anew(event, previous=parts[-1][-1]):
            parts.append([])
        parts[-1].append(event)
    if _all_write_the_same(parts) or _exclude_each_other(parts):
        return parts
    if each_call and len({tuple(event.site.command for event in part) for part in parts}) == 1:
        return parts
    jobs = dict.fromkeys(event.job for event in events)
    return [[event for event in events if event.job is job] for job in jobs]


def _starts_anew(event: Event, previous: Event) -> bool:
    if event.job is not previous.job:
        return True
    return event.action in STARTS and previous.action is not Action.REMOVE


def _all_write_the_same(parts: list[list[Event]]) -> bool:
    shapes = {tuple((e.site.command, e.content, e.source) for e in part) for part in parts}
    return len(shapes) == 1


def _exclude_each_other(parts: list[list[Event]]) -> bool:
    earlier_starts: list[Event] = []
    for part in parts:
        if not all(event.site.excludes(start.site) for event in part for start in earlier_starts):
            return False
        earlier_starts.append(part[0])
    return True


def _without_harmless(index: Index, spans: list[Span]) -> list[Span]:
    """Another configuration may write the file in a way that is harmless, and can stay.

    It cannot stay if it shares a command with a span that has to change.
    """
    harmful = [span for span in spans if not _is_harmless(index, span)]
    changed = {event.site.command for span in harmful for event in span.events}
    return [span for span in spans if any(e.site.command in changed for e in span.events)]


def _is_harmless(index: Index, span: Span) -> bool:
    guarded = all(index.project.guards.settles(event.site) for event in span.events)
    return guarded or [event.action for event in span.events] == [Action.UPDATE]


def widen(
    index: Index, spans: list[Span], writes: Mapping[str, list[Event]], slots: Collection[Slot]
) -> None:
    """Moves the end of each span to where its file is complete, in any configuration."""
    events = [event for own in writes.values() for event in own]
    seen_calls = {call for event in events for call in event.site.callers}
    for span in spans:
        _extend_over_appends(index, span, slots, seen_calls)
    while unfinished := _unfinished_elsewhere(spans):
        for span in unfinished:
            _lift_to_parent(span)
    _align_ends(spans)


class _Later(NamedTuple):
    """A command that follows a span, with the frame and the position of its statement."""

    command: Command
    frame: Frame
    position: int


def _extend_over_appends(
    index: Index, span: Span, slots: Collection[Slot], seen_calls: set[Command]
) -> None:
    """Those that follow in the text, although this run of the code did not reach them."""
    spellings = span.spellings()
    variables = {name for spelling in spellings for name in REFERENCE.findall(spelling)}
    functions = span.appending_functions(index)
    topics = {*variables, *spellings, *functions}
    for command, frame, position in _commands_after(index, span, variables, topics):
        if assigning(variables, [command]):
            return
        may_append = command.name in functions and command not in seen_calls
        write = plain_write(command)
        if write and write.slot.text in spellings:
            if not write.appends:
                return
            may_append |= write.slot in slots or command not in index.model.ran
        if may_append:
            span.first = Span.around(span.events, frame).first
            span.last = position
            span.frame = frame


def _commands_after(
    index: Index, span: Span, variables: set[str], topics: set[str]
) -> Iterator[_Later]:
    """Out through blocks, up to the end of the call, or of a loop that may set the variables."""
    frame, last = span.frame, span.last
    while True:
        for position in statements_about(index, frame.body, topics):
            if position > last:
                commands = walk([frame.body[position]])
                yield from (_Later(command, frame, position) for command in commands)
        if frame.kind in CALLS or not frame.parent or not isinstance(frame.opener, Block):
            return
        if frame.kind == "round" and assigning(variables, [frame.opener]):
            return
        last = position_in(frame.parent, frame.opener)
        frame = frame.parent


def _unfinished_elsewhere(spans: list[Span]) -> list[Span]:
    """A function must not publish a file if some of its callers go on writing it."""
    left_unfinished = {
        (id(frame.body), event.site.command)
        for span in spans
        for event in span.events
        for frame in frames_below(span.frame, event.site)
    }

    def ends_too_early(span: Span) -> bool:
        body = id(span.frame.body)
        return any((body, event.site.command) in left_unfinished for event in span.events)

    return list(filter(ends_too_early, spans))


def _lift_to_parent(span: Span) -> None:
    parent = span.frame.parent
    if not parent or not parent.body:
        raise Refusal("the file is written by a function that calls itself")
    span.first = span.last = position_in(parent, span.frame.opener)
    span.frame = parent


def _align_ends(spans: list[Span]) -> None:
    """Runs of the same code end at the same place."""
    by_start: dict[tuple[int, int], list[Span]] = {}
    for span in spans:
        by_start.setdefault((id(span.frame.body), span.first), []).append(span)
    for runs in by_start.values():
        last = max(span.last for span in runs)
        for span in runs:
            span.last = last
