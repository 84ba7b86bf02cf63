"""Every command that takes part in writing some files, so that all of them can be sent to a staging file or none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import CALLS, Frame
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.common import paths
from buildguard.fixes.index import (
    USES,
    Index,
    assigning,
    in_script,
    position_in,
    statement_of,
    tests_a_file,
    words_of,
)
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.safety.generator_needs import needs_of
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.text.path_code import REFERENCE, Slot, slot_of
from buildguard.syntax.blocks import Block, walk
from buildguard.syntax.reader import Command

STREAMS = ("OUTPUT_FILE", "ERROR_FILE", "redirect")
_STARTS = (Action.WRITE, Action.UPDATE, Action.COPY, Action.RENAME, Action.REMOVE)
_LOOKS_AT_FILES = frozenset(
    {"file", "execute_process", "configure_file", "include", "try_compile", "try_run"}
)
_CMAKES_OWN = re.compile(
    r"(?:add|target|set|get|cmake)_\w+|set|list|string|message|install|source_group|write_file|if|elseif|foreach|while"
)


def can_be_staged(event: Event) -> bool:
    """Whether the command writes the same bytes, at once, wherever it is told to write them."""
    command, effect = event.site.command, event.effect
    if effect.tool:
        return (
            effect.tool in STREAMS
            or event.action is Action.REMOVE
            or bool(event.source and not effect.folder)
        )
    modes = (
        "WRITE",
        "APPEND",
        "CONFIGURE",
        "COPY_FILE",
        "RENAME",
        "REMOVE",
        "REMOVE_RECURSE",
        "TOUCH",
        "DOWNLOAD",
    )
    return command.name != "file" or words_of(command)[0] in modes


def _written_path(command: Command) -> tuple[Slot, bool] | None:
    """For a plain write: its path, and whether it appends."""
    words = words_of(command)
    if command.name == "file" and words[:1] in (["WRITE"], ["APPEND"]) and len(words) > 1:
        return Slot.whole(command, command.arguments[1]), words[0] == "APPEND"
    if command.name == "write_file" and words:
        return Slot.whole(command, command.arguments[0]), "APPEND" in words
    return None


class Writers:
    def __init__(self, index: Index, files: Sequence[str]) -> None:
        self.index, self.model = index, index.model
        self.slots: dict[
            Slot, None
        ] = {}  # all that name one of the files while it is being written
        self.events: dict[str, list[Event]] = {}
        self.doubts: list[str] = []
        self.read_back = False
        self._collect(files)
        self.spans = self._without_careful(
            [Span.around(events) for path in self.events for events in self._episodes(path)]
        )
        self.slots = {slot_of(event): None for span in self.spans for event in span.events}
        self.events = {span.events[0].path: self.events[span.events[0].path] for span in self.spans}
        for span in self.spans:
            self._extend(span)
        self._lift()
        for span in self.spans:
            self._check_start(span)
            self._follow_readers(span)
        self._follow_unevaluated()

    def _collect(self, files: Sequence[str]) -> None:
        pending = list(dict.fromkeys(files))
        for (
            path
        ) in pending:  # grows: a command that writes one file may write others in other calls
            events = [
                e
                for e in self.model.by_path.get(path, ())
                if e.action in WRITES or e.action is Action.REMOVE
            ]
            while events and events[-1].action is Action.REMOVE:
                events.pop()
            shown = self.model.show(path)
            # One script may run both at configure time and in the build.
            scripted = all(in_script(event.site.frame) for event in events)
            mixed = len({event.job for event in events}) > 1 and not scripted
            if mixed or not events or self.index.project.generators.outputs.get(path):
                raise Refusal(f"{shown} is also written by a program or another step of the build")
            if not scripted and not events[0].job and path in self.index.project.build.declared:
                raise Refusal(f"{shown} is also the output of a build step")
            if removal := self.index.project.guards.removal(path, events[-1].site):
                if removal.path != path or removal.action is not Action.REMOVE:
                    raise Refusal(
                        f"{shown} is removed with its folder, or moved away, at {where(removal.site.command)}"
                    )
            self.events[path] = events
            for event in events:
                if not can_be_staged(event):
                    raise Refusal(
                        f"the write at {where(event.site.command)} cannot be sent to a staging file"
                    )
                if (slot := slot_of(event)) not in self.slots:
                    self.slots[slot] = None
                    pending += [other for other in self._paths_at(slot) if other not in pending]

    def _paths_at(self, slot: Slot) -> list[str]:
        events = self.index.by_command[slot.command]
        if any(event.argument is None and not event.effect.tool for event in events):
            raise Refusal(f"the path at {where(slot.command)} is a list in some calls")
        own = (
            e
            for e in events
            if e.argument is slot.argument or (not e.argument and e.effect.tool == "redirect")
        )
        return list(dict.fromkeys(event.path for event in own))

    def _episodes(self, path: str) -> list[list[Event]]:
        """The writes of one file, split where each part gives the whole file by itself."""
        events = self.events[path]
        parts: list[list[Event]] = []
        for event in events:
            last = parts[-1][-1] if parts else None
            if (
                not last
                or last.job is not event.job
                or (event.action in _STARTS and last.action is not Action.REMOVE)
            ):
                parts.append([])
            parts[-1].append(event)
        shapes = {tuple((e.site.command, e.content, e.source) for e in part) for part in parts}
        apart = all(
            a.site.excludes(b.site)
            for i, part in enumerate(parts)
            for a in part
            for (b, *_) in parts[:i]
        )
        if len(shapes) == 1 or apart:
            return parts
        return [
            [event for event in events if event.job is job]
            for job in dict.fromkeys(e.job for e in events)
        ]

    def _settles(self, event: Event) -> bool:
        return self.index.project.guards.settles(event.site, removals=False)

    def _without_careful(self, spans: list[Span]) -> list[Span]:
        """Another configuration may write the file in a way that is harmless, and can stay."""
        lone = {
            span for span in spans if [event.action for event in span.events] == [Action.UPDATE]
        }
        guarded = (
            s
            for s in spans
            if all(self.index.project.guards.settles(event.site) for event in s.events)
        )
        careful = lone.union(guarded)
        shared = {
            event.site.command for span in spans if span not in careful for event in span.events
        }
        return [
            s
            for s in spans
            if s not in careful or any(event.site.command in shared for event in s.events)
        ]

    @cached_property
    def _callers(self) -> set[Command]:
        return {
            call
            for events in self.events.values()
            for event in events
            for call in event.site.callers
        }

    def _appending_functions(self, span: Span) -> set[str]:
        appends = Span(
            [e for e in span.events if e.action is Action.APPEND], span.frame, span.first, span.last
        )
        return {
            f.opener.name for f in appends.inner_frames() if isinstance(f.opener, Command)
        } & set(self.index.definitions)

    def _extend(self, span: Span) -> None:
        """Over the appends that follow in the text, although this run of the code did not reach them."""
        spellings = {slot_of(event).text for event in span.events}
        names = {name for spelling in spellings for name in REFERENCE.findall(spelling)}
        functions = self._appending_functions(span)
        frame, position = span.frame, span.last
        while True:
            for at, statement in enumerate(frame.body[position + 1 :], position + 1):
                for command in walk([statement]):
                    slot, appends = _written_path(command) or (None, False)
                    same = slot is not None and slot.text in spellings
                    if assigning(names, [command]) or (same and not appends):
                        return
                    unseen = command.name in functions and command not in self._callers
                    if unseen or (same and (slot in self.slots or command not in self.model.ran)):
                        span.first = Span.around(span.events, frame).first
                        span.frame, span.last = frame, at
            if frame.kind in CALLS or not frame.parent or not isinstance(frame.opener, Block):
                return
            if frame.kind == "round" and assigning(names, [frame.opener]):
                return
            position = position_in(frame.parent, frame.opener)
            frame = frame.parent

    def _lift(self) -> None:
        """A function must not publish a file if some of its callers go on writing it."""
        while True:
            unfinished = {
                (id(frame.body), event.site.command)
                for span in self.spans
                for event in span.events
                for frame in Span([event], span.frame, 0, 0).inner_frames()
            }
            early = [
                s
                for s in self.spans
                if any((id(s.frame.body), e.site.command) in unfinished for e in s.events)
            ]
            if not early:
                break
            for span in early:
                if not span.frame.parent or not span.frame.parent.body:
                    raise Refusal("the file is written by a function that calls itself")
                span.first = span.last = position_in(span.frame.parent, span.frame.opener)
                span.frame = span.frame.parent
        # Runs of the same code end at the same place.
        ends: dict[tuple[int, int], int] = {}
        for span in self.spans:
            ends[id(span.frame.body), span.first] = max(
                span.last, ends.get((id(span.frame.body), span.first), 0)
            )
        for span in self.spans:
            span.last = ends[id(span.frame.body), span.first]

    def _check_start(self, span: Span) -> None:
        first = span.events[0]
        shown = self.model.show(first.path)
        if first.action not in _STARTS:
            raise Refusal(f"nothing starts {shown} afresh, so its content depends on earlier runs")
        if first.job and not in_script(span.frame):
            raise Refusal(f"{shown} is written by several commands of a build step")
        self._check_removals(span)
        self._check_choices(span)
        once = {self._settles(event) for event in span.events}
        if len(once) > 1 and any(self._settles(e) for e in span.events if e.action in _STARTS):
            if not any(event.action is Action.REMOVE for event in span.events):
                raise Refusal(f"whether {shown} is started afresh depends on earlier runs")

    def _check_removals(self, span: Span) -> None:
        """Only those before the first write can be followed."""
        path = span.events[0].path
        leading = list(takewhile(lambda event: event.action is Action.REMOVE, span.events))
        commands = {slot.command for slot in self.slots}
        for event in self.model.by_path[path]:
            if event.action is Action.REMOVE and event not in leading:
                stray = event.site.command in commands and event not in self.events[path]
                if stray or span.holds(event.site):
                    raise Refusal(
                        f"{self.model.show(path)} is removed at {where(event.site.command)}, between writes"
                    )

    def _check_choices(self, span: Span) -> None:
        """Where the configuration decides the path, all writes have to follow the same decision."""
        if any(len(self.model.holes.variants(event.effect.written)) > 1 for event in span.events):
            if len({event.effect.written for event in span.events}) > 1:
                raise Refusal(
                    f"which writes go to {self.model.show(span.events[0].path)} depends on the configuration"
                )

    def _redirect(self, slot: Slot, doubt: str = "") -> None:
        if slot not in self.slots:
            self.slots[slot] = None
            self.doubts += [doubt] if doubt else []

    def _follow_readers(self, span: Span) -> None:
        """Whatever looks at the file while it is incomplete has to look at the staging file."""
        path, spellings = span.events[0].path, {slot_of(event).text for event in span.events}
        name, shown = paths.name(path), self.model.show(path)
        uses = [e for e in self.model.by_path[path] if e.action in USES] + self.index.copies_of(
            path
        )
        uses = [
            e
            for e in uses
            if e.job is span.events[0].job and span.holds(e.site) and not _is_late(e.site.command)
        ]
        readers = {event.site.command for event in uses}
        for event in uses:
            if event.source and (
                event.action in (Action.MIRROR, Action.RENAME) or paths.name(event.path) == name
            ):
                raise Refusal(
                    f"{shown} is copied or moved at {where(event.site.command)} while it is being written"
                )
        for event in self.index.listings_of(path):
            if event.site.command.name != "install" and span.holds(event.site):
                raise Refusal(
                    f"the glob at {where(event.site.command)} runs while {shown} is being written"
                )
        guarding = {
            f.opener
            for e in span.events
            if e.action is Action.REMOVE
            for f in e.site.frame.lineage()
        }
        heads = {block.clauses[0].head for block in guarding if isinstance(block, Block)}
        early = set(span.passed) - heads
        for command in dict.fromkeys([*span.commands(), *readers]):
            words = words_of(command)
            if (
                command.name.startswith(("check_", "try_", "find_"))
                and is_known(name)
                and name in command.text
            ):
                raise Refusal(
                    f"the check at {where(command)} may read {shown} while it is being written"
                )
            foreign = command.name not in self.index.definitions and not _CMAKES_OWN.fullmatch(
                command.name
            )
            if foreign and command.name not in _LOOKS_AT_FILES and not spellings.isdisjoint(words):
                self.doubts.append(
                    f"{command.name}() at {where(command)} gets {shown} before it is complete"
                )
            tests = tests_a_file(command)
            unseen = (
                command.name in _LOOKS_AT_FILES
                and not self.index.by_command[command]
                and not _is_late(command)
            )
            if command in readers or (command not in early and (tests or unseen)):
                found = list(self._naming(command, spellings, path))
                if command in readers and not found:
                    raise Refusal(f"{shown} is read at {where(command)} while it is being written")
                for slot in found:
                    setters = [
                        c
                        for c in assigning(REFERENCE.findall(slot.text), span.statements)
                        if c.name != "foreach"
                    ]
                    if command not in readers and slot not in self.slots and setters:
                        raise Refusal(
                            f"{where(command)} may look at {shown} while it is being written"
                        )
                    harmless = command in heads or _written_path(command)
                    self.read_back |= not harmless
                    self._redirect(
                        slot, "" if harmless else f"{where(command)} now looks at the staging file"
                    )
        self._check_others(span)
        self._check_distant_tests(span, spellings)

    def _check_distant_tests(self, span: Span, spellings: set[str]) -> None:
        """Code that the span calls may test for the file, which leaves no trace in the evaluation."""
        inside, path = set(span.commands()), span.events[0].path
        if any(
            c.name in ("add_subdirectory", "include") or c.name in self.index.definitions
            for c in inside
        ):
            for command in self.index.file_tests:
                named = any(
                    word in spellings or word.endswith(f"/{paths.name(path)}")
                    for word in words_of(command)
                )
                if named and command not in inside and command not in walk(span.frame.body):
                    self.doubts.append(
                        f"{where(command)} may test for {self.model.show(path)} before it is complete"
                    )

    def _naming(self, command: Command, spellings: set[str], path: str) -> Iterator[Slot]:
        events = self.index.by_command[command]
        for argument in command.arguments:
            own = [event for event in events if event.argument is argument]
            if argument.text in spellings or any(event.path == path for event in own):
                slot = slot_of(own[0]) if own else Slot.whole(command, argument)
                # In another call the same command may read a file that is complete, or has no staging file.
                runs = own or [event for event in events if event.source]
                inside = (
                    any(
                        s.holds(e.site) and s.events[0].path in (e.path, e.source)
                        for s in self.spans
                    )
                    for e in runs
                )
                if slot in self.slots or all(inside):
                    yield slot

    def _check_others(self, span: Span) -> None:
        """Programs, and writes whose path is unknown, can reach the file without naming it."""
        path = span.events[0].path
        name, shown = paths.name(path), self.model.show(path)
        for event in self._opaque:
            if event.job is not span.events[0].job or not span.holds(event.site):
                continue
            place = where(event.site.command)
            if event.action is Action.APPEND:
                pattern = ".*".join(map(re.escape, HOLE.split(event.path)))
                if event.path not in self.events and re.fullmatch(pattern, path):
                    raise Refusal(f"the append at {place} may be to {shown}")
            elif not any(own.site is event.site for own in span.events):
                needs = needs_of(self.index, [event], [])
                if name in needs.text:
                    raise Refusal(
                        f"the program at {place} may use {shown} while it is being written"
                    )
                if needs.unread and needs.unread != "git":
                    self.doubts.append(
                        f"the program at {place} runs before {shown} is complete, and may read it"
                    )

    @cached_property
    def _opaque(self) -> list[Event]:
        def is_stray(event: Event) -> bool:
            return (
                not is_known(event.path)
                and self.model.writes(event.path)[0].action is Action.APPEND
            )

        return [
            e
            for e in self.model.events
            if e.action is Action.RUN or (e.action is Action.APPEND and is_stray(e))
        ]

    def _follow_unevaluated(self) -> None:
        """Where appends come from all over the project, some may be in code that the analysis did not reach."""
        wide = [
            span for span in self.spans if any(_is_elsewhere(span.frame, e) for e in span.events)
        ]
        spellings = {
            slot_of(e).text for span in wide for e in span.events if e.action is Action.APPEND
        }
        functions = {name for span in wide for name in self._appending_functions(span)}
        if not spellings:
            return
        if self.model.gaps:
            self.doubts.append("the analysis is partial, so it may have missed an append")
        called = {
            command.name
            for script in self.index.tree.scripts.values()
            for command in script.commands
        }
        homes = {slot.command.source.path for slot in self.slots}
        idle = [
            d
            for name, d in self.index.definitions.items()
            if name not in called and d.head.source.path in homes
        ]
        dead = {command for definition in idle for command in walk(definition.body)}
        for path, script in self.index.tree.scripts.items():
            for command in script.commands:
                slot, appends = _written_path(command) or (None, False)
                doubt = f"{where(command)} was not reached by the analysis, and may append after the file is published"
                if slot and appends and slot.text in spellings and command not in self.model.ran:
                    if not self._is_local(slot):
                        self._redirect(slot, "" if command in dead else doubt)
                elif command.name in functions and path not in self.model.files:
                    self.doubts.append(doubt)

    def _is_local(self, slot: Slot) -> bool:
        """The same words, but for a file that the code around them starts itself."""
        commands = self.index.tree.scripts[slot.command.source.path].commands
        writes = filter(None, map(_written_path, commands))
        return any(
            other.text == slot.text and not appends and other not in self.slots
            for other, appends in writes
        )


def _is_late(command: Command) -> bool:
    return command.name == "file" and words_of(command)[:1] == ["GENERATE"]


def _is_elsewhere(frame: Frame, event: Event) -> bool:
    statement = statement_of(frame, event.site)
    return (
        event.action is Action.APPEND
        and statement is not None
        and event.site.command not in walk([statement])
    )
