"""A mistake that is made many times is explained once, at its costliest place."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from buildguard.common.phrases import counted, listed
from buildguard.report import wording
from buildguard.report.view import View
from buildguard.results.findings import Finding, Origin
from buildguard.results.reports import RecurringCause

Item = TypeVar("Item")

_FEWEST_FOLDED = 3  # two are as quickly read in full


class Group(NamedTuple, Generic[Item]):
    first: Item
    repeats: list[Item]

    @property
    def heading(self) -> str:
        return f"the same mistake in {counted(len(self.repeats), 'more place')}"


def fold(
    items: Iterable[Item], kind_of: Callable[[Item], Hashable], view: View
) -> list[Group[Item]]:
    """In the order of their first items. With --verbose, each item stands alone."""
    with_kinds = [(item, kind_of(item)) for item in items]
    by_kind: dict[Hashable, list[Item]] = {}
    for item, kind in with_kinds:
        by_kind.setdefault(kind, []).append(item)

    groups = []
    for item, kind in with_kinds:
        alike = by_kind[kind]
        if view.verbose or len(alike) < _FEWEST_FOLDED:
            groups.append(Group(item, []))
        elif item is alike[0]:
            groups.append(Group(item, alike[1:]))
    return groups


def kind_of_finding(finding: Finding) -> Hashable:
    """Equal where one heading and one offer of a rewrite are true of both findings."""
    heading = (finding.rule, finding.severity, finding.measured, finding.unchecked_in_base)
    offers = [(fix.safety, fix.title) for fix in (finding.fix, finding.alternative) if fix]
    is_own = finding.origin == Origin.OWN  # the others stay behind all of those
    return heading, is_own, *offers


def kind_of_cause(recurring: RecurringCause) -> Hashable:
    cause = recurring.cause
    mistake = kind_of_finding(cause.finding) if cause.finding else None
    return mistake, cause.kind, cause.runs_cmake, cause.new, *recurring.scenarios


def own_message(finding: Finding, first: Finding) -> str:
    """Only its files, if its message says the same of them as the first one's does."""
    if finding.claim and finding.claim == first.claim and finding.subjects:
        return listed(finding.subjects)
    return finding.message


def own_detail(finding: Finding, first: Finding) -> str:
    """What the first finding does not already say of this one, on one line."""
    text = own_message(finding, first)
    label = wording.label_of(finding.place)
    if label and label != wording.label_of(first.place):
        text += f"; {label}"
    figures = "; ".join(filter(None, [wording.reach_of(finding), finding.measurement]))
    return f"{text} - {figures}" if figures else text


def own_advice(finding: Finding, first: Finding) -> str:
    """Empty where that of the first finding serves."""
    return "" if finding.fix or finding.advice == first.advice else finding.advice
