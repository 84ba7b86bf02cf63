"""Whether a condition keeps code from running again once a first run has done its work."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.guesses.scripts import script_text
from buildguard.analysis.model.actions import RENEWS, WRITES, Action
from buildguard.analysis.model.project_model import BUILD, CacheWrite, Event, Model
from buildguard.analysis.model.sites import Guard, Site, Test
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.queries.cache_guards import CacheGuards
from buildguard.analysis.queries.futile_comparisons import always_passes
from buildguard.analysis.queries.guard_conditions import Deciding, GuardTests
from buildguard.analysis.queries.removals import Removals
from buildguard.common import paths

_MAY_WRITE = WRITES | {Action.MENTION}
_MAY_CREATE = _MAY_WRITE | {Action.MAKE_FOLDER}
_FILE_TESTS = ("EXISTS", "IS_NEWER_THAN")


class _Counting(NamedTuple):
    """What counts in judging a guard."""

    comparisons: bool = True  # comparing with old content is a guard
    removals: bool = True  # a removal defeats a guard


class Guards:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._tests = GuardTests(model.holes)
        self._cache = CacheGuards(model)
        self._verdicts: dict[tuple[Guard, _Counting], bool] = {}
        self._telling: dict[tuple[str, ...], list[Hole]] = {}
        self._hopeful: dict[Test, bool] = {}

    @property
    def cache_writes(self) -> dict[str, list[CacheWrite]]:
        return self._cache.writes

    def settles(self, site: Site, comparisons: bool = True, removals: bool = True) -> bool:
        """Whether a guard keeps the second run from reaching the site.

        `comparisons` counts comparing with old content as a guard.
        `removals` lets a removal defeat one.
        """
        counting = _Counting(comparisons, removals)
        return any(self._guard_settles(guard, counting) for guard in site.guards)

    def runs_once(self, site: Site) -> bool:
        """Behind a missing file or a cached flag: running CMake again helps no stale result."""
        counting = _Counting(comparisons=False)
        settling = (guard for guard in site.guards if self._guard_settles(guard, counting))
        return any(not any(map(self._tests.looks_at_inputs, guard.tests)) for guard in settling)

    def go_together(self, first: Site, second: Site) -> bool:
        """Whether one runs wherever the other does, leaving aside guards against repeated work."""
        ours = self._configuration(first)
        theirs = self._configuration(second)
        return (ours <= theirs or theirs <= ours) and not first.excludes(second)

    def _configuration(self, site: Site) -> set[tuple[Test, ...]]:
        return {guard.tests for guard in site.guards if not self._guard_settles(guard, _Counting())}

    # Removals

    @cached_property
    def _removals(self) -> Removals:
        return Removals(self.model)

    def removal(self, path: str, before: Site) -> Event | None:
        """A removal of the path that every run makes before this site."""
        # file(GENERATE) writes after all else has run.
        command = before.command
        is_last = command.name == "file" and command.arguments[0].text == "GENERATE"
        for removal in self._removals.of(path):
            is_earlier = is_last or removal.site.order < before.order
            if is_earlier and self._runs_whenever(removal, before):
                return removal
        return None

    def _runs_whenever(self, removal: Event, site: Site) -> bool:
        events = self.model.by_site.get(site)
        job = events[0].job if events else None
        return (
            removal.job is job
            and self._is_routine(removal, site)
            and not removal.site.excludes(site)
            and not self.settles(removal.site)
        )

    def _is_routine(self, removal: Event, site: Site) -> bool:
        """Not behind an option of its own, such as one that forces a clean start."""
        shared = {guard.tests for guard in site.guards}
        own = (guard for guard in removal.site.guards if guard.tests not in shared)
        return all(self._tests.asks_for_files(test) for guard in own for test in guard.tests)

    def _is_removed(self, path: str, guard: Guard) -> bool:
        """Before the test, or at the end of the run."""
        last_made = max((event.site.order for event in self.model.writes(path)), default=0)
        for removal in self._removals.of(path):
            order = removal.site.order
            is_timely = order < guard.order or order > last_made > 0
            if is_timely and self._defeats(removal, guard):
                return True
        return False

    def _defeats(self, removal: Event, guard: Guard) -> bool:
        own_guards = removal.site.guards
        if removal.job or any(own.order >= guard.order for own in own_guards):
            return False
        is_plain = all(test.operator == "EXISTS" for own in own_guards for test in own.tests)
        if not is_plain:
            guarded = self._under(guard)
            if not guarded or not self._is_routine(removal, guarded[0].site):
                return False
        return not self.settles(removal.site)

    # Judging one guard

    def _guard_settles(self, guard: Guard, counting: _Counting) -> bool:
        if not any(map(self._may_settle, guard.tests)):
            return False
        key = guard, counting
        if key not in self._verdicts:
            self._verdicts[key] = False  # ends the recursion through a removal's own guards
            if not any(map(self._cache.overrides, guard.unless)):
                tests = self._tests.of(guard)
                self._verdicts[key] = any(self._test_settles(test, counting) for test in tests)
        return self._verdicts[key]

    def _may_settle(self, test: Test) -> bool:
        """A quick answer for most tests, which ask for an option and recur in many guards."""
        if test not in self._hopeful:
            tests = (test, *self._tests.behind_flags(test))
            self._hopeful[test] = any(map(self._may_see_earlier_run, tests))
        return self._hopeful[test]

    def _may_see_earlier_run(self, test: Test) -> bool:
        return test.operator in _FILE_TESTS or bool(self._traces_of_earlier_run(test))

    def _traces_of_earlier_run(self, test: Test) -> list[Hole]:
        """Of the values that a test was made from, those that a first run may change."""
        if test.operands not in self._telling:
            origins = self._tests.origins(test)
            self._telling[test.operands] = list(filter(self._may_change, origins))
        return self._telling[test.operands]

    def _may_change(self, hole: Hole) -> bool:
        if hole.kind == "file":
            return self._is_written_after_read(hole)
        return hole.kind == "glob" or bool(self._cache.changes_to(hole))

    def _test_settles(self, deciding: Deciding, counting: _Counting) -> bool:
        test = deciding.test
        if test.operator == "EXISTS":
            return self._existence_settles(deciding, counting)
        if test.operator == "IS_NEWER_THAN":
            return self._age_settles(deciding, counting)
        return not self._tests.compares_the_time(test) and self._value_settles(deciding, counting)

    def _existence_settles(self, deciding: Deciding, counting: _Counting) -> bool:
        if deciding.test.holds is True:
            return False
        tested = self.model.holes.variants(deciding.test.operands[0])
        return any(self._stays(path, deciding, counting) for path in tested)

    def _age_settles(self, deciding: Deciding, counting: _Counting) -> bool:
        test = deciding.test
        if test.holds is None:
            return True
        newer, older = (self.model.holes.variants(operand)[0] for operand in test.operands)
        if not test.holds:
            newer, older = older, newer
        if self._is_always_newer(newer, older, deciding.guard):
            return False
        return self._stays(older, deciding, counting)

    def _is_always_newer(self, newer: str, older: str, guard: Guard) -> bool:
        for write in self.model.writes(newer):
            comes_first = not write.job and write.site.order < guard.order
            if comes_first and write.action in RENEWS and not self.settles(write.site):
                return True
        written = {event.path for event in self._under(guard) if event.action in WRITES}
        return newer in written and older not in written

    def _value_settles(self, deciding: Deciding, counting: _Counting) -> bool:
        """Whether the test reads something that the first run leaves behind."""
        for hole in self._traces_of_earlier_run(deciding.test):
            if hole.kind == "glob" and self._glob_settles(hole.name, deciding):
                return True
            if hole.kind == "file" and self._is_old_content(hole, counting):
                guarded = self._under(deciding.guard)
                return not (
                    deciding.direct and always_passes(self.model.holes, deciding, hole, guarded)
                )
            if self._cache.is_remembered(hole, deciding):
                return True
        return False

    def _glob_settles(self, pattern: str, deciding: Deciding) -> bool:
        if deciding.test.holds is True:
            return False
        if not deciding.direct or not pattern:
            return True
        return any(_may_make_match(event, pattern) for event in self._under(deciding.guard))

    def _is_old_content(self, content: Hole, counting: _Counting) -> bool:
        """For a file that this run writes later: whether the read finds the last run's."""
        if not counting.comparisons:
            return False
        assert content.site
        return not (counting.removals and self.removal(content.name, content.site))

    def _is_written_after_read(self, content: Hole) -> bool:
        read = content.site
        assert read
        events = self.model.by_path.get(content.name, ())
        later = (event for event in events if event.site.order > read.order + 1)
        return any(event.action in _MAY_WRITE for event in later)

    def _stays(self, path: str, deciding: Deciding, counting: _Counting) -> bool:
        """Whether the path is there when the second run tests it."""
        if counting.removals and self._is_removed(path, deciding.guard):
            return False
        if path in self._created:
            return True
        if not deciding.direct:
            return False
        return (
            not is_known(path)
            or self.model.tree.is_file(path)
            or path in self._built
            or path.startswith(f"{BUILD}/CMake")
            or self._may_create(self._under(deciding.guard), path)
        )

    def _may_create(self, events: list[Event], path: str) -> bool:
        """Whether these events may make a file that none of them names."""
        writes = [event for event in events if event.action in WRITES]
        if any(write.effect.folder and paths.is_within(path, write.path) for write in writes):
            return True
        if not any(event.action is Action.RUN for event in events):
            return False
        if not writes or paths.suffix(path) in paths.CODE_SUFFIXES:
            return True
        script = script_text(self.model, events)
        return not script or paths.name(path) in script

    def _under(self, guard: Guard) -> list[Event]:
        return self._guarded.get(guard, [])

    @cached_property
    def _guarded(self) -> dict[Guard, list[Event]]:
        found: dict[Guard, list[Event]] = defaultdict(list)
        for site, events in self.model.by_site.items():
            for guard in site.guards:
                found[guard] += events
        return found

    @cached_property
    def _created(self) -> set[str]:
        made = {event.path for event in self.model.events if event.action in _MAY_CREATE}
        return made | {folder for path in made for folder in paths.parents(path)}

    @cached_property
    def _built(self) -> set[str]:
        return {path for job in self.model.jobs for path in job.outputs + job.byproducts}


def _may_make_match(event: Event, pattern: str) -> bool:
    if event.action not in WRITES:
        return event.action is Action.RUN
    return event.effect.folder or bool(paths.glob_pattern(pattern).match(event.path))
