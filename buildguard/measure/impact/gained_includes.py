"""The headers that compiles may have gained through edits since the last build."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.includes import Include, Includes


class GainedIncludes:
    def __init__(self, names: FileNames, includes: Includes) -> None:
        self._names = names
        self._includes = includes
        self._new_files_ending = cache(self._files_ending)
        self._names_behind = cache(self._all_names_behind)

    def readers_by_name(self, edited: Mapping[str, Sequence[Edge]]) -> dict[str, set[Edge]]:
        """By a header's name. `edited` has the compiles that read an older version of a file."""
        found: dict[str, set[Edge]] = {}
        for path, steps in edited.items():
            for name, include in self._includes_in(path):
                found.setdefault(name, set()).update(steps)
                for header in self._meant_by(name, include):
                    # For a compile that has read the header, what it includes is on record.
                    if new_readers := [step for step in steps if header not in step.headers]:
                        for further in self._names_behind(header):
                            found.setdefault(further, set()).update(new_readers)
        return found

    def _all_names_behind(self, header: str) -> set[str]:
        """Of what it includes, at any depth."""
        names = set()
        seen = {header}
        pending = [header]
        while pending:
            for name, include in self._includes_in(pending.pop()):
                names.add(name)
                unseen = set(self._meant_by(name, include)) - seen
                seen |= unseen
                pending += unseen
        return names

    def _includes_in(self, path: str) -> Iterator[tuple[str, Include]]:
        for name, alike in self._includes.directives_in(path).items():
            yield from ((name, include) for include in alike)

    def _meant_by(self, name: str, include: Include) -> list[str]:
        known = list(filter(include.may_mean, self._by_name.get(name, ())))
        if known or include.is_whole_path:
            return known
        return self._new_files_ending(include.ending)

    def _files_ending(self, ending: str) -> list[str]:
        return list(filter(os.path.isfile, (folder + ending for folder in self._folders)))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The system's headers do not include the project's."""
        names = self._names
        found: dict[str, list[str]] = {}
        for file in filter(names.is_in_project_or_build, names.files()):
            for path in names.in_graph(file):
                found.setdefault(paths.name(path), []).append(path)
        return found

    @cached_property
    def _folders(self) -> set[str]:
        """Where a header may lie that no step has read yet."""
        own = {paths.parent(path) for alike in self._by_name.values() for path in alike}
        above = {parent for folder in own for parent in paths.parents(folder)}
        return own | set(filter(self._names.is_in_project_or_build, above))
