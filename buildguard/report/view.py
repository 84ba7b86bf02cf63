"""What a reader is shown: which findings, how a path is named, and which characters."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from buildguard.common import git, paths
from buildguard.report.invocation import Invocation
from buildguard.results.causes import Cause, CostRank, cost_measure
from buildguard.results.findings import Finding, Place, Severity
from buildguard.results.reports import Report

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_BREAK = re.compile("[\n\u2028\u2029]")
_UNMEASURED = CostRank(ranking_seconds=-1, compiles=0, seconds=0, steps=0)


@dataclass(frozen=True)
class View:
    folder: str  # the reader's working folder
    notes: bool = False
    colour: bool = False
    verbose: bool = False
    invocation: Invocation = field(default_factory=Invocation)

    def for_others(self) -> View:
        """For a page that is passed on. Build options hold a machine's paths, or even secrets."""
        return replace(self, invocation=self.invocation._replace(build=None))

    def where(self, place: Place) -> str:
        return f"{paths.relative(place.path, self.folder)}:{place.line}"

    def position(self, place: Place) -> str:
        return f"{self.where(place)}:{place.column}"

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


def failing_causes(report: Report) -> list[Cause]:
    """Those that are neither old nor within an allowance, the costliest first."""
    failing = {scenario.name for scenario in report.scenarios if scenario.fails}
    return [
        cause
        for cause, scenarios in report.worst_causes()
        if cause.new is not False and not failing.isdisjoint(scenarios)
    ]


def printable(text: str) -> str:
    """Without control characters, which could steer a terminal, and bytes that are not text."""
    return _UNPRINTABLE.sub("\ufffd", text)


def on_one_line(text: str) -> str:
    return _LINE_BREAK.sub("\ufffd", printable(text))


def in_repository(report: Report, path: str) -> str:
    """Code hosts want paths from the top of the repository."""
    top = git.top_of(report.root) or report.root
    return printable(paths.relative(path, top))
