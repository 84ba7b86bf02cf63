"""`buildguard lint`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from buildguard import catalog, config, paths
from buildguard.diagnosis import Diagnosis, diagnose
from buildguard.errors import BuildguardError
from buildguard.results import Report
from buildguard.settings import suggest
from buildguard.survey import Survey, scope_of, survey


@dataclass
class Selection:
    """The paths that the user named, and the folders to analyse for them."""

    named: list[str]
    scopes: list[str]
    root: str

    @classmethod
    def of(cls, given: Sequence[str]) -> Selection:
        named = []
        for path in given or ["."]:
            if not os.path.exists(path):
                raise BuildguardError(f"{path}: no such file or folder")
            whole = os.path.abspath(path)
            named.append(
                paths.real(whole)
                if os.path.isdir(whole)
                else f"{paths.real(os.path.dirname(whole))}/{os.path.basename(whole)}"
            )
        scopes = sorted({scope_of(path) for path in named})
        scopes = [scope for scope in scopes if not any(other in scopes for other in paths.parents(scope))]
        return cls(named, scopes, named[0] if len(named) == 1 and os.path.isdir(named[0]) else paths.real("."))

    def involves(self, item: Diagnosis) -> bool:
        files = {place.path for place in item.finding.places}
        for reader in item.fault.readers if item.fault else ():
            files |= {reader.source, reader.include.includer if reader.include else ""}
        if any(paths.name(path) == config.NAME for path in self.named):
            return True
        named = set(self.named)
        return any(file in named or not named.isdisjoint(paths.parents(file)) for file in files)

    def check_found(self, surveys: list[Survey]) -> None:
        if not any(found.files for found in surveys) and all(map(os.path.isdir, self.named)):
            raise BuildguardError(f"{self.named[0]}: found no CMakeLists.txt or .cmake file to check")


def check_rule_ids(names: Sequence[str]) -> list[str]:
    ids = [part.strip() for name in names for part in name.split(",")]
    for rule in ids:
        if rule not in catalog.rule_ids():
            raise BuildguardError(f"there is no rule `{rule}`; {suggest(rule, catalog.rule_ids())}")
    return ids


def gaps_in(found: Survey) -> list[str]:
    return list(dict.fromkeys(gap for project in found.projects if project.model.reached for gap in project.model.gaps))


def attach_fixes(items: Sequence[Diagnosis], root: str) -> None:
    if fixable := [item for item in items if item.fault and item.fault.repairs and item.finding.severity != "note"]:
        from buildguard.fixes import describe_fixes

        for item in fixable:
            describe_fixes(item, root)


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
    select, ignore = check_rule_ids(select), check_rule_ids(ignore)
    report = Report("lint", selection.root, base=base or baseline)
    surveys = [survey(scope) for scope in selection.scopes]
    selection.check_found(surveys)
    for found in surveys:
        standing, silenced = diagnose(found, select, ignore)
        if base or baseline:
            from buildguard import comparison

            if baseline:
                earlier = comparison.read_baseline(baseline, "lint")
            else:
                earlier = comparison.lint_base(found, base or "", report.root)
            comparison.mark_new_findings([item.finding for item in standing], report.root, earlier)
        # With a base, a fault that the change causes elsewhere counts too.
        standing = [item for item in standing if item.finding.new or selection.involves(item)]
        attach_fixes(standing, report.root)
        report.findings += [item.finding for item in standing]
        report.silenced += sum(map(selection.involves, silenced))
        report.files += len(found.files)
        report.skipped += gaps_in(found)
    return report
