"""Folds the roots of wasted steps into causes, one for each line."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from buildguard.measure.blame.differences import difference_of
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import Line, line_of
from buildguard.results.causes import (
    MOST_OTHER_LINES,
    Cause,
    CauseKind,
    Step,
    StepKind,
    costliest_first,
)
from buildguard.results.findings import Check, Place

_CODE_STEPS = (StepKind.COMPILE, StepKind.LINK)

CauseKey = Line | CauseKind


def cause_key(place: Place | None, kind: CauseKind) -> CauseKey:
    """What makes two causes the same: their line, or else their kind."""
    return line_of(place) if place else kind


def step_of(edge: Edge, layout: Layout, seconds: float | None, wasted: bool) -> Step:
    assert edge.kind in STEP_KINDS
    output = layout.show(edge.output)
    return Step(edge.kind, edge.target, output, seconds, wasted, source_file_of(edge, layout))


def source_file_of(edge: Edge, layout: Layout) -> str:
    is_compile = edge.kind == StepKind.COMPILE and edge.inputs
    return layout.show(edge.inputs[0]) if is_compile else ""


def fold(
    waste: Mapping[Step, Collection[Root]], blame: Callable[[Root], Blamed], layout: Layout
) -> list[Cause]:
    causes: dict[CauseKey, Cause] = {}
    cause_of: dict[Root, Cause] = {}
    for root in sorted(set[Root]().union(*waste.values()), key=_most_telling_first):
        blamed = blame(root)
        key = cause_key(blamed.culprit, root.kind)
        if key not in causes:
            causes[key] = _new_cause(root, blamed, layout)
        cause_of[root] = causes[key]
        _add_root(causes[key], root, blamed, layout)
    for step, roots in waste.items():
        _charge(step, {cause_of[root] for root in roots})
    for cause in causes.values():
        cause.files = list(dict.fromkeys(cause.files))
        if all(step.kind not in _CODE_STEPS for step in cause.steps) and cause.runs_cmake:
            cause.check = Check.CONFIGURE_STEPS
    return costliest_first(causes.values())


def _most_telling_first(root: Root) -> tuple[bool, str, tuple[str, ...], str]:
    """Of one line's roots, one whose content changed says most."""
    return not root.kind.is_real_change, root.path, root.added, root.step


def _new_cause(root: Root, blamed: Blamed, layout: Layout) -> Cause:
    return Cause(
        root.kind,
        place=blamed.culprit.labelled("") if blamed.culprit else None,
        difference=layout.show_text("\n".join(difference_of(root))),
        remark=blamed.remark.value,
        check=root.check,
    )


def _add_root(cause: Cause, root: Root, blamed: Blamed, layout: Layout) -> None:
    cause.finding = cause.finding or blamed.finding
    cause.writer = cause.writer or blamed.writer
    cause.stack = _one_per_line(cause.stack + blamed.places[1:], without=cause.place)
    cause.candidates = _one_per_line(cause.candidates + blamed.candidates, without=cause.place)
    if root.path:
        cause.files.append(layout.show(root.path))


def _one_per_line(places: list[Place], without: Place | None) -> list[Place]:
    by_line: dict[Line, Place] = {}
    for place in places:
        by_line.setdefault(line_of(place), place)
    if without:
        by_line.pop(line_of(without), None)
    return list(by_line.values())[:MOST_OTHER_LINES]


def _charge(step: Step, responsible: set[Cause]) -> None:
    for cause in responsible:
        cause.steps.append(step)
        if len(responsible) == 1:
            cause.alone.append(step)
