"""Plans the rewrites, makes them, and accounts for them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from buildguard.commands.cache import NO_CACHE, Cache
from buildguard.commands.fix_choice import Choice
from buildguard.commands.fix_filter import Filter
from buildguard.common import paths
from buildguard.fixes.applied import Applied
from buildguard.fixes.options import Options
from buildguard.fixes.planner import Plan, Planner, Unfixed, planners_for
from buildguard.fixes.text.disk import save
from buildguard.fixes.text.patch import FileUpdate, line_before, unified
from buildguard.linter.selection import Selection, unchecked_in
from buildguard.results.fix_report import FixReport, MadeFix
from buildguard.syntax.source import encode


def make_fixes(
    given: Sequence[str],
    options: Options,
    asked: Filter,
    plan: Callable[[Choice], Plan] = Choice.plan,
    cache: Cache = NO_CACHE,
) -> FixReport:
    """`plan` decides which of a project's rewrites are made."""
    # With a base, a fault that the change causes elsewhere counts too.
    selection = Selection.of(given, wants_whole_projects=bool(asked.compared_with))
    planners = planners_for(selection, options)
    plans = []
    for planner in planners:
        choice = Choice.as_lint_does(planner, asked, selection.root, cache)
        plans.append(plan(choice))
        choice.drop_others(plans[-1])
    changes = [change for each in plans for change in each.changes]
    report = FixReport(
        made=_made_in(plans),
        left=[*_left_in(plans, changes if options.dry else ())],
        has_unsafe_rewrites=any(each.has_unsafe_rewrites for each in plans),
        gains=[gain for each in plans for gain in each.gains],
        skipped=[*_unchecked(planners, plans, selection.root)],
        unlinked=[] if options.dry else _with_other_links(changes, selection.root),
        files=len(changes),
        patch=encode(unified(changes, selection.root)) if options.dry else None,
    )
    if not options.dry:
        save(changes)
    return report


def _made_in(plans: Sequence[Plan]) -> list[MadeFix]:
    made = [_made_fix(applied) for plan in plans for applied in plan.applied]
    return sorted(made, key=lambda fix: (fix.finding.place.path, fix.finding.place.line))


def _left_in(plans: Sequence[Plan], unsaved: Sequence[FileUpdate]) -> list[Unfixed]:
    return [_as_on_disk(unfixed, unsaved) for plan in plans for unfixed in plan.left]


def _unchecked(planners: Sequence[Planner], plans: Sequence[Plan], root: str) -> Iterator[str]:
    for planner in planners:
        yield from unchecked_in(planner.start.found, root)
    for plan in plans:
        yield from plan.skipped


def _as_on_disk(unfixed: Unfixed, changes: Sequence[FileUpdate]) -> Unfixed:
    """With the line that it has in the file as it stays."""
    finding = unfixed.finding
    for change in changes:
        if change.old and change.path == paths.real(finding.place.path):
            finding = finding.at_line(line_before(change.old, change.new, finding.place.line))
    return Unfixed(finding, unfixed.reason)


def _with_other_links(changes: Sequence[FileUpdate], root: str) -> list[str]:
    """A file is replaced in one step, which its other names do not follow."""
    old_files = (change.path for change in changes if os.path.exists(change.path))
    return [paths.relative(path, root) for path in old_files if os.stat(path).st_nlink > 1]


def _made_fix(applied: Applied) -> MadeFix:
    rewrite = applied.rewrite
    return MadeFix(applied.finding, rewrite.title, rewrite.reason, rewrite.remark, applied.verdict)
