"""A rewrite with the finding that it is for, and the record of those that failed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.fixes.draft import Draft, Goal
from buildguard.fixes.rewrite import Rewrite
from buildguard.linter.fault import Fault
from buildguard.results.findings import Category, Finding
from buildguard.results.fix_report import Verification


class Key(NamedTuple):
    """Names a finding in a way that survives edits to its file."""

    rule: str
    path: str
    first_subject: str
    least_subject: str

    @classmethod
    def of(cls, finding: Finding) -> Key:
        subjects = finding.subjects or [""]
        return cls(finding.rule, finding.place.path, subjects[0], min(subjects))


class Spot(NamedTuple):
    """Tells apart the commands of one file that have the same fault."""

    key: Key
    line: int  # in the original code

    @classmethod
    def of(cls, finding: Finding, draft: Draft) -> Spot:
        return cls(Key.of(finding), draft.original_line(finding))


@dataclass(eq=False)
class Applied:
    key: Key
    finding: Finding  # at its line in the original code
    rewrite: Rewrite
    fault: Fault  # as it was in the draft that was rewritten
    goal: Goal
    verdict: Verification | None = None

    @property
    def spot(self) -> Spot:
        return Spot(self.key, self.goal.line)

    @property
    def ends_waste(self) -> bool:
        return self.finding.category == Category.WASTE

    @property
    def ends_staleness(self) -> bool:
        return self.finding.category == Category.STALE


@dataclass
class Rejections:
    """The methods that failed for each finding, and why the first did."""

    methods: dict[Spot, set[str]] = field(default_factory=dict)
    reasons: dict[Spot, str] = field(default_factory=dict)

    def add(self, applied: Applied, reason: str) -> None:
        self.methods.setdefault(applied.spot, set()).update(applied.rewrite.methods)
        self.reasons.setdefault(applied.spot, reason)

    def withdraw(self, applied: Applied) -> None:
        left = self.methods.get(applied.spot, set()).difference(applied.rewrite.methods)
        self.methods[applied.spot] = left
        if not left:
            self.reasons.pop(applied.spot, None)
