"""One page that needs no network and runs no script."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from buildguard.common.phrases import counted, duration, listed
from buildguard.report import headline, next_step, repeats, wording
from buildguard.report.html_graph import escape, graph
from buildguard.report.repeats import Group
from buildguard.report.tables import Rows, target_tables
from buildguard.report.view import View
from buildguard.results.causes import Step, StepKind, compiles_in, total_seconds
from buildguard.results.findings import Finding, Fix, Place
from buildguard.results.reports import RecurringCause, Report, Scenario

_MOST_TARGETS = 30
_MOST_CARDS = 50
_MOST_PLACES = 6
_MOST_DIFF_LINES = 200
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_KEY = '<span class="bar useful key"></span>useful<span class="bar wasted key"></span>wasted'
_BY_SIGN = {"+": "added", "-": "removed"}


def render(report: Report, view: View) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    lines = [
        "<!doctype html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>buildguard {report.command}</title>",
        f"<style>\n{style}</style>",
        *_summary(report, view),
        *_figures(report, view),
        *_cards(report, view),
        *_asides(report, view),
        "</html>",
    ]
    return "\n".join(lines) + "\n"


def _tag(name: str, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _tags(name: str, texts: Iterable[str]) -> str:
    return "".join(_tag(name, text) for text in texts)


def _summary(report: Report, view: View) -> Iterator[str]:
    outcome = wording.outcome(report)
    status = _tag("p", f"buildguard {report.command}: {outcome}", outcome)
    estimate, verdict = headline.estimate(report), headline.verdict(report)
    yield status + _tag("h1", estimate or verdict)
    if step := next_step.after_report(report, view.for_others()):
        yield _tag("p", step.sentence)
        if step.command:
            yield _tag("pre", step.command)
    if estimate:
        yield _tag("p", verdict, "soft")
    if report.method:
        yield _tag("p", f"Findings: {headline.tally(report)}. Method: {report.method}.", "soft")


def _asides(report: Report, view: View) -> Iterator[str]:
    for heading, items in wording.asides(report, view).items():
        yield f"{_tag('h2', heading)}<ul>{_tags('li', items)}</ul>"


def _figures(report: Report, view: View) -> Iterator[str]:
    timed = _is_timed(report)
    if causes := [recurring.cause for recurring in report.worst_causes()]:
        yield _tag("h2", f"From line to target, by wasted {'time' if timed else 'steps'}")
        yield graph(report, causes, timed)
    if report.scenarios:
        yield from _bars(report.scenarios, timed)
    if tables := target_tables(report, view.at_most(_MOST_TARGETS)):
        yield _tag("h2", "The targets that rebuild")
        yield from map(_table, tables)


def _is_timed(report: Report) -> bool:
    steps = [step for scenario in report.scenarios for step in scenario.steps]
    compiles = (step for step in steps if step.kind == StepKind.COMPILE)
    has_all_times = all(step.seconds is not None for step in compiles)
    return has_all_times and any(step.seconds for step in steps)


def _weight(steps: Sequence[Step], timed: bool) -> float:
    return (total_seconds(steps) or 0) if timed else len(steps)


def _bars(scenarios: Sequence[Scenario], timed: bool) -> Iterator[str]:
    unit = "Time" if timed else "Steps"
    yield f'<h2>{unit} by scenario<small class="soft">{_KEY}</small></h2><table>'
    longest = max(_weight(scenario.steps, timed) for scenario in scenarios) or 1
    for scenario in scenarios:
        bars, amounts = [], []
        for style, steps in (("useful", scenario.useful), ("wasted", scenario.wasted)):
            if steps:
                width = max(_weight(steps, timed) / longest * 99, 0.4)
                bars.append(f'<span class="bar {style}" style="width:{width:.2f}%"></span>')
                amounts.append(_amount(steps, style))
        words = ", ".join(amounts) or "no step ran"
        yield f"<tr>{_tag('td', scenario.name)}<td>{''.join(bars)}</td>{_tag('td', words)}</tr>"
    yield "</table>"


def _amount(steps: Sequence[Step], word: str) -> str:
    text = f"{len(steps):,} {word}"
    seconds = total_seconds(steps)
    return text if seconds is None else f"{text} ({duration(seconds)})"


def _table(rows: Rows) -> str:
    head, *body = rows
    cells = [_tags("th", head), *(_tags("td", row) for row in body)]
    lines = "".join(f"<tr>{row}</tr>" for row in cells)
    return f'<table class="figures">{lines}</table>'


def _cards(report: Report, view: View) -> Iterator[str]:
    causes = report.worst_causes()
    cards = [_cause(report, number, cause) for number, cause in enumerate(causes, 1)]
    yield from _section("Causes", cards)

    explained = {id(recurring.cause.finding) for recurring in causes}
    others = [finding for finding in view.shown(report) if id(finding) not in explained]
    foreign = (finding for finding in report.findings if finding.rule == "foreign-source")
    others += [finding for finding in foreign if finding not in others]
    groups = repeats.fold(others, repeats.kind_of_finding, view)
    cards = [_finding(report, group) for group in groups]
    yield from _section("Other findings" if causes else "Findings", cards)


def _section(title: str, cards: Sequence[Iterator[str]]) -> Iterator[str]:
    if cards:
        yield _tag("h2", title)
    for card in cards[:_MOST_CARDS]:
        yield from card
    if len(cards) > _MOST_CARDS:
        yield _tag("p", f"And {len(cards) - _MOST_CARDS:,} more; the JSON report has them all.")


def _cause(report: Report, number: int, recurring: RecurringCause) -> Iterator[str]:
    cause = recurring.cause
    where = report.where(cause.place) if cause.place else wording.UNKNOWN_CAUSE
    title = f"{number}. {wording.age_of(cause).capitalize()}{where} {cause.effect}"
    yield f'<article id="cause{number}">' + _tag("h3", title)

    cost = f"{wording.cost_of(cause.steps)} ({listed(cause.targets, 5)})"
    cache = wording.help_of_cache(cause).capitalize()
    yield _tag("p", f"{cost} in {listed(recurring.scenarios)}. {cache}.")
    if len(cause.alone) < len(cause.steps):
        saved = counted(compiles_in(cause.alone), "compile")
        yield _tag("p", f"Fixed alone, it saves {saved}.", "soft")

    if places := [place for place in (cause.place, *cause.stack)[:_MOST_PLACES] if place]:
        yield _source(report, places)
    if cause.writer:
        yield _tag("p", f"Written by {cause.writer}.", "soft")
    if cause.difference:
        yield _diff(cause.difference)
    if cause.finding:
        yield from _repair(cause.finding)
    yield "</article>"


def _finding(report: Report, group: Group[Finding]) -> Iterator[str]:
    finding = group.first
    yield "<article>" + _tag("h3", f"{finding.severity}[{finding.rule}]: {finding.message}")
    measured = _tag("p", finding.measurement or finding.measured or "", "soft")
    yield measured + _source(report, finding.places[:_MOST_PLACES])
    if reach := wording.reach_of(finding):
        yield _tag("p", f"Reach: {reach}.", "soft")
    if finding.unchecked_in_base:
        yield _tag("p", wording.NOT_NEW, "soft")
    yield from _repair(finding)
    if group.repeats:
        yield from _repeats(report, group)
    yield "</article>"


def _repeats(report: Report, group: Group[Finding]) -> Iterator[str]:
    yield _tag("p", f"{group.heading.capitalize()}:") + "<ul>"
    for finding in group.repeats:
        detail = f"{report.where(finding.place)}: {repeats.own_detail(finding, group.first)}"
        advice = repeats.own_advice(finding, group.first)
        fix = _tag("pre", f"Fix: {advice}") if advice else ""
        yield f"<li>{escape(detail)}{fix}</li>"
    yield "</ul>"


def _source(report: Report, places: Sequence[Place]) -> str:
    lines = []
    for place in places:
        lines.append(_tag("span", f"{report.where(place)}  {wording.label_of(place)}", "soft"))
        lines.append(f"  {escape(place.text.strip())}")
    return _preformatted(lines)


def _diff(text: str) -> str:
    lines = [line for line in text.splitlines() if not line.startswith("diff --git")]
    shown = [_tag("span", line, _BY_SIGN.get(line[:1], "")) for line in lines[:_MOST_DIFF_LINES]]
    if len(lines) > len(shown):
        shown.append("...")
    return _preformatted(shown)


def _preformatted(lines: Sequence[str]) -> str:
    return "<pre>" + "\n".join(lines) + "</pre>"


def _repair(finding: Finding) -> Iterator[str]:
    if finding.fix:
        yield "<details open>"
        yield _offer("Fix", finding.fix)
    if finding.alternative:
        yield "<details>"
        yield _offer("Or", finding.alternative)
    if not finding.fix:
        yield _tag("pre" if "\n" in finding.advice else "p", f"Fix: {finding.advice}")


def _offer(word: str, fix: Fix) -> str:
    summary = _tag("summary", f"{word} ({fix.safety}): {fix.title}")
    return f"{summary}{_tag('p', fix.reason, 'soft')}{_diff(fix.diff)}</details>"
