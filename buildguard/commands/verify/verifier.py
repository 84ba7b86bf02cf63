"""Builds the original and the rewritten project, and drops rewrites until the checks pass."""

from __future__ import annotations

import os
from collections.abc import Sequence

from buildguard.commands.audit.request import project_folder
from buildguard.commands.audit.scratch_copy import scripts_of
from buildguard.commands.verify import checks
from buildguard.commands.verify.checks import Outcome
from buildguard.commands.verify.original import Original
from buildguard.commands.verify.trial import Bench, Cost, Trial
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import counted
from buildguard.common.progress import Progress
from buildguard.fixes.planner import Applied, Plan, Planner
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.runner import BuildFailed
from buildguard.measure.sandbox.scratch import scratch_folder
from buildguard.results.fix_report import Verification
from buildguard.results.reports import ScenarioKind


def verify(planner: Planner, options: BuildOptions, progress: Progress) -> Plan:
    """A rewrite that fails gives way to the next method for its finding, or is dropped."""
    plan = planner.plan()
    if not plan.applied:
        return plan
    if os.name != "posix":
        raise BuildguardError("--verify needs a POSIX system")
    project_folder(planner.scope)  # raises if there is no project to build
    found = planner.start.found
    with scratch_folder() as scratch:
        options = options.completed(found.config)
        bench = Bench(scratch.folder, planner.scope, scripts_of(found, options), options, progress)
        verifier = _Verifier(planner, bench, plan)
        while plan.applied and (faults := verifier.rejections_of(plan)):
            for applied, reason in faults.items():
                verifier.reject(applied, reason)
            plan = planner.plan()
        verifier.record_results(plan)
        return plan


def _without_log(failure: str) -> str:
    return failure.partition(". Its log")[0]


class _Verifier:
    def __init__(self, planner: Planner, bench: Bench, first_plan: Plan) -> None:
        self.planner = planner
        self.bench = bench
        self.progress = bench.progress
        self.varying: set[str] | None = None  # what differs between two builds of the original
        self.costs: dict[ScenarioKind, Cost] = {}  # with the rewrites that were measured last
        self.original_build = self._measure_original(first_plan)

    def _build_original(self) -> Trial:
        self.progress.say("Building the original")
        return self.bench.build({})

    def _build(self, plan: Plan) -> Trial:
        self.progress.say(f"Building with {counted(len(plan.applied), 'rewrite')}")
        return self.bench.build({change.path: change.new for change in plan.changes})

    def _measure_original(self, plan: Plan) -> Original:
        trial = self._build_original()
        trial.repeat()
        outputs = [path for applied in plan.applied for path in applied.rewrite.outputs]
        spoiled = trial.spoil(trial.files_for(outputs))
        try:
            trial.reconfigure()
        except BuildFailed as error:
            self.progress.say(f"With spoiled outputs, {_without_log(str(error))}")
        return Original(trial, self.planner.start.found.tree, trial.still_spoiled(spoiled))

    def rejections_of(self, plan: Plan) -> dict[Applied, str]:
        """The rewrites to drop next, each with the reason."""
        if needless := checks.needless(self.original_build, plan.applied):
            return needless
        outcome = self._judge(plan)
        if outcome.unplaced:
            return self._bisect(plan.applied, outcome.unplaced)
        return outcome.faults

    def _judge(self, plan: Plan) -> Outcome:
        try:
            return self._run_checks(plan)
        except BuildFailed as error:
            return Outcome(unplaced=f"with it, {error}")

    def _run_checks(self, plan: Plan) -> Outcome:
        """Correctness comes first: the bytes, and only then the waste."""
        original_build = self.original_build
        trial = self._build(plan)
        different = checks.differences(original_build, trial)
        if different and self.varying is None:
            self.varying = set()  # so that a build that fails is not tried again
            self.varying = self._varying_files(different)
            if different <= self.varying:
                # That second build took the trial's place on disk.
                return self._run_checks(plan)
        different.difference_update(self.varying or ())
        if different:
            return checks.blame_differences(original_build, trial, plan.applied, different)

        tested = list(filter(original_build.has_run, plan.applied))
        trial.repeat()
        self.costs = trial.costs
        waste = checks.waste_left(original_build, trial, tested)
        return waste if waste.failed else checks.staleness(original_build, trial, tested)

    def _varying_files(self, different: set[str]) -> set[str]:
        shown = self.original_build.show(different)
        self.progress.say(f"{shown}: differs, so seeing whether it does in the original too")
        return checks.differences(self.original_build, self._build_original())

    def _bisect(self, suspects: Sequence[Applied], reason: str) -> dict[Applied, str]:
        """The first rewrite with which the ones before it start to fail."""
        good, bad = 0, len(suspects)
        while bad - good > 1:
            middle = (good + bad) // 2
            keys = {applied.key for applied in suspects[:middle]}
            failure = self._judge(self.planner.plan(only=keys.__contains__)).unplaced
            if failure:
                bad = middle
                reason = failure
            else:
                good = middle
        return {suspects[bad - 1]: reason}

    def reject(self, applied: Applied, reason: str) -> None:
        place = applied.finding.place
        path = paths.relative(place.path, self.planner.scope)
        self.progress.say(f"Dropping the rewrite of {path}:{place.line}: {_without_log(reason)}")
        self.planner.rejections.add(applied, f"the rewrite failed verification: {reason}")

    def record_results(self, plan: Plan) -> None:
        for applied in plan.applied:
            applied.verdict = self._verdict(applied)
        if not any(applied.ends_waste for applied in plan.applied):
            return
        for scenario, after in self.costs.items():
            before = self.original_build.trial.costs[scenario]
            if not before.is_nothing or scenario is ScenarioKind.RECONFIGURE:
                plan.gains.append(checks.describe_gain(scenario, before, after))

    def _verdict(self, applied: Applied) -> Verification:
        if not self.original_build.has_run(applied):
            return Verification.NEVER_RAN
        return Verification.NOT_RENEWED if applied.ends_waste else Verification.STILL_MADE
