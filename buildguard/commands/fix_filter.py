"""The options that `fix` shares with `lint`, which say what findings are its business."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from buildguard.commands.baselines import Earlier, read_baseline
from buildguard.commands.rule_ids import chosen_rules
from buildguard.common.errors import BuildguardError


@dataclass(frozen=True)
class Filter:
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    base: str | None = None
    baseline: Earlier | None = None
    baseline_name: str | None = None

    @classmethod
    def of(
        cls, select: Sequence[str], ignore: Sequence[str], base: str | None, baseline: str | None
    ) -> Filter:
        if base and baseline:
            raise BuildguardError("give either --base or --baseline")
        # As from a script's unset variable. To go on would rewrite the old faults too.
        for option, value in (("--base", base), ("--baseline", baseline)):
            if value == "":
                raise BuildguardError(f"{option} is empty; leave it out to fix every finding")
        stored = read_baseline(baseline, "lint") if baseline else None
        return cls(chosen_rules(select), chosen_rules(ignore), base, stored, baseline)

    @property
    def compared_with(self) -> str | None:
        return self.base or self.baseline_name

    @property
    def is_set(self) -> bool:
        return bool(self.select or self.ignore or self.compared_with)

    def has_rule(self, rule: str) -> bool:
        return rule not in self.ignore and (not self.select or rule in self.select)
