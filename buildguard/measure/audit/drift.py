"""Tells drift from waste: what only the first re-run of CMake changes, the user's world changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping

from buildguard.common.phrases import counted
from buildguard.measure.blame.differences import difference_of
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.roots import Root
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.results.causes import CauseKind, StepKind, compiles_in
from buildguard.results.reports import Scenario

_MOST_BLAMED = 200
_MOST_LINES = 5
_MOST_COLUMNS = 200

RootsByStep = Mapping[Edge, Collection[Root]]


def doubtful_roots(first: RootsByStep, blame: Callable[[Root], Blamed]) -> set[Root]:
    """Those that have to happen twice to count as waste."""

    def is_doubtful(root: Root) -> bool:
        if root.kind == CauseKind.SAME_BYTES:
            return not blame(root).finding
        return root.kind.is_real_change

    return set(filter(is_doubtful, set[Root]().union(*first.values())))


def drift_in(first: RootsByStep, second: RootsByStep, blame: Callable[[Root], Blamed]) -> set[Root]:
    again = {_subject(edge, root) for edge, root in _pairs(second)}
    recurring = {root for edge, root in _pairs(first) if _subject(edge, root) in again}
    only_first = doubtful_roots(first, blame) - recurring
    once = sorted(only_first, key=lambda root: (root.path, root.added))
    # A project whose second configure differs from its first wastes a build in every new folder.
    settling = {root for root in once[:_MOST_BLAMED] if blame(root).is_of_second_configure}
    return set(once) - settling


def _pairs(by_step: RootsByStep) -> Iterator[tuple[Edge, Root]]:
    return ((edge, root) for edge, roots in by_step.items() for root in roots)


def _subject(edge: Edge, root: Root) -> tuple[CauseKind, str]:
    return root.kind, root.path or edge.output


def worse(first: Scenario, second: Scenario) -> Scenario:
    """Of equals the second, where no drift is mixed into a difference."""
    return max(second, first, key=lambda each: (compiles_in(each.wasted), len(each.wasted)))


def describe(drift: set[Root], first: RootsByStep, layout: Layout) -> list[str]:
    compiles = Counter(root for edge, root in _pairs(first) if edge.kind == StepKind.COMPILE)
    ranked = sorted(drift, key=lambda root: (-compiles[root], root.path, root.added))
    lines = [
        f"{_what(root, layout)}, for {counted(compiles[root], 'compile')}"
        for root in ranked[:_MOST_LINES]
    ]
    if len(ranked) > _MOST_LINES:
        lines.append("and more; the environment or the sources have changed")
    return lines


def _what(root: Root, layout: Layout) -> str:
    subject = layout.show(root.path) if root.path else "a command line"
    if root.kind == CauseKind.SAME_BYTES:
        return f"{subject} got a new timestamp in one run of CMake, and not in the next"
    text = f"{subject} differs from the last configure"
    difference = layout.show_text(" ".join(difference_of(root)))[:_MOST_COLUMNS]
    return f"{text} ({difference})" if difference else text
