"""Sends writes to a staging file, and publishes that after the last of them if the bytes differ."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import lookups, paths
from buildguard.fixes.index import Index, frames_below, in_script, words_of
from buildguard.fixes.methods.staging_removals import drop_needless_removals, is_always_removed
from buildguard.fixes.methods.text_comparison import has_plain_text, if_different
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.safety.writers import Writers, can_be_staged
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit, nested, only_if
from buildguard.fixes.text.path_code import Slot, absolute, is_relative, label_for, slot_of
from buildguard.syntax.blocks import Statement

SUFFIX = ".tmp"
TITLE = "write a staging file and copy it if different"
_PATH_LOST = "the path is no longer known where the last write ends"


def publish(staged: str, destination: str) -> str:
    return f'configure_file("{staged}" "{destination}" COPYONLY)'


def stage(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    if not all(_can_be_redirected(renewal.cause) for renewal in renewals):
        return None
    writers = Writers(index, [renewal.path for renewal in renewals])
    return _Staging(index, writers).finish()


def stage_each_call(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    """For a function of which the text does not tell whether two calls write the same file."""
    if not all(_can_be_redirected(renewal.cause) for renewal in renewals):
        return None
    writers = Writers(index, [renewal.path for renewal in renewals], each_call=True)
    texts = {(span.path, span.events[0].content) for span in writers.spans}
    if len(texts) == len(writers.events):
        return None  # no calls are rivals, so this is what `stage` has tried
    writers.doubts.append("a file that two calls write with different text is still rewritten")
    return _Staging(index, writers).finish()


def _can_be_redirected(cause: Event) -> bool:
    if not can_be_staged(cause) or cause.action is Action.RUN or cause.effect.guessed:
        return False
    return not cause.job or in_script(cause.site.frame)


class _Staging:
    def __init__(self, index: Index, writers: Writers) -> None:
        self.index = index
        self.spans = writers.spans
        self.files = list(writers.events)
        starts = {e.site.command for e in _events_in(self.spans) if is_sure_to_start(e)}
        dropped = drop_needless_removals(index, writers, starts)
        self.slots = dropped.slots_left
        self.rewrite = Rewrite(
            TITLE, dropped.edits, doubts=writers.doubts, outputs=self.files, published=self.files
        )
        # The spans that write their file in every configuration that reaches them.
        self.certain = {span for span in self.spans if span.starts_with(starts)}
        # An exposed staging file is replaced by a shared one if it can be, and removed if not.
        self.exposed = any(_is_exposed(index, path) for path in self.files)
        self.shared = self._shared_file() if self.exposed else None

    def finish(self) -> Rewrite:
        rewrite = self.rewrite
        if rewrite.edits and all(map(_is_one_careful_write, self.spans)):
            rewrite.title = "keep the old file to compare with"  # a removal was the whole fault
            return rewrite
        if any(map(self._comes_from_outside, self.files)):
            rewrite.doubts.append("the path comes from outside the project, and has to be absolute")
        rewrite.edits += map(self._redirect, self.slots)
        places: dict[tuple[Statement, Statement], list[Span]] = {}
        for span in self.spans:
            places.setdefault((span.statements[0], span.statements[-1]), []).append(span)
        for spans in places.values():
            self._end(spans, is_only_place=len(places) == 1)
        return rewrite

    def _comes_from_outside(self, path: str) -> bool:
        return not is_known(path[:1]) and not is_relative(self.index.model, path)

    def _shared_file(self) -> str | None:
        """One staging file under CMakeFiles, if it is never needed for two files at once."""
        spans = sorted(self.spans, key=lambda span: span.events[0].site.order)
        events = _events_in(spans)
        if _files_overlap(spans) or any(in_script(event.site.frame) for event in events):
            return None
        if len(self.files) > 1 and not self.certain.issuperset(spans):
            return None
        name = self.index.claim(self._label(events[0]) + SUFFIX, events[0].site.command)
        same_code = len(self.slots) == len(set(map(slot_of, events)))
        if same_code and all(map(_stays_in_its_directory, spans)):
            return f"${{CMAKE_CURRENT_BINARY_DIR}}/CMakeFiles/{name}"
        return f"${{CMAKE_BINARY_DIR}}/CMakeFiles/{name}"

    def _label(self, first: Event) -> str:
        if len(self.files) == 1 and is_known(self.files[0]):
            return label_for(self.files[0])
        label = label_for(slot_of(first).text)
        callers = first.site.callers
        return f"{callers[0].name}_{label}" if callers else label

    def _staged(self, destination: str) -> str:
        return self.shared or destination + SUFFIX

    def _redirect(self, slot: Slot) -> Edit:
        for event in self.index.by_command[slot.command]:
            if event.source and event.argument is slot.argument and event.path in self.files:
                if not event.path.endswith(paths.name(event.effect.written)):
                    raise Refusal("a copy names only the folder of its destination")
        return slot.becomes(self._staged(slot.text))

    def _end(self, spans: list[Span], *, is_only_place: bool) -> None:
        """Publishes the files of the spans that cover the same statements."""
        code = self._ending_by_name(spans)
        from_list = code is None
        if code is None:
            if not is_only_place:
                raise Refusal(_PATH_LOST)
            code = self._ending_from_list(spans)
        for span in spans:
            self.rewrite.edits += span.ending_with(self.index, code, whole=from_list)

    def _ending_by_name(self, spans: list[Span]) -> list[str] | None:
        """None if one of the files cannot be named where the spans end."""
        variables: list[Edit] = []
        groups = _by_file(spans)
        destinations = []
        for peers in groups:
            destination = _common_spelling(self.index, peers)
            if not destination and all(map(_starts_in_its_own_frame, peers)):
                destination, assignment = _path_variable(self.index, peers[0].events[0])
                variables.append(assignment)
            destinations.append(destination)
        if not all(destinations):
            return None
        self.rewrite.edits += variables
        code = []
        for peers, destination in zip(groups, destinations, strict=True):
            code += self._ending(peers, destination)
        return code

    def _ending(self, peers: list[Span], destination: str) -> list[str]:
        staged = self._staged(destination)
        events = _events_in(peers)
        code = self._copy(staged, destination, events)
        remove = f'file(REMOVE "{staged}")'
        if self.certain.issuperset(peers):
            return [*code, remove] if self.exposed and not self.shared else code
        if not any(map(_may_continue_old_file, peers)):
            # A staging file that outlives its run must not be published by a run that writes none.
            code.append(remove)
        elif self.exposed:
            raise Refusal("some configurations append to what an earlier run left")
        if not all(map(is_always_removed, peers)):
            raise Refusal("the file is removed in some configurations only")
        lines = [f'if(EXISTS "{staged}")', *nested(code)]
        if _has_removal(events):
            lines += ["else()", f'\tfile(REMOVE "{destination}")']
        return [*lines, "endif()"]

    def _ending_from_list(self, spans: list[Span]) -> list[str]:
        """No variable holds the paths any more, so each write that starts a file notes it."""
        events = _events_in(spans)
        if not _can_be_listed(spans):
            raise Refusal(_PATH_LOST)
        starts = dict.fromkeys(slot_of(e) for e in events if e.action is not Action.APPEND)
        list_name = self.index.fresh_name("staged_files", events[0].site.command)
        item_name = self.index.fresh_name("staged_file")
        noted = f"PROPERTY {list_name.upper()}"
        for slot in starts:
            note = f'set_property(GLOBAL APPEND {noted} "{absolute(self.index, slot)}")'
            self.rewrite.edits.append(edits.before(slot.command, [note]))
        destination = f"${{{item_name}}}"
        staged = self._staged(destination)
        copy = self._copy(staged, destination, events)
        if self.exposed and not self.shared:
            copy = only_if(f'EXISTS "{staged}"', [*copy, f'file(REMOVE "{staged}")'])
        return [
            f"get_property({list_name} GLOBAL {noted})",
            f"foreach({item_name} ${{{list_name}}})",
            *nested(copy),
            "endforeach()",
            f'set_property(GLOBAL {noted} "")',
        ]

    def _copy(self, staged: str, destination: str, events: list[Event]) -> list[str]:
        files = [event.path for event in events]
        special = any(map(_is_special, files))
        if has_plain_text(events) and (special or any(map(self.index.tree.is_checked_in, files))):
            return _copy_text(self.index, staged, destination)
        if special:
            self.rewrite.doubts.append("the file loses its mode, or stops being a link")
        return [publish(staged, destination)]


def _copy_text(index: Index, staged: str, destination: str) -> list[str]:
    new = index.fresh_name("new_content")
    return [
        f'file(READ "{staged}" {new})',
        *if_different(index, destination, new, may_be_missing=True),
        f'\tfile(WRITE "{destination}" "${{{new}}}")',
        "endif()",
    ]


def _common_spelling(index: Index, peers: list[Span]) -> str:
    """A spelling that is right at the end of every run of the same code, if there is one."""
    first, *others = [_spellings_at_end(index, span) for span in peers]
    for spelling in first:
        if all(spelling in spellings for spellings in others):
            return spelling
    return ""


def _spellings_at_end(index: Index, span: Span) -> list[str]:
    sites = {slot_of(event): event.site for event in span.events}
    carried = (span.carry(index, absolute(index, slot), site) for slot, site in sites.items())
    return [spelling for spelling in carried if spelling]


def _path_variable(index: Index, start: Event) -> tuple[str, Edit]:
    """A reference to a new variable that holds the path, and the edit that sets it."""
    slot = slot_of(start)
    name = index.fresh_name(f"{label_for(slot.text)}_path", slot.command)
    assignment = f'set({name} "{absolute(index, slot)}")'
    return f"${{{name}}}", edits.before(slot.command, [assignment])


def _by_file(spans: list[Span]) -> list[list[Span]]:
    """One run of code can finish several files. Runs are peers if the same calls start theirs."""
    groups: dict[tuple[object, ...], list[Span]] = {}
    for span in spans:
        start = span.events[0]
        calls = [frame.opener for frame in frames_below(span.frame, start.site)]
        groups.setdefault((slot_of(start), *calls), []).append(span)
    return list(groups.values())


def _events_in(spans: Iterable[Span]) -> list[Event]:
    return [event for span in spans for event in span.events]


def _has_removal(events: list[Event]) -> bool:
    return any(event.action is Action.REMOVE for event in events)


def _is_special(path: str) -> bool:
    """configure_file() would replace the link, or drop the mode."""
    if lookups.is_link(path):
        return True
    return lookups.is_file(path) and lookups.mode(path) & 0o311 != 0o200


def _is_exposed(index: Index, path: str) -> bool:
    """Whether a staging file beside it would be litter, or be picked up with its neighbours."""
    staged = path + SUFFIX
    if not paths.is_within(path, BUILD) or staged in index.model.by_path:
        return True
    return any(index.listings_of(staged)) or any(index.copies_of(staged))


def is_sure_to_start(event: Event) -> bool:
    """A download or a program can fail and leave no file, and CMake goes on."""
    if event.action in (Action.APPEND, Action.REMOVE):
        return False
    by_cmake = event.effect.tool in ("", "OUTPUT_FILE", "ERROR_FILE")
    return by_cmake and "DOWNLOAD" not in words_of(event.site.command)


def _is_one_careful_write(span: Span) -> bool:
    return [event.action for event in span.events] == [Action.UPDATE]


def _starts_in_its_own_frame(span: Span) -> bool:
    return span.events[0].site.frame is span.frame


def _stays_in_its_directory(span: Span) -> bool:
    return all(event.site.frame.directory is span.frame.directory for event in span.events)


def _files_overlap(spans_in_order: list[Span]) -> bool:
    for earlier, later in pairwise(spans_in_order):
        start = later.events[0]
        if earlier.holds(start.site) and earlier.events[0].path != start.path:
            return True
    return False


def _can_be_listed(spans: list[Span]) -> bool:
    events = _events_in(spans)
    ends_in_script = in_script(spans[0].frame)
    if any(in_script(event.site.frame) != ends_in_script for event in events):
        return False
    return not _has_removal(events) and not any(map(_may_continue_old_file, spans))


def _may_continue_old_file(span: Span) -> bool:
    if _has_removal(span.events):
        return False
    starts = [event.site for event in span.events if event.action is not Action.APPEND]
    return not all(any(map(event.site.implies, starts)) for event in span.events)
