"""One page that needs no network and runs no script."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildguard.common.phrases import counted, duration, listed
from buildguard.report.html_graph import escape, graph
from buildguard.report.tables import Rows, target_tables
from buildguard.report.view import View, asides, cost_of, tally, verdict
from buildguard.report.wording import label_of
from buildguard.results.causes import Cause, Step, StepKind, compiles_in, total_seconds
from buildguard.results.findings import Finding, Fix, Place
from buildguard.results.reports import Report

_MOST_TARGETS, _MOST_CARDS, _MOST_DIFF_LINES = 30, 50, 200
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --page: #fff; --card: #f6f8fa; --rule: #d1d9e0;
  --waste: #d1451b; --useful: #2a7ab0; --added: #1a7f37; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --soft: #9198a1; --page: #0d1117; --card: #161b22;
  --rule: #30363d; --waste: #ff7b54; --useful: #58a6ff; --added: #56d364; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 1080px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.45em; line-height: 1.3; margin: .2em 0; } h2 { font-size: 1.1em; margin: 1.8em 0 .5em; }
h3 { font-size: 1em; margin: 0; } p { margin: .3em 0; } .soft { color: var(--soft); }
.failed, .removed { color: var(--waste); } .passed, .added { color: var(--added); }
article { background: var(--card); border: 1px solid var(--rule); border-radius: 6px; padding: .8em 1em;
  margin: .8em 0; }
pre { font: 13px/1.45 ui-monospace, monospace; background: var(--page); padding: .6em; margin: .5em 0;
  overflow-x: auto; }
svg { width: 100%; } svg text { font: 13px system-ui, sans-serif; fill: var(--ink); paint-order: stroke;
  stroke: var(--page); stroke-width: 3px; stroke-linejoin: round; } svg rect { fill: var(--waste); }
svg path { fill: var(--waste); opacity: .22; } svg path:hover { opacity: .5; } svg .head { fill: var(--soft); }
table { width: 100%; border-collapse: collapse; } td { padding: .15em .6em .15em 0; }
td:first-child { width: 24%; } td:last-child { width: 36%; color: var(--soft); font-size: .9em; }
.figures { margin-bottom: 1em; table-layout: fixed; } .figures tr > * { padding: .15em .6em .15em 0; width: auto;
  text-align: right; color: inherit; font-size: 1em; border-bottom: 1px solid var(--rule); }
.figures tr > :first-child { width: 30%; text-align: left; }
.bar { display: inline-block; height: .9em; } .bar.useful { background: var(--useful); }
.bar.wasted { background: var(--waste); } .key { width: .9em; margin: 0 .3em 0 .9em; }
"""


def _tag(name: str, text: str, style: str = "") -> str:
    return (
        f'<{name} class="{style}">{escape(text)}</{name}>'
        if style
        else f"<{name}>{escape(text)}</{name}>"
    )


def _amount(steps: Sequence[Step], word: str) -> str:
    seconds = total_seconds(steps)
    return f"{len(steps):,} {word}" + (f" ({duration(seconds)})" if seconds is not None else "")


def _bars(title: str, groups: dict[str, list[Step]], timed: bool) -> Iterator[str]:
    def weight(steps: Sequence[Step]) -> float:
        return total_seconds(steps) or 0 if timed else len(steps)

    keys = '<span class="bar useful key"></span>useful<span class="bar wasted key"></span>wasted'
    yield f'<h2>{"Time" if timed else "Steps"} {escape(title)}<small class="soft">{keys}</small></h2><table>'
    longest = max(map(weight, groups.values()), default=0) or 1
    for name, steps in groups.items():
        parts = {
            "useful": [s for s in steps if not s.wasted],
            "wasted": [s for s in steps if s.wasted],
        }
        widths = {
            style: max(weight(part) / longest * 99, 0.4) for style, part in parts.items() if part
        }
        bars = "".join(
            f'<span class="bar {style}" style="width:{width:.2f}%"></span>'
            for style, width in widths.items()
        )
        words = (
            ", ".join(_amount(part, style) for style, part in parts.items() if part)
            or "no step ran"
        )
        yield f"<tr>{_tag('td', name)}<td>{bars}</td>{_tag('td', words)}</tr>"
    yield "</table>"


def _table(rows: Rows) -> str:
    head, *body = rows
    lines = [
        "".join(_tag("th", cell) for cell in head),
        *("".join(_tag("td", cell) for cell in row) for row in body),
    ]
    return '<table class="figures">' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _diff(text: str) -> str:
    lines = [line for line in text.splitlines() if not line.startswith("diff --git")]
    shown = (
        _tag("span", line, {"+": "added", "-": "removed"}.get(line[:1], ""))
        for line in lines[:_MOST_DIFF_LINES]
    )
    return "<pre>" + "\n".join(shown) + "\n..." * (len(lines) > _MOST_DIFF_LINES) + "</pre>"


def _source(report: Report, places: Sequence[Place]) -> str:
    lines = (
        _tag("span", f"{report.relative(place.path)}:{place.line}  {label_of(place)}", "soft")
        + "\n  "
        + escape(place.text.strip())
        for place in places
    )
    return "<pre>" + "\n".join(lines) + "</pre>" if places else ""


def _repair(finding: Finding) -> Iterator[str]:
    fixes: list[tuple[str, Fix | None]] = [("Fix", finding.fix), ("Or", finding.alternative)]
    for word, fix in fixes:
        if fix:
            summary = _tag("summary", f"{word} ({fix.safety}): {fix.title}")
            yield "<details open>" if word == "Fix" else "<details>"
            yield f"{summary}{_tag('p', fix.reason, 'soft')}{_diff(fix.diff)}</details>"
    if not finding.fix:
        yield _tag("pre" if "\n" in finding.advice else "p", f"Fix: {finding.advice}")


def _cause(report: Report, number: int, cause: Cause, scenarios: list[str]) -> Iterator[str]:
    where = (
        f"{report.relative(cause.place.path)}:{cause.place.line}"
        if cause.place
        else "An unplaced cause"
    )
    age = {True: "New: ", False: "Not new: ", None: ""}[cause.new]
    yield f'<article id="cause{number}">' + _tag("h3", f"{number}. {age}{where} {cause.effect}")
    cache = (
        "A compiler cache can hide the compiles."
        if cause.cacheable
        else "A compiler cache may not help."
    )
    yield _tag(
        "p", f"{cost_of(cause)} ({listed(cause.targets, 5)}) in {listed(scenarios)}. {cache}"
    )
    if len(cause.alone) < len(cause.steps):
        yield _tag(
            "p", f"Fixed alone, it saves {counted(compiles_in(cause.alone), 'compile')}.", "soft"
        )
    yield _source(report, [place for place in (cause.place, *cause.stack[:5]) if place])
    yield _diff(cause.difference) if cause.difference else ""
    yield from _repair(cause.finding) if cause.finding else ()
    yield "</article>"


def _finding(report: Report, finding: Finding) -> Iterator[str]:
    yield "<article>" + _tag("h3", f"{finding.severity}[{finding.rule}]: {finding.message}")
    yield _tag("p", finding.measurement or finding.measured or "", "soft") + _source(
        report, finding.places[:6]
    )
    yield from _repair(finding)
    yield "</article>"


def _section(title: str, cards: Sequence[Iterator[str]]) -> Iterator[str]:
    yield _tag("h2", title) if cards else ""
    yield from (part for card in cards[:_MOST_CARDS] for part in card)
    yield _tag("p", f"And {len(cards) - _MOST_CARDS:,} more; the JSON report has them all.") * (
        len(cards) > _MOST_CARDS
    )


def _body(report: Report, view: View) -> Iterator[str]:
    outcome = "failed" if report.fails else "passed"
    yield _tag("p", f"buildguard {report.command}: {outcome}", outcome) + _tag(
        "h1", verdict(report)
    )
    yield (
        _tag("p", f"Findings: {tally(report)}. Method: {report.method}.", "soft")
        if report.method
        else ""
    )
    causes = report.worst_causes()
    timed = all(
        step.seconds is not None
        for s in report.scenarios
        for step in s.steps
        if step.kind == StepKind.COMPILE
    )
    timed = timed and any(step.seconds for scenario in report.scenarios for step in scenario.steps)
    if causes:
        yield _tag("h2", f"From line to target, by wasted {'time' if timed else 'steps'}")
        yield graph(report, [cause for cause, _ in causes], timed)
    if report.scenarios:
        yield from _bars(
            "by scenario", {scenario.name: scenario.steps for scenario in report.scenarios}, timed
        )
    if tables := target_tables(report, None if view.verbose else _MOST_TARGETS):
        yield _tag("h2", "The targets that rebuild")
        yield from map(_table, tables)
    yield from _section(
        "Causes", [_cause(report, number, *pair) for number, pair in enumerate(causes, 1)]
    )
    explained = {id(cause.finding) for cause, _ in causes}
    others = [finding for finding in view.shown(report) if id(finding) not in explained]
    others += [
        finding
        for finding in report.findings
        if finding.rule == "foreign-source" and finding not in others
    ]
    yield from _section(
        "Other findings" if causes else "Findings",
        [_finding(report, finding) for finding in others],
    )
    for title, lines in asides(report, view).items():
        yield (
            _tag("h2", title) + "<ul>" + "".join(_tag("li", line) for line in lines) + "</ul>"
            if lines
            else ""
        )


def render(report: Report, view: View) -> str:
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>buildguard {report.command}</title>\n<style>{_STYLE}</style>\n"
    )
    return head + "\n".join(filter(None, _body(report, view))) + "\n</html>\n"
