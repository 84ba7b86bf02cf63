"""Workflow commands that GitHub Actions turns into annotations."""

from __future__ import annotations

from buildguard.report.headline import verdict
from buildguard.report.view import View, in_repository, printable
from buildguard.report.wording import full_message, level_of
from buildguard.results.findings import Finding, Severity
from buildguard.results.reports import Report


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _annotation(report: Report, finding: Finding) -> str:
    place = finding.place
    # A span of several lines may have no column.
    is_long = place.last_line > place.line
    properties = [
        f"file={_property(in_repository(report, place.path))}",
        f"line={place.line}",
        f"endLine={place.last_line}" if is_long else f"col={place.column}",
        f"title=buildguard {finding.rule}",
    ]
    level = "notice" if level_of(finding) == Severity.NOTE else finding.severity
    return f"::{level} {','.join(properties)}::{_data(full_message(finding))}"


def _plain(text: str) -> str:
    """The runner also obeys the older `##[command]` form anywhere in a line."""
    return _data(text).replace("##[", "## [")


def render(report: Report, view: View) -> str:
    lines = [_annotation(report, finding) for finding in view.shown(report)]
    lines.append(_plain(verdict(report)))
    lines += (_plain(f"Not checked: {line}") for line in report.skipped)
    return "\n".join(lines) + "\n"
