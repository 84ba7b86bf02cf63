"""`audit --build-dir`: on an overlay where there can be one, and otherwise in place."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial

from buildguard.commands.audit.request import Request, project_folder
from buildguard.commands.audit.result import Audit
from buildguard.commands.build_folders import layout_of, open_folder
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import mtime_of
from buildguard.common.phrases import counted, listed
from buildguard.common.progress import Progress
from buildguard.config import project_config
from buildguard.config.project_config import EditContract
from buildguard.linter.discovery import Survey, survey
from buildguard.measure.audit import contracts
from buildguard.measure.audit.in_place import InPlace, check_idle
from buildguard.measure.audit.missed.unseen_steps import UnseenSteps
from buildguard.measure.audit.scenarios import Scenarios
from buildguard.measure.blame.causes import step_of
from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.labs.overlay_lab import OverlayLab
from buildguard.measure.labs.runner import Runner
from buildguard.measure.sandbox.locks import locked
from buildguard.measure.sandbox.namespace import Namespace, NoOverlay, run_privately
from buildguard.results.causes import Step, StepKind
from buildguard.results.reports import Report, ScenarioKind

# Before there was an overlay, the audit saved the user's files here. One may be left.
_JOURNAL = ".buildguard-journal"


def audit_existing(request: Request, build_dir: str, progress: Progress) -> Report:
    check_options(request)
    layout = layout_of(open_folder(build_dir))
    if request.source and project_folder(request.source) != layout.root:
        raise BuildguardError(f"{build_dir} builds {layout.root}, not {request.source}")
    edits = request.edited_files(layout.root, project_config.load(layout.root))
    try:
        if not request.overlay:
            raise NoOverlay("--no-overlay was given")
        trees = [git.top_of(layout.root) or layout.root, paths.real(layout.binary)]
        report = run_privately(partial(_on_overlay, request, layout, edits), trees, progress)
    except NoOverlay as reason:
        report = _in_place(request, layout, edits, str(reason), progress)
    if os.path.lexists(journal := f"{layout.binary}/{_JOURNAL}"):
        report.skipped.append(
            f"{journal}, which an interrupted audit of an earlier buildguard left. It "
            "holds copies of files from "
            "before that audit's CMake run. Nothing uses it now; delete it if you miss nothing"
        )
    return report


def check_options(request: Request) -> None:
    options = request.options
    unusable = {
        "-G, --preset, -D and --like": options.generator
        or options.preset
        or options.defines
        or options.like,
        "--quick and --work-dir": options.quick or request.work_dir,
        "--base (use --baseline)": request.base,
    }
    for names, given in unusable.items():
        if given:
            raise BuildguardError(
                f"--build-dir takes the folder as it is, and cannot go with {names}"
            )


def opened(found: Survey, layout: Layout, targets: Sequence[str]) -> tuple[BuildFolder, Audit]:
    """Refuses what cannot be audited, before anything runs."""
    folder = BuildFolder(layout.binary, targets or found.config.audit.targets)
    folder.check_targets()
    contracts.check_names(found.config, folder.graph)
    compiles = [edge for edge in folder.graph.needed if edge.kind == StepKind.COMPILE]
    if compiles and all(mtime_of(edge.output) is None for edge in compiles):
        raise BuildguardError(
            f"{folder.path}: nothing is built yet, so no header dependency is recorded"
        )
    return folder, Audit(found, layout)


def _on_overlay(
    request: Request, layout: Layout, edits: list[str], namespace: Namespace, progress: Progress
) -> Report:
    folder, audit = opened(survey(layout.root), layout, request.options.targets)
    lab = OverlayLab(folder, audit.blame, request.options, namespace, progress)
    progress.say(f"Working on a private overlay of {listed(lab.overlay.folders)}")
    scenarios = Scenarios(lab, audit.blame)
    try:
        caught_up = lab.catch_up().runs
        scenarios.run_on_existing_build(request.wanted_scenarios, edits)
        audit.add_scenarios(scenarios, request, edits)
        audit.report.skipped += UnseenSteps(lab).run()
    finally:
        lab.finish()
    audit.add_missed_rebuilds(scenarios, cold=False)

    report = audit.report
    recurring = scenarios.run_on_every_build
    report.pending = _steps((edge for edge in caught_up if edge.output not in recurring), layout)
    report.changed = sorted(map(layout.show, lab.changed_outside))
    if changed := sorted(map(layout.show, lab.monitor.changed_by_user)):
        report.skipped.append(f"the steps behind {listed(changed)}, which changed during the audit")
    report.method = (
        f"real runs of {folder.generator} on a private overlay of {layout.binary}; "
        f"compiles and links spared where the answer does not need them, {_times(folder)}"
    )
    audit.conclude(lab.graph, lab.traces, folder.targets, cold=False)
    return audit.report_with_fixes()


def _in_place(
    request: Request, layout: Layout, edits: list[str], why: str, progress: Progress
) -> Report:
    wanted = [name for name in request.wanted_scenarios if ":" not in name] + [
        ScenarioKind.EDIT
    ] * bool(edits)
    not_run = [name for name in dict.fromkeys(wanted) if name != ScenarioKind.RECONFIGURE]
    lacking = f"without an overlay no build can run ({why})"
    if ScenarioKind.RECONFIGURE not in wanted:
        raise BuildguardError(
            f"cannot run {listed(not_run, 3)}, since {lacking}; leave out --build-dir"
        )
    folder, audit = opened(survey(layout.root), layout, request.options.targets)
    report = audit.report
    check_idle(folder)
    progress.say(f"No overlay: {why}")
    with locked(folder.path), tempfile.TemporaryDirectory(prefix="buildguard-") as temporary:
        report.pending = _steps(outdated.own_work(folder), layout)
        run = InPlace(folder, audit.blame, Runner(temporary, progress, request.options.timeout))
        report.scenarios = [run.measure()]
        report.drift, report.changed = run.drift, run.changed
        if not_run:
            report.skipped.append(f"{listed(not_run, 3)}, since {lacking}")
        if by_edit := sum(
            isinstance(contract, EditContract) for contract in audit.config.contracts
        ):
            report.skipped.append(f"{counted(by_edit, 'contract')} by edit, since {lacking}")
        audit.skip_missed_rebuilds("no build can run")
        report.skipped += run.skipped
        report.method = (
            f"CMake run in {layout.binary} itself; steps predicted from the build "
            f"graph, {_times(folder)}"
        )
        audit.conclude(folder.graph, run.reruns.traces, folder.targets, cold=False)
    return audit.report_with_fixes()


def _steps(edges: Iterable[Edge], layout: Layout) -> list[Step]:
    return [
        step_of(edge, layout, None, False)
        for edge in edges
        if edge.kind in STEP_KINDS and not edge.always
    ]


def _times(folder: BuildFolder) -> str:
    if folder.tool.durations():
        return "with times from Ninja's log"
    return "with no times, as Make keeps none"
