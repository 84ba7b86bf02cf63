"""A short pull-request comment."""

from __future__ import annotations

import re

from buildguard.report.tables import scenario_table, target_tables
from buildguard.report.view import View, asides, in_repository, printable, verdict
from buildguard.results.reports import Report

_MOST_FINDINGS, _MOST_DIFFS, _MOST_TARGETS, _LONGEST = 15, 3, 10, 4000


def _text(text: str) -> str:
    """Character references stay text, even in a table. A zero-width space after `@` stops a mention."""
    flat = " ".join(printable(text)[:500].split()).replace("@", "@\u200b")
    return re.sub(r"[\\`*_\[\]<>|&~#$!]|:(?=//|\w+:)", lambda match: f"&#{ord(match[0])};", flat)


def _table(rows: list[list[str]]) -> list[str]:
    head, *body = (f"| {' | '.join(map(_text, row))} |" for row in rows)
    return [head, "|" + "---|" * len(rows[0]), *body, ""]


def _fenced(text: str) -> list[str]:
    text = printable(text.replace("\r", ""))[:_LONGEST].rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}diff", text, fence, ""]


def render(report: Report, view: View) -> str:
    lines = [
        f"### buildguard {report.command}: {'failed' if report.fails else 'passed'}",
        "",
        _text(verdict(report)),
        "",
    ]
    if report.scenarios:
        lines += _table(scenario_table(report))
    for targets in target_tables(report, _MOST_TARGETS):
        lines += _table(targets)
    findings = view.shown(report)
    rows = [["Where", "Rule", "What"]]
    for finding in findings[:_MOST_FINDINGS]:
        what = finding.message + (f" ({finding.measurement})" if finding.measurement else "")
        rows.append(
            [
                f"{in_repository(report, finding.place.path)}:{finding.place.line}",
                finding.rule,
                what,
            ]
        )
    lines += _table(rows) if findings else []
    if len(findings) > _MOST_FINDINGS:
        lines += [f"And {len(findings) - _MOST_FINDINGS} more.", ""]
    for fix in [finding.fix for finding in findings if finding.fix][:_MOST_DIFFS]:
        lines += [
            f"<details><summary>Fix ({fix.safety}): {_text(fix.title)}</summary>",
            "",
            *_fenced(fix.diff),
            "</details>",
            "",
        ]
    for heading, items in asides(report, view).items():
        lines += [f"- {heading}: {_text(item)}" for item in items[:10]]
    return "\n".join(lines).rstrip("\n") + "\n"
