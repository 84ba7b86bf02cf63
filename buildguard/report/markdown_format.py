"""A short pull-request comment."""

from __future__ import annotations

import re

from buildguard.report import headline, next_step, repeats, wording
from buildguard.report.repeats import Group
from buildguard.report.tables import Rows, scenario_table, target_tables
from buildguard.report.view import View, in_repository, printable
from buildguard.results.findings import Finding
from buildguard.results.reports import Report

_MOST_ROWS = 15
_MOST_REPEATS = 15
_MOST_DIFFS = 3
_MOST_TARGETS = 10
_MOST_ASIDES = 10
_LONGEST = 4000


def markdown_text(text: str) -> str:
    """Character references stay text, even in a table. A zero-width space stops a mention."""
    flat = " ".join(printable(text)[:500].split()).replace("@", "@\u200b")
    return re.sub(r"[\\`*_\[\]<>|&~#$!]|:(?=//|\w+:)", lambda match: f"&#{ord(match[0])};", flat)


def markdown_table(rows: Rows) -> list[str]:
    head, *body = (f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
    return [head, "|" + "---|" * len(rows[0]), *body, ""]


def _fenced(text: str, language: str) -> list[str]:
    text = printable(text.replace("\r", ""))[:_LONGEST].rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}{language}", text, fence, ""]


def _details(summary: str, lines: list[str]) -> list[str]:
    return [f"<details><summary>{markdown_text(summary)}</summary>", "", *lines, "</details>", ""]


def _where(report: Report, finding: Finding) -> str:
    return f"{in_repository(report, finding.place.path)}:{finding.place.line}"


def _row(report: Report, group: Group[Finding]) -> list[str]:
    finding = group.first
    where = _where(report, finding)
    if group.repeats:
        where += f" and {len(group.repeats):,} more"
    measured = f" ({finding.measurement})" if finding.measurement else ""
    age = f". {wording.NOT_NEW}" if finding.unchecked_in_base else ""
    return [where, finding.rule, finding.message + measured + age, wording.reach_of(finding)]


def _repeats(report: Report, group: Group[Finding]) -> list[str]:
    rows = [["Where", "What"]]
    for finding in group.repeats[:_MOST_REPEATS]:
        rows.append([_where(report, finding), repeats.own_detail(finding, group.first)])
    lines = [*markdown_table(rows), *_left_out(len(group.repeats) - _MOST_REPEATS)]
    return _details(f"{_where(report, group.first)}: {group.heading}", lines)


def _left_out(count: int) -> list[str]:
    return [f"And {count:,} more.", ""] if count > 0 else []


def _findings(report: Report, findings: list[Finding], view: View) -> list[str]:
    groups = repeats.fold(findings, repeats.kind_of_finding, view)[:_MOST_ROWS]
    lines = markdown_table(
        [["Where", "Rule", "What", "Reach"], *(_row(report, each) for each in groups)]
    )
    lines += _left_out(len(findings) - sum(1 + len(group.repeats) for group in groups))
    for group in groups:
        if group.repeats:
            lines += _repeats(report, group)
    fixes = [group.first.fix for group in groups if group.first.fix]
    for fix in fixes[:_MOST_DIFFS]:
        lines += _details(f"Fix ({fix.safety}): {fix.title}", _fenced(fix.diff, "diff"))
    return lines


def _lead(report: Report, view: View) -> list[str]:
    answer = f"{headline.estimate(report)} {headline.verdict(report)}"
    lines = [
        f"### buildguard {report.command}: {wording.outcome(report)}",
        "",
        markdown_text(answer),
        "",
    ]
    if step := next_step.after_report(report, view.for_others()):
        lines += [markdown_text(step.sentence), ""]
        if step.command:
            lines += _fenced(step.command, "sh")
    return lines


def render(report: Report, view: View) -> str:
    lines = _lead(report, view)
    if report.scenarios:
        lines += markdown_table(scenario_table(report))
    for targets in target_tables(report, _MOST_TARGETS):
        lines += markdown_table(targets)
    if findings := view.shown(report):
        lines += _findings(report, findings, view)
    for heading, items in wording.asides(report, view).items():
        lines += [f"- {heading}: {markdown_text(item)}" for item in items[:_MOST_ASIDES]]
    return "\n".join(lines).rstrip("\n") + "\n"
