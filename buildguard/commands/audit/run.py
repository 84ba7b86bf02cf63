"""Checks a request, runs its audit, and compares the result with a base."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from buildguard.commands import baselines
from buildguard.commands.audit.existing_build import audit_existing
from buildguard.commands.audit.request import Request, files_edited_in, project_folder
from buildguard.commands.audit.scratch_copy import audit_copy
from buildguard.commands.new_waste import mark_new_waste
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import suggest
from buildguard.common.progress import Progress
from buildguard.config.project_config import SCENARIOS
from buildguard.linter.discovery import Survey, survey
from buildguard.measure.labs.runner import BuildFailed
from buildguard.results.reports import EDIT_PREFIX, Report


def run_audit(request: Request, progress: Progress | None = None) -> Report:
    progress = progress or Progress()
    if os.name != "posix":
        raise BuildguardError(
            "the audit needs a POSIX system; `buildguard lint` and `buildguard fix` do not"
        )
    if request.base and request.baseline:
        raise BuildguardError("give either --base or --baseline")
    if not request.overlay and not request.build_dir:
        raise BuildguardError("--no-overlay goes with --build-dir")
    request = replace(request, scenarios=_check_scenarios(request.scenarios))
    earlier = baselines.read_baseline(request.baseline, "audit") if request.baseline else None
    if request.build_dir:
        report = audit_existing(request, request.build_dir, progress)
    else:
        root = project_folder(request.source or ".")
        commit = git.merge_base(root, request.base) if request.base else ""
        found = survey(root)
        request = replace(request, options=request.options.completed(found.config))
        edits = request.edited_files(root, found.config)
        report = audit_copy(request, found, edits, progress).report_with_fixes()
        if commit:
            earlier = audit_base(request, found, report, commit, progress)
    if earlier:
        report.base = request.base or request.baseline
        mark_new_waste(report, earlier)
    return report


def _check_scenarios(options: Sequence[str]) -> list[str]:
    names = []
    for option in options:
        is_edit = option.startswith(EDIT_PREFIX)  # a path may hold a comma
        names += [option] if is_edit else option.split(",")
    for name in names:
        if name not in SCENARIOS and not name.startswith(EDIT_PREFIX):
            raise BuildguardError(f"there is no scenario `{name}`; {suggest(name, SCENARIOS)}")
    return names


def audit_base(
    request: Request, found: Survey, report: Report, commit: str, progress: Progress
) -> baselines.Earlier:
    if git.ask(report.root, "cat-file", "-e", f"{commit}:./CMakeLists.txt") is None:
        report.skipped.append("the base, which does not have this project; so every fault is new")
        return baselines.Earlier()
    progress.say(f"Now the same for the base, {commit[:12]}")
    edited = files_edited_in(scenario.name for scenario in report.scenarios)
    edits = [paths.join(report.root, name) for name in edited]
    try:
        base = audit_copy(request, found, edits, progress, commit)
    except BuildFailed as error:
        raise BuildguardError(
            f"no comparison, because in the base, {commit[:12]}, {error}"
        ) from None
    return replace(baselines.Earlier.of(base.report), renames=_renames(report, commit))


def _renames(report: Report, commit: str) -> dict[str, str]:
    found = git.renames_since(git.top_of(report.root) or report.root, commit)
    return {report.relative(new): report.relative(old) for new, old in found.items()}
