"""For people at a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted, duration, listed
from buildguard.report.tables import scenario_table, target_tables
from buildguard.report.view import View, asides, cost_of, printable, tally, verdict
from buildguard.report.wording import label_of
from buildguard.results.causes import Cause, compiles_in, total_seconds
from buildguard.results.findings import Finding, Measured, Place, Severity
from buildguard.results.reports import Report

_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "bold": "1",
    "margin": "34",
    "+": "32",
    "-": "31",
}
_MOST_RELATED, _MOST_CAUSES, _MOST_TARGETS, _MOST_OTHERS, _LINE_WIDTH = 4, 5, 8, 4, 150


class Writer:
    def __init__(self, view: View) -> None:
        self.view = view

    def paint(self, style: str, text: str) -> str:
        text = printable(text).replace("\n", "\ufffd")
        return (
            f"\x1b[{_STYLES[style]}m{text}\x1b[0m"
            if self.view.colour and style in _STYLES
            else text
        )

    def excerpt(self, place: Place, mark: str, style: str) -> Iterator[str]:
        yield self.paint("margin", "  --> ") + self.paint(
            "", f"{self.view.where(place)}:{place.column}"
        )
        lead = len(place.text[: place.column - 1].expandtabs(4))
        text = place.text.expandtabs(4)[:_LINE_WIDTH].rstrip()
        gutter = " " * len(f"{place.line:>4}")
        yield self.paint("margin", f"{place.line:>4} | ") + self.paint("", text)
        marks = mark * max(min(place.width or len(text), len(text) - lead), 1)
        yield (
            self.paint("margin", f"{gutter} | ")
            + " " * min(lead, _LINE_WIDTH)
            + self.paint(style, f"{marks} {label_of(place)}".rstrip())
        )

    def remark(self, name: str, text: str) -> Iterator[str]:
        first, *rest = text.split("\n")
        yield (
            self.paint("margin", "     = ")
            + self.paint("bold", f"{name}: ")
            + self.paint("", first)
        )
        yield from ("       " + self.paint(line[:1], line) for line in rest)

    def diff(self, text: str) -> Iterator[str]:
        for line in text.splitlines():
            if not line.startswith(("diff --git", "--- ", "new file")):
                yield "       " + self.paint(line[:1], line)

    def repair(self, finding: Finding) -> Iterator[str]:
        fix, other = finding.fix, finding.alternative
        if not fix:
            yield from self.remark("fix", finding.advice)
            return
        command = "buildguard fix" + (" --unsafe" if fix.safety == "unsafe" else "")
        yield from self.remark("fix", f"{fix.title}; run `{command}`")
        if self.view.verbose:
            yield from self.diff(fix.diff)
        if other:
            yield from self.remark(
                "or", f"{other.title}; run `buildguard fix --unsafe --prefer custom-command`"
            )
            if self.view.verbose:
                yield from self.diff(other.diff)

    def finding(self, finding: Finding) -> Iterator[str]:
        yield self.paint(finding.severity, f"{finding.severity}[{finding.rule}]") + self.paint(
            "bold", f": {finding.message}"
        )
        yield from self.excerpt(finding.place, "^", finding.severity)
        related = finding.related
        if not self.view.verbose:  # the first place of each kind
            related = list({label_of(place): place for place in reversed(related)}.values())
            related = sorted(related, key=finding.related.index)
            related = related[: _MOST_RELATED - 1] + related[_MOST_RELATED - 1 :][-1:]
        for place in related:
            yield from self.excerpt(place, "-", "margin")
        if hidden := len(finding.related) - len(related):
            yield from self.remark(
                "also", f"{counted(hidden, 'more place')}; see them with --verbose"
            )
        if finding.measurement:
            yield from self.remark("measured", finding.measurement)
        yield from self.repair(finding)
        yield ""

    def cause(self, number: int, cause: Cause, scenarios: list[str]) -> Iterator[str]:
        where = self.view.where(cause.place) if cause.place else "an unplaced cause"
        age = {True: "new: ", False: "not new: ", None: ""}[cause.new]
        yield self.paint("error", f"{number}. {age}{where}") + self.paint(
            "bold", f" {cause.effect}"
        )
        if cause.place:
            yield self.paint("margin", f"{cause.place.line:>4} | ") + self.paint(
                "", cause.place.text.strip()[:_LINE_WIDTH]
            )
        for place in cause.stack[: None if self.view.verbose else 2]:
            yield from self.remark(label_of(place), self.view.where(place))
        if cause.candidates:
            yield from self.remark("or one of", ", ".join(map(self.view.where, cause.candidates)))
        if cause.remark:
            yield from self.remark("note", cause.remark)
        yield from self.diff(
            "\n".join(line[:_LINE_WIDTH] for line in cause.difference.splitlines()[:6])
        )
        cache = (
            "a compiler cache can hide the compiles"
            if cause.cacheable
            else "a compiler cache may not help"
        )
        cost = f"{cost_of(cause)} ({listed(cause.targets) or 'no target'}) in {listed(scenarios)}"
        yield from self.remark("cost", f"{cost}; {cache}" if cause.compiles else cost)
        if compiles_in(cause.alone) < cause.compiles or not cause.alone:
            seconds = total_seconds(cause.alone)
            saved = counted(compiles_in(cause.alone), "compile") + (
                f", {duration(seconds)}" if seconds else ""
            )
            yield from self.remark("fixed alone", f"saves {saved}; the rest has other causes too")
        if cause.finding:
            yield from self.repair(cause.finding)
        yield ""

    def table(self, rows: list[list[str]]) -> Iterator[str]:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for index, (first, *rest) in enumerate(rows):
            cells = [
                first.ljust(widths[0]),
                *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)),
            ]
            yield self.paint("" if index else "bold", "  ".join(cells))
        yield ""


def _audit(report: Report, view: View, writer: Writer) -> Iterator[str]:
    yield writer.paint(
        "error" if any(s.fails for s in report.scenarios) else "bold", verdict(report)
    )
    yield ""
    causes = report.worst_causes()
    shown = causes if view.verbose else causes[:_MOST_CAUSES]
    for number, (cause, scenarios) in enumerate(shown, 1):
        yield from writer.cause(number, cause, scenarios)
    if len(causes) > len(shown):
        yield from (
            f"... and {counted(len(causes) - len(shown), 'smaller cause')}; see them with --verbose",
            "",
        )
    for rows in target_tables(report, None if view.verbose else _MOST_TARGETS):
        yield from writer.table(rows)
    if report.scenarios:
        yield from writer.table(scenario_table(report))
    explained = {id(cause.finding) for scenario in report.scenarios for cause in scenario.causes}
    others = [f for f in report.findings if f.rule == "foreign-source" and not view.notes][:3]
    others = [f for f in view.shown(report) if id(f) not in explained] + others
    others.sort(key=lambda finding: finding.category != "contract")
    most = max(_MOST_OTHERS, sum(finding.category == "contract" for finding in others))
    for finding in others if view.verbose else others[:most]:
        if view.verbose or finding.category == "contract":
            yield from writer.finding(finding)
        else:
            head = writer.paint(finding.severity, f"{finding.severity}[{finding.rule}]")
            untested = " (untested)" if finding.measured == Measured.UNTESTED else ""
            yield head + writer.paint(
                "", f" {view.where(finding.place)}: {finding.message}{untested}"
            )
    yield writer.paint(
        "",
        f"Findings: {tally(report)}."
        + " See all, with rewrites, with --verbose." * bool(report.findings and not view.verbose),
    )
    yield writer.paint("", f"Method: {report.method}.")


def render(report: Report, view: View) -> str:
    writer = Writer(view)
    if report.command == "audit":
        lines = list(_audit(report, view, writer))
    else:
        shown = view.shown(report)
        lines = [line for finding in shown for line in writer.finding(finding)]
        unlisted = (
            any(f.severity == Severity.NOTE and f.stands for f in report.findings)
            and not view.notes
        )
        lines.append(writer.paint("bold", verdict(report)) + " List notes with --notes." * unlisted)
    for heading, items in asides(report, view).items():
        lines += (writer.paint("", f"{heading}: {item}") for item in items)
    return "\n".join(lines) + "\n"
