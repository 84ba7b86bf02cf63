"""What a reader is shown: which findings, how a path is named, and which characters."""

from __future__ import annotations

import re
from dataclasses import dataclass

from buildguard.common import git, paths
from buildguard.results.causes import CostRank, cost_measure
from buildguard.results.findings import Finding, Place, Severity
from buildguard.results.reports import Report

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNMEASURED = CostRank(ranking_seconds=-1, compiles=0, seconds=0, steps=0)


@dataclass(frozen=True)
class View:
    folder: str  # the reader's working folder
    notes: bool = False
    colour: bool = False
    verbose: bool = False

    def where(self, place: Place) -> str:
        return f"{paths.relative(place.path, self.folder)}:{place.line}"

    def at_most(self, count: int) -> int | None:
        """The end of a slice that --verbose lifts."""
        return None if self.verbose else count

    def shown(self, report: Report) -> list[Finding]:
        """The findings that ask for attention, the costliest and gravest first."""
        wanted = [finding for finding in report.findings if finding.is_listed]
        if not self.notes and report.fail_on != Severity.NOTE:
            wanted = [finding for finding in wanted if finding.severity != Severity.NOTE]

        measure = cost_measure(report.causes)
        costs: dict[int, CostRank] = {}
        for cause, _ in report.worst_causes():
            costs.setdefault(id(cause.finding), measure(cause))

        def weight(finding: Finding) -> tuple[CostRank, tuple[int, ...]]:
            return costs.get(id(finding), _UNMEASURED), finding.urgency

        return sorted(wanted, key=weight, reverse=True)


def printable(text: str) -> str:
    """Without control characters, which could steer a terminal, and bytes that are not text."""
    return _UNPRINTABLE.sub("\ufffd", text)


def on_one_line(text: str) -> str:
    return printable(text).replace("\n", "\ufffd")


def in_repository(report: Report, path: str) -> str:
    """Code hosts want paths from the top of the repository."""
    top = git.top_of(report.root) or report.root
    return printable(paths.relative(path, top))
