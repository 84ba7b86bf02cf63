"""Folds the roots of wasted steps into causes, one for each line."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from buildguard.measure.blame.culprits import Blamed, difference_of
from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.results.causes import Cause, Step, StepKind, costliest_first
from buildguard.results.findings import Place

_MOST_PLACES = 20


def step_of(edge: Edge, layout: Layout, seconds: float | None, wasted: bool) -> Step:
    assert edge.kind in (StepKind.COMPILE, StepKind.LINK, StepKind.CUSTOM)
    return Step(edge.kind, edge.target, layout.show(edge.output), seconds, wasted)


def _unique(places: list[Place], first: Place | None) -> list[Place]:
    seen: dict[tuple[str, int], Place] = {}
    for place in places:
        if not first or line_of(place) != line_of(first):
            seen.setdefault(line_of(place), place)
    return list(seen.values())[:_MOST_PLACES]


def fold(
    waste: Mapping[Step, Collection[Root]], blame: Callable[[Root], Blamed], layout: Layout
) -> list[Cause]:
    causes: dict[object, Cause] = {}
    cause_of: dict[Root, Cause] = {}
    roots = {root for roots in waste.values() for root in roots}
    # Of one line's roots, one whose content changed says most.
    for root in sorted(
        roots,
        key=lambda root: (not root.kind.is_real_change, root.path, root.added, root.step),
    ):
        blamed = blame(root)
        place = blamed.places[0].labelled("") if blamed.places else None
        key = line_of(place) if place else root.kind
        if key not in causes:
            difference = layout.show_text("\n".join(difference_of(root)))
            causes[key] = Cause(root.kind, place, difference=difference, remark=blamed.remark)
        cause = cause_of[root] = causes[key]
        cause.finding = cause.finding or blamed.finding
        cause.stack = _unique(cause.stack + blamed.places[1:], place)
        cause.candidates = _unique(cause.candidates + blamed.candidates, place)
        cause.files += [layout.show(root.path)] if root.path else []
    for step, own in waste.items():
        responsible = {cause_of[root] for root in own}
        for cause in responsible:
            cause.steps.append(step)
            if len(responsible) == 1:
                cause.alone.append(step)
    for cause in causes.values():
        cause.files = list(dict.fromkeys(cause.files))
    return costliest_first(causes.values())
