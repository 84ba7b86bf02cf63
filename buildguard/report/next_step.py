"""The one thing to do after reading a report."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.common.phrases import counted
from buildguard.report.invocation import command_line
from buildguard.report.view import View, failing_causes
from buildguard.results.findings import Category, Finding, Safety, Severity
from buildguard.results.fix_report import FixReport
from buildguard.results.reports import Report


class NextStep(NamedTuple):
    sentence: str
    command: str = ""  # works as it stands, in the reader's working folder


def after_report(report: Report, view: View) -> NextStep | None:
    """Deals with what the report shows first. None if nothing asks for attention."""
    findings = view.shown(report)
    # Measured waste fails an audit even where its finding is silenced.
    cause = next(iter(failing_causes(report)), None)
    proven_first = max(findings, key=lambda finding: finding.is_proven, default=None)
    first = cause.finding if cause else proven_first
    if not first:
        return None
    if cause and not cause.place:
        return NextStep(f"Next, {first.advice}.")
    if view.invocation.build is not None and _may_be_rewritten(first):
        return _verified_fix(first, view)
    if not first.fix:
        return _by_hand(first, view)
    if _has_safe_fix(first):
        return _safe_fix(findings, view)
    return _fix(
        "review the rewrites, since the first may change behaviour", view, "--unsafe", "--diff"
    )


def _has_safe_fix(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.safety == Safety.SAFE


def _may_be_rewritten(finding: Finding) -> bool:
    """A fault that only builds show gets its rewrite from `--verify`, so none is known yet."""
    is_rebuild = finding.category in (Category.WASTE, Category.STALE)
    is_measured_only = finding.needs_build and is_rebuild and finding.severity != Severity.NOTE
    return bool(finding.fix) or is_measured_only


def _fix(purpose: str, view: View, *options: str) -> NextStep:
    if view.invocation.has_baseline:
        purpose += "; this covers the baseline's findings too"
    return NextStep(f"Next, {purpose}:", command_line("fix", *options, *view.invocation.scope))


def _verified_fix(first: Finding, view: View) -> NextStep:
    options = ["--verify"] if _has_safe_fix(first) else ["--unsafe", "--verify"]
    options += view.invocation.build or ()
    return _fix("rewrite what can be rewritten, and measure again", view, *options)


def _safe_fix(findings: list[Finding], view: View) -> NextStep:
    purpose = "apply the safe rewrites"
    safe = sum(map(_has_safe_fix, findings))
    if safe < len(findings):
        purpose += f" (for {safe:,} of {counted(len(findings), 'finding')})"
    return _fix(purpose, view)


def _by_hand(finding: Finding, view: View) -> NextStep:
    sentence = f"Next, deal with {view.where(finding.place)} by hand. This explains its rule:"
    return NextStep(sentence, command_line("rules", finding.rule))


def after_fix(report: FixReport, view: View) -> NextStep | None:
    """The commands are the user's own, with one option more or less."""
    arguments = view.invocation.typed[1:]
    without_diff = [word for word in arguments if word != "--diff"]
    if report.files and not report.written:
        return NextStep("Next, apply this patch:", command_line("fix", *without_diff))
    has_declined_rewrite = any(reason for _, reason in report.left)
    if has_declined_rewrite and "--unsafe" not in arguments:
        command = command_line("fix", "--unsafe", "--diff", *without_diff)
        return NextStep("Next, see whether an unsafe rewrite helps with what is left:", command)
    if report.left:
        findings = (finding for finding, _ in report.left)
        return _by_hand(max(findings, key=lambda finding: finding.urgency), view)
    return NextStep("Next, review the changes and commit them.") if report.files else None
