from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.model.project_model import CacheWrite
from buildguard.analysis.model.sites import Guard, Site, Test
from buildguard.analysis.model.values import HOLE, Hole, is_known
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.overruled_options import Overruled, overruled_options
from buildguard.linter.fault import DeclareEarlier, Fault, Related
from buildguard.linter.value_faults import subject_of
from buildguard.results.findings import Role, Severity
from buildguard.syntax.reader import Command

_MOST_READS = 50

# By the mark of the unset variable, the write whose value the second run starts with.
_LateWrites = dict[str, CacheWrite]


class _EarlyRead(NamedTuple):
    write: CacheWrite
    command: Command  # reads the variable while it is unset
    sink: Sink


def _late_writes(project: Project) -> _LateWrites:
    late = {}
    for name, writes in project.guards.cache_writes.items():
        # CMake sets its own variables before the project's code runs, which we do not see.
        if name.startswith("CMAKE_") and name != "CMAKE_BUILD_TYPE":
            continue
        forced = [write for write in writes if write.forced]
        lasting = forced[-1] if forced else writes[0]
        if is_known(lasting.value) or lasting.probed:
            late[project.model.holes.unset(name)] = lasting
    return late


def _flips(test: Test, write: CacheWrite) -> bool:
    """Whether the test gives another answer once the entry is there."""
    if test.operator in ("STREQUAL", "MATCHES"):
        return bool(write.value) and test.operands[1] == write.value
    return test.operator == "DEFINED" or (test.operator == "TRUE" and is_true(write.value))


def _follows(site: Site, write: CacheWrite, mark: str) -> bool:
    """Whether the write runs wherever the site does."""
    around = {guard.tests for guard in site.guards}
    others = (guard for guard in write.site.guards if guard.tests not in around)
    # `if(NOT X)` around the write holds on a first run.
    return all(any(test.operands[:1] == (mark,) for test in guard.tests) for guard in others)


def _flipped_marks(tests: Iterable[Test], late: _LateWrites) -> list[str]:
    """The variables whose late write changes the answer to one of the tests."""
    marks = []
    for test in tests:
        write = late.get(test.operands[0]) if test.operands else None
        if write and _flips(test, write):
            marks.append(test.operands[0])
    return marks


def _comes_too_early(guard: Guard, write: CacheWrite) -> bool:
    if guard.order >= write.site.order or write.internal:
        return False
    # `if(NOT X) set(X ... CACHE)` around the sink is a deliberate first-run block.
    return all(other.order != guard.order for other in write.site.guards)


def _by_guard(project: Project, late: _LateWrites) -> Iterator[_EarlyRead]:
    """A condition on the variable decides whether the sink is there."""
    tested_early: dict[Guard, list[str]] = {}
    switched = [Sink("", flags.site, flags) for flags in project.model.switched]
    for sink in (*project.sinks, *switched):
        for guard in sink.site.guards:
            if guard not in tested_early:
                flipped = _flipped_marks(guard.tests, late)
                tested_early[guard] = [m for m in flipped if _comes_too_early(guard, late[m])]
            for mark in tested_early[guard]:
                if _follows(sink.site, late[mark], mark):
                    yield _EarlyRead(late[mark], guard.command, sink)


def _changes_text(text: str, mark: str, value: str) -> bool:
    is_switch = re.search(rf"cmakedefine(?:01)?\s+\w+ {mark}", text)
    return is_true(value) if is_switch else bool(value)


def _by_value(project: Project, late: _LateWrites) -> Iterator[_EarlyRead]:
    """The sink's text holds the variable."""
    for mark, write in late.items():
        for sink in project.sinks_of(project.model.holes[mark]):
            if mark not in sink.text or sink.site.order >= write.site.order:
                continue
            if _follows(sink.site, write, mark) and _changes_text(sink.text, mark, write.value):
                yield _EarlyRead(write, sink.site.command, sink)


def _by_choice(project: Project, late: _LateWrites) -> Iterator[_EarlyRead]:
    """A condition on the variable picks a value that the sink holds."""
    for choice in project.model.holes.of_kind("choice"):
        for mark in _flipped_marks(choice.tests, late):
            write = late[mark]
            if write.forced or write.site.guards:
                continue
            if mark in choice.options or not is_known(choice.options[0]):
                continue
            for sink in project.sinks_of(choice):
                yield _EarlyRead(write, sink.site.command, sink)


def _reads_by_write(project: Project, late: _LateWrites) -> dict[CacheWrite, list[_EarlyRead]]:
    found: dict[CacheWrite, list[_EarlyRead]] = {}
    for find in (_by_guard, _by_value, _by_choice):
        for read in find(project, late):
            if read.sink.event and read.sink.event.job:
                continue
            reads = found.setdefault(read.write, [])
            if len(reads) < _MOST_READS and project.readers_of(read.sink):
                reads.append(read)
    return found


def _fault(project: Project, write: CacheWrite, reads: list[_EarlyRead]) -> Fault:
    first = reads[0]
    changed = subject_of(project, first.sink)
    file = project.model.show(first.command.source.path)
    related = [Related(read.command, "read here, while it is still unset") for read in reads]
    related += [Related(read.sink.site.command, Role.SINK) for read in reads]
    return Fault(
        site=write.site,
        severity=Severity.WARNING,
        message=f"{{}} is read before it is cached, so the second CMake run changes {changed}",
        label="the first run stores it only here",
        subjects=[write.name],
        related=related,
        readers=[reader for read in reads for reader in project.readers_of(read.sink)],
        repairs=[DeclareEarlier(write, read.sink.site) for read in reads],
        recipe=f"Move this command above line {first.command.line} of {file}.",
    )


# An option that is forced to the opposite after it has taken effect


def _flags_under(project: Project, guard: Guard) -> Iterator[Sink]:
    """Not those that are all unknown: what a failed search gives is most likely empty."""
    for flags in (*project.model.flags, *project.model.switched):
        is_later = flags.site.order >= guard.order
        if is_later and guard in flags.site.guards and not flags.cached and is_known(flags.text):
            yield Sink(flags.text, flags.site, flags)


def _differs_by_arm(project: Project, choice: Hole, text: str) -> bool:
    """Only the first arm gives the variable a value, and not by way of a further condition."""
    in_arm, *others = choice.options
    is_unset_otherwise = all(
        (hole := project.model.holes.lone(other)) and hole.kind == "unset" for other in others
    )
    sure_part = HOLE.sub("", in_arm)
    return is_unset_otherwise and _changes_text(text, choice.mark, sure_part)


def _values_from(project: Project, choices: list[Hole]) -> Iterator[Sink]:
    for choice in choices:
        for sink in project.sinks_of(choice):
            if choice.mark in sink.text and _differs_by_arm(project, choice, sink.text):
                yield sink


def _overruled_fault(project: Project, option: Overruled, sinks: list[Sink]) -> Fault:
    changed = subject_of(project, sinks[0])
    related = [Related(option.guard.command, "read here, while it still has its default")]
    related += [Related(sink.site.command, Role.SINK) for sink in sinks]
    return Fault(
        site=option.write.site,
        severity=Severity.WARNING,
        message=f"{{}} is overruled after it is read, so the second CMake run changes {changed}",
        label="the next run starts with this value",
        subjects=[option.write.name],
        related=related,
        readers=[reader for sink in sinks for reader in project.readers_of(sink)],
        recipe="Settle the option first, and act on it in a later if().",
    )


def _overruled_faults(project: Project) -> Iterator[Fault]:
    options = list(overruled_options(project.model))
    if not options:
        return
    choices: dict[tuple[Test, ...], list[Hole]] = {option.guard.tests: [] for option in options}
    for choice in project.model.holes.of_kind("choice"):
        if choice.tests in choices:
            choices[choice.tests].append(choice)
    reported: set[Guard] = set()  # a block may have several ways to give up
    for option in options:
        if option.guard in reported:
            continue
        flags = _flags_under(project, option.guard)
        values = _values_from(project, choices[option.guard.tests])
        along = (sink for sink in (*flags, *values) if option.write.site.implies(sink.site))
        if sinks := [sink for sink in along if project.readers_of(sink)]:
            reported.add(option.guard)
            yield _overruled_fault(project, option, sinks[:_MOST_READS])


def _unset_faults(project: Project) -> Iterator[Fault]:
    late = _late_writes(project)
    if not late:
        return
    for write, reads in _reads_by_write(project, late).items():
        if reads:
            yield _fault(project, write, reads)


def check(project: Project) -> Iterator[Fault]:
    if project.build.targets:
        yield from _unset_faults(project)
        yield from _overruled_faults(project)
