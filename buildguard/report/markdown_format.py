"""A short pull-request comment."""

from __future__ import annotations

import re

from buildguard.report import wording
from buildguard.report.tables import Rows, scenario_table, target_tables
from buildguard.report.view import View, in_repository, printable
from buildguard.results.findings import Finding, Fix
from buildguard.results.reports import Report

_MOST_FINDINGS = 15
_MOST_DIFFS = 3
_MOST_TARGETS = 10
_MOST_ASIDES = 10
_LONGEST = 4000


def _text(text: str) -> str:
    """Character references stay text, even in a table. A zero-width space stops a mention."""
    flat = " ".join(printable(text)[:500].split()).replace("@", "@\u200b")
    return re.sub(r"[\\`*_\[\]<>|&~#$!]|:(?=//|\w+:)", lambda match: f"&#{ord(match[0])};", flat)


def _table(rows: Rows) -> list[str]:
    head, *body = (f"| {' | '.join(map(_text, row))} |" for row in rows)
    return [head, "|" + "---|" * len(rows[0]), *body, ""]


def _fenced(text: str) -> list[str]:
    text = printable(text.replace("\r", ""))[:_LONGEST].rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}diff", text, fence, ""]


def _findings(report: Report, findings: list[Finding]) -> list[str]:
    rows = [["Where", "Rule", "What", "Reach"]]
    for finding in findings[:_MOST_FINDINGS]:
        where = f"{in_repository(report, finding.place.path)}:{finding.place.line}"
        measured = f" ({finding.measurement})" if finding.measurement else ""
        age = f". {wording.NOT_NEW}" if finding.unchecked_in_base else ""
        rows.append(
            [where, finding.rule, finding.message + measured + age, wording.reach_of(finding)]
        )
    lines = _table(rows)
    if len(findings) > _MOST_FINDINGS:
        lines += [f"And {len(findings) - _MOST_FINDINGS} more.", ""]
    fixes = [finding.fix for finding in findings if finding.fix]
    for fix in fixes[:_MOST_DIFFS]:
        lines += _folded(fix)
    return lines


def _folded(fix: Fix) -> list[str]:
    summary = f"<summary>Fix ({fix.safety}): {_text(fix.title)}</summary>"
    return [f"<details>{summary}", "", *_fenced(fix.diff), "</details>", ""]


def render(report: Report, view: View) -> str:
    lines = [f"### buildguard {report.command}: {wording.outcome(report)}", ""]
    lines += [_text(wording.verdict(report)), ""]
    if report.scenarios:
        lines += _table(scenario_table(report))
    for targets in target_tables(report, _MOST_TARGETS):
        lines += _table(targets)
    if findings := view.shown(report):
        lines += _findings(report, findings)
    for heading, items in wording.asides(report, view).items():
        lines += [f"- {heading}: {_text(item)}" for item in items[:_MOST_ASIDES]]
    return "\n".join(lines).rstrip("\n") + "\n"
