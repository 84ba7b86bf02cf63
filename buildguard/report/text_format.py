"""For people at a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.report import headline, next_step, text_causes, text_findings, wording
from buildguard.report.tables import scenario_table, target_tables
from buildguard.report.terminal import Style, Terminal
from buildguard.report.view import View
from buildguard.results.findings import Finding, Severity
from buildguard.results.reports import Report

# Without --verbose.
_MOST_TARGETS = 8
_MOST_OTHERS = 4
# With it, too.
_MOST_FOREIGN_SOURCES = 3


def render(report: Report, view: View) -> str:
    terminal = Terminal(view)
    body = _audit if report.command == "audit" else _lint
    lines = list(body(report, terminal))
    for heading, items in wording.asides(report, view).items():
        lines += (terminal.paint(f"{heading}: {item}") for item in items)
    return "\n".join(lines) + "\n"


def _lead(answer: str, style: Style, report: Report, terminal: Terminal) -> list[str]:
    lines = [terminal.paint(answer, style)] if answer else []
    if step := next_step.after_report(report, terminal.view):
        lines += terminal.instruction(*step)
    return [*lines, ""] if lines else []


def _lint(report: Report, terminal: Terminal) -> Iterator[str]:
    yield from _lead(headline.estimate(report), Style.BOLD, report, terminal)
    yield from text_findings.in_full(terminal.view.shown(report), terminal)
    summary = terminal.paint(headline.verdict(report), Style.BOLD)
    notes = (finding for finding in report.findings if finding.severity == Severity.NOTE)
    if not terminal.view.notes and any(note.stands for note in notes):
        summary += " List notes with --notes."
    yield summary


def _audit(report: Report, terminal: Terminal) -> Iterator[str]:
    view = terminal.view
    style = Style.ERROR if report.fails else Style.BOLD
    yield from _lead(headline.verdict(report), style, report, terminal)
    yield from text_causes.ranked(report, terminal)
    for rows in target_tables(report, view.at_most(_MOST_TARGETS)):
        yield from terminal.table(rows)
    if report.scenarios:
        yield from terminal.table(scenario_table(report))

    others = _other_findings(report, view)
    in_full = [finding for finding in others if view.verbose or finding.is_proven]
    yield from text_findings.in_full(in_full, terminal)
    for finding in others[len(in_full) :]:
        yield text_findings.in_brief(finding, terminal)

    summary = f"Findings: {headline.tally(report)}."
    if report.findings and not view.verbose:
        summary += " See all, with rewrites, with --verbose."
    yield terminal.paint(summary)
    yield terminal.paint(f"Method: {report.method}.")


def _other_findings(report: Report, view: View) -> list[Finding]:
    """Those that no cause has explained. The proven ones come first, and none is left out."""
    explained = {id(cause.finding) for cause in report.causes}
    others = [finding for finding in view.shown(report) if id(finding) not in explained]
    if not view.notes:
        foreign = [finding for finding in report.findings if finding.rule == "foreign-source"]
        others += foreign[:_MOST_FOREIGN_SOURCES]
    others.sort(key=lambda finding: finding.is_proven, reverse=True)
    most = max(_MOST_OTHERS, sum(finding.is_proven for finding in others))
    return others[: view.at_most(most)]
