"""Shared by the rules about values that change between runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.changing_macros import Names
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common import paths
from buildguard.common.phrases import listed
from buildguard.linter.fault import Confine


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


def compiles_of(project: Project, sink: Sink) -> list[Reader]:
    return [reader for reader in project.readers_of(sink) if reader.kind == ReaderKind.COMPILE]


def macros_of(project: Project, flow: Flow) -> Names | None:
    pieces = project.macros.pieces(flow.sink.text, flow.sink.flags)
    return project.macros.holding(flow.value, pieces)


def confinement(project: Project, sink: Sink, names: Names) -> Confine | None:
    """None if it would spare no source, or has been done."""
    if sink.event and project.macros.is_confined(sink.event.path):
        return None
    sources = {reader.source for reader in compiles_of(project, sink)}
    is_any_spared = not all(project.macros.may_use(source, names) for source in sources)
    return Confine(sink, names) if is_any_spared else None


def confining_recipe(project: Project, repair: Confine) -> str:
    """In words, since the right code depends on where the value is known."""
    model = project.model
    subject = subject_of(project, repair.sink)
    if not repair.macros:
        return f"Take the value out of the comment in {subject}."
    macros = listed(sorted(repair.macros))
    naming = project.macros.files_naming(repair.macros)
    users = [model.show(path) for path in naming if paths.suffix(path) in paths.CODE_SUFFIXES]
    if not users:
        return f"Take {macros} out of {subject}: no source in the tree uses it."
    return (
        f"Move {macros} out of {subject} into a generated header of its own, "
        f"and include that only from {listed(users, 4)}."
    )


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
