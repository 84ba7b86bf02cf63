"""Where the project removes files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.values import Holes, marks
from buildguard.common import paths


class Removals:
    def __init__(self, model: Model) -> None:
        self._by_path: dict[str, list[Event]] = defaultdict(list)
        self._by_pattern: dict[str, list[Event]] = defaultdict(list)
        for event in model.events:
            if event.action is Action.REMOVE:
                self._add(model.holes, event.path, event)
            elif event.action is Action.RENAME:
                self._add(model.holes, event.source, event)

    def _add(self, holes: Holes, path: str, event: Event) -> None:
        if path != BUILD:  # only a value that we misjudged can lead there
            self._by_path[path].append(event)
        if unknown_parts := marks(paths.name(path)):
            hole = holes[unknown_parts[0]]
            if hole.kind == "glob" and paths.is_within(hole.name, paths.parent(path)):
                self._by_pattern[hole.name].append(event)

    def of(self, path: str) -> Iterator[Event]:
        """A file's removals: by name, with a folder above it, or with all that a glob found."""
        yield from self._by_path.get(path, ())
        for folder in paths.parents(path):
            for event in self._by_path.get(folder, ()):
                if event.effect.folder or event.action is Action.RENAME:
                    yield event
        for pattern, events in self._by_pattern.items():
            if paths.glob_pattern(pattern).match(path):
                yield from events
