"""Sources that lie in one module's folder and are compiled by another module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildguard.common import paths
from buildguard.common.phrases import listed
from buildguard.measure.audit.verdicts import audit_finding
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.trace_file import Trace
from buildguard.results.causes import StepKind
from buildguard.results.findings import Finding, Place


def _declarations(blame: Blame, traces: Sequence[Trace]) -> dict[str, tuple[str, Place]]:
    """Each target's folder, and the line in that folder's CMakeLists.txt that declares it."""
    found = {}
    if traces:
        for name, call in blame.traced(traces[-1]).targets.items():
            own = [each for each in call.lineage() if each.file == f"{call.source}/CMakeLists.txt"]
            if own and (place := blame.layout.place(own[-1].file, own[-1].line)):
                found[name] = call.source, place
    elif blame.linted.project:
        for name, target in blame.linted.project.model.targets.items():
            place = Place.of([target.site.command, *target.site.callers][-1])
            found[name] = blame.layout.measured(target.directory.source), place
    return found


def foreign_sources(graph: Graph, blame: Blame, traces: Sequence[Trace]) -> Iterator[Finding]:
    """A module is a folder whose CMakeLists.txt declares a target that compiles something in it."""
    layout, declared = blame.layout, _declarations(blame, traces)
    compiles = [
        edge
        for edge in graph.needed
        if edge.kind == StepKind.COMPILE and edge.inputs and edge.target in declared
    ]
    modules = {
        declared[e.target][0]
        for e in compiles
        if paths.is_within(e.inputs[0], declared[e.target][0])
    }
    groups: dict[tuple[str, str], list[str]] = {}
    for edge in compiles:
        source, home = edge.inputs[0], declared[edge.target][0]
        owner = next((folder for folder in paths.parents(source) if folder in modules), home)
        if layout.original(source) and not paths.is_within(home, owner):
            groups.setdefault((edge.target, owner), []).append(layout.show(source))
    for (target, owner), sources in groups.items():
        verb = "lies" if len(sources) == 1 else "lie"
        message = (
            f"{target} compiles {listed(sources)}, which {verb} in the module {layout.show(owner)}"
        )
        yield audit_finding("foreign-source", message, declared[target][1], sources)
