"""The linter's report, from an analysis of the project."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.commands.baselines import mark_new_findings
from buildguard.commands.cache import Cache
from buildguard.commands.checks_run import lint_checks
from buildguard.commands.lint_request import Request
from buildguard.common import git
from buildguard.linter.diagnosis import Diagnosis, diagnose
from buildguard.linter.discovery import Survey, collector_paused
from buildguard.linter.selection import Selection, unchecked_in
from buildguard.results.findings import Severity
from buildguard.results.reports import Report


def gaps_in(found: Survey) -> list[str]:
    models = (project.model for project in found.projects if project.model.reached)
    return list(dict.fromkeys(gap for model in models for gap in model.gaps))


def attach_fixes(items: Sequence[Diagnosis], root: str) -> None:
    for item in items:
        if item.fault and item.fault.repairs and item.finding.severity != Severity.NOTE:
            from buildguard.fixes.preview import describe_fixes

            describe_fixes(item, root)


def _mark_new(
    items: Sequence[Diagnosis], found: Survey, root: str, request: Request, cache: Cache
) -> None:
    earlier = request.baseline
    if request.base:
        from buildguard.commands.base_commit import lint_base  # a plain lint has to start quickly

        earlier = lint_base(found, request.base, root, cache)
    if earlier:
        mark_new_findings([item.finding for item in items], root, earlier)


def _check_base(ref: str, selection: Selection) -> None:
    """A wrong name is refused before the analysis, which may take a while."""
    for scope in selection.scopes:
        git.merge_base(scope, ref)


@collector_paused()
def analyse(request: Request, cache: Cache) -> Report:
    selection = Selection.of(request.given)
    if request.base:
        _check_base(request.base, selection)
    report = Report("lint", selection.root)
    for found in selection.surveys():
        standing, silenced = diagnose(found, request.select, request.ignore)
        _mark_new(standing, found, report.root, request, cache)
        # With a base, a fault that the change causes elsewhere counts too.
        standing = [item for item in standing if item.finding.new or item.wanted]
        shown = [item for item in standing if request.shows_old or item.finding.is_listed]
        attach_fixes(shown, report.root)
        report.findings += [item.finding for item in standing]
        report.silenced += sum(item.wanted for item in silenced)
        report.files += len(found.files)
        checks = lint_checks(found.config, request.select, request.ignore)
        report.checks = sorted({*report.checks, *checks})
        report.skipped += [*unchecked_in(found, report.root), *gaps_in(found)]
    report.findings.sort(key=lambda finding: finding.urgency, reverse=True)
    return report
