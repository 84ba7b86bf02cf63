"""Every command that takes part in writing some files. All go to a staging file, or none does."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event
from buildguard.fixes.index import Index, in_script, words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.safety.copy_calls import can_copy_to_staging_file
from buildguard.fixes.safety.early_reads import follow_early_reads
from buildguard.fixes.safety.redirections import Redirections
from buildguard.fixes.safety.span_bounds import STARTS, spans_to_stage, widen
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.safety.unreached_appends import follow_unreached_appends
from buildguard.fixes.safety.unseen_uses import UnseenUses
from buildguard.fixes.text.path_code import Slot, slot_of

STREAMS = ("OUTPUT_FILE", "ERROR_FILE", "redirect")
_STAGEABLE_MODES = frozenset(
    "WRITE APPEND CONFIGURE COPY_FILE RENAME REMOVE REMOVE_RECURSE TOUCH DOWNLOAD".split()
)


def can_be_staged(event: Event) -> bool:
    """Whether the command writes the same bytes, at once, wherever it is told to write them."""
    command = event.site.command
    effect = event.effect
    if effect.tool:
        if event.source:
            return not effect.folder and can_copy_to_staging_file(event)
        return effect.tool in STREAMS or event.action is Action.REMOVE
    is_plain_text = event.action in (Action.WRITE, Action.APPEND) and bool(effect.content)
    has_variable_mode = is_plain_text and words_of(command)[0].startswith("$")
    return command.name != "file" or words_of(command)[0] in _STAGEABLE_MODES or has_variable_mode


class Writers:
    """What has to change for some files to be staged. Raises Refusal if that cannot be known."""

    events: dict[str, list[Event]]  # the writes and removals of each file
    spans: list[Span]
    slots: dict[Slot, None]  # all that name one of the files while it is being written
    doubts: list[str]
    read_back: bool  # whether some command looks at a file before it is complete

    def __init__(self, index: Index, files: Sequence[str], each_call: bool = False) -> None:
        collected = _collect_writes(index, files)
        self.spans = spans_to_stage(index, collected, each_call)
        self.events = {span.path: collected[span.path] for span in self.spans}

        slots = {slot_of(event): None for span in self.spans for event in span.events}
        redirections = Redirections(slots)
        widen(index, self.spans, self.events, slots)

        unseen_uses = UnseenUses(index, self.events)
        for span in self.spans:
            _check_start(index, span)
            _check_removals(index, span, self.events[span.path], redirections)
            _check_one_path(index, span)
            _check_start_repeats(index, span)
            follow_early_reads(index, span, self.spans, redirections)
            redirections.doubts += unseen_uses.doubts_about(span)
        follow_unreached_appends(index, self.spans, redirections)

        self.slots = redirections.slots
        self.doubts = redirections.doubts
        self.read_back = redirections.read_back


def _collect_writes(index: Index, files: Sequence[str]) -> dict[str, list[Event]]:
    writes = {}
    seen: set[Slot] = set()
    pending = list(dict.fromkeys(files))
    # The list grows: a command that writes one file may write others in other calls.
    for path in pending:
        writes[path] = _writes_of(index, path)
        _check_no_other_maker(index, path, writes[path])
        _check_stays_in_place(index, path, writes[path][-1])
        for event in writes[path]:
            if not can_be_staged(event):
                place = where(event.site.command)
                raise Refusal(f"the write at {place} cannot be sent to a staging file")
            slot = slot_of(event)
            if slot not in seen:
                seen.add(slot)
                pending += [other for other in _paths_at(index, slot) if other not in pending]
    return writes


def _writes_of(index: Index, path: str) -> list[Event]:
    """With the removals before the last write. Another arm's harmless copy is left out."""
    events = [
        event
        for event in index.model.by_path.get(path, ())
        if event.action in WRITES or event.action is Action.REMOVE
    ]
    while events and events[-1].action is Action.REMOVE:
        events.pop()
    copies = [event for event in events if event.action is Action.MIRROR]
    alternatives = [copy for copy in copies if _stands_apart(copy, events)]
    return [event for event in events if event not in alternatives]


def _stands_apart(event: Event, writes: list[Event]) -> bool:
    """Whether it happens only in configurations that have none of the other writes."""
    others = [other for other in writes if other is not event]
    return bool(others) and all(event.site.excludes(other.site) for other in others)


def _check_no_other_maker(index: Index, path: str, writes: list[Event]) -> None:
    shown = index.model.show(path)
    # One script may run both at configure time and in the build.
    scripted = all(in_script(event.site.frame) for event in writes)
    jobs = {event.job for event in writes}
    mixed = len(jobs) > 1 and not scripted
    if mixed or not writes or index.project.generators.outputs.get(path):
        raise Refusal(f"{shown} is also written by a program or another step of the build")
    if not scripted and not writes[0].job and path in index.project.build.declared:
        raise Refusal(f"{shown} is also the output of a build step")


def _check_stays_in_place(index: Index, path: str, last_write: Event) -> None:
    removal = index.project.guards.removal(path, last_write.site)
    if removal and (removal.path != path or removal.action is not Action.REMOVE):
        shown = index.model.show(path)
        place = where(removal.site.command)
        raise Refusal(f"{shown} is removed with its folder, or moved away, at {place}")


def _paths_at(index: Index, slot: Slot) -> list[str]:
    """The paths that the slot stands for, in all calls of its command."""
    found = []
    for event in index.by_command[slot.command]:
        if event.argument is None and not event.effect.tool:
            raise Refusal(f"the path at {where(slot.command)} is a list in some calls")
        in_shell_line = event.argument is None and event.effect.tool == "redirect"
        if event.argument is slot.argument or in_shell_line:
            found.append(event.path)
    return list(dict.fromkeys(found))


def _check_start(index: Index, span: Span) -> None:
    first = span.events[0]
    shown = index.model.show(span.path)
    if first.action not in STARTS:
        raise Refusal(f"nothing starts {shown} afresh, so its content depends on earlier runs")
    if first.job and not in_script(span.frame):
        raise Refusal(f"{shown} is written by several commands of a build step")


def _check_removals(
    index: Index, span: Span, writes: list[Event], redirections: Redirections
) -> None:
    """Only those before the first write can be followed."""
    leading = list(takewhile(lambda event: event.action is Action.REMOVE, span.events))
    redirected = {slot.command for slot in redirections.slots}
    for event in index.model.by_path[span.path]:
        if event.action is not Action.REMOVE or event in leading:
            continue
        stray = event.site.command in redirected and event not in writes
        if stray or span.holds(event.site):
            shown = index.model.show(span.path)
            raise Refusal(f"{shown} is removed at {where(event.site.command)}, between writes")


def _check_one_path(index: Index, span: Span) -> None:
    """Where the configuration decides the path, all writes have to follow the same decision."""
    written = [event.effect.written for event in span.events]
    undecided = any(len(index.model.holes.variants(path)) > 1 for path in written)
    if undecided and len(set(written)) > 1:
        shown = index.model.show(span.path)
        raise Refusal(f"which writes go to {shown} depends on the configuration")


def _check_start_repeats(index: Index, span: Span) -> None:
    """A later run must not skip the start of the file and yet make the other writes."""
    guards = index.project.guards
    skippable = [event for event in span.events if guards.settles(event.site, removals=False)]
    if len(skippable) == len(span.events) or span.events_of(Action.REMOVE):
        return
    if any(event.action in STARTS for event in skippable):
        shown = index.model.show(span.path)
        raise Refusal(f"whether {shown} is started afresh depends on earlier runs")
