"""What the formats share: which findings to show, how to name a path, and the verdict."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from buildguard.common import paths
from buildguard.common.git import top_of
from buildguard.common.phrases import counted, duration, listed
from buildguard.results.causes import Chain, Step, compiles_in, cost_measure, total_seconds
from buildguard.results.findings import Finding, Measured, Place, Severity, rank
from buildguard.results.reports import Basis, Report

_MOST_CHANGED = 10
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class View:
    folder: str  # the reader's working folder
    notes: bool = False
    colour: bool = False
    verbose: bool = False

    def where(self, place: Place) -> str:
        return f"{paths.relative(place.path, self.folder)}:{place.line}"

    def shown(self, report: Report) -> list[Finding]:
        """The findings that ask for attention, the gravest and costliest first."""
        measure = cost_measure(report.causes)
        cost = {id(cause.finding): measure(cause) for cause, _ in reversed(report.worst_causes())}
        notes = self.notes or report.fail_on == Severity.NOTE
        wanted = [f for f in report.findings if f.stands and (notes or f.severity != Severity.NOTE)]
        return sorted(
            wanted, key=lambda f: (cost.get(id(f), (-1, 0, 0, 0)), rank(f.severity)), reverse=True
        )


def printable(text: str) -> str:
    """Without control characters, which could steer a terminal, and without bytes that are not text."""
    return _UNPRINTABLE.sub("\ufffd", text)


def in_repository(report: Report, path: str) -> str:
    """Code hosts want paths from the top of the repository."""
    return printable(paths.relative(path, top_of(report.root) or report.root))


def full_message(finding: Finding) -> str:
    parts = [
        finding.message,
        finding.measurement and f"Measured: {finding.measurement}",
        f"Fix: {finding.advice}",
    ]
    return printable("\n".join(filter(None, parts)))


def cost_of(cause: Chain) -> str:
    others = len(cause.steps) - cause.compiles
    parts = [counted(cause.compiles, "compile"), counted(others, "other step") if others else ""]
    return ", ".join(
        filter(None, [*parts, "" if cause.seconds is None else duration(cause.seconds)])
    )


def work_of(steps: Sequence[Step]) -> str:
    compiles, seconds = compiles_in(steps), total_seconds(steps)
    others = len(steps) - compiles
    text = counted(compiles, "compile") + (
        f" and {counted(others, 'other step')}" if others else ""
    )
    return text if seconds is None else f"{text}, {duration(seconds)}"


def asides(report: Report, view: View) -> dict[str, list[str]]:
    """What a reader must know beside the result, by heading."""
    most = len(report.changed) if view.verbose else _MOST_CHANGED
    return {
        "Pending before the audit, not waste": [work_of(report.pending)] if report.pending else [],
        "Drift, not waste": report.drift,
        "Changed during the audit, and left so": [listed(report.changed, most)]
        if report.changed
        else [],
        "Not checked": report.skipped,
    }


def tally(report: Report) -> str:
    counts = Counter(f.severity for f in report.findings if f.stands)
    parts = [counted(counts[level], level) for level in Severity if counts[level]]
    old = sum(f.new is False and f.severity != Severity.NOTE for f in report.findings)
    refuted = sum(f.measured == Measured.REFUTED for f in report.findings)
    extra = {
        f"already in {report.base}": old,
        "refuted by the builds": refuted,
        "silenced": report.silenced,
    }
    text = ", ".join(parts) or ("no new findings" if report.base else "no findings")
    return "; ".join([text, *(f"{count} {label}" for label, count in extra.items() if count)])


def verdict(report: Report) -> str:
    if report.command == "lint":
        partial = " (the analysis is partial)" if report.skipped else ""
        return f"Checked {counted(report.files, 'CMake file')}{partial}: {tally(report)}."
    wasteful = [scenario for scenario in report.scenarios if scenario.causes]
    if not wasteful:
        names = listed([scenario.name for scenario in report.scenarios], 4)
        return f"No wasted steps in {names}." if names else "No scenario was run."
    worst = max(wasteful, key=lambda s: (s.fails, compiles_in(s.wasted)))
    lead = (
        "Waste"
        if worst.fails
        else "Waste within the allowance"
        if worst.is_allowed
        else "No new waste"
    )
    lead = "New waste" if worst.fails and report.base else lead
    share = f" A clean build has {counted(report.sources, 'compile')}." if report.sources else ""
    basis = "" if worst.basis == Basis.MEASURED else f" ({worst.basis})"
    return f"{lead}: {worst.name} needlessly runs {work_of(worst.wasted)}{basis}.{share}"
