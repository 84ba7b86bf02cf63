"""Which of one project's findings pass the filter, however the rewrites move them about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from buildguard.commands.base_commit import lint_base
from buildguard.commands.baselines import mark_new_findings
from buildguard.commands.cache import Cache
from buildguard.commands.fix_filter import Filter
from buildguard.common.phrases import counted
from buildguard.fixes.applied import Key
from buildguard.fixes.planner import Plan, Planner
from buildguard.linter.diagnosis import diagnose
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.results.findings import Finding


class Choice:
    """A finding that only a rewrite brings to light is chosen, if its rule is."""

    def __init__(self, planner: Planner, asked: Filter) -> None:
        self.planner = planner
        self.filter = asked
        self._chosen: set[Key] = set()
        # By rule, file and each subject, since a neighbour's rewrite may take away the first.
        self._passed_over: set[tuple[str, str, str]] = set()

    @classmethod
    def as_lint_does(cls, planner: Planner, asked: Filter, root: str, cache: Cache) -> Choice:
        choice = cls(planner, asked)
        if not asked.is_set:
            return choice
        found = planner.start.found
        linted = [item.finding for item in diagnose(found, asked.select, asked.ignore).standing]
        earlier = lint_base(found, asked.base, root, cache) if asked.base else asked.baseline
        if earlier:
            mark_new_findings(linted, root, earlier)
        chosen = (each for each in linted if each.new or not earlier)
        choice._choose(chosen, among=choice._planned())
        return choice

    def add_measured(self, audited: Sequence[Finding]) -> None:
        """Of an audit's findings, those that are marked as new are chosen too."""
        new = [finding for finding in audited if finding.new]
        new_lines = {line_of(place) for finding in new for place in finding.places}
        # From what was measured, the planner has made findings of its own, on the same lines.
        measured = [each for each in self._planned() if self.admits(Key.of(each))]
        new += [each for each in measured if line_of(each.place) in new_lines]
        self._choose(new, among=[*audited, *measured])

    def _planned(self) -> list[Finding]:
        return [item.finding for item in self.planner.start.items]

    def _choose(self, chosen: Iterable[Finding], among: Iterable[Finding]) -> None:
        self._chosen.update(map(Key.of, chosen))
        for finding in among:
            if Key.of(finding) not in self._chosen:
                for subject in finding.subjects or [""]:
                    self._passed_over.add((finding.rule, finding.place.path, subject))

    def admits(self, key: Key) -> bool:
        is_passed_over = (key.rule, key.path, key.first_subject) in self._passed_over
        return self.filter.has_rule(key.rule) and (key in self._chosen or not is_passed_over)

    def plan(self, only: Callable[[Key], bool] = lambda key: True) -> Plan:
        """Its `left` still has the findings that are not chosen."""
        return self.planner.plan(only=lambda key: self.admits(key) and only(key))

    def drop_others(self, plan: Plan) -> None:
        """So that they fail no run, though the output still counts them."""
        left = [each for each in plan.left if self.admits(Key.of(each.finding))]
        if others := len(plan.left) - len(left):
            plan.skipped.append(f"fixes for {counted(others, 'finding')} {self._why_not_chosen()}")
        plan.left = left

    def _why_not_chosen(self) -> str:
        reasons = []
        if self.filter.select or self.filter.ignore:
            reasons.append("of other rules")
        if self.filter.compared_with:
            reasons.append(f"not known to be new since {self.filter.compared_with}")
        return " or ".join(reasons)
