"""Workflow commands that GitHub Actions turns into annotations."""

from __future__ import annotations

from buildguard.report.view import View, full_message, in_repository, printable, verdict
from buildguard.results.findings import Severity
from buildguard.results.reports import Report


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def render(report: Report, view: View) -> str:
    lines = []
    for finding in view.shown(report):
        place = finding.place
        span = (
            f"endLine={place.last_line}" if place.last_line > place.line else f"col={place.column}"
        )
        properties = f"file={_property(in_repository(report, place.path))},line={place.line},{span}"
        level = "notice" if finding.severity == Severity.NOTE else finding.severity
        lines.append(
            f"::{level} {properties},title=buildguard {finding.rule}::{_data(full_message(finding))}"
        )
    # The runner also obeys the older `##[command]` form anywhere in a line.
    plain = [verdict(report), *(f"Not checked: {line}" for line in report.skipped)]
    return "\n".join(lines + [_data(line).replace("##[", "## [") for line in plain]) + "\n"
