"""Whether a condition keeps code from running again once a first run has done its work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from buildguard.analysis.guesses.scripts import script_text
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.model.actions import RENEWS, WRITES, Action
from buildguard.analysis.model.project_model import BUILD, CacheWrite, Event, Model
from buildguard.analysis.model.sites import Guard, Site, Test
from buildguard.analysis.model.values import DIGESTS, Hole, digest, is_known
from buildguard.analysis.queries.removals import Removals
from buildguard.common import paths

_CREATES = WRITES | {Action.MAKE_FOLDER, Action.MENTION}
_MOST_ORIGINS = 60
_PLATFORMS = frozenset(
    {"UNIX", "LINUX", "WIN32", "APPLE", "MSVC", "MINGW", "CYGWIN", "ANDROID", "IOS"}
)


class Guards:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._near: dict[tuple[str, ...], list[Hole]] = {}
        self._verdicts: dict[tuple[Guard, bool, bool], bool] = {}

    def settles(self, site: Site, comparisons: bool = True, removals: bool = True) -> bool:
        """`comparisons` counts comparing with old content as a guard; `removals` lets a removal defeat one."""
        return any(self._is_real(guard, comparisons, removals) for guard in site.guards)

    def runs_once(self, site: Site) -> bool:
        """Behind a missing file or a cached flag, so that running CMake again would not help a stale result."""

        def looks_at_inputs(test: Test) -> bool:
            return test.operator not in ("EXISTS", "DEFINED", "TRUE") or any(
                hole.tests for hole in self._origins(test) if test.operator == "TRUE"
            )

        real = (guard for guard in site.guards if self._is_real(guard, False, True))
        return any(not any(map(looks_at_inputs, guard.tests)) for guard in real)

    def removal(self, path: str, before: Site) -> Event | None:
        """A removal of the path that every run makes before this site."""
        # file(GENERATE) writes after all else has run.
        late = before.command.name == "file" and before.command.arguments[0].text == "GENERATE"
        for event in self._removals.of(path):
            if (late or event.site.order < before.order) and self._same_phase(event, before):
                if (
                    self._is_routine(event, before)
                    and not event.site.excludes(before)
                    and not self.settles(event.site)
                ):
                    return event
        return None

    def go_together(self, first: Site, second: Site) -> bool:
        """Whether one runs wherever the other does, leaving aside the guards that save repeated work."""
        ours, theirs = (
            {g.tests for g in s.guards if not self._is_real(g, True, True)} for s in (first, second)
        )
        return (ours <= theirs or theirs <= ours) and not first.excludes(second)

    def _same_phase(self, event: Event, site: Site) -> bool:
        others = self.model.by_site.get(site)
        return event.job is (others[0].job if others else None)

    def _is_routine(self, removal: Event, site: Site) -> bool:
        """Not behind an option of its own, such as one that forces a clean start."""
        shared = {guard.tests for guard in site.guards}
        own = [
            test
            for guard in removal.site.guards
            if guard.tests not in shared
            for test in guard.tests
        ]
        return all(
            test.operator == "EXISTS" or (test.operator == "TRUE" and self._globs(test))
            for test in own
        )

    def _origins(self, test: Test) -> list[Hole]:
        """The nearest of the values that a test was made from. A guard is never far from what it guards."""
        if test.operands not in self._near:
            self._near[test.operands] = list(
                islice(self.model.holes.origins(*test.operands), _MOST_ORIGINS)
            )
        return self._near[test.operands]

    def _globs(self, test: Test) -> list[Hole]:
        return [hole for hole in self._origins(test) if hole.kind == "glob"]

    @cached_property
    def _removals(self) -> Removals:
        return Removals(self.model)

    @cached_property
    def cache_writes(self) -> dict[str, list[CacheWrite]]:
        found = defaultdict(list)
        for write in self.model.cache_writes:
            found[write.name].append(write)
        return found

    @cached_property
    def _created(self) -> set[str]:
        made = {event.path for event in self.model.events if event.action in _CREATES}
        return made | {folder for path in made for folder in paths.parents(path)}

    @cached_property
    def _built(self) -> set[str]:
        return {path for job in self.model.jobs for path in job.outputs + job.byproducts}

    def _is_real(self, guard: Guard, comparisons: bool, removals: bool) -> bool:
        key = guard, comparisons, removals
        if key not in self._verdicts:
            self._verdicts[key] = False  # ends the recursion through a removal's own guards
            self._verdicts[key] = not any(map(self._overrides, guard.unless)) and any(
                self._test_settles(test, guard, direct, comparisons, removals)
                for test, direct in islice(dict.fromkeys(self._tests(guard)), _MOST_ORIGINS)
            )
        return self._verdicts[key]

    def _overrides(self, test: Test) -> bool:
        """`if(UNIX OR NOT EXISTS ...)`: a platform, or an option as it comes, makes the rest count for nothing."""
        hole = self.model.holes.lone(test.operands[0]) if test.operator == "TRUE" else None
        if not hole or hole.kind != "cache" or not hole.options:
            return bool(hole and hole.name in _PLATFORMS)
        changed = any(write.forced for write in self.cache_writes.get(hole.name, ()))
        return not changed and is_known(hole.options[0]) and is_true(hole.options[0]) != test.holds

    def _tests(self, guard: Guard) -> Iterator[tuple[Test, bool]]:
        """The guard's tests, and those that decided a flag which it tests."""
        for test in guard.tests:
            yield test, True
            if test.operator != "EXISTS":
                for hole in self._origins(test):
                    if hole.tests and all(map(self._is_flag, hole.options)):
                        yield from ((inner._replace(holds=None), False) for inner in hole.tests)

    def _is_flag(self, value: str) -> bool:
        hole = self.model.holes.lone(value)
        return hole.kind != "file" if hole else is_known(value)

    def _test_settles(
        self, test: Test, guard: Guard, direct: bool, comparisons: bool, removals: bool
    ) -> bool:
        holes = self.model.holes
        if test.operator == "EXISTS":
            stays = (
                self._stays(path, guard, direct, removals)
                for path in holes.variants(test.operands[0])
            )
            return test.holds is not True and any(stays)
        if test.operator == "IS_NEWER_THAN":
            newer, older = (
                holes.variants(operand)[0]
                for operand in test.operands[:: -1 if test.holds is False else 1]
            )
            fresh = any(
                event.action in RENEWS
                and event.site.order < guard.order
                and not event.job
                and not self.settles(event.site)
                for event in self.model.writes(newer)
            )
            written = {event.path for event in self._under(guard) if event.action in WRITES}
            fresh |= newer in written and older not in written
            return test.holds is None or (not fresh and self._stays(older, guard, True, removals))
        origins = self._origins(test)
        if test.operator == "STREQUAL" and any(
            h.kind == "random" or (h.kind, h.name) == ("clock", "second") for h in origins
        ):
            return False  # what holds the time is never the same twice
        for hole in origins:
            if (
                hole.kind == "glob"
                and test.holds is not True
                and (not direct or self._fills(guard, hole.name))
            ):
                return True
            if hole.kind == "file" and comparisons and self._is_old_content(hole, removals):
                return not (direct and self._always_passes(test, guard, hole))
            if hole.kind in ("unset", "cache") and self._is_remembered(hole, test, guard, direct):
                return True
        return False

    def _fills(self, guard: Guard, pattern: str) -> bool:
        """Whether the guarded code may make files that match."""
        return not pattern or any(
            event.action is Action.RUN
            or (
                event.action in WRITES
                and (event.effect.folder or paths.glob_pattern(pattern).match(event.path))
            )
            for event in self._under(guard)
        )

    def _always_passes(self, test: Test, guard: Guard, read: Hole) -> bool:
        """A comparison that is the wrong way round, or with a text that the file will never hold."""
        holes = self.model.holes
        other = [
            text
            for text in test.operands
            if not set(holes.variants(text, exact=True)) & {read.mark}
        ]
        if (
            test.operator != "STREQUAL"
            or len(other) != 1
            or not other[0]
            or read in holes.origins(other[0])
        ):
            return False
        writes = [
            event
            for event in self._under(guard)
            if event.path == read.name and event.action in WRITES
        ]
        if (
            len(writes) != 1
            or writes[0].action is not Action.WRITE
            or writes[0].effect.tool
            or not read.site
        ):
            return False
        wanted, written, how = (
            other[0],
            writes[0].content,
            [a.text for a in read.site.command.arguments],
        )
        if test.holds:
            return wanted == written and len(guard.tests) == 1
        if how[0] in DIGESTS:
            return is_known(written + wanted) and digest(how[0], written) != wanted
        if how[0] == "STRINGS":
            return "\n" in wanted
        longer = written.startswith(wanted) and is_known(written[len(wanted) :])
        return (
            how[0] == "READ"
            and len(how) == 3
            and written != wanted
            and (longer or is_known(written + wanted))
        )

    def _under(self, guard: Guard) -> list[Event]:
        return self._guarded.get(guard, [])

    @cached_property
    def _guarded(self) -> dict[Guard, list[Event]]:
        found: dict[Guard, list[Event]] = defaultdict(list)
        for site, events in self.model.by_site.items():
            for guard in site.guards:
                found[guard] += events
        return found

    def _stays(self, path: str, guard: Guard, direct: bool, removals: bool) -> bool:
        """Whether the path is there when the second run tests it."""
        if removals and self._is_removed(path, guard):
            return False
        if path in self._created or (
            direct and (not is_known(path) or self.model.tree.is_file(path))
        ):
            return True
        if not direct:
            return False
        if path in self._built or path.startswith(f"{BUILD}/CMake"):
            return True
        guarded = self._under(guard)
        if any(
            event.effect.folder and event.action in WRITES and paths.is_within(path, event.path)
            for event in guarded
        ):
            return True
        if not any(event.action is Action.RUN for event in guarded):
            return False
        text = script_text(self.model, guarded)
        named_outputs = any(event.action in WRITES for event in guarded)
        return (
            not named_outputs
            or not text
            or paths.name(path) in text
            or paths.suffix(path) in paths.CODE_SUFFIXES
        )

    def _is_removed(self, path: str, guard: Guard) -> bool:
        """Before the test, or at the end of the run."""
        last_made = max((event.site.order for event in self.model.writes(path)), default=0)
        for event in self._removals.of(path):
            timely = event.site.order < guard.order or event.site.order > last_made > 0
            plain = all(
                test.operator == "EXISTS" for other in event.site.guards for test in other.tests
            )
            same_arms = all(
                other.order < guard.order and other is not guard for other in event.site.guards
            )
            if timely and not event.job and same_arms and (plain or self._encloses(event, guard)):
                if not self.settles(event.site):
                    return True
        return False

    def _encloses(self, event: Event, guard: Guard) -> bool:
        return any(self._is_routine(event, inner.site) for inner in self._under(guard)[:1])

    def _is_old_content(self, hole: Hole, removals: bool) -> bool:
        """The file was read before this run wrote it."""
        assert hole.site
        if removals and self.removal(hole.name, hole.site):
            return False
        later = (
            e for e in self.model.by_path.get(hole.name, ()) if e.site.order > hole.site.order + 1
        )
        return any(event.action in WRITES or event.action is Action.MENTION for event in later)

    def _is_remembered(self, hole: Hole, test: Test, guard: Guard, direct: bool) -> bool:
        """A cache entry that this run stores after testing it."""
        for write in self.cache_writes.get(hole.name, ()):
            if not write.forced and hole.kind != "unset":
                continue
            if write.site.order < guard.order:
                # An earlier test set a flag and stored the entry, and this test reads the flag.
                flag_only = all(
                    hole not in self.model.holes.origins(*t.operands) for t in guard.tests
                )
                if not direct and flag_only and write.internal:
                    return True
            elif test.operator == "DEFINED":
                return test.holds is not True
            elif test.operator != "TRUE" or test.holds is None or not is_known(write.value):
                return write.forced or test.holds is not True
            elif is_true(write.value) != test.holds:
                return True
        return False
