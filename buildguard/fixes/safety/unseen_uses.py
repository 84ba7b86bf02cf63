"""Ways to reach a file, while it is being written, that leave no event for its path."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event, Model
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, once_per_index, words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.safety.generator_needs import needs_of
from buildguard.fixes.safety.spans import Span
from buildguard.syntax.blocks import walk
from buildguard.syntax.reader import Command


@once_per_index
def _opaque_events(index: Index) -> list[Event]:
    """Programs, and writes whose path is unknown, can reach a file without naming it."""
    model = index.model
    return [
        event
        for event in model.events
        if event.action is Action.RUN or _is_stray_append(model, event)
    ]


def _is_stray_append(model: Model, event: Event) -> bool:
    """An append to a partly unknown path, which no other write has started."""
    if event.action is not Action.APPEND or is_known(event.path):
        return False
    return model.writes(event.path)[0].action is Action.APPEND


class UnseenUses:
    def __init__(self, index: Index, staged_files: Collection[str]) -> None:
        self.index = index
        self.model = index.model
        self.staged_files = staged_files

    def doubts_about(self, span: Span) -> list[str]:
        """Raises Refusal where there is more than a doubt."""
        doubts: list[str] = []
        for event in _opaque_events(self.index):
            if event.job is not span.events[0].job or not span.holds(event.site):
                continue
            if event.action is Action.APPEND:
                self._check_append(event, span)
            else:
                doubts += self._program_doubts(event, span)
        return [*doubts, *self._distant_test_doubts(span)]

    def _check_append(self, append: Event, span: Span) -> None:
        pattern = ".*".join(map(re.escape, HOLE.split(append.path)))
        if append.path not in self.staged_files and re.fullmatch(pattern, span.path):
            place = where(append.site.command)
            raise Refusal(f"the append at {place} may be to {self.model.show(span.path)}")

    def _program_doubts(self, run: Event, span: Span) -> Iterator[str]:
        if any(write.site is run.site for write in span.events):
            return
        place = where(run.site.command)
        shown = self.model.show(span.path)
        needs = needs_of(self.index, [run], [])
        if paths.name(span.path) in needs.text:
            raise Refusal(f"the program at {place} may use {shown} while it is being written")
        if needs.unread and needs.unread != "git":
            yield f"the program at {place} runs before {shown} is complete, and may read it"

    def _distant_test_doubts(self, span: Span) -> Iterator[str]:
        """Code that the span calls may test for the file, which the evaluation does not record."""
        inside = set(span.commands())
        if not any(map(self._calls_other_code, inside)):
            return
        spellings = span.spellings()
        ending = f"/{paths.name(span.path)}"
        for test in self.index.file_tests:
            names_file = any(word in spellings or word.endswith(ending) for word in words_of(test))
            if names_file and test not in inside and test not in walk(span.frame.body):
                shown = self.model.show(span.path)
                yield f"{where(test)} may test for {shown} before it is complete"

    def _calls_other_code(self, command: Command) -> bool:
        name = command.name
        return name in ("add_subdirectory", "include") or name in self.index.definitions
