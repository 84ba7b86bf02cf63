from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Input, Project
from buildguard.analysis.queries.readers import Reader
from buildguard.common import paths
from buildguard.linter.fault import Fault, Watch
from buildguard.linter.value_faults import subject_of
from buildguard.results.findings import Severity
from buildguard.syntax.reader import Command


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


def _is_link(project: Project, item: Input) -> bool:
    events = project.model.by_site.get(item.site, ())
    linking = any(
        a.text in ("CREATE_LINK", "create_symlink", "ln") for a in item.site.command.arguments
    )
    return linking and any(event.action is Action.MIRROR for event in events)


def _flows(project: Project) -> Iterator[tuple[Input, str, list[Reader]]]:
    model = project.model
    if not project.build.targets and not model.jobs:
        return
    reads = [hole for hole in model.holes.of_kind("file") if _is_unwatched(project, hole.name)]
    sinks = dict.fromkeys(sink for hole in reads for sink in project.sinks_of(hole))
    for path in (*project.build.written, *project.generators.outputs):
        inputs = [item for item in project.inputs_of(path) if _is_unwatched(project, item.path)]
        if inputs and (readers := project.readers.of(path)):
            yield from ((item, model.show(path), readers) for item in inputs)
    for sink in sinks:
        if sink.flags and (readers := project.readers_of(sink)):
            inputs = [
                item for item in project.inputs_in(sink.text) if _is_unwatched(project, item.path)
            ]
            yield from ((item, subject_of(project, sink), readers) for item in inputs)


def check(project: Project) -> Iterator[Fault]:
    reported: dict[str, list[Site]] = {}
    for item, into, readers in sorted(
        _flows(project), key=lambda flow: (flow[0].printed, flow[0].site.order)
    ):
        site = _in_project(item.site)
        earlier = reported.setdefault(item.path, [])
        if _is_link(project, item) or any(site.implies(other) for other in earlier):
            continue
        earlier.append(site)
        yield Fault(
            site,
            Severity.NOTE
            if item.printed or project.guards.runs_once(item.site)
            else Severity.WARNING,
            "CMake does not run again after a change to {}",
            f"read here into {into}, which then stays as it was",
            [project.model.show(item.path)],
            [],
            list(readers),
            [Watch(site, item.path)],
        )
