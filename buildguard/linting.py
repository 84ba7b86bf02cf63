"""`buildguard lint`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from buildguard import catalog, config, paths
from buildguard.diagnosis import Diagnosis, diagnose
from buildguard.errors import BuildguardError
from buildguard.results import Report
from buildguard.settings import suggest
from buildguard.survey import Survey, scope_of, survey
from buildguard.tree import is_cmake_file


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
        scopes = {scope_of(path) for path in named}
        outermost = sorted(scope for scope in scopes if scopes.isdisjoint(paths.parents(scope)))
        is_one_folder = len(named) == 1 and os.path.isdir(named[0])
        return cls(named, outermost, named[0] if is_one_folder else paths.real("."))

    def surveys(self) -> list[Survey]:
        """They do not overlap, so no fault is found or fixed twice."""
        surveys = []
        for scope in self.scopes:
            inside = [path for path in self.named if paths.is_within(path, scope)]
            surveys.append(_survey_for(inside, scope))
        if not any(found.files for found in surveys) and all(map(os.path.isdir, self.named)):
            problem = "found no CMakeLists.txt or .cmake file to check"
            raise BuildguardError(f"{self.named[0]}: {problem}")
        return surveys


def _survey_for(named: list[str], scope: str) -> Survey:
    """A project that was only put down inside another, such as a download, is surveyed alone."""
    found = survey(scope, named=named)
    root, *others = {found.root_of(path) for path in named}
    if others or root == scope or not found.tree.is_set_aside(root):
        return found
    return survey(root, named=named)


def _why_unchecked(found: Survey, path: str, checked: set[str]) -> str | None:
    """None if the path had its check."""
    files = [path]
    if os.path.isdir(path):
        files = [file for file in found.tree.files if paths.is_within(file, path)]
    scripts = [file for file in files if file in checked or is_cmake_file(file)]
    if not scripts:
        # Sources are checked as the readers of generated files.
        has_sources = any(paths.suffix(file) in paths.CODE_SUFFIXES for file in files)
        is_settings = paths.name(path) == config.NAME
        return None if has_sources or is_settings else "found no CMake code that is run"
    allowed = [file for file in scripts if not found.excludes(file, found.root_of(file))]
    if not allowed:
        return f"covered by `exclude` in {config.NAME}"
    return "its CMake files are ignored by git" if checked.isdisjoint(allowed) else None


def unchecked_in(found: Survey, root: str) -> Iterator[str]:
    """The named paths that must not pass for clean."""
    templates = (project.copied for project in found.projects)
    checked = set(found.files).union(*templates)
    for path in dict.fromkeys(found.tree.named):
        if reason := _why_unchecked(found, path, checked):
            yield f"{paths.relative(path, root)}: {reason}"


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
    select, ignore = _chosen_rules(select), _chosen_rules(ignore)
    report = Report("lint", selection.root, base=base or baseline)
    for found in selection.surveys():
        standing, silenced = diagnose(found, select, ignore)
        if base or baseline:
            from buildguard import comparison

            if baseline:
                earlier = comparison.read_baseline(baseline, "lint")
            else:
                earlier = comparison.lint_base(found, base or "", report.root)
            comparison.mark_new_findings([item.finding for item in standing], report.root, earlier)
        # With a base, a fault that the change causes elsewhere counts too.
        standing = [item for item in standing if item.finding.new or item.wanted]
        attach_fixes(standing, report.root)
        report.findings += [item.finding for item in standing]
        report.silenced += sum(item.wanted for item in silenced)
        report.files += len(found.files)
        report.skipped += [*unchecked_in(found, report.root), *gaps_in(found)]
    return report
