"""What `fix` says that it did, and what it left."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted
from buildguard.report.view import View
from buildguard.results.findings import Finding
from buildguard.results.fix_report import FixReport, Verification

_VERIFICATIONS = {
    Verification.NEVER_RAN: ("unverified", "this configuration never ran that code"),
    Verification.NOT_RENEWED: ("verified", "the same bytes, and the timestamp now stays"),
    Verification.STILL_MADE: ("verified", "the same bytes, and still made again when needed"),
    Verification.SAME_OBJECTS: ("verified", "the other sources give the same objects"),
    Verification.OBJECTS_UNSEEN: ("partly verified", "an overlay has no objects to compare"),
}


def account(report: FixReport, view: View) -> str:
    verb = "fixed" if report.written else "would fix"
    lines = []
    for made in report.made:
        lines.append(_heading(verb, made.finding, view))
        lines += _remark("rewrite", made.title)
        lines += _remark("unsafe", made.doubts)
        lines += _remark("note", made.remark)
        if made.verdict:
            lines += _remark(*_VERIFICATIONS[made.verdict])
    for finding, reason in report.left:
        lines.append(_heading("left", finding, view))
        lines += _remark("measured", finding.measurement)
        lines += _remark("why", reason) if reason else _remark("by hand", finding.advice)
    lines += (f"{name} had other hard links, which keep the old text." for name in report.unlinked)
    lines += report.gains
    lines.append(_summary(report, verb))
    lines += (f"Not checked: {line}" for line in report.skipped)
    return "\n".join(lines)


def _heading(verb: str, finding: Finding, view: View) -> str:
    return f"{verb} {view.where(finding.place)} [{finding.rule}]: {finding.message}"


def _remark(name: str, text: str) -> Iterator[str]:
    if text:
        yield f"    {name}: " + text.replace("\n", "\n      ")


def _summary(report: FixReport, verb: str) -> str:
    if not report.made and not report.left:
        return "Nothing to fix."
    done = "Nothing was changed"
    if report.made:
        findings = counted(len(report.made), "finding")
        done = f"{verb.capitalize()} {findings} in {counted(report.files, 'file')}"
    return f"{done}; {counted(len(report.left), 'finding')} left."
