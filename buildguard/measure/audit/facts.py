"""An audit's faults as facts, from which the linter's model can work out repairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from buildguard.analysis.model.facts import BuildStep, CommandText, Fact, FactKind
from buildguard.measure.audit.missed.check import MissedRebuilds
from buildguard.measure.audit.missed.misses import MissKind
from buildguard.measure.audit.waste import JudgedRound
from buildguard.measure.blame.macros import changed_macros
from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.findings import Place, Role

_OF_MISSES = {
    MissKind.INPUT: FactKind.READS,
    MissKind.EXTERNAL_SOURCE: FactKind.READS,
    MissKind.CONFIGURE_INPUT: FactKind.READS,
    MissKind.OUTPUT: FactKind.WRITES,
    MissKind.ORDER: FactKind.RACES,
}


class PlacedFact(NamedTuple):
    fact: Fact
    place: Place  # where the audit reports it


def _step(edge: Edge, layout: Layout) -> BuildStep:
    source = edge.inputs[0] if edge.kind == StepKind.COMPILE and edge.inputs else ""
    return BuildStep(
        edge.kind,
        edge.target,
        layout.in_model(edge.output),
        source=source and layout.in_model(source),
        is_targets_own=edge.always,
    )


def _command_at(place: Place, layout: Layout) -> CommandText | None:
    command = layout.command_at(layout.measured(place.path), place.line)
    return CommandText(place.path, command.text) if command else None


def of_misses(missed: MissedRebuilds, linted: LintKnowledge) -> Iterator[PlacedFact]:
    layout = linted.layout
    for miss in missed.misses:
        stack = missed.lines.of(miss)
        edge = miss.culprit if isinstance(miss.culprit, Edge) else None
        is_inner = edge and linted.is_inner(edge.output)  # the model has only the outer build
        if miss.kind not in _OF_MISSES or not stack or is_inner:
            continue
        fact = Fact(
            _OF_MISSES[miss.kind],
            layout.in_model(miss.path),
            _command_at(stack[0], layout),
            step=_step(edge, layout) if edge else None,
            maker=miss.other.target if miss.other else "",
        )
        yield PlacedFact(fact, stack[0])


def of_waste(rounds: Iterable[JudgedRound]) -> Iterator[PlacedFact]:
    for judged in rounds:
        roots = {root for own in judged.waste.values() for root in own}
        for root in sorted(roots, key=lambda root: (root.path, root.step, root.added)):
            yield from _of_root(judged, root)


def _of_root(judged: JudgedRound, root: Root) -> Iterator[PlacedFact]:
    layout = judged.layout
    edge = judged.round.graph.producer.get(root.step)
    places = judged.blame(root).places
    if not places or (edge and judged.linted.is_inner(edge.output)):
        return
    culprit, *others = places
    writers = [place for place in others if place.role is Role.OTHER_WRITER]
    step = _step(edge, layout) if edge else None
    for fact in _unplaced_facts(root, edge, layout):
        for place in (culprit, *writers):
            yield PlacedFact(replace(fact, command=_command_at(place, layout), step=step), culprit)


def _unplaced_facts(root: Root, edge: Edge | None, layout: Layout) -> Iterator[Fact]:
    path = root.path and layout.in_model(root.path)
    if root.kind.is_real_change:
        if macros := changed_macros([root]):
            yield Fact(FactKind.VARIES, path, command=None, macros=macros.names)
    elif root.kind == CauseKind.MISSING_OUTPUT:
        yield Fact(FactKind.NEVER_MAKES, path, command=None)
    elif root.kind == CauseKind.UNREAD_INPUT and edge:
        # The step may run for it, as long as it leaves its outputs alone.
        for output in edge.outputs:
            yield Fact(FactKind.RENEWS, layout.in_model(output), command=None)
    elif root.change and root.change.same_bytes:
        yield Fact(FactKind.RENEWS, path, command=None)
