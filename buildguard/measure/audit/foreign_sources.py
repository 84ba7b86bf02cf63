"""Sources that lie in one module's folder and are compiled by another module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.analysis.model.project_model import Model
from buildguard.common import paths
from buildguard.common.phrases import listed
from buildguard.measure.audit.audit_findings import audit_finding
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.call_index import CallIndex
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.trace_file import Trace
from buildguard.results.causes import StepKind
from buildguard.results.findings import Finding, Place


class _Declaration(NamedTuple):
    folder: str
    place: Place  # the line in that folder's CMakeLists.txt


class _Compile(NamedTuple):
    source: str
    target: str
    home: str  # the target's folder


def foreign_sources(graph: Graph, blame: Blame, traces: Sequence[Trace]) -> Iterator[Finding]:
    layout = blame.layout
    declared = _declarations(blame, traces)
    compiles = [
        _Compile(edge.inputs[0], edge.target, declared[edge.target].folder)
        for edge in graph.needed
        if edge.kind == StepKind.COMPILE and edge.inputs and edge.target in declared
    ]
    for (target, module), sources in _by_target_and_module(compiles, layout).items():
        verb = "lies" if len(sources) == 1 else "lie"
        where = f"{verb} in the module {layout.show(module)}"
        message = f"{target} compiles {listed(sources)}, which {where}"
        yield audit_finding("foreign-source", message, declared[target].place, sources)


def _by_target_and_module(
    compiles: list[_Compile], layout: Layout
) -> dict[tuple[str, str], list[str]]:
    """A module is a folder whose CMakeLists.txt declares a target that compiles a file in it."""
    modules = {each.home for each in compiles if paths.is_within(each.source, each.home)}
    foreign: dict[tuple[str, str], list[str]] = {}
    for source, target, home in compiles:
        owner = next((folder for folder in paths.parents(source) if folder in modules), home)
        if layout.original(source) and not paths.is_within(home, owner):
            foreign.setdefault((target, owner), []).append(layout.show(source))
    return foreign


def _declarations(blame: Blame, traces: Sequence[Trace]) -> dict[str, _Declaration]:
    if traces:
        return _traced_declarations(blame.traced(traces[-1]), blame.layout)
    if blame.linted.project:
        return _modelled_declarations(blame.linted.project.model, blame.layout)
    return {}


def _traced_declarations(traced: CallIndex, layout: Layout) -> dict[str, _Declaration]:
    found = {}
    for name, call in traced.targets.items():
        own = [each for each in call.lineage() if each.file == f"{call.source}/CMakeLists.txt"]
        if own and (place := layout.place(own[-1].file, own[-1].line)):
            found[name] = _Declaration(call.source, place)
    return found


def _modelled_declarations(model: Model, layout: Layout) -> dict[str, _Declaration]:
    found = {}
    for name, target in model.targets.items():
        outermost = (target.site.command, *target.site.callers)[-1]
        found[name] = _Declaration(layout.measured(target.directory.source), Place.of(outermost))
    return found
