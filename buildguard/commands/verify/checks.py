"""What a rewritten project has to show: the same bytes, no waste, and nothing that goes stale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.analysis.model.project_model import CacheWrite
from buildguard.commands.verify.original import Original
from buildguard.commands.verify.trial import Cost, Trial
from buildguard.common.phrases import counted, duration
from buildguard.fixes.planner import Applied
from buildguard.results.reports import ScenarioKind


@dataclass
class Outcome:
    """What went wrong with a set of rewrites."""

    faults: dict[Applied, str] = field(default_factory=dict)
    unplaced: str = ""  # a failure that points at no single rewrite

    @property
    def failed(self) -> bool:
        return bool(self.faults or self.unplaced)


def _is_about_flags(applied: Applied) -> bool:
    fault = applied.item.fault
    return fault is not None and isinstance(fault.repairs[0], CacheWrite)


def _against_waste(rewrites: Sequence[Applied]) -> list[Applied]:
    return [applied for applied in rewrites if applied.ends_waste]


def _describe_cost(cost: Cost) -> str:
    if cost.is_nothing:
        return "0"
    steps = counted(cost.compiles, "compile") if cost.compiles else counted(cost.links, "link")
    return f"{steps}, {duration(cost.seconds)}"


def describe_gain(scenario: ScenarioKind, before: Cost, after: Cost) -> str:
    return f"{scenario}: {_describe_cost(before)} → {_describe_cost(after)}"


def needless(original_build: Original, rewrites: Sequence[Applied]) -> dict[Applied, str]:
    """A measurement overrules a finding."""
    faults = {}
    for applied in _against_waste(rewrites):
        if not original_build.has_run(applied) or _is_about_flags(applied):
            continue
        if original_build.outputs_of(applied).isdisjoint(original_build.trial.renewed):
            faults[applied] = "the builds show that the original does not renew the file"
    return faults


def differences(original_build: Original, trial: Trial) -> set[str]:
    """The files with other bytes, and the outputs of the steps with another command line."""
    original = original_build.trial
    files = {path for path, digest in original.digests.items() if trial.digests.get(path) != digest}
    steps = {
        output
        for output in original.commands.keys() | trial.commands.keys()
        if original.commands.get(output) != trial.commands.get(output)
    }
    return (files | steps) - trial.edited - original.unsteady


def blame_differences(
    original_build: Original, trial: Trial, rewrites: Sequence[Applied], different: set[str]
) -> Outcome:
    faults = {}
    for applied in _against_waste(rewrites):
        if own := different & original_build.outputs_of(applied):
            faults[applied] = f"{original_build.show(own)} would not be the same"
    if faults:
        return Outcome(faults)
    steps = original_build.trial.commands.keys() | trial.commands.keys()
    what = (
        original_build.show(different - steps)
        or f"the command for {original_build.show(different)}"
    )
    return Outcome(unplaced=f"{what} would not be the same")


def waste_left(original_build: Original, trial: Trial, rewrites: Sequence[Applied]) -> Outcome:
    original = original_build.trial
    outcome = Outcome()
    for applied in _against_waste(rewrites):
        renewed = original_build.outputs_of(applied) & trial.renewed & original.graph.read_files
        if renewed:
            outcome.faults[applied] = f"{original_build.show(renewed)} would still be renewed"
        elif _is_about_flags(applied) and trial.commands_change:
            outcome.faults[applied] = "the command lines would still change"
    if outcome.faults:
        return outcome
    for scenario, after in trial.costs.items():
        before = original.costs[scenario]
        if after.compiles > before.compiles:
            loss = describe_gain(scenario, before, after)
            outcome.unplaced = f"it would make things worse ({loss})"
    return outcome


def staleness(original_build: Original, trial: Trial, rewrites: Sequence[Applied]) -> Outcome:
    """Spoils the outputs, changes what they are made from, and expects them back."""
    without_inputs = [applied for applied in rewrites if not applied.rewrite.inputs]
    with_inputs = [applied for applied in rewrites if applied.rewrite.inputs]
    faults = _stale_outputs(original_build, trial, without_inputs)
    faults |= _stale_outputs(original_build, trial, with_inputs)
    return Outcome(faults)


def _stale_outputs(
    original_build: Original, trial: Trial, group: list[Applied]
) -> dict[Applied, str]:
    outputs = {applied: original_build.restorable_outputs_of(applied) for applied in group}
    spoiled = trial.spoil(set().union(*outputs.values()))
    if not spoiled:
        return {}
    trial.lab.progress.say("Checking that spoiled outputs come back")
    inputs = [path for applied in group for path in applied.rewrite.inputs]
    rebuilt = _ask_again(trial, inputs, set(spoiled))
    still_spoiled = trial.still_spoiled(spoiled)
    faults = {}
    for applied in group:
        stale = outputs[applied] & still_spoiled
        if not applied.ends_waste:
            # A step that ran has done its duty, even if its program then saw nothing to do.
            stale -= rebuilt
        if stale:
            faults[applied] = (
                f"{original_build.show(stale)} would not be made again, and could go stale"
            )
    return faults


def _ask_again(trial: Trial, inputs: list[str], outputs: set[str]) -> set[str]:
    """Does what should bring the outputs back. Gives the outputs of the steps that then ran.

    After a change to an input, a plain build has to do. Without inputs, CMake is run again.
    """
    trial.touch(inputs)
    if inputs:
        return trial.rebuild()
    trial.reconfigure()
    return trial.rebuild() if any(map(trial.graph.is_built, outputs)) else set()
