"""The linter's finding that says what is wrong with a blamed line."""

from __future__ import annotations

from dataclasses import replace

from buildguard.measure.blame.inquiry import Blamed, Inquiry
from buildguard.measure.evidence.lint_knowledge import VALUE_RULES, line_of
from buildguard.results.findings import Finding, Place, Role

_EXTERNAL_STEP_RULE = "repeated-external-step"


def with_finding(inquiry: Inquiry, blamed: Blamed) -> Blamed:
    culprit, *others = blamed.places
    finding = _best_finding(inquiry, blamed.places)
    if finding and _knows_better_line(inquiry, finding, culprit):
        places = [finding.place, culprit.labelled(Role.CALLER), *others]
        return replace(blamed, places=places, finding=finding)
    return replace(blamed, finding=finding)


def _best_finding(inquiry: Inquiry, places: list[Place]) -> Finding | None:
    culprit = line_of(places[0])
    targets = [line_of(place) for place in places if place.role is Role.TARGET]
    lines = [culprit, *targets]
    involved = inquiry.linted.findings_at(lines)
    near = [finding for finding in involved if finding.rule not in VALUE_RULES]

    about_file = inquiry.finding_about_file
    if about_file and (about_file in near or line_of(about_file.place) == culprit):
        return about_file
    for finding in near:
        if line_of(finding.place) in lines:
            return finding
    for finding in near:
        if finding.rule == _EXTERNAL_STEP_RULE:
            return finding
    return about_file if inquiry.linted.is_inner(inquiry.root.path) else None


def _knows_better_line(inquiry: Inquiry, finding: Finding, culprit: Place) -> bool:
    """The trace sees neither into a child cmake nor from a download back to its declaration."""
    if line_of(finding.place) == line_of(culprit):
        return False
    if inquiry.traces and inquiry.is_hidden_from_trace(finding.place):
        return True
    return finding.rule == _EXTERNAL_STEP_RULE
