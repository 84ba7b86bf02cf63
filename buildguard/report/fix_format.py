"""What `fix` says that it did, and what it left."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common.phrases import counted
from buildguard.report.view import View
from buildguard.results.findings import Finding
from buildguard.results.repairs import Repairs, Verification

_VERIFICATIONS = {
    Verification.NEVER_RAN: ("unverified", "this configuration never ran that code"),
    Verification.NOT_RENEWED: ("verified", "the same bytes, and no longer renewed"),
    Verification.STILL_MADE: ("verified", "the same bytes, and still made again when needed"),
}


def account(repairs: Repairs, view: View) -> str:
    verb = "fixed" if repairs.written else "would fix"
    lines = []
    for made in repairs.made:
        lines.append(_heading(verb, made.finding, view))
        lines += _remark("rewrite", made.title)
        lines += _remark("unsafe", made.doubts)
        lines += _remark("note", made.remark)
        if made.verdict:
            lines += _remark(*_VERIFICATIONS[made.verdict])
    for finding, reason in repairs.left:
        lines.append(_heading("left", finding, view))
        lines += _remark("why", reason) if reason else _remark("by hand", finding.advice)
    lines += repairs.gains
    lines.append(_summary(repairs, verb))
    lines += (f"Not checked: {line}" for line in repairs.skipped)
    return "\n".join(lines)


def _heading(verb: str, finding: Finding, view: View) -> str:
    return f"{verb} {view.where(finding.place)} [{finding.rule}]: {finding.message}"


def _remark(name: str, text: str) -> Iterator[str]:
    if text:
        yield f"    {name}: " + text.replace("\n", "\n      ")


def _summary(repairs: Repairs, verb: str) -> str:
    if not repairs.made and not repairs.left:
        return "Nothing to fix."
    done = "Nothing was changed"
    if repairs.made:
        findings = counted(len(repairs.made), "finding")
        done = f"{verb.capitalize()} {findings} in {counted(repairs.files, 'file')}"
    return f"{done}; {counted(len(repairs.left), 'finding')} left."
