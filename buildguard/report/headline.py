"""The sentences that sum a report up: how much is lost, and what was found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from buildguard.common.phrases import counted, listed
from buildguard.report.wording import cost_of, has_uncounted_files
from buildguard.results.causes import compiles_in
from buildguard.results.findings import Category, Finding, Measured, Severity
from buildguard.results.reports import EDIT_PREFIX, Basis, Report, Scenario, ScenarioKind

_OCCASIONS = {
    ScenarioKind.NOOP: "a build with nothing changed",
    ScenarioKind.RECONFIGURE: "the build after a plain CMake re-run",
    ScenarioKind.COMMIT: "the build after a new commit",
    ScenarioKind.EDIT: "the build after an edit to {file}",
}


def tally(report: Report) -> str:
    standing = Counter(finding.severity for finding in report.findings if finding.stands)
    counts = [counted(standing[severity], severity) for severity in Severity if standing[severity]]
    nothing = "no new findings" if report.base else "no findings"
    parts = [", ".join(counts) or nothing]
    parts += [f"{count} {why}" for why, count in _set_aside(report).items() if count]
    return "; ".join(parts)


def _set_aside(report: Report) -> dict[str, int]:
    findings = report.findings
    loud = [finding for finding in findings if finding.severity != Severity.NOTE]
    unchecked = sum(finding.unchecked_in_base for finding in loud)
    return {
        f"already in {report.base}": sum(finding.new is False for finding in loud) - unchecked,
        f"not new, since {report.base} did not check for them": unchecked,
        "refuted by the builds": sum(finding.measured == Measured.REFUTED for finding in findings),
        "silenced": report.silenced,
    }


def verdict(report: Report) -> str:
    if report.command == "lint":
        partial = " (the analysis is partial)" if report.skipped else ""
        return f"Checked {counted(report.files, 'CMake file')}{partial}: {tally(report)}."
    parts = [_verdict_on_waste(report), _verdict_on_misses(report), _verdict_on_contracts(report)]
    return " ".join(filter(None, parts))


def estimate(report: Report) -> str:
    """What a lint's errors and warnings cost. Empty for an audit, or if none is of a rebuild."""
    if report.command != "lint":
        return ""
    loud = [each for each in report.findings if each.stands and each.severity != Severity.NOTE]
    new = "new " if report.base else ""
    parts = []
    if wasteful := _lines_with(Category.WASTE, loud):
        cost = ""
        if sources := worst_reach(loud):
            whose = " for the worst" if wasteful > 1 else ""
            about = "at least" if _has_uncounted_waste(loud) else "about"
            cost = f" ({about} {counted(sources, 'source')}{whose})"
        parts.append(f"{new}needless rebuilds from {counted(wasteful, 'line')}{cost}")
    if stale := _lines_with(Category.STALE, loud):
        parts.append(f"{new}missed rebuilds from {counted(stale, 'line')}")
    return f"Estimate, without a build: {'; '.join(parts)}." if parts else ""


def _has_uncounted_waste(findings: list[Finding]) -> bool:
    wasteful = (finding for finding in findings if finding.category == Category.WASTE)
    return any(map(has_uncounted_files, wasteful))


def worst_reach(findings: Iterable[Finding]) -> int:
    """The most sources that one finding needlessly recompiles. A sum would count some twice."""
    wasteful = (finding for finding in findings if finding.category == Category.WASTE)
    return max((finding.sources for finding in wasteful), default=0)


def _lines_with(category: Category, findings: list[Finding]) -> int:
    places = (finding.place for finding in findings if finding.category == category)
    return len({(place.path, place.line) for place in places})


def _verdict_on_contracts(report: Report) -> str:
    standing = [finding for finding in report.findings if finding.stands]
    broken = _lines_with(Category.CONTRACT, standing)
    return f"Broken contracts: {broken:,}." if broken else ""


def _verdict_on_misses(report: Report) -> str:
    missed = report.missed_rebuilds
    if standing := [finding for finding in missed if finding.stands]:
        lead = "New missed rebuilds" if report.base else "Missed rebuilds"
        return f"{lead}: {counted(len(standing), 'line')}."
    if not report.is_traced:
        return ""
    return "No new missed rebuild." if missed else "No missed rebuild seen."


def _verdict_on_waste(report: Report) -> str:
    if not report.scenarios:
        return "No scenario was run."
    wasteful = [scenario for scenario in report.scenarios if scenario.causes]
    if not wasteful:
        names = [scenario.name for scenario in report.scenarios]
        return f"No wasted steps in {listed(names, 4)}."
    worst = max(wasteful, key=lambda scenario: (scenario.fails, compiles_in(scenario.wasted)))
    return _verdict_on(worst, report)


def _verdict_on(worst: Scenario, report: Report) -> str:
    if worst.fails:
        lead = "New waste" if report.base else "Waste"
    else:
        lead = "Waste within the allowance" if worst.is_allowed else "No new waste"
    occasion = _OCCASIONS[worst.kind].format(file=worst.name.removeprefix(EDIT_PREFIX))
    waste = cost_of(worst.wasted, " and ")
    if worst.basis != Basis.MEASURED:
        waste += " (estimated from the build graph)"
    text = f"{lead}: {occasion} needlessly runs {waste}."
    if report.sources:
        text += f" A clean build has {counted(report.sources, 'compile')}."
    return text
