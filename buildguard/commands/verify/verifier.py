"""Measures, rewrites what was measured, and measures again, until nothing improves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.source_tree import lies_in
from buildguard.commands.audit.request import Request
from buildguard.commands.fix_choice import Choice
from buildguard.commands.verify import checks
from buildguard.commands.verify.benches import Bench
from buildguard.commands.verify.checks import Comparison, Outcome
from buildguard.commands.verify.novelty import choose_new_faults
from buildguard.commands.verify.trial import Probe, Trial, Version
from buildguard.common import paths
from buildguard.common.phrases import counted
from buildguard.common.progress import Progress
from buildguard.fixes.applied import Applied, Key
from buildguard.fixes.planner import Plan, Unfixed
from buildguard.fixes.text.patch import line_before
from buildguard.linter.fault import MakeOutput
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.measure.labs.runner import BuildFailed
from buildguard.results.findings import Finding
from buildguard.results.fix_report import Verification
from buildguard.results.reports import ScenarioKind
from buildguard.syntax.source import encode


def _without_log(failure: str) -> str:
    return failure.partition(". Its log")[0]


def _probes_for(plan: Plan) -> list[Probe]:
    return list(dict.fromkeys(filter(None, map(checks.probe_for, plan.applied))))


def _texts_of(plan: Plan) -> dict[str, bytes]:
    return {change.path: change.new for change in plan.changes}


class Verifier:
    def __init__(
        self,
        choice: Choice,
        bench: Bench,
        request: Request,
        edits: Sequence[str],
        progress: Progress,
    ) -> None:
        planner = choice.planner
        self._planner = planner
        self._choice = choice
        self._request = request
        self._bench = bench
        self._progress = progress
        self._unchanged = Version({}, edits, _probes_for(choice.plan()))
        self._original = self._build_original()
        self._comparison = Comparison(self._original, planner.start.found.projects[0].model)
        self._varying: set[str] | None = None  # what differs between two builds of the original
        self._last: tuple[Mapping[str, bytes], Trial] = ({}, self._original)

    def plan(self) -> Plan:
        """A rewrite that fails gives way to the next method for its finding, or is dropped."""
        planner = self._planner
        planner.refuted = set(map(Key.of, self._original.verdicts.refuted))
        planner.learn(self._original.verdicts.facts)
        report = self._original.verdicts.report
        choose_new_faults(self._choice, report, self._request, self._progress)
        plan = self._choice.plan()
        while plan.applied and self._learns_from(plan):
            plan = self._choice.plan()
        self._record_results(plan)
        return plan

    # Builds

    def _build_original(self) -> Trial:
        self._progress.say("Measuring the original")
        return self._bench.trial(self._unchanged, self._progress)

    def _trial_of(self, plan: Plan) -> Trial:
        texts = _texts_of(plan)
        if not texts:
            return self._original
        if texts != self._last[0]:
            self._progress.say(f"Measuring with {counted(len(plan.applied), 'rewrite')}")
            never_restored = set[str]().union(*self._original.stale.values())
            version = Version(texts, self._unchanged.edits, _probes_for(plan), never_restored)
            self._last = texts, self._bench.trial(version, self._progress)
        return self._last[1]

    # Judging

    def _learns_from(self, plan: Plan) -> bool:
        """Whether the builds give a reason to plan again: a failed rewrite, or a further fault."""
        faults = self._comparison.needless(self._tested(plan), self._planner.start.found.facts)
        if not faults:
            outcome = self._correctness(plan)
            if not outcome.failed:
                # One fault may hide another, whose repair is what the first still needs.
                if self._planner.learn(self._trial_of(plan).verdicts.facts):
                    return True
                outcome = self._benefit(plan)
            faults = self._bisect(plan, outcome.unplaced) if outcome.unplaced else outcome.faults
        for applied, reason in faults.items():
            self._reject(applied, reason)
        return bool(faults)

    def _correctness(self, plan: Plan) -> Outcome:
        try:
            trial = self._trial_of(plan)
        except BuildFailed as error:
            return Outcome(unplaced=f"with it, {error}")
        confined = [each for applied in plan.applied for each in applied.rewrite.confinements]
        different = self._comparison.differences(trial, confined) - _texts_of(plan).keys()
        if different and (different := different - self._varying_files(different)):
            return self._comparison.blame_differences(plan.applied, different)
        return self._comparison.staleness(trial, self._tested(plan))

    def _benefit(self, plan: Plan) -> Outcome:
        trial = self._trial_of(plan)
        waste = self._comparison.waste_left(trial, self._tested(plan))
        return waste if waste.failed else self._comparison.traded(trial)

    def _varying_files(self, different: set[str]) -> set[str]:
        if self._varying is None:
            shown = self._comparison.show(different)
            self._progress.say(f"{shown}: differs, so seeing whether it does in the original too")
            again = self._build_original()
            self._varying = self._comparison.differences(again)
            self._varying |= self._comparison.other_objects(again)
        return self._varying

    def _bisect(self, plan: Plan, reason: str) -> dict[Applied, str]:
        """The first rewrite with which the ones before it start to fail.

        Those that add a dependency come first, as the others may count on them.
        """
        suspects = sorted(plan.applied, key=lambda applied: not applied.ends_staleness)
        good, bad = 0, len(suspects)
        while bad - good > 1:
            middle = (good + bad) // 2
            keys = {applied.key for applied in suspects[:middle]}
            if failure := self._unplaced_failure(self._choice.plan(only=keys.__contains__)):
                bad = middle
                reason = failure
            else:
                good = middle
        return {suspects[bad - 1]: reason}

    def _unplaced_failure(self, plan: Plan) -> str:
        outcome = self._correctness(plan)
        return outcome.unplaced if outcome.failed else self._benefit(plan).unplaced

    def _reject(self, applied: Applied, reason: str) -> None:
        place = applied.finding.place
        path = paths.relative(place.path, self._planner.scope)
        self._progress.say(f"Dropping the rewrite of {path}:{place.line}: {_without_log(reason)}")
        self._planner.rejections.add(applied, f"the rewrite failed verification: {reason}")

    # What this configuration runs

    def _tested(self, plan: Plan) -> list[Applied]:
        return list(filter(self._has_run, plan.applied))

    def _has_run(self, applied: Applied) -> bool:
        fault = applied.fault
        # One such rewrite serves all arms of a condition, and its file is missing in any case.
        steps = [repair.job.site for repair in fault.repairs if isinstance(repair, MakeOutput)]
        if all(map(self._is_missing_from_trace, steps or [fault.site])):
            return False
        outputs = applied.rewrite.outputs
        has_repeated = not self._original.verdicts.wasted_steps.isdisjoint(outputs)
        return bool(steps or has_repeated or not outputs or self._comparison.outputs_of(applied))

    def _is_missing_from_trace(self, site: Site) -> bool:
        command = site.traced_command
        source = command.source
        # An earlier rewrite of its file may have moved the command.
        old = self._planner.start.found.tree.content(source.path)
        line = line_before(old, encode(source.text), command.line)
        lines_run = self._original.first_build.lines_run
        return bool(lines_run) and (source.path, line) not in lines_run

    # The result

    def _record_results(self, plan: Plan) -> None:
        trial = self._trial_of(plan)
        for applied in plan.applied:
            applied.verdict = self._verdict(applied)
        plan.left = self._left(plan, trial)
        plan.gains = self._gains(trial)
        plan.skipped = [*trial.verdicts.report.skipped]

    def _verdict(self, applied: Applied) -> Verification:
        if not self._has_run(applied):
            return Verification.NEVER_RAN
        if applied.rewrite.confinements:
            products = self._original.first_build.products.values()
            has_objects = any(product.digest for product in products)
            return Verification.SAME_OBJECTS if has_objects else Verification.OBJECTS_UNSEEN
        return Verification.NOT_RENEWED if applied.ends_waste else Verification.STILL_MADE

    def _left(self, plan: Plan, trial: Trial) -> list[Unfixed]:
        """As the last audit has them, so that no fault goes silent which the linter cannot see."""
        named = self._planner.start.found.named
        reasons = {line_of(finding.place): "" for finding, _ in plan.left}
        reasons |= {line_of(finding.place): reason for finding, reason in plan.left if reason}

        def is_wanted(finding: Finding) -> bool:
            is_named = any(lies_in(place.path, named) for place in finding.places)
            return is_named or line_of(finding.place) in reasons

        def reason_for(finding: Finding) -> str:
            return next(filter(None, (reasons.get(line_of(each)) for each in finding.places)), "")

        wanted = filter(is_wanted, trial.verdicts.standing)
        return [Unfixed(finding, reason_for(finding)) for finding in wanted]

    def _gains(self, trial: Trial) -> list[str]:
        gains = []
        for scenario, before in self._original.verdicts.costs.items():
            after = trial.verdicts.costs.get(scenario)
            if after and (before.steps or after.steps or scenario == ScenarioKind.RECONFIGURE):
                gains.append(checks.describe_gain(scenario, before, after))
        missed_before, missed_after = map(_missed_rebuilds, (self._original, trial))
        if missed_before or missed_after:
            gains.append(f"missed rebuilds: {missed_before:,} → {missed_after:,}")
        return gains


def _missed_rebuilds(trial: Trial) -> int:
    return sum(finding.is_missed_rebuild for finding in trial.verdicts.standing)
