"""Evidence that moves the blame from the line that passes a changing value on to its origin."""

from __future__ import annotations

from dataclasses import replace

from buildguard.measure.blame.inquiry import Blamed, Inquiry
from buildguard.measure.evidence.lint_knowledge import VALUE_RULES, Line, line_of, stack_of
from buildguard.results.findings import Finding, Place, Role, Severity

_COMMIT_RULE = "commit-hash-spread"
_VOLATILE_KINDS = ("clock", "random", "process")


def finding_about_value(inquiry: Inquiry, nearest: Blamed) -> Blamed | None:
    def unlikeliness(finding: Finding) -> tuple[bool, bool]:
        fits_scenario = (finding.rule == _COMMIT_RULE) == inquiry.after_commit
        return finding.severity == Severity.NOTE, not fits_scenario

    related = _value_findings(inquiry, nearest)
    findings = [finding for finding in related if inquiry.may_have_run(finding.place)]
    if not findings:
        return None
    best, *others = sorted(findings, key=unlikeliness)
    candidates = [] if nearest.places else [finding.place for finding in others]
    return replace(_moved_to([best.place], nearest, candidates), finding=best)


def modelled_origin(inquiry: Inquiry, nearest: Blamed) -> Blamed | None:
    kinds = ("commit", *_VOLATILE_KINDS) if inquiry.after_commit else _VOLATILE_KINDS
    sites = inquiry.linted.origins(_suspect_lines(nearest), kinds)
    stacks = [stack for stack in map(stack_of, sites) if inquiry.may_have_run(stack[0])]
    if not stacks:
        return None
    first, *others = stacks
    return _moved_to(first, nearest, candidates=[stack[0] for stack in others])


def as_sink(nearest: Blamed) -> list[Place]:
    """The line that had the blame, if there was one, in its new role."""
    return [nearest.culprit.labelled(Role.SINK)] if nearest.culprit else []


def _moved_to(origin: list[Place], nearest: Blamed, candidates: list[Place]) -> Blamed:
    return replace(
        nearest,
        places=[*origin, *as_sink(nearest), *nearest.places[1:]],
        candidates=[*nearest.candidates, *candidates],
    )


def _suspect_lines(nearest: Blamed) -> list[Line]:
    """The lines at which the value may reach the build. A caller only passes it on."""
    helpers = [place for place in nearest.places[1:] if place.role is not Role.CALLER]
    return [line_of(place) for place in (*nearest.places[:1], *helpers, *nearest.candidates)]


def _value_findings(inquiry: Inquiry, nearest: Blamed) -> list[Finding]:
    rules = [rule for rule in VALUE_RULES if inquiry.after_commit or rule != _COMMIT_RULE]
    is_unplaced_flag = not nearest.places and not inquiry.root.path
    if is_unplaced_flag and len(inquiry.traces) != 1:
        # No line spells the flag out, so any of these may be behind it.
        findings = inquiry.linted.findings_of(rules)
        return [finding for finding in findings if finding.severity != Severity.NOTE]
    findings = inquiry.linted.findings_at(_suspect_lines(nearest), rules)
    about_file = inquiry.finding_about_file
    if about_file and about_file.rule in rules:
        findings.append(about_file)
    return findings
