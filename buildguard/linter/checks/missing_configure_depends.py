from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Input, Project
from buildguard.analysis.queries.readers import Reader
from buildguard.common import paths
from buildguard.linter.fault import Fault, Watch
from buildguard.linter.value_faults import subject_of
from buildguard.results.findings import Severity
from buildguard.syntax.reader import Command

_LINK_WORDS = ("CREATE_LINK", "create_symlink", "ln")


class _Use(NamedTuple):
    """A file that CMake reads and does not watch, and where its content ends up."""

    read: Input
    into: str
    readers: list[Reader]


def _in_project(site: Site) -> Site:
    """For a command in a child script, the call that started the script."""
    for frame in site.frame.lineage():
        if frame.kind == "script" and frame.parent and isinstance(frame.opener, Command):
            site = Site(frame.opener, frame.parent, site.order)
    return site


def _is_unwatched(project: Project, path: str) -> bool:
    model = project.model
    if path in model.configure_depends or path.endswith("/CMakeLists.txt") or "/.git/" in path:
        return False
    inside = paths.is_within(path, model.tree.root)
    generated = path in project.build.written or path in project.generators.outputs
    return inside and not generated and model.tree.is_checked_in(path)


def _unwatched(project: Project, inputs: Iterable[Input]) -> list[Input]:
    return [read for read in inputs if _is_unwatched(project, read.path)]


def _is_link(project: Project, read: Input) -> bool:
    if not any(argument.text in _LINK_WORDS for argument in read.site.command.arguments):
        return False
    return any(event.action is Action.MIRROR for event in project.model.by_site.get(read.site, ()))


def _uses_in_files(project: Project) -> Iterator[_Use]:
    for path in (*project.build.written, *project.generators.outputs):
        reads = _unwatched(project, project.inputs_of(path))
        if reads and (readers := project.readers.of(path)):
            for read in reads:
                yield _Use(read, project.model.show(path), readers)


def _uses_in_flags(project: Project) -> Iterator[_Use]:
    contents = project.model.holes.of_kind("file")
    unwatched = [hole for hole in contents if _is_unwatched(project, hole.name)]
    for sink in dict.fromkeys(project.sinks_of(*unwatched)):
        if sink.flags and (readers := project.readers_of(sink)):
            for read in _unwatched(project, project.inputs_in(sink.text)):
                yield _Use(read, subject_of(project, sink), readers)


def _is_doubtful(project: Project, read: Input) -> bool:
    return read.printed or bool(project.guards.runs_once(read.site))


def unwatched_reads(project: Project) -> list[Watch]:
    """All sure ones, where `check` reports a file once for the reads that go together."""
    reads = [use.read for use in (*_uses_in_files(project), *_uses_in_flags(project))]
    return [
        Watch(_in_project(read.site), read.path)
        for read in dict.fromkeys(reads)
        if not _is_link(project, read) and not _is_doubtful(project, read)
    ]


def check(project: Project) -> Iterator[Fault]:
    if not project.build.targets and not project.model.jobs:
        return
    uses = [*_uses_in_files(project), *_uses_in_flags(project)]
    uses.sort(key=lambda use: (use.read.printed, use.read.site.order))
    reported: dict[str, list[Site]] = {}
    for read, into, readers in uses:
        site = _in_project(read.site)
        earlier = reported.setdefault(read.path, [])
        if _is_link(project, read) or any(site.implies(other) for other in earlier):
            continue
        earlier.append(site)
        yield Fault(
            site=site,
            severity=Severity.NOTE if _is_doubtful(project, read) else Severity.WARNING,
            message="CMake does not run again after a change to {}",
            label=f"read here into {into}, which then stays as it was",
            subjects=[project.model.show(read.path)],
            readers=list(readers),
            repairs=[Watch(site, read.path)],
        )
