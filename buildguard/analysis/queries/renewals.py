"""Which files get a new timestamp each time that CMake, or an always-running job, runs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import Event, Job, JobKind
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.generated_files import Generators
from buildguard.analysis.queries.guards import Guards
from buildguard.common import paths

_PLAIN_FILE_ACTIONS = frozenset({Action.COPY, Action.RENAME, Action.TOUCH, Action.REMOVE})
_MOST_RIVAL_WRITES = 50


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
        is_plain = self.cause.action in _PLAIN_FILE_ACTIONS
        return bool(self.cause.effect.tool) and not is_plain and not self.defeated


class Renewals:
    def __init__(self, generators: Generators, guards: Guards) -> None:
        self.generators = generators
        self.guards = guards
        self.build = generators.build
        self.model = generators.model

    @cached_property
    def by_job(self) -> dict[Job | None, list[Renewal]]:
        found: dict[Job | None, list[Renewal]] = {}
        for (job, path), writes in self._writes_by_job_and_path().items():
            if job and (job.kind == JobKind.EVENT or _is_kept(job, path)):
                continue
            if renewal := self._renewal(path, writes):
                found.setdefault(job, []).append(renewal)
        return found

    def _writes_by_job_and_path(self) -> dict[tuple[Job | None, str], list[Event]]:
        found: dict[tuple[Job | None, str], list[Event]] = {}
        for path, writes in self.build.written.items():
            for event, _ in writes:
                found.setdefault((event.job, path), []).append(event)
        for path, event in self.generators.outputs.items():
            found.setdefault((event.job, path), []).append(event)
        return found

    def _renewal(self, path: str, writes: list[Event]) -> Renewal | None:
        careless = []
        careful = []
        for write in writes:
            if self._always_renews(path, write):
                careless.append(write)
            elif write.action is not Action.MIRROR and not write.effect.folder:
                careful.append(write)
        if careless:
            return self._by_careless_write(path, writes, careless, careful)
        for write in careful:
            if renewal := self._despite_care(path, writes, write):
                return renewal
        return self._by_second_writer(path, careful)

    # A write that takes no care

    def _always_renews(self, path: str, write: Event) -> bool:
        if write.action in (Action.UPDATE, Action.MIRROR):
            return False
        if self.guards.settles(write.site, removals=False):
            return False
        if write.action is Action.RENAME and self._is_made_once(write.source):
            return False
        return not self._is_put_back(path, write)

    def _is_made_once(self, path: str) -> bool:
        if self.model.tree.is_file(path):
            return True
        writes = self.model.writes(path)
        return bool(writes) and all(self.guards.settles(write.site) for write in writes)

    def _by_careless_write(
        self, path: str, writes: list[Event], careless: list[Event], careful: list[Event]
    ) -> Renewal:
        whole_writes = (write for write in careless if write.action is not Action.APPEND)
        cause = next(whole_writes, careless[0])
        renewal = Renewal(path, cause, writes, defeated=_defeated_by(cause, careful))
        if _is_inferred(cause):
            renewal.inferred = True
            renewal.careful = hints_of(self.model, self.model.by_site[cause.site]).careful
        return renewal

    # A careful write that finds its file removed

    def _despite_care(self, path: str, writes: list[Event], write: Event) -> Renewal | None:
        removal = self.guards.removal(path, write.site)
        if not removal and write.action is Action.UPDATE:
            return None
        # A guard that does not look at this file holds whether the file is there or not.
        if self.guards.settles(write.site):
            return None
        if removal and not self._is_put_back(path, removal):
            return Renewal(path, removal, writes, defeated=write)
        if write.action is not Action.UPDATE and not self._is_put_back(path, write):
            return Renewal(path, write, writes, inferred=write.action not in RENEWS)
        return None

    # Two careful writes that undo each other

    def _by_second_writer(self, path: str, careful: list[Event]) -> Renewal | None:
        updates = [write for write in careful if write.action in (Action.UPDATE, Action.WRITE)]
        rivals = list(filter(self._compares_each_run, updates[:_MOST_RIVAL_WRITES]))
        for first, second in pairwise(rivals):
            if first.site is second.site or not self.guards.go_together(first.site, second.site):
                continue
            if self._differ(first, second):
                return Renewal(path, second, rivals, defeated=first)
        return None

    def _compares_each_run(self, write: Event) -> bool:
        if not is_known(write.effect.written):
            return False
        return not self.guards.settles(write.site, comparisons=False)

    def _differ(self, first: Event, second: Event) -> bool:
        """Only where the known parts show it."""
        first_text = first.content or self.model.tree.text(first.source)
        second_text = second.content or self.model.tree.text(second.source)
        if not first_text or not second_text:
            return False
        first_lines = first_text.splitlines()
        second_lines = second_text.splitlines()
        if len(first_lines) != len(second_lines):
            both_known = is_known(first_text) and is_known(second_text)
            return both_known or first.source != second.source
        return any(map(self._lines_differ, first_lines, second_lines))

    def _lines_differ(self, first: str, second: str) -> bool:
        if first == second or not is_known(second):
            return False
        as_written = HOLE.sub(self._blank_if_unset, first)
        return as_written != second and is_known(as_written)

    def _blank_if_unset(self, mark: re.Match[str]) -> str:
        """A variable that only the second write has a value for, and no cache entry keeps."""
        hole = self.model.holes[mark[0]]
        is_unset = hole.kind == "unset" and hole.name not in self.guards.cache_writes
        return "" if is_unset else mark[0]

    # An old file that returns

    def _is_put_back(self, path: str, write: Event) -> bool:
        """The old file is set aside first, and restored if nothing changed."""
        if any(_preserves(event, path, write) for event in self._preserving):
            return True
        return write.site.order < self._restored.get(path, 0)

    @cached_property
    def _preserving(self) -> list[Event]:
        return [event for event in self.model.events if event.action is Action.PRESERVE]

    @cached_property
    def _restored(self) -> dict[str, int]:
        """When each file that was set aside last returns to its place."""
        found = {}
        for event in self.model.events:
            if event.action not in (Action.RENAME, Action.MIRROR):
                continue
            if any(aside.source == event.path for aside in self.model.writes(event.source)):
                found[event.path] = event.site.order
        return found


def _is_kept(job: Job, path: str) -> bool:
    return any(paths.matches(path, pattern) for pattern in job.kept)


def _preserves(event: Event, path: str, write: Event) -> bool:
    if event.site.order >= write.site.order or event.site.frame not in write.site.frame.lineage():
        return False
    pattern = f"{paths.parent(event.path)}/**/{paths.name(event.path)}"
    return event.path == path or bool(paths.glob_pattern(pattern).match(path))


def _defeated_by(cause: Event, careful: list[Event]) -> Event | None:
    for write in careful:
        if write.action is Action.UPDATE and write.site.accompanies(cause.site):
            spoils = cause.action is Action.APPEND or cause.site.order >= write.site.order
            return write if spoils else None
    return None


def _is_inferred(cause: Event) -> bool:
    fills_folder = cause.effect.folder and not cause.source
    return cause.effect.guessed or cause.action not in RENEWS or fills_folder
