"""Shared by the rules about values that change between runs."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project, Sink


def reaching(project: Project, *kinds: str) -> Iterator[tuple[Hole, Sink]]:
    """Each value of these kinds that reaches flags, or a file that is written on every run."""
    for hole in project.model.holes.of_kind(*kinds):
        for sink in project.sinks_of(hole):
            job = sink.event.job if sink.event else None
            # A value from before the job was declared is part of its command line.
            if hole.site and (
                not job or project.build.always_runs(job) or hole.site.order < job.site.order
            ):
                if not any(
                    project.guards.settles(site, comparisons=False)
                    for site in (sink.site, hole.site)
                ):
                    yield hole, sink


def subject_of(project: Project, sink: Sink) -> str:
    if sink.event:
        return project.model.show(sink.event.path)
    if sink.job:
        return f"the command for {project.model.show(sink.job.outputs[0])}"
    assert sink.flags
    kind = "link" if sink.flags.for_linker else "compile"
    return sink.flags.variable or f"the {kind} flags" + (
        f" of {project.model.show(sink.flags.target)}" if sink.flags.target else ""
    )
