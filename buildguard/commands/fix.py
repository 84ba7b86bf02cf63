"""`buildguard fix`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from buildguard.fixes.planner import Applied, Options, Plan, Planner, planners_for
from buildguard.fixes.text.disk import save
from buildguard.fixes.text.patch import unified
from buildguard.linter.selection import Selection, unchecked_in
from buildguard.results.fix_report import FixReport, MadeFix
from buildguard.syntax.source import encode


def run_fix(
    given: Sequence[str], options: Options, plan: Callable[[Planner], Plan] = Planner.plan
) -> FixReport:
    """`plan` decides which of a project's rewrites are made."""
    selection = Selection.of(given)
    planners = planners_for(selection, options)
    plans = list(map(plan, planners))
    changes = [change for each in plans for change in each.changes]
    made = [_made_fix(applied) for each in plans for applied in each.applied]
    made.sort(key=lambda fix: (fix.finding.place.path, fix.finding.place.line))
    surveys = (planner.start.found for planner in planners)
    report = FixReport(
        made=made,
        left=[left for each in plans for left in each.left],
        gains=[gain for each in plans for gain in each.gains],
        skipped=[line for found in surveys for line in unchecked_in(found, selection.root)],
        files=len(changes),
        patch=encode(unified(changes, selection.root)) if options.dry else None,
    )
    if not options.dry:
        save(changes)
    return report


def _made_fix(applied: Applied) -> MadeFix:
    rewrite = applied.rewrite
    return MadeFix(applied.finding, rewrite.title, rewrite.reason, rewrite.remark, applied.verdict)
