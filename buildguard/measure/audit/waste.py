"""Which steps of a round were needless, by the rule of its scenario."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from functools import cache, cached_property

from buildguard.measure.blame.causes import fold, step_of
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.blame.explanation import Explanation
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.macros import changed_macros
from buildguard.measure.blame.roots import Root, root_of
from buildguard.measure.buildsystem.build_tool import in_build_order
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge
from buildguard.measure.evidence.accesses import Write
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.lint_knowledge import Line, line_of
from buildguard.measure.evidence.snapshot import Change
from buildguard.results.causes import StepKind
from buildguard.results.reports import Scenario

Roots = frozenset[Root]


class JudgedRound:
    def __init__(self, measured: Round, blame: Blame, after_commit: bool = False) -> None:
        self.round = measured
        self.layout = blame.layout
        self.linted = blame.linted
        self.waste: Mapping[Edge, Roots] = {}  # once `scenario` has judged it
        self._linked_anew: dict[Edge, bool] = {}
        self.explanation = Explanation(measured, _symbolic_outputs(measured, blame))
        self.blame: Callable[[Root], Blamed] = cache(
            lambda root: blame.of(
                root, measured.graph, measured.traces, self._writes_behind(root), after_commit
            )
        )

    def _writes_behind(self, root: Root) -> list[Write]:
        return self.round.writes_to(root.path) if root.change else []

    @cached_property
    def roots(self) -> dict[Edge, Roots]:
        """In the order of the build. Worked out from the files, so ask before the next round."""
        steps = [edge for edge in in_build_order(self.round.runs) if edge.kind in STEP_KINDS]
        return {edge: self.explanation.of_edge(edge) for edge in steps}

    def scenario(
        self,
        name: str,
        is_useful: Callable[[Edge], bool] = lambda edge: False,
        drift: Set[Root] = frozenset(),
        avoidable: Mapping[Edge, Roots] | None = None,
    ) -> Scenario:
        """The steps that only `drift` explains are no part of the scenario.

        `avoidable` steps are waste although `is_useful` holds, for the roots given there.
        """
        roots = {edge: own - drift for edge, own in self.roots.items() if not own or own - drift}
        waste = {**(avoidable or {}), **_waste_among(roots, is_useful)}
        self.waste = waste
        steps = []
        wasted_steps = {}
        for edge in roots:
            step = step_of(edge, self.layout, self.round.runs[edge].seconds, wasted=edge in waste)
            steps.append(step)
            if step.wasted:
                wasted_steps[step] = waste[edge]
        return Scenario(name, steps, causes=fold(wasted_steps, self.blame, self.layout))

    def changed_something(self, edge: Edge) -> bool:
        """After a commit: whether a step had new input and, for a compile, a new result."""
        explanation = self.explanation
        if not any(root.kind.is_real_change for root in explanation.of_edge(edge)):
            return False
        triggers = explanation.triggers.get(edge, ())
        inputs = [explanation.changes[path] for path in triggers if path in explanation.changes]
        if edge.kind == StepKind.COMPILE:
            return self._has_new_object(edge, inputs)
        if explanation.command_changed(edge):
            return True
        return any(not change.same_bytes or self._is_linked_anew(change.path) for change in inputs)

    def _is_linked_anew(self, path: str) -> bool:
        """An overlay spares most links, so a library may keep its bytes despite new objects."""
        maker = self.round.graph.producer.get(path)
        if not maker or maker.kind not in (StepKind.LINK, StepKind.HELPER):
            return False
        if maker not in self._linked_anew:
            self._linked_anew[maker] = False  # ends a cycle
            self._linked_anew[maker] = maker in self.round.runs and self.changed_something(maker)
        return self._linked_anew[maker]

    def _has_new_object(self, edge: Edge, inputs: list[Change]) -> bool:
        result = self.explanation.changes.get(edge.output)
        if not result or result.same_bytes:
            return False
        command = self.explanation.command_changed(edge)
        macros = changed_macros(filter(None, [command, *map(root_of, inputs)]))
        # Only a compile that recorded its headers has shown all that it reads.
        if macros is None or not edge.headers or edge.is_precompiled_header:
            return True
        return macros.reach(edge.reads)

    def follows_from(self, edited: str, recurring: Set[Line]) -> Callable[[Edge], bool]:
        """Beyond the graph, an edit reaches what a script or the configure really makes from it.

        `recurring` are the lines that cause waste without any edit.
        """
        reached = consequences(self.round.graph, {edited: True})
        # No graph shows what becomes of the products of an external project.
        is_external = any(self.linted.is_inner(edge.output) for edge in reached.possible)

        def is_news(root: Root) -> bool:
            if root.path == edited:
                return True
            if not (is_external or root.kind.is_real_change):
                return False
            culprit = self.blame(root).culprit
            return not culprit or line_of(culprit) not in recurring

        return lambda edge: edge in reached or any(map(is_news, self.explanation.of_edge(edge)))


def _symbolic_outputs(measured: Round, blame: Blame) -> set[str]:
    """A trace is dear to index, so only if a step ran that may have such an output."""
    has_custom = any(edge.kind == StepKind.CUSTOM and not edge.always for edge in measured.runs)
    if has_custom and measured.traces:
        return blame.traced(measured.traces[-1]).symbolic
    return set()


def _waste_among(
    steps: Mapping[Edge, Roots], is_useful: Callable[[Edge], bool]
) -> dict[Edge, Roots]:
    waste = {}
    meant = {}
    for edge, roots in steps.items():
        if edge.kind == StepKind.CUSTOM and all(root.deliberate for root in roots):
            meant[edge] = roots
        elif not is_useful(edge):
            waste[edge] = roots
    # A step that is meant to run on every build is waste only if it makes others run.
    wasteful_roots = _by_step(set[Root]().union(*waste.values()))
    for edge, roots in meant.items():
        if guilty := [other for root in roots for other in wasteful_roots.get(root.step, ())]:
            waste[edge] = frozenset(guilty)
    return waste


def _by_step(roots: set[Root]) -> dict[str, list[Root]]:
    by_step: dict[str, list[Root]] = {}
    for root in roots:
        by_step.setdefault(root.step, []).append(root)
    return by_step
