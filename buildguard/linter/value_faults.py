"""Shared by the rules about values that change between runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.readers import ReaderKind


class Flow(NamedTuple):
    """A value on its way into the build."""

    value: Hole
    origin: Site  # the command that computes it
    sink: Sink


def _is_repeated(project: Project, flow: Flow) -> bool:
    job = flow.sink.event.job if flow.sink.event else None
    if job and not project.build.always_runs(job):
        # A value from before the job was declared is part of its command line.
        if flow.origin.order >= job.site.order:
            return False
    ends = (flow.sink.site, flow.origin)
    return not any(project.guards.settles(site, comparisons=False) for site in ends)


def flows_of(project: Project, *kinds: str) -> Iterator[Flow]:
    """Each value of these kinds that reaches flags, or a file that is written on every run."""
    for value in project.model.holes.of_kind(*kinds):
        if not value.site:
            continue
        for sink in project.sinks_of(value):
            flow = Flow(value, value.site, sink)
            if _is_repeated(project, flow):
                yield flow


def result_variable(site: Site) -> str:
    """The variable that a string() or execute_process() call sets."""
    words = [argument.text for argument in site.command.arguments]
    if "OUTPUT_VARIABLE" in words[:-1]:
        return words[words.index("OUTPUT_VARIABLE") + 1]
    return words[1] if words[:1] == ["TIMESTAMP"] else words[-1]


def subject_of(project: Project, sink: Sink) -> str:
    if sink.event:
        return project.model.show(sink.event.path)
    if sink.job:
        return f"the command for {project.model.show(sink.job.outputs[0])}"
    assert sink.flags
    if sink.flags.variable:
        return sink.flags.variable
    kind = ReaderKind.LINK if sink.flags.for_linker else ReaderKind.COMPILE
    if sink.flags.target:
        return f"the {kind} flags of {project.model.show(sink.flags.target)}"
    return f"the {kind} flags"
