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
from buildguard.measure.audit.missed.unseen_steps import UnseenSteps
from buildguard.measure.audit.scenarios import Scenarios
from buildguard.measure.buildsystem.build_folder import TOP_FILES
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.scratch_lab import ScratchLab
from buildguard.measure.sandbox import scratch_git
from buildguard.measure.sandbox.scratch import Scratch, scratch_folder


def scripts_of(found: Survey, options: BuildOptions) -> list[str]:
    """The files that say what else a scratch copy needs."""
    names = ("CMakePresets.json", "CMakeUserPresets.json", project_config.NAME)
    others = [f"{found.tree.root}/{name}" for name in names]
    if options.wrapper:
        others += options.wrapper.named_files
    return [*found.reached, *filter(os.path.isfile, others)]


def audit_copy(
    request: Request, found: Survey, edits: list[str], progress: Progress, commit: str = ""
) -> Audit:
    """With a commit, audits the project as it was then, under today's settings."""
    root, options = found.tree.root, request.options
    hides_waste = not options.wrapper and _was_built_in_source(found)
    left_out = _generated_files(found) if hides_waste else []
    work_dir = request.work_dir
    if work_dir:
        left_out.append(paths.real(work_dir))
        work_dir = f"{work_dir}/base" if commit else work_dir

    with scratch_folder(work_dir) as scratch:
        scratch.fill(root, scripts_of(found, options), left_out)
        if commit:
            lab, audit = _start_at(commit, scratch, found, options, progress)
            edits = [path for path in edits if os.path.isfile(scratch.copy_of(path))]
        else:
            lab, audit = _start(scratch, found, options, progress)
        scenarios = Scenarios(lab, audit.blame)
        scenarios.run(request.wanted_scenarios, edits)
        audit.add_scenarios(scenarios, request, edits)

        report = audit.report
        if lab.started_warm:
            report.skipped += UnseenSteps(lab).run()
            report.skipped.append(
                "faults of the second configure alone, since the kept build was configured before"
            )
        if hides_waste:
            report.skipped.append(
                "waste that the files of an in-source build hide; use `--build-dir .` for that"
            )
        audit.add_missed_rebuilds(scenarios, cold=not lab.started_warm)
        if report.is_traced and lab.quick and not lab.quick.problem:
            report.skipped.append(
                "what linkers and assemblers read, since --quick runs few of them"
            )
        method = lab.quick.method if lab.quick else "real builds"
        report.method = f"{method}, in a scratch copy, with {lab.folders[0].generator}"
        audit.conclude(lab.graph, lab.traces, options.targets, cold=not lab.started_warm)
        return audit


def _start(
    scratch: Scratch, found: Survey, options: BuildOptions, progress: Progress
) -> tuple[ScratchLab, Audit]:
    """Says what lies ahead, and makes the first build."""
    lab = ScratchLab(scratch, found.tree.root, options, progress)
    audit = Audit(found, lab.layout, options.wrapper)
    project = audit.blame.linted.project
    for line in forecast(project.model if project else None, scratch, list(options.defines)):
        progress.say(line)
    lab.start(lambda graph: contracts.check_names(found.config, graph))
    return lab, audit


def _start_at(
    commit: str, scratch: Scratch, today: Survey, options: BuildOptions, progress: Progress
) -> tuple[ScratchLab, Audit]:
    """The copy is now the only place that holds these files, so it counts as the project."""
    root = today.tree.root
    scratch_git.go_back(scratch.copy_of(git.top_of(root) or root), commit)
    settings = replace(today.config, folder=scratch.copy_of(today.config.folder))
    found = survey(scratch.copy_of(root), settings=settings)
    lab = ScratchLab(scratch, root, options, progress)
    audit = Audit(found, replace(lab.layout, root=lab.driver.source, prefix=""), options.wrapper)
    lab.start()
    return lab, audit


def _was_built_in_source(found: Survey) -> bool:
    def has(name: str) -> bool:
        return found.tree.is_file(f"{found.tree.root}/{name}")

    return has("CMakeCache.txt") and any(map(has, TOP_FILES))


def _generated_files(found: Survey) -> list[str]:
    """Of an in-source build. In the copy, they would hide those of the new build."""
    root = found.tree.root
    made: set[str] = set()
    for model in (project.model for project in found.projects if project.model.root == root):
        made.update(filter(model.writes, model.by_path))
        made.update(path for job in model.jobs for path in job.outputs)
    in_source = {root + path.removeprefix(BUILD) for path in made if path.startswith(BUILD)}
    tracked = (git.ask(root, "ls-files", "-z") or "").split("\0")
    return list(in_source - {f"{root}/{name}" for name in tracked})
