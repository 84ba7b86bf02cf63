"""For editors: `path:line:column: severity: message [rule]`, as compilers print it."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.report import headline, wording
from buildguard.report.view import View, failing_causes, on_one_line
from buildguard.results.findings import Finding, Measured, Place, Severity
from buildguard.results.reports import Report


def render(report: Report, view: View) -> str:
    findings = view.shown(report)
    lines = [_finding(finding, view) for finding in findings]
    lines += _other_causes(report, findings, view)
    return "".join(f"{line}\n" for line in lines)


def remarks(report: Report, view: View) -> list[str]:
    """What has no line of its own, and yet keeps an empty list from passing for clean."""
    asides = wording.asides(report, view).items()
    lines = [f"{heading}: {item}" for heading, items in asides for item in items]
    return [on_one_line(line) for line in (headline.verdict(report), *lines)]


def _line(place: Place, severity: Severity, message: str, rule: str, view: View) -> str:
    text = f"{view.position(place)}: {severity}: {message} [{rule}]"
    return on_one_line(text.replace("\t", " "))


def _finding(finding: Finding, view: View) -> str:
    message = finding.message
    if finding.measurement:
        message += f"; measured: {finding.measurement}"
    elif finding.measured == Measured.UNTESTED:
        message += " (untested)"
    return _line(finding.place, wording.level_of(finding), message, finding.rule, view)


def _other_causes(report: Report, shown: list[Finding], view: View) -> Iterator[str]:
    """A cause may lie on another line than its finding, or have one that is not listed."""
    listed = set(map(id, shown))
    failing = set(failing_causes(report))
    for cause, _ in report.worst_causes():
        finding = cause.finding
        fails = cause in failing
        if not finding or not (fails or view.notes):
            continue
        place = cause.place or finding.place
        if id(finding) in listed and view.where(place) == view.where(finding.place):
            continue
        subject = "this line" if cause.place else wording.UNKNOWN_CAUSE
        message = f"{subject} {cause.effect}; measured: {wording.cost_of(cause.steps)}"
        yield _line(place, Severity.ERROR if fails else Severity.NOTE, message, finding.rule, view)
