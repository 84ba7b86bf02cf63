"""A finding at a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted
from buildguard.report import repeats, wording
from buildguard.report.repeats import Group
from buildguard.report.terminal import Style, Terminal
from buildguard.results.findings import Finding, Fix, Measured, Place, Safety

_MOST_RELATED = 4  # without --verbose


def in_full(findings: list[Finding], terminal: Terminal) -> Iterator[str]:
    for group in repeats.fold(findings, repeats.kind_of_finding, terminal.view):
        yield from _explained(group.first, terminal)
        yield from _repeats(group, terminal)
        yield ""


def in_brief(finding: Finding, terminal: Terminal) -> str:
    text = f" {terminal.view.where(finding.place)}: {finding.message}"
    if finding.measured == Measured.UNTESTED:
        text += " (untested)"
    return _heading(finding, terminal) + terminal.paint(text)


def repair(finding: Finding, terminal: Terminal) -> Iterator[str]:
    if not finding.fix:
        yield from terminal.remark("fix", finding.advice)
        return
    options = " with --unsafe" if finding.fix.safety == Safety.UNSAFE else ""
    yield from _offer("fix", finding.fix, options, terminal)
    if finding.alternative:
        options = " with --unsafe --prefer custom-command"
        yield from _offer("or", finding.alternative, options, terminal)


def _offer(name: str, fix: Fix, options: str, terminal: Terminal) -> Iterator[str]:
    yield from terminal.remark(name, f"{fix.title} (automatic{options})")
    if terminal.view.verbose:
        yield from terminal.diff(fix.diff)


def _heading(finding: Finding, terminal: Terminal) -> str:
    age = "not new: " if finding.unchecked_in_base else ""
    return terminal.paint(f"{age}{finding.severity}[{finding.rule}]", Style.of(finding.severity))


def _explained(finding: Finding, terminal: Terminal) -> Iterator[str]:
    yield _heading(finding, terminal) + terminal.paint(f": {finding.message}", Style.BOLD)
    yield from terminal.excerpt(finding.place, "^", Style.of(finding.severity))
    related = finding.related if terminal.view.verbose else _a_few_of(finding.related)
    for place in related:
        yield from terminal.excerpt(place, "-", Style.MARGIN)
    if hidden := len(finding.related) - len(related):
        more = f"{counted(hidden, 'more related place')}; see them with --verbose"
        yield from terminal.remark("also", more)
    if reach := wording.reach_of(finding):
        yield from terminal.remark("reach", reach)
    if finding.measurement:
        yield from terminal.remark("measured", finding.measurement)
    yield from repair(finding, terminal)


def _a_few_of(related: list[Place]) -> list[Place]:
    """The first place of each kind. The last kind, which is the reader, is always among them."""
    by_label: dict[str, Place] = {}
    for place in related:
        by_label.setdefault(wording.label_of(place), place)
    firsts = list(by_label.values())
    if len(firsts) <= _MOST_RELATED:
        return firsts
    return [*firsts[: _MOST_RELATED - 1], firsts[-1]]


def _repeats(group: Group[Finding], terminal: Terminal) -> Iterator[str]:
    if group.repeats:
        yield terminal.list_heading(group.heading)
    for finding in group.repeats:
        where = terminal.view.position(finding.place)
        yield terminal.pointer(f"{where}: {repeats.own_detail(finding, group.first)}")
        if advice := repeats.own_advice(finding, group.first):
            yield from terminal.remark("fix", advice)
