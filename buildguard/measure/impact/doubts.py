"""Whether the steps that were found for a change are all that it rebuilds."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.configured import Configured
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.includes import Includes
from buildguard.measure.impact.reach import Reach, Rebuild
from buildguard.measure.impact.records import Records
from buildguard.results.causes import StepKind
from buildguard.results.impact import Doubt

_PRESETS = ("CMakePresets.json", "CMakeUserPresets.json")


class Doubts:
    def __init__(
        self,
        names: FileNames,
        reach: Reach,
        records: Records,
        includes: Includes,
        configured: Configured,
    ) -> None:
        self._names = names
        self._reach = reach
        self._records = records
        self._includes = includes
        self._configured = configured

    def about(self, file: str, rebuild: Rebuild, is_new: bool) -> Doubt | None:
        """Of several, the one that a user should hear first."""
        if doubt := self._about_the_file(file):
            return doubt
        if not rebuild.possible and not self._names.is_configure_input(file):
            if doubt := self._about_an_unread_file(file, is_new):
                return doubt
        return self._about_the_steps(file, rebuild.possible.keys())

    def _about_the_file(self, file: str) -> Doubt | None:
        if os.path.isdir(file):
            return Doubt.SUBMODULE
        if self._names.is_deleted(file):
            return Doubt.DELETED
        if paths.name(file) in _PRESETS:
            return Doubt.CMAKE_INPUT
        if self._names.is_configure_input(file) and not self._configured.products_of(file).is_all:
            return Doubt.CMAKE_INPUT
        if file in self._records.read_by_external_projects:
            return Doubt.EXTERNAL
        return None

    def _about_an_unread_file(self, file: str, is_new: bool) -> Doubt | None:
        records = self._records
        if is_new:
            return Doubt.NEW
        if not records.named_by_commands.isdisjoint((file, *paths.parents(file))):
            return Doubt.UNDECLARED_INPUT
        if self._configured.is_used(file):
            return Doubt.UNWATCHED
        is_code = paths.suffix(file) in paths.CODE_SUFFIXES
        if is_code and not records.unrecorded and (records.outdated or records.is_newer(file)):
            return Doubt.OUT_OF_DATE
        return None

    def _about_the_steps(self, file: str, steps: Collection[Edge]) -> Doubt | None:
        runs_a_command = any(step.kind == StepKind.CUSTOM for step in steps)
        if runs_a_command or not self._is_compiled(file):
            if _has_others(self._records.unrecorded, steps):
                return Doubt.NOT_BUILT
        if _has_others(self._may_now_include.get(paths.name(file), ()), steps):
            return Doubt.OUT_OF_DATE
        if runs_a_command and _has_others(self._readers_of_undeclared_outputs, steps):
            return Doubt.UNDECLARED_OUTPUT
        return None

    def _is_compiled(self, file: str) -> bool:
        """Such a file is rarely included as well."""
        spellings = self._names.in_graph(file)
        readers = self._reach.readers_of(spellings)
        return any(
            step.kind == StepKind.COMPILE and step.inputs[0] in spellings for step in readers
        )

    @cached_property
    def _may_now_include(self) -> dict[str, set[Edge]]:
        """By a header's name, the compiles that have read an older version of its includer."""
        found: dict[str, set[Edge]] = {}
        for path, steps in self._records.edited.items():
            for name in self._includes.directives_in(path):
                found.setdefault(name, set()).update(steps)
        return found

    @cached_property
    def _readers_of_undeclared_outputs(self) -> list[Edge]:
        return self._reach.readers_of(self._records.undeclared_outputs)


def _has_others(steps: Collection[Edge], counted: Collection[Edge]) -> bool:
    return any(step not in counted for step in steps)
