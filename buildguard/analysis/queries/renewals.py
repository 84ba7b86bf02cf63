"""Which files get a new timestamp each time that CMake, or an always-running job, runs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import Event, Job
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.generated_files import Generators
from buildguard.analysis.queries.guards import Guards
from buildguard.common import paths


@dataclass(eq=False)
class Renewal:
    path: str
    cause: Event
    writes: list[Event]  # every write of the file in this phase, in order
    defeated: Event | None = None  # the careful write that the cause makes useless
    inferred: bool = False  # the program is not known to write this file every time
    careful: bool = False  # its script seems to compare first

    @property
    def by_program(self) -> bool:
        cause = self.cause
        plain = cause.action in (Action.COPY, Action.RENAME, Action.TOUCH, Action.REMOVE)
        return bool(cause.effect.tool) and not plain and not self.defeated


class Renewals:
    def __init__(self, generators: Generators, guards: Guards) -> None:
        self.generators, self.guards = generators, guards
        self.build, self.model = generators.build, generators.model

    @cached_property
    def by_job(self) -> dict[Job | None, list[Renewal]]:
        writes: dict[tuple[Job | None, str], list[Event]] = {}
        for path, pairs in self.build.written.items():
            for event, _ in pairs:
                writes.setdefault((event.job, path), []).append(event)
        for path, event in self.generators.outputs.items():
            writes.setdefault((event.job, path), []).append(event)
        found: dict[Job | None, list[Renewal]] = {}
        for (job, path), events in writes.items():
            if (not job or job.kind != "event") and (renewal := self._of(path, events)):
                found.setdefault(job, []).append(renewal)
        return found

    @cached_property
    def _preserved(self) -> list[Event]:
        return [event for event in self.model.events if event.action is Action.PRESERVE]

    def _is_put_back(self, path: str, write: Event) -> bool:
        """The old file is set aside first, and restored if nothing changed."""
        for event in self._preserved:
            pattern = f"{paths.parent(event.path)}/**/{paths.name(event.path)}"
            if (
                event.site.order < write.site.order
                and event.site.frame in write.site.frame.lineage()
            ):
                if event.path == path or paths.glob_pattern(pattern).match(path):
                    return True
        return write.site.order < self._restored.get(path, 0)

    @cached_property
    def _restored(self) -> dict[str, int]:
        """When each file that was set aside last returns to its place."""
        returns = (
            event for event in self.model.events if event.action in (Action.RENAME, Action.MIRROR)
        )
        return {
            event.path: event.site.order
            for event in returns
            if any(aside.source == event.path for aside in self.model.writes(event.source))
        }

    def _renews(self, path: str, event: Event) -> bool:
        if event.action in (Action.UPDATE, Action.MIRROR) or self.guards.settles(
            event.site, removals=False
        ):
            return False
        if event.action is Action.RENAME:
            made = self.model.writes(event.source)
            if self.model.tree.is_file(event.source) or (
                made and all(self.guards.settles(e.site) for e in made)
            ):
                return False
        return not self._is_put_back(path, event)

    def _of(self, path: str, writes: list[Event]) -> Renewal | None:
        always = [event for event in writes if self._renews(path, event)]
        renewing = set(always)
        careful = [
            e
            for e in writes
            if e not in renewing and e.action is not Action.MIRROR and not e.effect.folder
        ]
        if always:
            cause = next(
                (event for event in always if event.action is not Action.APPEND), always[0]
            )
            defeated = next(
                (
                    e
                    for e in careful
                    if e.action is Action.UPDATE and e.site.accompanies(cause.site)
                ),
                None,
            )
            if (
                defeated
                and cause.action is not Action.APPEND
                and cause.site.order < defeated.site.order
            ):
                defeated = None
            inferred = (
                cause.effect.guessed
                or cause.action not in RENEWS
                or (cause.effect.folder and not cause.source)
            )
            compares = inferred and hints_of(self.model, self.model.by_site[cause.site]).careful
            return Renewal(path, cause, writes, defeated, inferred, compares)
        for event in careful:
            removal = self.guards.removal(path, event.site)
            # A guard that does not look at this file holds whether the file is there or not.
            if (
                removal
                and not self.guards.settles(event.site)
                and not self._is_put_back(path, removal)
            ):
                return Renewal(path, removal, writes, event)
            if event.action is not Action.UPDATE and not self.guards.settles(event.site):
                if not self._is_put_back(path, event):
                    return Renewal(path, event, writes, inferred=event.action not in RENEWS)
        return self._second_writer(
            path, [event for event in careful if event.action in (Action.UPDATE, Action.WRITE)]
        )

    def _second_writer(self, path: str, updates: list[Event]) -> Renewal | None:
        settles = self.guards.settles
        updates = [
            e
            for e in updates[:50]
            if is_known(e.effect.written) and not settles(e.site, comparisons=False)
        ]
        for first, second in pairwise(updates):
            together = first.site is not second.site and self.guards.go_together(
                first.site, second.site
            )
            if together and self._differ(first, second):
                return Renewal(path, second, updates, first)
        return None

    def _differ(self, first: Event, second: Event) -> bool:
        """Only where the known parts show it."""
        texts = [event.content or self.model.tree.text(event.source) for event in (first, second)]
        if not all(texts):
            return False
        lines = [text.splitlines() for text in texts]
        if len(lines[0]) != len(lines[1]):
            return all(map(is_known, texts)) or first.source != second.source
        pairs = (
            (HOLE.sub(self._if_unset, a), b)
            for a, b in zip(*lines, strict=True)
            if a != b and is_known(b)
        )
        return any(a != b and is_known(a) for a, b in pairs)

    def _if_unset(self, match: re.Match[str]) -> str:
        """A variable that only the second write has a value for, and that no cache entry carries over."""
        hole = self.model.holes[match[0]]
        return (
            "" if hole.kind == "unset" and hole.name not in self.guards.cache_writes else match[0]
        )
