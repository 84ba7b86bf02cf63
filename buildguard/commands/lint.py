"""`buildguard lint`."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.commands.checks_run import lint_checks
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import suggest
from buildguard.config import catalog
from buildguard.linter.diagnosis import Diagnosis, diagnose
from buildguard.linter.discovery import Survey
from buildguard.linter.selection import Selection, unchecked_in
from buildguard.results.findings import Severity
from buildguard.results.reports import Report


def check_rule_ids(names: Sequence[str]) -> list[str]:
    ids = [part.strip() for name in names for part in name.split(",")]
    for rule in ids:
        if rule not in catalog.rule_ids():
            raise BuildguardError(f"there is no rule `{rule}`; {suggest(rule, catalog.rule_ids())}")
    return ids


def _chosen_rules(options: Sequence[str]) -> list[str]:
    """Without empty names, since a script may pass an empty variable."""
    names = [name for option in options for name in option.split(",")]
    return check_rule_ids([name for name in names if name.strip()])


def gaps_in(found: Survey) -> list[str]:
    models = (project.model for project in found.projects if project.model.reached)
    return list(dict.fromkeys(gap for model in models for gap in model.gaps))


def attach_fixes(items: Sequence[Diagnosis], root: str) -> None:
    for item in items:
        if item.fault and item.fault.repairs and item.finding.severity != Severity.NOTE:
            from buildguard.fixes.preview import describe_fixes

            describe_fixes(item, root)


def _mark_new(
    items: Sequence[Diagnosis], found: Survey, root: str, base: str | None, baseline: str | None
) -> None:
    """Imports late, since a plain lint has to start quickly."""
    if baseline:
        from buildguard.commands.baselines import read_baseline

        earlier = read_baseline(baseline, "lint")
    elif base:
        from buildguard.commands.base_commit import lint_base

        earlier = lint_base(found, base, root)
    else:
        return
    from buildguard.commands.baselines import mark_new_findings

    mark_new_findings([item.finding for item in items], root, earlier)


def run_lint(
    given: Sequence[str],
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    base: str | None = None,
    baseline: str | None = None,
) -> Report:
    if base and baseline:
        raise BuildguardError("give either --base or --baseline")
    selection = Selection.of(given)
    select, ignore = _chosen_rules(select), _chosen_rules(ignore)
    report = Report("lint", selection.root, base=base or baseline)
    for found in selection.surveys():
        standing, silenced = diagnose(found, select, ignore)
        _mark_new(standing, found, report.root, base, baseline)
        # With a base, a fault that the change causes elsewhere counts too.
        standing = [item for item in standing if item.finding.new or item.wanted]
        attach_fixes(standing, report.root)
        report.findings += [item.finding for item in standing]
        report.silenced += sum(item.wanted for item in silenced)
        report.files += len(found.files)
        report.checks = sorted({*report.checks, *lint_checks(found.config, select, ignore)})
        report.skipped += [*unchecked_in(found, report.root), *gaps_in(found)]
    return report
