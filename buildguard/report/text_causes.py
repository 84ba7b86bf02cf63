"""An audit's measured causes at a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted, duration, files_listed, listed
from buildguard.report import repeats, text_findings, wording
from buildguard.report.repeats import Group
from buildguard.report.terminal import LINE_WIDTH, Style, Terminal
from buildguard.results.causes import Cause, compiles_in, total_seconds
from buildguard.results.reports import RecurringCause, Report

# Without --verbose.
_MOST_CALLERS = 2
_MOST_GROUPS = 5
# With it, too.
_MOST_DIFFERENCE = 6


def ranked(report: Report, terminal: Terminal) -> Iterator[str]:
    groups = repeats.fold(report.worst_causes(), repeats.kind_of_cause, terminal.view)
    shown = groups[: terminal.view.at_most(_MOST_GROUPS)]
    for number, group in enumerate(shown, 1):
        yield from _explained(number, group.first, terminal)
        yield from _repeats(group, terminal)
        yield ""
    if hidden := sum(1 + len(group.repeats) for group in groups[len(shown) :]):
        yield f"... and {counted(hidden, 'smaller cause')}; see them with --verbose"
        yield ""


def _where(cause: Cause, terminal: Terminal) -> str:
    return terminal.view.where(cause.place) if cause.place else wording.UNKNOWN_CAUSE


def _explained(number: int, recurring: RecurringCause, terminal: Terminal) -> Iterator[str]:
    cause = recurring.cause
    head = f"{number}. {wording.age_of(cause)}{_where(cause, terminal)}"
    yield terminal.paint(head, Style.ERROR) + terminal.paint(f" {cause.effect}", Style.BOLD)
    yield from _evidence(cause, terminal)
    yield from _cost(cause, recurring.scenarios, terminal)
    if cause.finding:
        yield from text_findings.repair(cause.finding, terminal)


def _evidence(cause: Cause, terminal: Terminal) -> Iterator[str]:
    view = terminal.view
    if cause.place:
        yield terminal.numbered_line(cause.place.line, cause.place.text.strip()[:LINE_WIDTH])
    for place in cause.stack[: view.at_most(_MOST_CALLERS)]:
        yield from terminal.remark(wording.label_of(place), view.where(place))
    if cause.writer:
        yield from terminal.remark("written by", cause.writer)
    yield from _particulars(cause, terminal)


def _particulars(cause: Cause, terminal: Terminal) -> Iterator[str]:
    """What no other cause can say for this one."""
    if cause.candidates:
        lines = ", ".join(map(terminal.view.where, cause.candidates))
        yield from terminal.remark("or one of", lines)
    if cause.remark:
        yield from terminal.remark("note", cause.remark)
    difference = cause.difference.splitlines()[:_MOST_DIFFERENCE]
    yield from terminal.diff("\n".join(line[:LINE_WIDTH] for line in difference))


def _own_cost(cause: Cause) -> str:
    return f"{wording.cost_of(cause.steps)} ({listed(cause.targets) or 'no target'})"


def _cost(cause: Cause, scenarios: list[str], terminal: Terminal) -> Iterator[str]:
    cost = f"{_own_cost(cause)} in {listed(scenarios)}"
    if cause.compiles:
        cost += f"; {wording.help_of_cache(cause)}"
    yield from terminal.remark("cost", cost)

    own_compiles = compiles_in(cause.alone)
    if own_compiles < cause.compiles or not cause.alone:
        saved = counted(own_compiles, "compile")
        if seconds := total_seconds(cause.alone):
            saved += f", {duration(seconds)}"
        yield from terminal.remark("fixed alone", f"saves {saved}; the rest has other causes too")


def _repeats(group: Group[RecurringCause], terminal: Terminal) -> Iterator[str]:
    if not group.repeats:
        return
    first = group.first.cause
    others = [recurring.cause for recurring in group.repeats]
    yield terminal.list_heading(group.heading)
    for cause in others:
        subject = files_listed(cause.files) or cause.effect
        yield terminal.pointer(f"{_where(cause, terminal)}: {subject} - {_own_cost(cause)}")
        yield from _particulars(cause, terminal)
        if cause.finding and first.finding:
            if advice := repeats.own_advice(cause.finding, first.finding):
                yield from terminal.remark("fix", advice)
    # Causes share steps, and may have cost most in different scenarios.
    steps = {step.output: step for cause in (first, *others) for step in cause.steps}
    yield from terminal.remark("cost of them all", wording.cost_of(list(steps.values())))
