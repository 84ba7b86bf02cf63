"""What a rewritten project has to show: the same bytes, less waste, and nothing that goes stale."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from buildguard.analysis.model.facts import Fact, FactKind
from buildguard.analysis.model.project_model import CacheWrite, Model
from buildguard.analysis.queries.renewals import Renewal
from buildguard.commands.verify.trial import Cost, Probe, Product, Trial
from buildguard.common.phrases import counted, duration, listed
from buildguard.fixes.applied import Applied
from buildguard.fixes.rewrite import Confinement
from buildguard.linter.fault import Declare, Follow, Repair, Watch

_MISSES = (FactKind.READS, FactKind.WRITES, FactKind.RACES)


@dataclass
class Outcome:
    """What went wrong with a set of rewrites."""

    faults: dict[Applied, str] = field(default_factory=dict)
    unplaced: str = ""  # a failure that points at no single rewrite

    @property
    def failed(self) -> bool:
        return bool(self.faults or self.unplaced)


def probe_for(applied: Applied) -> Probe | None:
    """None for a rewrite that only declares more, and names no input."""
    rewrite = applied.rewrite
    if not applied.ends_waste and not rewrite.inputs:
        return None
    return Probe(tuple(rewrite.outputs), tuple(rewrite.inputs), not applied.ends_waste)


def describe_gain(scenario: str, before: Cost, after: Cost) -> str:
    return f"{scenario}: {_describe_cost(before)} → {_describe_cost(after)}"


def _describe_cost(cost: Cost) -> str:
    if not cost.steps:
        return "0"
    steps = counted(cost.compiles, "compile") if cost.compiles else counted(cost.steps, "step")
    return f"{steps}, {duration(cost.seconds)}" if cost.seconds else steps


def _repairs(applied: Applied, kind: type) -> bool:
    return isinstance(applied.fault.repairs[0], kind)


def _misses(trial: Trial) -> list[Fact]:
    return [fact for fact in trial.verdicts.facts if fact.kind in _MISSES]


def _step_of(fact: Fact) -> str:
    return fact.step.output if fact.step else ""


def _is_for(repair: Repair, fact: Fact) -> bool:
    """Whether the repair is meant to end this very miss."""
    step = fact.step
    if not step:
        return isinstance(repair, Watch) and repair.path == fact.path
    if isinstance(repair, Follow):
        same_step = (repair.target.name, repair.source) == (step.target, step.source)
        return same_step and repair.path == fact.path
    return (
        isinstance(repair, Declare)
        and repair.item == fact.path
        and step.output in repair.job.outputs
    )


def _renewed_in(facts: Sequence[Fact]) -> set[str]:
    """Also after an edit."""
    return {fact.path for fact in facts if fact.kind is FactKind.RENEWS}


class Comparison:
    """Of trials with that of the original."""

    def __init__(self, original: Trial, model: Model) -> None:
        self._original = original
        self._model = model

    def show(self, files: Set[str]) -> str:
        return listed(sorted(map(self._model.show, files)))

    def outputs_of(self, applied: Applied) -> set[str]:
        return self._original.files_for(applied.rewrite.outputs)

    def needless(self, rewrites: Sequence[Applied], facts: Sequence[Fact]) -> dict[Applied, str]:
        """A measurement overrules a finding."""
        renewed = self._original.repeats.renewed | _renewed_in(facts)
        return {
            applied: "the builds show that the original does not rewrite the file"
            for applied in rewrites
            if _repairs(applied, Renewal) and self.outputs_of(applied).isdisjoint(renewed)
        }

    # The same bytes

    def differences(self, trial: Trial, confined: Sequence[Confinement] = ()) -> set[str]:
        """The files with other bytes, and the outputs of the steps that do something else."""
        old = self._original.first_build
        new = trial.first_build
        files = {path for path, digest in old.digests.items() if new.digests.get(path) != digest}
        files -= {path for each in confined for path in each.shared}
        steps = {
            output
            for output in old.products.keys() | new.products.keys()
            if _differ(old.products.get(output), new.products.get(output), confined)
        }
        repeats = self._original.repeats
        # A rewrite may give a first run the commands that the original settles on.
        settled = {
            output
            for output, product in new.products.items()
            if not confined and repeats.last_commands.get(output) == product.command
        }
        return (files - repeats.unsteady) | (steps - settled)

    def other_objects(self, trial: Trial) -> set[str]:
        """Between two builds of the same code."""
        old = self._original.first_build.products
        new = trial.first_build.products
        return {output for output in old if old[output] != new.get(output)}

    def blame_differences(self, rewrites: Sequence[Applied], different: set[str]) -> Outcome:
        faults = {}
        for applied in rewrites:
            if applied.ends_waste and (own := different & self.outputs_of(applied)):
                faults[applied] = f"{self.show(own)} would not be the same"
        if faults:
            return Outcome(faults)
        files = different & self._original.first_build.digests.keys()
        what = self.show(files) or f"the step for {self.show(different)}"
        return Outcome(unplaced=f"{what} would not be the same")

    # Nothing stale

    def staleness(self, trial: Trial, rewrites: Sequence[Applied]) -> Outcome:
        faults = {}
        for applied in rewrites:
            probe = probe_for(applied)
            if probe and (stale := trial.stale.get(probe)):
                faults[applied] = f"{self.show(stale)} would not be made again, and could go stale"
        return Outcome(faults)

    def traded(self, trial: Trial) -> Outcome:
        """For a missed rebuild that is new, or that only a needless one has hidden until now."""
        known = {(fact.kind, fact.path, _step_of(fact)) for fact in _misses(self._original)}
        spared = self._original.verdicts.wasted_steps - trial.verdicts.wasted_steps
        for fact in _misses(trial):
            is_exposed = fact.kind is FactKind.READS and _step_of(fact) in spared
            if is_exposed or (fact.kind, fact.path, _step_of(fact)) not in known:
                return Outcome(
                    unplaced=f"the build would miss a change to {self.show({fact.path})}"
                )
        return Outcome()

    # Less waste

    def waste_left(self, trial: Trial, rewrites: Sequence[Applied]) -> Outcome:
        faults = {applied: why for applied in rewrites if (why := self._shortfall(trial, applied))}
        # A dependency that was missing may well cost compiles, and is worth them.
        if faults or any(applied.ends_staleness for applied in rewrites):
            return Outcome(faults)
        return Outcome(unplaced=next(self._losses(trial), ""))

    def _shortfall(self, trial: Trial, applied: Applied) -> str:
        if not applied.ends_waste:
            return self._still_missed(trial, applied)
        if _repairs(applied, CacheWrite) and trial.repeats.commands_change:
            return "the command lines would still change"
        still_renewed = trial.repeats.renewed - trial.repeats.unsteady
        still_renewed |= _renewed_in(trial.verdicts.facts)
        renewed = self.outputs_of(applied) & still_renewed & self._original.first_build.read_files
        return f"{self.show(renewed)} would still be rewritten" if renewed else ""

    def _still_missed(self, trial: Trial, applied: Applied) -> str:
        repairs = applied.fault.repairs
        facts = (fact for fact in _misses(trial) if any(_is_for(each, fact) for each in repairs))
        files = {fact.path for fact in facts}
        return f"the build would still miss a change to {self.show(files)}" if files else ""

    def _losses(self, trial: Trial) -> Iterator[str]:
        for scenario, after in trial.verdicts.costs.items():
            before = self._original.verdicts.costs.get(scenario, after)
            if after.compiles > before.compiles:
                yield f"it would make things worse ({describe_gain(scenario, before, after)})"


def _differ(old: Product | None, new: Product | None, confined: Sequence[Confinement]) -> bool:
    """Once a value is confined, flags and headers are meant to differ, so the object must tell."""
    if not old or not new:
        return True
    if not confined or not old.source:
        return old.command != new.command
    if old.digest and old.digest == new.digest:
        return False
    # A user's object may differ by the value or by a moved line, but it must have got the value.
    own_headers = {each.own_header for each in confined if old.source in each.users}
    if own_headers:
        return own_headers.isdisjoint(new.generated_headers)
    return old.digest != new.digest
