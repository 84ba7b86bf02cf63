"""The one thing to do after reading a report."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.common.phrases import counted
from buildguard.report.invocation import Words, command_line
from buildguard.report.view import View, failing_causes
from buildguard.results.findings import Category, Finding, Safety, Severity
from buildguard.results.fix_report import FixReport
from buildguard.results.reports import Report


class NextStep(NamedTuple):
    sentence: str
    command: str = ""  # works as it stands, in the reader's working folder


def after_report(report: Report, view: View) -> NextStep | None:
    """The costliest finding with a rewrite decides. None if nothing asks for attention."""
    causes = failing_causes(report)
    if causes and not causes[0].place and causes[0].finding:
        return NextStep(f"Next, {causes[0].finding.advice}.")
    shown = view.shown(report)
    # Measured waste fails an audit even where its finding is silenced.
    pressing = [cause.finding for cause in causes if cause.finding]
    pressing += sorted(shown, key=lambda finding: finding.is_proven, reverse=True)
    if not pressing:
        return None
    rewritable = next((each for each in pressing if _may_be_rewritten(each, view)), None)
    if not rewritable:
        return _by_hand(pressing[0], view)

    purpose, options = _way_to_fix(rewritable, shown, view)
    if rewritable is not pressing[0]:
        purpose += f"; {view.where(pressing[0].place)} has to be changed by hand"
    return NextStep(f"Next, {purpose}:", command_line("fix", *options, *view.invocation.scope))


def _may_be_rewritten(finding: Finding, view: View) -> bool:
    """A fault that only builds show gets its rewrite from `--verify`, so none is known yet."""
    is_rebuild = finding.category in (Category.WASTE, Category.STALE)
    is_measured_only = finding.needs_build and is_rebuild and finding.severity != Severity.NOTE
    return bool(finding.fix) or (is_measured_only and view.invocation.build is not None)


def _has_safe_fix(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.safety == Safety.SAFE


def _way_to_fix(finding: Finding, shown: list[Finding], view: View) -> tuple[str, Words]:
    """What `fix` will do, and its options. An unsafe rewrite is either verified or only shown."""
    build = view.invocation.build
    if build is not None:
        unsafe = () if _has_safe_fix(finding) else ("--unsafe",)
        return "rewrite what can be rewritten, and measure again", (*unsafe, "--verify", *build)
    if not _has_safe_fix(finding):
        return "review the rewrites, which may change behaviour", ("--unsafe", "--diff")
    safe = sum(map(_has_safe_fix, shown))
    share = f" (for {safe:,} of {counted(len(shown), 'finding')})" if safe < len(shown) else ""
    return f"apply the safe rewrites{share}", ()


def _by_hand(finding: Finding, view: View) -> NextStep:
    if finding.needs_build:  # its rule says less than its own advice
        return NextStep(f"Next, at {view.where(finding.place)}, {_first_line(finding.advice)}.")
    sentence = f"Next, deal with {view.where(finding.place)} by hand. This explains its rule:"
    return NextStep(sentence, command_line("rules", finding.rule))


def _first_line(advice: str) -> str:
    return advice.partition("\n")[0].removesuffix(".")


def after_fix(report: FixReport, view: View) -> NextStep | None:
    """The commands are the user's own, with one option more or less."""
    arguments = view.invocation.typed[1:]
    without_diff = [word for word in arguments if word != "--diff"]
    if report.files and not report.written:
        return NextStep("Next, apply this patch:", command_line("fix", *without_diff))
    if report.has_unsafe_rewrites:
        command = command_line("fix", "--unsafe", "--diff", *without_diff)
        return NextStep("Next, review the unsafe rewrites for what is left:", command)
    if report.left:
        findings = (finding for finding, _ in report.left)
        return _by_hand(max(findings, key=lambda finding: finding.urgency), view)
    return NextStep("Next, review the changes and commit them.") if report.files else None
