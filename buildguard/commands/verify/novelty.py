"""Which measured faults are new, for `fix --verify` with a base or a baseline."""

from __future__ import annotations

from buildguard.commands.audit.request import Request
from buildguard.commands.audit.run import audit_base
from buildguard.commands.baselines import Earlier
from buildguard.commands.fix_choice import Choice
from buildguard.commands.new_waste import mark_new_waste
from buildguard.common import git
from buildguard.common.progress import Progress
from buildguard.results.reports import Report


def choose_new_faults(choice: Choice, report: Report, request: Request, progress: Progress) -> None:
    """Where the base was not measured, only what the linter calls new is."""
    if not choice.filter.compared_with or not report.fails:
        return
    report.base = choice.filter.compared_with
    if earlier := _measured_base(choice, report, request, progress):
        mark_new_waste(report, earlier)
    choice.add_measured(report.findings)


def _measured_base(
    choice: Choice, report: Report, request: Request, progress: Progress
) -> Earlier | None:
    asked = choice.filter
    if asked.baseline and asked.baseline.is_of_audit:
        return asked.baseline
    # A build folder holds today's sources only.
    if not asked.base or request.build_dir:
        return None
    commit = git.merge_base(report.root, asked.base)
    return audit_base(request, choice.planner.start.found, report, commit, progress)
