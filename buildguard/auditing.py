"""`buildguard audit`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from buildguard import comparison, config, explaining, git, paths
from buildguard.analysis.model import BUILD
from buildguard.config import SCENARIOS, Config, EditContract, FolderContract
from buildguard.diagnosis import Diagnosis, diagnose
from buildguard.errors import BuildguardError
from buildguard.linting import attach_fixes, gaps_in
from buildguard.measure import contracts, scratch_git, verdicts
from buildguard.measure.blame import Blame
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.driver import BuildFailed
from buildguard.measure.forecast import forecast
from buildguard.measure.graph import Graph
from buildguard.measure.in_place import InPlace, recovered
from buildguard.measure.lab import Lab
from buildguard.measure.layout import Layout
from buildguard.measure.linted import Linted
from buildguard.measure.modules import foreign_sources
from buildguard.measure.options import BuildOptions
from buildguard.measure.progress import Progress
from buildguard.measure.scenarios import Scenarios
from buildguard.measure.scratch import scratch_folder
from buildguard.measure.trace import Trace
from buildguard.report.json_format import to_data
from buildguard.results import Report
from buildguard.settings import suggest
from buildguard.survey import Survey, survey
from buildguard.wording import counted


@dataclass(frozen=True)
class Request:
    source: str | None = None
    options: BuildOptions = field(default_factory=BuildOptions)
    scenarios: Sequence[str] = ()
    edits: Sequence[str] = ()
    work_dir: str | None = None
    build_dir: str | None = None
    base: str | None = None
    baseline: str | None = None


def project_folder(given: str) -> str:
    folder = paths.real(os.path.dirname(given) or "." if os.path.basename(given) == "CMakeLists.txt" else given)
    if not os.path.isfile(f"{folder}/CMakeLists.txt"):
        is_build = os.path.isfile(f"{folder}/CMakeCache.txt")
        problem = "has no CMakeLists.txt" if os.path.isdir(folder) else "no such folder"
        raise BuildguardError(f"{given}: {'a build folder; give it as --build-dir' if is_build else problem}")
    return folder


def scripts_of(found: Survey, options: BuildOptions) -> list[str]:
    """The files that say what else a scratch copy needs."""
    names = ("CMakePresets.json", "CMakeUserPresets.json", config.NAME)
    others = [f"{found.tree.root}/{name}" for name in names] + (options.wrapper.named_files if options.wrapper else [])
    return [*found.reached, *filter(os.path.isfile, others)]


class _Audit:
    """One project's findings, and what a build adds to them."""

    def __init__(self, found: Survey, layout: Layout, options: BuildOptions) -> None:
        self.survey, self.config, self.layout = found, found.config, layout
        standing, silenced = diagnose(found)
        self.blame = Blame(Linted(found, standing + silenced, layout), options.wrapper)
        self.diagnoses: list[Diagnosis] = standing
        findings = [item.finding for item in standing]
        self.report = Report("audit", layout.root, findings, files=len(found.files), silenced=len(silenced))

    def conclude(self, graph: Graph, traces: Sequence[Trace], cold: bool) -> _Audit:
        report, blame = self.report, self.blame
        report.sources = sum(edge.kind == "compile" for edge in graph.needed)
        verdicts.apply_allowances(report.scenarios, self.config.audit.allow)
        check = contracts.FolderCheck(self.config, graph, blame, traces)
        for contract in self.config.contracts:
            if isinstance(contract, FolderContract):
                report.findings += check.breaches(contract, report.skipped)
        report.findings += foreign_sources(graph, blame, traces)
        verdicts.confirm(report, self.config.rules)
        verdicts.refute(self.diagnoses, report, graph, self.layout, lambda p: blame.is_traced(p, traces), cold)
        verdicts.apply_settings(report, self.survey)
        if not traces:
            report.skipped.append(
                "CMake's trace (it needs 3.17, and a cmake found on PATH); lines come from the linter"
            )
        report.skipped += gaps_in(self.survey)
        return self


def _edited_files(request: Request, root: str, settings: Config) -> list[str]:
    named = [*request.edits, *(name[5:] for name in request.scenarios if name.startswith("edit:"))]
    files = [paths.real(name if os.path.isfile(name) else os.path.join(root, name)) for name in named]
    places = [f"--edit {name}" for name in named]
    for contract in settings.contracts:
        if isinstance(contract, EditContract) and (not request.scenarios or "edit" in request.scenarios):
            files.append(paths.real(paths.join(settings.folder, contract.edit)))
            places.append(f"{settings.path}:{contract.line}: {contract.edit}")
    for path, place in zip(files, places, strict=True):
        if not os.path.isfile(path) or not paths.is_within(path, git.top_of(root) or root):
            raise BuildguardError(f"{place}: no such file in the project")
    return list(dict.fromkeys(files))


def _in_source_leftovers(found: Survey) -> list[str] | None:
    """If the project was built in its own folder: the generated files, which would hide those of a new build."""
    root, is_file = found.tree.root, found.tree.is_file
    if not (is_file(f"{root}/CMakeCache.txt") and (is_file(f"{root}/Makefile") or is_file(f"{root}/build.ninja"))):
        return None
    models = [project.model for project in found.projects if project.model.root == root]
    made = {path for model in models for path in model.by_path if model.writes(path)}
    made |= {path for model in models for job in model.jobs for path in job.outputs}
    tracked = {f"{root}/{name}" for name in (git.ask(root, "ls-files", "-z") or "").split("\0")}
    return list({root + path[len(BUILD) :] for path in made if path.startswith(BUILD)} - tracked)


def _in_scratch(request: Request, found: Survey, edits: list[str], progress: Progress, commit: str = "") -> _Audit:
    """With a commit, audits the project as it was then, under today's settings."""
    root, options = found.tree.root, request.options
    with scratch_folder(request.work_dir and request.work_dir + "/base" * bool(commit)) as scratch:
        leftovers = None if options.wrapper else _in_source_leftovers(found)
        left_out = [*(leftovers or ()), *([paths.real(request.work_dir)] if request.work_dir else ())]
        scratch.fill(root, scripts_of(found, options), left_out)
        if commit:
            scratch_git.go_back(scratch.copy_of(git.top_of(root) or root), commit)
            settings = replace(found.config, folder=scratch.copy_of(found.config.folder))
            found = survey(scratch.copy_of(root), settings=settings)
            edits = [path for path in edits if os.path.isfile(scratch.copy_of(path))]
        lab = Lab(scratch, root, options, progress)
        layout = replace(lab.layout, root=lab.driver.source, prefix="") if commit else lab.layout
        audit = _Audit(found, layout, options)
        project = audit.blame.linted.project
        for line in () if commit else forecast(project.model if project else None, scratch, list(options.defines)):
            progress.say(line)
        lab.start(lambda graph: None if commit else contracts.check_names(found.config, graph))
        scenarios = Scenarios(lab, audit.blame)
        scenarios.run(request.scenarios or SCENARIOS, edits)
        report = audit.report
        report.scenarios = scenarios.results
        left_out = [name for name in SCENARIOS if request.scenarios and name not in request.scenarios]
        left_out = [name for name in left_out if name != "edit" or not edits]
        report.skipped += scenarios.skipped + [f"{', '.join(left_out)}: not asked for"] * bool(left_out)
        for contract in found.config.contracts:
            if isinstance(contract, EditContract):
                path = paths.relative(paths.real(paths.join(found.config.folder, contract.edit)), layout.root)
                if rounds := scenarios.rounds.get(f"edit:{path}"):
                    idle = scenarios.rounds.get("noop", [])
                    report.findings += contracts.edit_breaches(found.config, contract, rounds[0], idle)
                else:
                    report.skipped.append(f"the contract on an edit to {contract.edit}")
        if lab.started_warm:
            report.skipped.append("faults of the second configure alone, since the kept build was configured before")
        if leftovers is not None:
            report.skipped.append("waste that the files of an in-source build hide; use `--build-dir .` for that")
        if options.targets:
            report.skipped.append(f"the targets that {', '.join(options.targets)} does not need")
        method = lab.quick.method if lab.quick else "real builds"
        report.method = f"{method}, in a scratch copy, with {lab.folders[0].generator}"
        return audit.conclude(lab.graph, lab.driver.traces, not lab.started_warm)


def _in_place(request: Request, progress: Progress) -> _Audit:
    options = request.options
    unusable = {
        "-G, --preset, -D and --like": options.generator or options.preset or options.defines or options.like,
        "--quick and --work-dir": options.quick or request.work_dir,
        "scenarios other than reconfigure": request.edits or set(request.scenarios) - {"reconfigure"},
        "--base (use --baseline)": request.base,
    }
    for names, given in unusable.items():
        if given:
            raise BuildguardError(f"--build-dir takes the folder as it is, and cannot go with {names}")
    assert request.build_dir
    if not os.path.isdir(request.build_dir):
        raise BuildguardError(f"{request.build_dir}: no such folder")
    with recovered(paths.real(request.build_dir), progress) as lock:
        layout = explaining.layout_of(explaining.open_folder(request.build_dir))
        if request.source and project_folder(request.source) != layout.root:
            raise BuildguardError(f"{request.build_dir} builds {layout.root}, not {request.source}")
        found = survey(layout.root)
        folder = BuildFolder(layout.binary, options.targets or found.config.audit.targets)
        contracts.check_names(found.config, folder.graph)
        audit = _Audit(found, layout, options)
        report, run = audit.report, InPlace(folder, audit.blame, lock, options.timeout)
        report.scenarios, report.drift = [run.measure(progress)], run.drift
        report.skipped += ["noop, commit and edit: they need builds, and --build-dir runs none", *run.skipped]
        if by_edit := sum(isinstance(contract, EditContract) for contract in found.config.contracts):
            report.skipped.append(f"{counted(by_edit, 'contract')} by edit, for the same reason")
        times = "times from Ninja's log" if folder.tool.durations() else "no times, as Make keeps none"
        report.method = f"CMake re-run in {layout.binary} and undone; steps worked out from the build graph; {times}"
        return audit.conclude(run.graph, run.traces, cold=False)


def _check_scenarios(names: Sequence[str]) -> list[str]:
    found = [part for name in names for part in ([name] if name.startswith("edit:") else name.split(","))]
    for name in found:
        if name not in SCENARIOS and not name.startswith("edit:"):
            raise BuildguardError(f"there is no scenario `{name}`; {suggest(name, SCENARIOS)}")
    return found


def run_audit(request: Request, progress: Progress | None = None) -> Report:
    progress = progress or Progress()
    if os.name != "posix":
        raise BuildguardError("the audit needs a POSIX system; `buildguard lint` and `buildguard fix` do not")
    if request.base and request.baseline:
        raise BuildguardError("give either --base or --baseline")
    request = replace(request, scenarios=_check_scenarios(request.scenarios))
    earlier = comparison.read_baseline(request.baseline, "audit") if request.baseline else None
    if request.build_dir:
        audit = _in_place(request, progress)
    else:
        root = project_folder(request.source or ".")
        commit = comparison.merge_base(root, request.base) if request.base else ""
        found = survey(root)
        request = replace(request, options=request.options.completed(found.config))
        audit = _in_scratch(request, found, _edited_files(request, root, found.config), progress)
        if commit and git.ask(root, "cat-file", "-e", f"{commit}:./CMakeLists.txt") is None:
            earlier = comparison.Earlier([], {}, {})
            audit.report.skipped.append("the base, which does not have this project; so every fault is new")
        elif commit:
            progress.say(f"Now the same for the base, {commit[:12]}")
            edits = [paths.join(root, s.name[5:]) for s in audit.report.scenarios if s.name.startswith("edit:")]
            try:
                earlier = comparison.Earlier.of(to_data(_in_scratch(request, found, edits, progress, commit).report))
            except BuildFailed as error:
                raise BuildguardError(f"no comparison, because in the base, {commit[:12]}, {error}") from None
    report = audit.report
    attach_fixes(audit.diagnoses, report.root)
    if earlier:
        report.base = request.base or request.baseline
        comparison.mark_new_waste(report, earlier)
    return report
