"""Steps grouped by the file, flag or git command behind them, for `why` and `watch`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from buildguard.measure.blame.causes import step_of
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.lines_that_ran import LinesThatRan
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.consequences import Consequences
from buildguard.measure.buildsystem.graph import STEP_KINDS
from buildguard.measure.evidence.git_runs import GitRun
from buildguard.measure.evidence.git_writes import written_by_git
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.results.causes import Cause, CauseKind, costliest_first

_BY_TIMESTAMP = (CauseKind.NEWER, CauseKind.CHANGED_SINCE, CauseKind.MISSING_OUTPUT)


@dataclass
class CauseFinder:
    lines: LinesThatRan
    durations: Mapping[str, float]

    def causes(self, reached: Consequences[Reason], by_file: bool = True) -> list[Cause]:
        """One for each CMake line or git command; with neither, one for each file if `by_file`."""
        layout = self.lines.linted.layout
        reasons = set[Reason]().union(*reached.possible.values())
        cause_of = self._causes_by_reason(sorted(reasons), by_file)
        for edge, own in reached.possible.items():
            if edge.kind not in STEP_KINDS or edge.always:
                continue
            step = step_of(edge, layout, self.durations.get(edge.output), wasted=False)
            for cause in {cause_of[reason] for reason in own}:
                cause.steps.append(step)
                cause.at_most |= edge not in reached.certain
        causes = dict.fromkeys(cause_of.values())
        return costliest_first(cause for cause in causes if cause.steps)

    def _causes_by_reason(self, reasons: list[Reason], by_file: bool) -> dict[Reason, Cause]:
        by_git = written_by_git(each.path for each in reasons if each.kind in _BY_TIMESTAMP)
        causes: dict[Hashable, Cause] = {}
        cause_of: dict[Reason, Cause] = {}
        for reason in reasons:
            run = by_git.get(reason.path) if reason.kind in _BY_TIMESTAMP else None
            own = _cause_by_git(reason, run) if run else self._cause(reason)
            file = reason.path if by_file else ""
            subject = line_of(own.place) if own.place else own.writer or file
            cause = causes.setdefault((reason.kind, reason.difference, subject), own)
            if cause.remark != own.remark:  # several runs of one git command
                cause.remark = ""
            cause.finding = cause.finding or own.finding
            if reason.path:
                cause.files.append(self.lines.linted.layout.show(reason.path))
            cause_of[reason] = cause
        return cause_of

    def _cause(self, reason: Reason) -> Cause:
        blamed = self._blamed(reason)
        return Cause(
            reason.kind,
            place=blamed.culprit,
            candidates=blamed.candidates,
            finding=blamed.finding,
            difference=self.lines.linted.layout.show_text(reason.difference),
        )

    def _blamed(self, reason: Reason) -> Blamed:
        if not reason.path:
            return Blamed()
        writer = self.lines.writer(reason.path)
        producer = self.lines.graph.producer.get(reason.path)
        is_missing = reason.kind == CauseKind.MISSING_OUTPUT
        is_unplaced_step = reason.kind == CauseKind.ALWAYS_RUNS and not writer.places
        if producer and (is_missing or is_unplaced_step):
            return Blamed(self.lines.step(producer).places, finding=writer.finding)
        return writer


def _cause_by_git(reason: Reason, run: GitRun) -> Cause:
    return Cause(reason.kind, place=None, writer=run.command, remark=run.detail)
