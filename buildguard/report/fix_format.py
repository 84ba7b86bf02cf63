"""What `fix` says that it did, and what it left."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from buildguard.common.phrases import counted
from buildguard.report import next_step, repeats
from buildguard.report.headline import worst_reach
from buildguard.report.terminal import Terminal
from buildguard.report.view import View, on_one_line
from buildguard.results.findings import Finding
from buildguard.results.fix_report import FixReport, MadeFix, Verification

_VERIFICATIONS = {
    Verification.NEVER_RAN: {"unverified": "this configuration skips that code, or what it makes"},
    Verification.NOT_RENEWED: {"verified": "the same bytes, and the timestamp now stays"},
    Verification.STILL_MADE: {"verified": "the same bytes, and still made again when needed"},
    Verification.SAME_OBJECTS: {"verified": "the other sources give the same objects"},
    Verification.OBJECTS_UNSEEN: {"partly verified": "an overlay has no objects to compare"},
}


class _Entry(NamedTuple):
    finding: Finding
    remarks: dict[str, str]  # by name; none is empty
    rewrite: str = ""  # its title

    def kind(self) -> Hashable:
        return self.finding.rule, self.rewrite, *self.remarks


def account(report: FixReport, view: View) -> str:
    verb = "fixed" if report.written else "would fix"
    lead = [_summary(report, verb), *(report.gains or _estimate(report))]
    if step := next_step.after_fix(report, view):
        lead += Terminal(replace(view, colour=False)).instruction(*step)

    body = [
        *_entries(verb, [_made(made) for made in report.made], view),
        *_entries("left", [_left(*unfixed) for unfixed in report.left], view),
        *(f"{name} had other hard links, which keep the old text." for name in report.unlinked),
        *(f"Not checked: {line}" for line in report.skipped),
    ]
    gap = [""] if report.made or report.left else []
    return "\n".join(map(on_one_line, [*lead, *gap, *body]))


def _summary(report: FixReport, verb: str) -> str:
    if not report.made and not report.left:
        return "Nothing to fix."
    done = "Nothing was changed"
    if report.made:
        findings = counted(len(report.made), "finding")
        done = f"{verb.capitalize()} {findings} in {counted(report.files, 'file')}"
    return f"{done}; {counted(len(report.left), 'finding')} left."


def _estimate(report: FixReport) -> Iterator[str]:
    worst = {
        "fixed" if report.written else "to fix": worst_reach(made.finding for made in report.made),
        "left": worst_reach(finding for finding, _ in report.left),
    }
    parts = [
        f"about {sources:,} from the worst line {which}"
        for which, sources in worst.items()
        if sources
    ]
    if parts:
        yield f"Estimated needless compiles: {'; '.join(parts)}."


def _made(made: MadeFix) -> _Entry:
    remarks = {"rewrite": made.title, "unsafe": made.doubts, "note": made.remark}
    if made.verdict:
        remarks |= _VERIFICATIONS[made.verdict]
    return _Entry(made.finding, _not_empty(remarks), made.title)


def _left(finding: Finding, reason: str) -> _Entry:
    remarks = {"measured": finding.measurement}
    remarks |= {"why": reason} if reason else {"by hand": finding.advice}
    return _Entry(finding, _not_empty(remarks))


def _not_empty(remarks: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in remarks.items() if text}


def _entries(verb: str, entries: list[_Entry], view: View) -> Iterator[str]:
    costliest_first = sorted(entries, key=lambda entry: entry.finding.urgency, reverse=True)
    for group in repeats.fold(costliest_first, _Entry.kind, view):
        first = group.first.finding
        yield f"{verb} {view.where(first.place)} [{first.rule}]: {first.message}"
        yield from _remarks(group.first.remarks, indent=" " * 4)
        if group.repeats:
            yield f"    {verb} {group.heading}:"
        for finding, remarks, _ in group.repeats:
            yield f"    --> {view.where(finding.place)}: {repeats.own_message(finding, first)}"
            said = group.first.remarks
            own = {name: text for name, text in remarks.items() if text != said[name]}
            yield from _remarks(own, indent=" " * 8)


def _remarks(remarks: dict[str, str], indent: str) -> Iterator[str]:
    for name, text in remarks.items():
        first, *rest = text.split("\n")
        yield f"{indent}{name}: {first}"
        yield from (f"{indent}  {line}" for line in rest)
