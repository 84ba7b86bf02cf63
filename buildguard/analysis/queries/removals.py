"""Where the project removes files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.values import marks
from buildguard.common import paths


class Removals:
    def __init__(self, model: Model) -> None:
        self._by_path: dict[str, list[Event]] = defaultdict(list)
        self._by_pattern: dict[str, list[Event]] = defaultdict(list)
        for event in model.events:
            if event.action in (Action.REMOVE, Action.RENAME):
                path = event.path if event.action is Action.REMOVE else event.source
                if path != BUILD:  # only a value that we misjudged can lead there
                    self._by_path[path].append(event)
                for hole in map(model.holes.__getitem__, marks(paths.name(path))[:1]):
                    if hole.kind == "glob" and paths.is_within(hole.name, paths.parent(path)):
                        self._by_pattern[hole.name].append(event)

    def of(self, path: str) -> Iterator[Event]:
        """The removals of a file: by name, with a folder above it, or with all that a glob found."""
        yield from self._by_path.get(path, ())
        for folder in paths.parents(path):
            yield from (
                e
                for e in self._by_path.get(folder, ())
                if e.effect.folder or e.action is Action.RENAME
            )
        for pattern, events in self._by_pattern.items():
            if paths.glob_pattern(pattern).match(path):
                yield from events
