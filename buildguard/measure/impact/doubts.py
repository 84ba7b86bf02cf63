"""Whether the steps that were found for a change are all that it rebuilds."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.configured import Configured
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.gained_includes import GainedIncludes
from buildguard.measure.impact.includes import Includes
from buildguard.measure.impact.mentions import own_command
from buildguard.measure.impact.reach import Reach, Rebuild, is_counted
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
        if not records.named_by_any_command.isdisjoint((file, *paths.parents(file))):
            return Doubt.UNDECLARED_INPUT
        if self._configured.is_used(file):
            return Doubt.UNWATCHED
        is_code = paths.suffix(file) in paths.CODE_SUFFIXES
        if is_code and not records.unrecorded and (records.outdated or records.is_newer(file)):
            return Doubt.OUT_OF_DATE
        return None

    def _about_the_steps(self, file: str, steps: Collection[Edge]) -> Doubt | None:
        commands = self._records.named_by_commands.keys() & steps
        if commands or not self._is_compiled(file):
            if _has_others(self._records.unrecorded, steps):
                return Doubt.NOT_BUILT
        if _has_others(self._may_now_include.get(paths.name(file), ()), steps):
            return Doubt.OUT_OF_DATE
        for command in commands:
            if _has_others(self._after_undeclared_outputs.get(command, ()), steps):
                return Doubt.UNDECLARED_OUTPUT
        if self._feeds_a_hidden_reader(file, steps):
            return Doubt.UNDECLARED_INPUT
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
        return GainedIncludes(self._names, self._includes).readers_by_name(self._records.edited)

    def _feeds_a_hidden_reader(self, file: str, steps: Collection[Edge]) -> bool:
        """A command that runs on every build needs no DEPENDS to pass a change on."""
        if not self._after_constant_commands:
            return False
        made = (self._names.real[path] for step in steps for path in step.outputs)
        changed = {file, *paths.parents(file), *made}
        return any(
            _has_others(followers, steps)
            for command, followers in self._after_constant_commands.items()
            if not changed.isdisjoint(self._records.named_by_commands[command])
        )

    @cached_property
    def _after_constant_commands(self) -> dict[Edge, list[Edge]]:
        """The commands that run on every build, each with the steps that read what it writes."""
        found = {}
        for command in self._reach.graph.needed:
            if command.always and own_command(command):
                declared = filter(is_counted, self._reach.next_steps(command))
                if followers := [*declared, *self._after_undeclared_outputs.get(command, ())]:
                    found[command] = followers
        return found

    @cached_property
    def _after_undeclared_outputs(self) -> dict[Edge, set[Edge]]:
        """By command, the steps that read what it seems to write without declaring it."""
        # Files that no command names have all commands as their writers, so they share one set.
        by_writers: dict[tuple[Edge, ...], list[str]] = {}
        for path, writers in self._records.undeclared_outputs.items():
            by_writers.setdefault(tuple(writers), []).append(path)
        found: dict[Edge, set[Edge]] = {}
        for commands, outputs in by_writers.items():
            readers = set(self._reach.readers_of(outputs))
            for command in commands:
                found[command] = found[command] | readers if command in found else readers
        return found


def _has_others(steps: Collection[Edge], counted: Collection[Edge]) -> bool:
    return any(step not in counted for step in steps)
