from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from buildguard.analysis.conditions import is_true
from buildguard.analysis.model import CacheWrite
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.sites import Test
from buildguard.analysis.values import is_known
from buildguard.checks.changing import subject_of
from buildguard.checks.fault import Fault
from buildguard.syntax.reader import Command


def _flips(test: Test, write: CacheWrite) -> bool:
    """Whether the test gives another answer once the entry is there."""
    if test.operator == "STREQUAL":
        return test.operands[1] == write.value
    return test.operator == "DEFINED" or (test.operator == "TRUE" and is_true(write.value))


def _early_reads(project: Project, sink: Sink, late: dict[str, CacheWrite]) -> Iterator[tuple[CacheWrite, Command]]:
    """`late` maps the mark of an unset variable to the write that will cache it."""
    holes = project.model.holes
    for guard in sink.site.guards:
        for test in guard.tests:
            write = late.get(test.operands[0]) if test.operands else None
            # `if(NOT X) set(X ... CACHE)` around the sink is a deliberate first-run block.
            if write and guard.order < write.site.order and _flips(test, write) and not write.internal:
                if all(other.order != guard.order for other in write.site.guards) and sink.site.implies(write.site):
                    yield write, guard.command
    if sink.text.isascii():
        return
    for mark in set(sink.text) & late.keys():
        write = late[mark]
        as_switch = re.search(rf"cmakedefine(?:01)?\s+\w+ {mark}", sink.text)
        if sink.site.order < write.site.order and sink.site.implies(write.site) and not write.forced:
            if is_true(write.value) if as_switch else write.value:
                yield write, sink.site.command
    for hole in holes.origins(sink.text):
        for test in hole.tests:
            write = late.get(test.operands[0]) if test.operands else None
            if write and _flips(test, write) and not write.site.guards and test.operands[0] not in hole.options:
                if not write.forced and all(map(is_known, hole.options[:1])):
                    yield write, sink.site.command


def check(project: Project) -> Iterator[Fault]:
    holes = project.model.holes
    late = {
        holes.unset(name): writes[0]
        for name, writes in project.guards.cache_writes.items()
        # CMake sets its own variables before the project's code runs, which we do not see.
        if is_known(writes[0].value) and (not name.startswith("CMAKE_") or name == "CMAKE_BUILD_TYPE")
    }
    found: dict[CacheWrite, list[tuple[Command, Sink]]] = defaultdict(list)
    for sink in project.sinks if late else ():
        if not (sink.event and sink.event.job):
            for write, read in _early_reads(project, sink, late):
                found[write].append((read, sink))
    for write, reads in found.items():
        reads = [(read, sink) for read, sink in reads if project.readers_of(sink)]
        if reads:
            subject = subject_of(project, reads[0][1])
            related = [(read, "read here, while it is still unset") for read, _ in reads]
            first = reads[0][0]
            yield Fault(
                write.site,
                "warning",
                f"{{}} is read before it is cached, so the second CMake run changes {subject}",
                "the first run stores it only here",
                [write.name],
                related + [(sink.site.command, "reaches the build here") for _, sink in reads],
                [reader for _, sink in reads for reader in project.readers_of(sink)],
                recipe=f"Move this command above line {first.line} of {project.model.show(first.source.path)}.",
            )
