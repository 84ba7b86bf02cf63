"""`buildguard fix --verify`: real builds of the original and the rewritten project decide which rewrites stay."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.analysis.model.project_model import CacheWrite
from buildguard.commands.audit.request import project_folder
from buildguard.commands.audit.scratch_copy import scripts_of
from buildguard.commands.verify.trial import Cost, Trial
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import counted, duration, listed
from buildguard.common.progress import Progress
from buildguard.fixes.planner import Applied, Plan, Planner
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.runner import BuildFailed
from buildguard.measure.sandbox.scratch import scratch_folder
from buildguard.results.reports import ScenarioKind
from buildguard.syntax.reader import Command


@dataclass
class _Outcome:
    """What went wrong with a set of rewrites."""

    faults: dict[Applied, str] = field(default_factory=dict)
    unplaced: str = ""  # a failure that points at no single rewrite


def _is_waste(applied: Applied) -> bool:
    return applied.finding.category == "waste"


def _is_about_flags(applied: Applied) -> bool:
    return applied.item.fault is not None and isinstance(applied.item.fault.repairs[0], CacheWrite)


def _traced_command(applied: Applied) -> Command:
    """No trace looks into a child script, so there it is the command that starts the script."""
    assert applied.item.fault
    site = applied.item.fault.site
    scripts = [frame.opener for frame in site.frame.lineage() if frame.kind == "script"]
    return next(
        (opener for opener in reversed(scripts) if isinstance(opener, Command)), site.command
    )


def _gain(name: str, before: Cost, after: Cost) -> str:
    def spent(cost: Cost) -> str:
        steps = counted(cost.compiles, "compile") if cost.compiles else counted(cost.others, "link")
        return f"{steps}, {duration(cost.seconds)}" if cost.compiles or cost.others else "0"

    return f"{name}: {spent(before)} → {spent(after)}"


class _Verifier:
    def __init__(
        self, planner: Planner, options: BuildOptions, folder: str, progress: Progress
    ) -> None:
        self.planner, self.options, self.folder, self.progress = planner, options, folder, progress
        self.scripts = scripts_of(planner.start.found, options)
        self.varying: set[str] | None = None  # what differs between two builds of the original
        self.costs: dict[str, Cost] = {}

    def _built(self, plan: Plan | None) -> Trial:
        changes = {change.path: change.new for change in plan.changes} if plan else {}
        self.progress.say(
            f"Building with {counted(len(plan.applied), 'rewrite')}"
            if plan
            else "Building the original"
        )
        trial = Trial(self.folder, self.planner.scope, self.scripts, self.options, changes)
        trial.build(self.progress)
        return trial

    def measure_original(self, plan: Plan) -> None:
        original = self.original = self._built(None)
        original.repeat()
        spoiled = original.spoil(
            original.files_for(path for a in plan.applied for path in a.rewrite.outputs)
        )
        try:
            original.reconfigure()
        except BuildFailed as error:
            self.progress.say(f"With spoiled outputs, {str(error).partition('. Its log')[0]}")
        # A file that is edited in place, or only touched, does not come back in the original either.
        self.lasting = spoiled.keys() - original.restored(spoiled)

    def _show(self, files: set[str]) -> str:
        return listed(sorted(map(self.original.lab.layout.show, files)))

    def _outputs(self, applied: Applied) -> set[str]:
        return self.original.files_for(applied.rewrite.outputs)

    def has_run(self, applied: Applied) -> bool:
        original, command = self.original, _traced_command(applied)
        is_as_built = self.planner.start.found.tree.text(command.source.path) == command.source.text
        line = command.line if is_as_built else applied.finding.place.line
        comparable = original.lines and (
            is_as_built or command.source.path == applied.finding.place.path
        )
        if (
            comparable
            and (original.lab.layout.measured(command.source.path), line) not in original.lines
        ):
            return False
        return bool(self._outputs(applied)) or not applied.rewrite.outputs

    def needless(self, plan: Plan) -> dict[Applied, str]:
        """A measurement overrules a finding."""
        found = {}
        for applied in filter(self.has_run, filter(_is_waste, plan.applied)):
            if not _is_about_flags(applied) and not self._outputs(applied) & self.original.renewed:
                found[applied] = "the builds show that the original does not renew the file"
        return found

    def _differences(self, trial: Trial) -> set[str]:
        original = self.original
        files = {
            path for path, digest in original.digests.items() if trial.digests.get(path) != digest
        }
        files |= {
            output
            for output, command in original.commands.items()
            if trial.commands.get(output) != command
        }
        files |= trial.commands.keys() - original.commands.keys()
        return files - trial.edited - original.unsteady - (self.varying or set())

    def _compare(self, plan: Plan, trial: Trial, files: set[str]) -> _Outcome:
        steps = self.original.commands.keys() | trial.commands.keys()
        outcome = _Outcome()
        for applied in filter(_is_waste, plan.applied):
            if own := files & self._outputs(applied):
                outcome.faults[applied] = f"{self._show(own)} would not be the same"
        if not outcome.faults:
            what = self._show(files - steps) or f"the command for {self._show(files)}"
            outcome.unplaced = f"{what} would not be the same"
        return outcome

    def _waste_left(self, tested: list[Applied], trial: Trial) -> _Outcome:
        outcome = _Outcome()
        for applied in filter(_is_waste, tested):
            if files := self._outputs(applied) & trial.renewed & self.original.graph.read_files:
                outcome.faults[applied] = f"{self._show(files)} would still be renewed"
            elif _is_about_flags(applied) and trial.commands_change:
                outcome.faults[applied] = "the command lines would still change"
        for name, cost in trial.costs.items():
            if cost.compiles > self.original.costs[name].compiles and not outcome.faults:
                outcome.unplaced = (
                    f"it would make things worse ({_gain(name, self.original.costs[name], cost)})"
                )
        return outcome

    def _staleness(self, tested: list[Applied], trial: Trial) -> _Outcome:
        """Spoils the outputs, changes what they are made from, and expects them back."""
        outcome, built = _Outcome(), self.original.graph.is_built
        for by_input in (False, True):
            group = [applied for applied in tested if bool(applied.rewrite.inputs) == by_input]
            files = {
                a: {path for path in self._outputs(a) if path not in self.lasting or built(path)}
                for a in group
            }
            spoiled = trial.spoil(set().union(*files.values()))
            if not spoiled:
                continue
            self.progress.say("Checking that spoiled outputs come back")
            trial.touch([path for applied in group for path in applied.rewrite.inputs])
            if not by_input:
                trial.reconfigure()
            # A step that ran has done its duty, even if its program then saw nothing to do.
            needs_build = by_input or any(map(trial.graph.is_built, spoiled))
            ran = (
                {path for edge in trial.lab.round().runs for path in edge.outputs}
                if needs_build
                else set()
            )
            stale = spoiled.keys() - trial.restored(spoiled)
            for applied in group:
                if own := (files[applied] & stale) - (set() if _is_waste(applied) else ran):
                    outcome.faults[applied] = (
                        f"{self._show(own)} would not be made again, and could go stale"
                    )
        return outcome

    def judge(self, plan: Plan) -> _Outcome:
        """Correctness comes first: the bytes, and only then the waste."""
        try:
            trial = self._built(plan)
            if (files := self._differences(trial)) and self.varying is None:
                self.progress.say(
                    f"{self._show(files)}: differs, so seeing whether it does in the original too"
                )
                self.varying = set()
                self.varying = self._differences(self._built(None))
                if files.issubset(self.varying):
                    return self.judge(plan)
            if files := self._differences(trial):
                return self._compare(plan, trial, files)
            tested = list(filter(self.has_run, plan.applied))
            trial.repeat()
            self.costs = trial.costs
            outcome = self._waste_left(tested, trial)
            return outcome if outcome.faults or outcome.unplaced else self._staleness(tested, trial)
        except BuildFailed as error:
            return _Outcome(unplaced=f"with it, {error}")

    def culprit(self, suspects: Sequence[Applied], reason: str) -> tuple[Applied, str]:
        """The first rewrite with which the ones before it start to fail."""
        good, bad = 0, len(suspects)
        while bad - good > 1:
            middle = (good + bad) // 2
            keys = {applied.key for applied in suspects[:middle]}
            if failure := self.judge(self.planner.plan(keys.__contains__)).unplaced:
                bad, reason = middle, failure
            else:
                good = middle
        return suspects[bad - 1], reason

    def conclude(self, plan: Plan) -> Plan:
        for applied in plan.applied:
            if not self.has_run(applied):
                applied.verdict = "unverified: this configuration never ran that code"
            elif _is_waste(applied):
                applied.verdict = "verified: the same bytes, and no longer renewed"
            else:
                applied.verdict = "verified: the same bytes, and still made again when needed"
        for name, after in self.costs.items() if any(map(_is_waste, plan.applied)) else ():
            before = self.original.costs[name]
            if before[:2] != (0, 0) or name == ScenarioKind.RECONFIGURE:
                plan.gains.append(_gain(name, before, after))
        return plan


def verify(planner: Planner, options: BuildOptions, progress: Progress) -> Plan:
    """A rewrite that fails gives way to the next method for its finding, or is dropped."""
    plan = planner.plan()
    if not plan.applied:
        return plan
    if os.name != "posix":
        raise BuildguardError("--verify needs a POSIX system")
    project_folder(planner.scope)
    with scratch_folder() as scratch:
        verifier = _Verifier(
            planner, options.completed(planner.start.found.config), scratch.folder, progress
        )
        verifier.measure_original(plan)
        while plan.applied:
            faults = verifier.needless(plan)
            if not faults:
                outcome = verifier.judge(plan)
                faults = (
                    dict([verifier.culprit(plan.applied, outcome.unplaced)])
                    if outcome.unplaced
                    else outcome.faults
                )
            if not faults:
                break
            for applied, reason in faults.items():
                place = f"{paths.relative(applied.finding.place.path, planner.scope)}:{applied.finding.place.line}"
                progress.say(f"Dropping the rewrite of {place}: {reason.partition('. Its log')[0]}")
                planner.rejections.add(applied, f"the rewrite failed verification: {reason}")
            plan = planner.plan()
        return verifier.conclude(plan)
