from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.model.project_model import CacheWrite
from buildguard.analysis.model.sites import Guard, Site, Test
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.project import Project, Sink
from buildguard.linter.fault import Fault
from buildguard.linter.value_faults import subject_of
from buildguard.results.findings import Role, Severity
from buildguard.syntax.reader import Command

Read = tuple[CacheWrite, Command, Sink]


def _late_writes(project: Project) -> dict[str, CacheWrite]:
    """By the mark of the unset variable, the write whose value the second run starts with."""
    late = {}
    for name, writes in project.guards.cache_writes.items():
        write = next((write for write in reversed(writes) if write.forced), writes[0])
        # CMake sets its own variables before the project's code runs, which we do not see.
        if (is_known(write.value) or write.probed) and (
            not name.startswith("CMAKE_") or name == "CMAKE_BUILD_TYPE"
        ):
            late[project.model.holes.unset(name)] = write
    return late


def _flips(test: Test, write: CacheWrite) -> bool:
    """Whether the test gives another answer once the entry is there."""
    if test.operator in ("STREQUAL", "MATCHES"):
        return bool(write.value) and test.operands[1] == write.value
    return test.operator == "DEFINED" or (test.operator == "TRUE" and is_true(write.value))


def _follows(site: Site, write: CacheWrite, mark: str) -> bool:
    """Whether the write runs wherever the site does. `if(NOT X)` around it holds on a first run."""
    around = {guard.tests for guard in site.guards}
    others = (guard for guard in write.site.guards if guard.tests not in around)
    return all(any(test.operands[:1] == (mark,) for test in guard.tests) for guard in others)


def _by_guard(project: Project, late: dict[str, CacheWrite]) -> Iterator[Read]:
    flipped: dict[Guard, list[tuple[str, CacheWrite]]] = {}
    switched = (Sink("", flags.site, flags) for flags in project.model.switched)
    for sink in (*project.sinks, *switched):
        for guard in sink.site.guards:
            if guard not in flipped:
                tests = (
                    (test, late.get(test.operands[0])) for test in guard.tests if test.operands
                )
                flipped[guard] = [
                    (test.operands[0], write)
                    for test, write in tests
                    if write
                    and guard.order < write.site.order
                    and _flips(test, write)
                    and not write.internal
                    # `if(NOT X) set(X ... CACHE)` around the sink is a deliberate first-run block.
                    if all(other.order != guard.order for other in write.site.guards)
                ]
            yield from (
                (w, guard.command, sink)
                for mark, w in flipped[guard]
                if _follows(sink.site, w, mark)
            )


def _by_value(project: Project, late: dict[str, CacheWrite]) -> Iterator[Read]:
    for mark, write in late.items():
        for sink in project.sinks_of(project.model.holes[mark]):
            if (
                mark in sink.text
                and sink.site.order < write.site.order
                and _follows(sink.site, write, mark)
            ):
                as_switch = re.search(rf"cmakedefine(?:01)?\s+\w+ {mark}", sink.text)
                if is_true(write.value) if as_switch else write.value:
                    yield write, sink.site.command, sink


def _by_choice(project: Project, late: dict[str, CacheWrite]) -> Iterator[Read]:
    def decided_by(hole: Hole) -> Iterator[CacheWrite]:
        for test in hole.tests:
            write = late.get(test.operands[0]) if test.operands else None
            if write and not write.forced and not write.site.guards and _flips(test, write):
                if test.operands[0] not in hole.options and is_known(hole.options[0]):
                    yield write

    for hole in project.model.holes.of_kind("choice"):
        for write in decided_by(hole):
            yield from ((write, sink.site.command, sink) for sink in project.sinks_of(hole))


def check(project: Project) -> Iterator[Fault]:
    late = _late_writes(project) if project.build.targets else {}
    found: dict[CacheWrite, list[tuple[Command, Sink]]] = defaultdict(list)
    for find in (_by_guard, _by_value, _by_choice) if late else ():
        for write, read, sink in find(project, late):
            if (
                not (sink.event and sink.event.job)
                and len(found[write]) < 50
                and project.readers_of(sink)
            ):
                found[write].append((read, sink))
    for write, reads in found.items():
        if reads:
            first, subject = reads[0][0], subject_of(project, reads[0][1])
            related = [(read, "read here, while it is still unset") for read, _ in reads]
            yield Fault(
                write.site,
                Severity.WARNING,
                f"{{}} is read before it is cached, so the second CMake run changes {subject}",
                "the first run stores it only here",
                [write.name],
                related + [(sink.site.command, Role.SINK) for _, sink in reads],
                [reader for _, sink in reads for reader in project.readers_of(sink)],
                recipe=f"Move this command above line {first.line} of {project.model.show(first.source.path)}.",
            )
