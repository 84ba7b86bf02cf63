"""An audit in a scratch copy of the project, built from nothing."""

from __future__ import annotations

import os
from dataclasses import replace

from buildguard.analysis.model.project_model import BUILD
from buildguard.commands.audit.request import Request
from buildguard.commands.audit.result import Audit
from buildguard.common import git, paths
from buildguard.common.progress import Progress
from buildguard.config import project_config
from buildguard.linter.discovery import Survey, survey
from buildguard.measure.audit import contracts
from buildguard.measure.audit.forecast import forecast
from buildguard.measure.audit.scenarios import Scenarios
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.scratch_lab import ScratchLab
from buildguard.measure.sandbox import scratch_git
from buildguard.measure.sandbox.scratch import scratch_folder


def scripts_of(found: Survey, options: BuildOptions) -> list[str]:
    """The files that say what else a scratch copy needs."""
    names = ("CMakePresets.json", "CMakeUserPresets.json", project_config.NAME)
    others = [f"{found.tree.root}/{name}" for name in names] + (
        options.wrapper.named_files if options.wrapper else []
    )
    return [*found.reached, *filter(os.path.isfile, others)]


def _in_source_leftovers(found: Survey) -> list[str] | None:
    """If the project was built in its own folder: the generated files, which would hide those of a new build."""
    root, is_file = found.tree.root, found.tree.is_file
    if not (
        is_file(f"{root}/CMakeCache.txt")
        and (is_file(f"{root}/Makefile") or is_file(f"{root}/build.ninja"))
    ):
        return None
    models = [project.model for project in found.projects if project.model.root == root]
    made = {path for model in models for path in model.by_path if model.writes(path)}
    made |= {path for model in models for job in model.jobs for path in job.outputs}
    tracked = {f"{root}/{name}" for name in (git.ask(root, "ls-files", "-z") or "").split("\0")}
    return list({root + path[len(BUILD) :] for path in made if path.startswith(BUILD)} - tracked)


def audit_copy(
    request: Request, found: Survey, edits: list[str], progress: Progress, commit: str = ""
) -> Audit:
    """With a commit, audits the project as it was then, under today's settings."""
    root, options = found.tree.root, request.options
    with scratch_folder(request.work_dir and request.work_dir + "/base" * bool(commit)) as scratch:
        leftovers = None if options.wrapper else _in_source_leftovers(found)
        left_out = [
            *(leftovers or ()),
            *([paths.real(request.work_dir)] if request.work_dir else ()),
        ]
        scratch.fill(root, scripts_of(found, options), left_out)
        if commit:
            scratch_git.go_back(scratch.copy_of(git.top_of(root) or root), commit)
            settings = replace(found.config, folder=scratch.copy_of(found.config.folder))
            found = survey(scratch.copy_of(root), settings=settings)
            edits = [path for path in edits if os.path.isfile(scratch.copy_of(path))]
        lab = ScratchLab(scratch, root, options, progress)
        layout = replace(lab.layout, root=lab.driver.source, prefix="") if commit else lab.layout
        audit = Audit(found, layout, options.wrapper)
        project = audit.blame.linted.project
        for line in (
            ()
            if commit
            else forecast(project.model if project else None, scratch, list(options.defines))
        ):
            progress.say(line)
        lab.start(lambda graph: None if commit else contracts.check_names(found.config, graph))
        scenarios = Scenarios(lab, audit.blame)
        scenarios.run(request.wanted_scenarios, edits)
        audit.add_scenarios(scenarios, request, edits)
        report = audit.report
        if lab.started_warm:
            report.skipped.append(
                "faults of the second configure alone, since the kept build was configured before"
            )
        if leftovers is not None:
            report.skipped.append(
                "waste that the files of an in-source build hide; use `--build-dir .` for that"
            )
        method = lab.quick.method if lab.quick else "real builds"
        report.method = f"{method}, in a scratch copy, with {lab.folders[0].generator}"
        audit.conclude(lab.graph, lab.traces, options.targets, cold=not lab.started_warm)
        return audit
