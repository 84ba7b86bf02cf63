"""For people at a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted, duration, listed
from buildguard.report import wording
from buildguard.report.tables import scenario_table, target_tables
from buildguard.report.terminal import LINE_WIDTH, Style, Terminal
from buildguard.report.view import View
from buildguard.results.causes import Cause, compiles_in, total_seconds
from buildguard.results.findings import Category, Finding, Fix, Measured, Place, Safety, Severity
from buildguard.results.reports import Report

# Without --verbose.
_MOST_RELATED = 4
_MOST_CALLERS = 2
_MOST_CAUSES = 5
_MOST_TARGETS = 8
_MOST_OTHERS = 4
# With it, too.
_MOST_FOREIGN_SOURCES = 3
_MOST_DIFFERENCE = 6


def render(report: Report, view: View) -> str:
    terminal = Terminal(view)
    body = _audit if report.command == "audit" else _lint
    lines = list(body(report, terminal))
    for heading, items in wording.asides(report, view).items():
        lines += (terminal.paint(f"{heading}: {item}") for item in items)
    return "\n".join(lines) + "\n"


def _lint(report: Report, terminal: Terminal) -> Iterator[str]:
    for finding in terminal.view.shown(report):
        yield from _finding(finding, terminal)
    summary = terminal.paint(wording.verdict(report), Style.BOLD)
    notes = (finding for finding in report.findings if finding.severity == Severity.NOTE)
    if not terminal.view.notes and any(note.stands for note in notes):
        summary += " List notes with --notes."
    yield summary


def _audit(report: Report, terminal: Terminal) -> Iterator[str]:
    view = terminal.view
    has_waste = any(scenario.fails for scenario in report.scenarios)
    is_bad = has_waste or any(finding.stands for finding in report.missed_rebuilds)
    yield terminal.paint(wording.verdict(report), Style.ERROR if is_bad else Style.BOLD)
    yield ""
    yield from _causes(report, terminal)
    for rows in target_tables(report, view.at_most(_MOST_TARGETS)):
        yield from terminal.table(rows)
    if report.scenarios:
        yield from terminal.table(scenario_table(report))
    for finding in _other_findings(report, view):
        if view.verbose or _is_proven(finding):
            yield from _finding(finding, terminal)
        else:
            yield _finding_in_brief(finding, terminal)
    summary = f"Findings: {wording.tally(report)}."
    if report.findings and not view.verbose:
        summary += " See all, with rewrites, with --verbose."
    yield terminal.paint(summary)
    yield terminal.paint(f"Method: {report.method}.")


def _is_proven(finding: Finding) -> bool:
    """A broken contract, or a missed rebuild that was measured."""
    return finding.category == Category.CONTRACT or finding.is_missed_rebuild


def _other_findings(report: Report, view: View) -> list[Finding]:
    """Those that no cause has explained. None that is proven is left out."""
    explained = {id(cause.finding) for cause in report.causes}
    others = [finding for finding in view.shown(report) if id(finding) not in explained]
    if not view.notes:
        foreign = [finding for finding in report.findings if finding.rule == "foreign-source"]
        others += foreign[:_MOST_FOREIGN_SOURCES]
    others.sort(key=_is_proven, reverse=True)
    most = max(_MOST_OTHERS, sum(map(_is_proven, others)))
    return others[: view.at_most(most)]


def _causes(report: Report, terminal: Terminal) -> Iterator[str]:
    causes = report.worst_causes()
    shown = causes[: terminal.view.at_most(_MOST_CAUSES)]
    for number, (cause, scenarios) in enumerate(shown, 1):
        where = terminal.view.where(cause.place) if cause.place else "an unplaced cause"
        head = terminal.paint(f"{number}. {wording.age_of(cause)}{where}", Style.ERROR)
        yield head + terminal.paint(f" {cause.effect}", Style.BOLD)
        yield from _evidence(cause, terminal)
        yield from _cost(cause, scenarios, terminal)
        if cause.finding:
            yield from _repair(cause.finding, terminal)
        yield ""
    if hidden := len(causes) - len(shown):
        yield f"... and {counted(hidden, 'smaller cause')}; see them with --verbose"
        yield ""


def _evidence(cause: Cause, terminal: Terminal) -> Iterator[str]:
    view = terminal.view
    if cause.place:
        yield terminal.numbered_line(cause.place.line, cause.place.text.strip()[:LINE_WIDTH])
    for place in cause.stack[: view.at_most(_MOST_CALLERS)]:
        yield from terminal.remark(wording.label_of(place), view.where(place))
    if cause.writer:
        yield from terminal.remark("written by", cause.writer)
    if cause.candidates:
        yield from terminal.remark("or one of", ", ".join(map(view.where, cause.candidates)))
    if cause.remark:
        yield from terminal.remark("note", cause.remark)
    difference = cause.difference.splitlines()[:_MOST_DIFFERENCE]
    yield from terminal.diff("\n".join(line[:LINE_WIDTH] for line in difference))


def _cost(cause: Cause, scenarios: list[str], terminal: Terminal) -> Iterator[str]:
    targets = listed(cause.targets) or "no target"
    cost = f"{wording.cost_of(cause.steps)} ({targets}) in {listed(scenarios)}"
    if cause.compiles:
        cost += f"; {wording.help_of_cache(cause)}"
    yield from terminal.remark("cost", cost)

    own_compiles = compiles_in(cause.alone)
    if own_compiles < cause.compiles or not cause.alone:
        saved = counted(own_compiles, "compile")
        if seconds := total_seconds(cause.alone):
            saved += f", {duration(seconds)}"
        yield from terminal.remark("fixed alone", f"saves {saved}; the rest has other causes too")


def _heading(finding: Finding, terminal: Terminal) -> str:
    age = "not new: " if finding.unchecked_in_base else ""
    return terminal.paint(f"{age}{finding.severity}[{finding.rule}]", Style.of(finding.severity))


def _finding_in_brief(finding: Finding, terminal: Terminal) -> str:
    text = f" {terminal.view.where(finding.place)}: {finding.message}"
    if finding.measured == Measured.UNTESTED:
        text += " (untested)"
    return _heading(finding, terminal) + terminal.paint(text)


def _finding(finding: Finding, terminal: Terminal) -> Iterator[str]:
    yield _heading(finding, terminal) + terminal.paint(f": {finding.message}", Style.BOLD)
    yield from terminal.excerpt(finding.place, "^", Style.of(finding.severity))
    related = finding.related if terminal.view.verbose else _a_few_of(finding.related)
    for place in related:
        yield from terminal.excerpt(place, "-", Style.MARGIN)
    if hidden := len(finding.related) - len(related):
        more = f"{counted(hidden, 'more place')}; see them with --verbose"
        yield from terminal.remark("also", more)
    if reach := wording.reach_of(finding):
        yield from terminal.remark("reach", reach)
    if finding.measurement:
        yield from terminal.remark("measured", finding.measurement)
    yield from _repair(finding, terminal)
    yield ""


def _a_few_of(related: list[Place]) -> list[Place]:
    """The first place of each kind. The last kind, which is the reader, is always among them."""
    by_label: dict[str, Place] = {}
    for place in related:
        by_label.setdefault(wording.label_of(place), place)
    firsts = list(by_label.values())
    if len(firsts) <= _MOST_RELATED:
        return firsts
    return [*firsts[: _MOST_RELATED - 1], firsts[-1]]


def _repair(finding: Finding, terminal: Terminal) -> Iterator[str]:
    if not finding.fix:
        yield from terminal.remark("fix", finding.advice)
        return
    options = " --unsafe" if finding.fix.safety == Safety.UNSAFE else ""
    yield from _offer("fix", finding.fix, options, terminal)
    if finding.alternative:
        yield from _offer("or", finding.alternative, " --unsafe --prefer custom-command", terminal)


def _offer(name: str, fix: Fix, options: str, terminal: Terminal) -> Iterator[str]:
    yield from terminal.remark(name, f"{fix.title}; run `buildguard fix{options}`")
    if terminal.view.verbose:
        yield from terminal.diff(fix.diff)
