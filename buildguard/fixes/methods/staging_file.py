"""Sends writes to a staging file, and publishes that once, after the last of them, if the bytes differ."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import pairwise

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script, statement_of, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.safety.writers import Writers, can_be_staged
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit, only_if
from buildguard.fixes.text.path_code import (
    REFERENCE,
    Slot,
    absolute,
    is_relative,
    label_for,
    slot_of,
)
from buildguard.syntax.blocks import Block, Statement

SUFFIX = ".tmp"
_PATH_LOST = "the path is no longer known where the last write ends"


def publish(staged: str, destination: str) -> str:
    return f'configure_file("{staged}" "{destination}" COPYONLY)'


def _is_special(path: str) -> bool:
    """configure_file() would replace the link, or drop the mode."""
    return os.path.islink(path) or (os.path.isfile(path) and os.stat(path).st_mode & 0o311 != 0o200)


def _has_plain_text(events: Sequence[Event]) -> bool:
    """file(READ) drops carriage returns, and file(WRITE) stops at a zero byte."""
    return all(not (event.effect.tool or event.source or "\r" in event.content) for event in events)


def _if_different(index: Index, destination: str, new: str, may_be_missing: bool) -> list[str]:
    """Reads the old text and opens an if(). `new` is an operand for it."""
    old = index.fresh_name("old_content")
    read = f'file(READ "{destination}" {old})'
    if not may_be_missing:
        return [read, f"if(NOT {old} STREQUAL {new})"]
    exists = f'EXISTS "{destination}"'
    return [*only_if(exists, [read]), f"if(NOT {exists} OR NOT {old} STREQUAL {new})"]


def compare_first(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    """One variable written over a file of the project needs no staging file."""
    command = renewals[0].cause.site.command
    events, words = index.by_command[command], words_of(command)
    if (
        command.name != "file"
        or words[0] != "WRITE"
        or len(words) != 3
        or command.arguments[2].kind != "quoted"
    ):
        return None
    variable = REFERENCE.fullmatch(words[2])
    others = [
        e for w in events for e in index.model.by_path[w.path] if e.site.command is not command
    ]
    alone = all(e.action is Action.READ or index.project.guards.settles(e.site) for e in others)
    in_macro = any(
        frame.kind == "macro" for event in events for frame in event.site.frame.lineage()
    )
    if not variable or in_macro or not alone or not _has_plain_text(events):
        return None
    # A file that is read first is edited in place, and so it is there.
    reads = [
        event
        for event in others
        if event.action is Action.READ and event.site.command.name == "file"
    ]
    read_first = all(
        any(
            r.path == w.path and r.site.order < w.site.order and w.site.implies(r.site)
            for r in reads
        )
        for w in events
    )
    if not read_first and not all(index.tree.is_checked_in(event.path) for event in events):
        return None
    opening = _if_different(index, absolute(index, slot_of(events[0])), variable[1], not read_first)
    files = [event.path for event in events]
    return Rewrite(
        "write only if the text differs",
        edits.wrap(command, opening),
        outputs=files,
        published=files,
    )


class _Staging:
    def __init__(self, index: Index, writers: Writers) -> None:
        self.index, self.model, self.writers = index, index.model, writers
        self.files = list(writers.events)
        self.rewrite = Rewrite(
            "write a staging file and copy it if different",
            [],
            writers.doubts,
            self.files,
            published=self.files,
        )
        self.starts = {
            e.site.command for span in writers.spans for e in span.events if _is_sure_to_start(e)
        }
        self.slots = dict(writers.slots)
        self._drop_removals()
        self.certain = {span: span.starts_with(self.starts) for span in writers.spans}
        exposed = any(map(self._is_exposed, self.files))
        self.shared = self._shared_name() if exposed else None
        self.stays_beside = not exposed

    def _drop_removals(self) -> None:
        """A removal does nothing for a file that the next statement of the span is sure to write."""
        spans = self.writers.spans
        for command in dict.fromkeys(
            s.events[0].site.command for s in spans if s.events[0].action is Action.REMOVE
        ):
            own = [span for span in spans if span.events[0].site.command is command]
            rests = [Span.around(span.events[1:], span.frame) for span in own]
            if len(command.arguments) < 2 or command.name != "file" or self.writers.read_back:
                continue
            if not all(
                rest.first > span.first and rest.starts_with(self.starts)
                for span, rest in zip(own, rests, strict=True)
            ):
                continue
            if any(
                span.exits(self.index) != rest.exits(self.index)
                for span, rest in zip(own, rests, strict=True)
            ):
                continue
            self._drop(own[0].events[0])
            for span, rest in zip(own, rests, strict=True):
                span.events, span.first = rest.events, rest.first

    def _drop(self, removal: Event) -> None:
        command, slot = removal.site.command, slot_of(removal)
        del self.slots[slot]
        if len(command.arguments) > 2:
            at = command.arguments.index(slot.argument)
            self.rewrite.edits.append(edits.drop_arguments(command, at, at))
        else:
            statement = _only_there_for(removal)
            self.slots = {
                other: None for other in self.slots if other.command is not edits.head_of(statement)
            }
            self.rewrite.edits.append(edits.drop(statement))

    def _is_exposed(self, path: str) -> bool:
        """Whether a staging file beside it would be litter, or be picked up with its neighbours."""
        beside = path + SUFFIX
        picked_up = any(self.index.listings_of(beside)) or self.index.copies_of(beside)
        return not paths.is_within(path, BUILD) or bool(picked_up) or beside in self.model.by_path

    def _shared_name(self) -> str | None:
        """One staging file under CMakeFiles, if it is never needed for two files at once."""
        spans = sorted(self.writers.spans, key=lambda span: span.events[0].site.order)
        overlap = any(
            a.holds(b.events[0].site) and a.events[0].path != b.events[0].path
            for a, b in pairwise(spans)
        )
        events = [event for span in spans for event in span.events]
        if overlap or any(in_script(event.site.frame) for event in events):
            return None
        if len(self.files) > 1 and not all(self.certain.values()):
            return None
        if len(self.files) == 1 and is_known(self.files[0]):
            name = label_for(self.files[0])
        else:
            called = [call.name for call in events[0].site.callers[:1]]
            name = "_".join([*called, label_for(slot_of(events[0]).text)])
        name = self.index.claim(name + SUFFIX, events[0].site.command)
        one_directory = all(
            e.site.frame.directory is span.frame.directory for span in spans for e in span.events
        )
        same_code = len(self.slots) == len({slot_of(event) for event in events})
        folder = (
            "${CMAKE_CURRENT_BINARY_DIR}" if one_directory and same_code else "${CMAKE_BINARY_DIR}"
        )
        return f"{folder}/CMakeFiles/{name}"

    def _staged(self, spelling: str) -> str:
        return self.shared or spelling + SUFFIX

    def _redirect(self, slot: Slot) -> Edit:
        events = (
            e
            for e in self.index.by_command[slot.command]
            if e.argument is slot.argument and e.path in self.files
        )
        if any(
            event.source and not event.path.endswith(paths.name(event.effect.written))
            for event in events
        ):
            raise Refusal("a copy names only the folder of its destination")
        return slot.becomes(self._staged(slot.text))

    def _destination(self, peers: list[Span]) -> str | None:
        """A spelling that is right at the end of every run of the same code."""
        options = []
        for span in peers:
            sites = {slot_of(event): event.site for event in span.events}
            carried = (
                span.carry(self.index, absolute(self.index, slot), site)
                for slot, site in sites.items()
            )
            options.append([spelling for spelling in carried if spelling])
        if common := [
            spelling for spelling in options[0] if all(spelling in own for own in options)
        ]:
            return common[0]
        if not all(span.events[0].site.frame is span.frame for span in peers):
            return None
        slot = slot_of(peers[0].events[0])
        name = self.index.fresh_name(f"{label_for(slot.text)}_path", slot.command)
        self.rewrite.edits.append(
            edits.before(slot.command, [f'set({name} "{absolute(self.index, slot)}")'])
        )
        return f"${{{name}}}"

    def _ending_from_list(self, spans: list[Span]) -> list[str]:
        """Where no variable holds the paths any more, each write that starts a file notes it in a property."""
        events = [event for span in spans for event in span.events]
        if any(in_script(event.site.frame) != in_script(spans[0].frame) for event in events):
            raise Refusal(_PATH_LOST)
        if any(event.action is Action.REMOVE for event in events) or any(
            map(_may_continue_old_file, spans)
        ):
            raise Refusal(_PATH_LOST)
        starts = dict.fromkeys(
            slot_of(event) for event in events if event.action is not Action.APPEND
        )
        files = self.index.fresh_name("staged_files", events[0].site.command)
        name = self.index.fresh_name("staged_file")
        noted = f"PROPERTY {files.upper()}"
        for slot in starts:
            code = f'set_property(GLOBAL APPEND {noted} "{absolute(self.index, slot)}")'
            self.rewrite.edits.append(edits.before(slot.command, [code]))
        staged = self._staged(f"${{{name}}}")
        copy = self._copy(staged, f"${{{name}}}", events)
        if not self.shared and not self.stays_beside:
            copy = only_if(f'EXISTS "{staged}"', [*copy, f'file(REMOVE "{staged}")'])
        loop = [f"foreach({name} ${{{files}}})", *edits.nested(copy), "endforeach()"]
        return [f"get_property({files} GLOBAL {noted})", *loop, f'set_property(GLOBAL {noted} "")']

    def _copy(self, staged: str, destination: str, events: list[Event]) -> list[str]:
        files = [event.path for event in events]
        special = any(map(_is_special, files))
        if not _has_plain_text(events) or not (
            special or any(map(self.index.tree.is_checked_in, files))
        ):
            if special:
                self.rewrite.doubts.append("the file loses its mode, or stops being a link")
            return [publish(staged, destination)]
        new = self.index.fresh_name("new_content")
        write = f'\tfile(WRITE "{destination}" "${{{new}}}")'
        return [
            f'file(READ "{staged}" {new})',
            *_if_different(self.index, destination, new, True),
            write,
            "endif()",
        ]

    def _ending(self, peers: list[Span], destination: str) -> list[str]:
        staged, events = (
            self._staged(destination),
            [event for span in peers for event in span.events],
        )
        code = self._copy(staged, destination, events)
        certain = all(self.certain[span] for span in peers)
        continued = not certain and any(map(_may_continue_old_file, peers))
        if continued and not self.stays_beside:
            raise Refusal("some configurations append to what an earlier run left")
        # A staging file that outlives its run must not be published by a run that writes none.
        if not continued and not (certain and (self.shared or self.stays_beside)):
            code.append(f'file(REMOVE "{staged}")')
        if certain:
            return code
        removals = [event for event in events if event.action is Action.REMOVE]
        if not all(
            _always_happens(span, e) for span in peers for e in span.events if e in removals
        ):
            raise Refusal("the file is removed in some configurations only")
        gone = ["else()", f'\tfile(REMOVE "{destination}")'] if removals else []
        return [*only_if(f'EXISTS "{staged}"', code)[:-1], *gone, "endif()"]

    def _end(self, together: list[Span], alone: bool) -> None:
        so_far = list(self.rewrite.edits)
        named = [(peers, self._destination(peers)) for peers in _by_file(together)]
        listed = not all(destination for _, destination in named)
        if listed and not alone:
            raise Refusal(_PATH_LOST)
        if listed:
            self.rewrite.edits = so_far
            code = self._ending_from_list(together)
        else:
            code = [
                line
                for peers, destination in named
                if destination
                for line in self._ending(peers, destination)
            ]
        self.rewrite.edits += [
            edit for span in together for edit in span.ending_with(self.index, code, listed)
        ]

    def finish(self) -> Rewrite:
        spans = self.writers.spans
        only_careful = all(
            [event.action for event in span.events] == [Action.UPDATE] for span in spans
        )
        if only_careful and self.rewrite.edits:  # a removal was the whole fault
            self.rewrite.title = "keep the old file to compare with"
            return self.rewrite
        if any(not is_known(path[:1]) and not is_relative(self.model, path) for path in self.files):
            self.rewrite.doubts.append(
                "the path comes from outside the project, and has to be absolute"
            )
        self.rewrite.edits += map(self._redirect, self.slots)
        places: dict[tuple[Statement, Statement], list[Span]] = {}
        for span in spans:
            places.setdefault((span.statements[0], span.statements[-1]), []).append(span)
        for together in places.values():
            self._end(together, alone=len(places) == 1)
        return self.rewrite


def _is_sure_to_start(event: Event) -> bool:
    """A download or a program can fail and leave no file, and CMake goes on."""
    fallible = event.effect.tool not in ("", "OUTPUT_FILE", "ERROR_FILE") or "DOWNLOAD" in words_of(
        event.site.command
    )
    return event.action not in (Action.APPEND, Action.REMOVE) and not fallible


def _by_file(spans: list[Span]) -> list[list[Span]]:
    """One run of some code can finish several files. Runs are peers if the same calls start their files."""
    groups: dict[tuple[object, ...], list[Span]] = {}
    for span in spans:
        calls = (frame.opener for frame in Span(span.events[:1], span.frame, 0, 0).inner_frames())
        groups.setdefault((slot_of(span.events[0]), *calls), []).append(span)
    return list(groups.values())


def _only_there_for(removal: Event) -> Statement:
    """The removal, with the `if(EXISTS)` around it if that holds nothing else."""
    block, command = removal.site.frame.opener, removal.site.command
    if (
        isinstance(block, Block)
        and block.name == "if"
        and [c.body for c in block.clauses] == [[command]]
    ):
        if words_of(block.clauses[0].head) == ["EXISTS", slot_of(removal).text]:
            if "#" not in command.source.text[block.start : block.end]:
                return block
    return command


def _always_happens(span: Span, removal: Event) -> bool:
    statement = statement_of(span.frame, removal.site)
    return statement is _only_there_for(removal) or span.starts_with([removal.site.command])


def _may_continue_old_file(span: Span) -> bool:
    starts = [event for event in span.events if event.action is not Action.APPEND]
    if any(event.action is Action.REMOVE for event in starts):
        return False
    return not all(any(event.site.implies(start.site) for start in starts) for event in span.events)


def stage(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    causes = [renewal.cause for renewal in renewals]
    if not all(map(can_be_staged, causes)) or any(
        c.action is Action.RUN or c.effect.guessed for c in causes
    ):
        return None
    if any(cause.job and not in_script(cause.site.frame) for cause in causes):
        return None
    return _Staging(index, Writers(index, [renewal.path for renewal in renewals])).finish()
