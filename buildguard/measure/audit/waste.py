"""Which steps of a round were needless, by the rule of its scenario."""

from __future__ import annotations

from collections.abc import Callable, Set
from functools import cache, cached_property

from buildguard.measure.blame.causes import fold, step_of
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.blame.explanation import Explanation
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.macros import changed_macros
from buildguard.measure.blame.roots import Root, root_of
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.lint_knowledge import Line, line_of
from buildguard.results.causes import StepKind
from buildguard.results.reports import Scenario


class Judged:
    def __init__(self, measured: Round, blame: Blame, after_commit: bool = False) -> None:
        self.round, self.layout, self.linted = measured, blame.layout, blame.linted
        has_custom = any(edge.kind == StepKind.CUSTOM and not edge.always for edge in measured.runs)
        symbolic = (
            blame.traced(measured.traces[-1]).symbolic if has_custom and measured.traces else set()
        )
        self.explanation = Explanation(measured, symbolic)
        self.blame: Callable[[Root], Blamed] = cache(
            lambda root: blame.of(root, measured.graph, measured.traces, after_commit)
        )

    def line_of(self, root: Root) -> Line | str:
        places = self.blame(root).places
        return line_of(places[0]) if places else root.path

    @cached_property
    def roots(self) -> dict[Edge, frozenset[Root]]:
        """In the order of the build. Worked out from the files, so ask before the next round."""
        order = sorted(
            (edge for edge in self.round.runs if edge.kind in STEP_KINDS),
            key=self.round.runs.__getitem__,
        )
        return {edge: self.explanation.of_edge(edge) for edge in order}

    def scenario(
        self,
        name: str,
        is_useful: Callable[[Edge], bool] = lambda edge: False,
        drift: Set[Root] = frozenset(),
    ) -> Scenario:
        """The steps that only `drift` explains are no part of the scenario."""
        roots = {edge: own - drift for edge, own in self.roots.items() if not own or own - drift}
        order = list(roots)
        # A step that is meant to run on every build is waste only if it makes others run.
        meant = {
            edge
            for edge in order
            if edge.kind == StepKind.CUSTOM and all(root.deliberate for root in roots[edge])
        }
        waste = {edge: roots[edge] for edge in order if edge not in meant and not is_useful(edge)}
        by_step: dict[str, set[Root]] = {}
        for root in {root for own in waste.values() for root in own}:
            by_step.setdefault(root.step, set()).add(root)
        for edge in meant:
            if guilty := frozenset(
                other for root in roots[edge] for other in by_step.get(root.step, ())
            ):
                waste[edge] = guilty
        steps = {
            edge: step_of(edge, self.layout, self.round.runs[edge].seconds, edge in waste)
            for edge in order
        }
        causes = fold(
            {steps[edge]: waste[edge] for edge in order if edge in waste}, self.blame, self.layout
        )
        return Scenario(name, list(steps.values()), causes)

    def changed_something(self, edge: Edge) -> bool:
        """After a commit: whether a step had new input and, for a compile, a new result."""
        explanation = self.explanation
        roots, changes = explanation.of_edge(edge), explanation.changes
        if not any(root.kind.is_real_change for root in roots):
            return False
        inputs = [changes[path] for path in explanation.triggers.get(edge, ()) if path in changes]
        if edge.kind == StepKind.COMPILE:
            if edge.output not in changes or changes[edge.output].same_bytes:
                return False
            macros = changed_macros(
                filter(None, [explanation.command_changed(edge), *map(root_of, inputs)])
            )
            # Only a compile that recorded its headers has shown all that it reads.
            return (
                macros is None
                or not edge.headers
                or edge.is_precompiled_header
                or macros.reach(edge.reads)
            )
        return bool(explanation.command_changed(edge)) or any(
            not change.same_bytes for change in inputs
        )

    def follows_from(self, edited: str, recurring: set[Line | str]) -> Callable[[Edge], bool]:
        """Beyond the graph, an edit also reaches what a script or the configure really makes from it."""
        reached = consequences(self.round.graph, {edited: True})
        # No graph shows what becomes of the products of an external project.
        is_external = any(self.linted.is_inner(edge.output) for edge in reached.possible)

        def is_news(root: Root) -> bool:
            may_follow = is_external or root.kind.is_real_change
            return root.path == edited or (may_follow and self.line_of(root) not in recurring)

        return lambda edge: edge in reached or any(map(is_news, self.explanation.of_edge(edge)))
