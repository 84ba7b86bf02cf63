from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from buildguard.analysis.guesses.scripts import outputs_among_arguments
from buildguard.analysis.model.actions import USES, WRITES, Action, resolve
from buildguard.analysis.model.project_model import Event, Job
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import Dependencies, belongs_to_project
from buildguard.common import paths
from buildguard.linter.dependency_faults import commands_without_depfile, dependency_fault
from buildguard.linter.fault import Fault
from buildguard.results.findings import Severity

_MESSAGE = "this command uses {} without depending on it"
_RECIPE_FOR_RENEWED = (
    "Write the file only if different, and then add it to DEPENDS. "
    "As it is, it would make the command run after every CMake run."
)


def _inputs(project: Project, job: Job, event: Event) -> list[str]:
    inputs = [event.path if event.action in USES else event.source]
    if event.effect.folder and event.source and event.source not in job.depends:
        copies = project.build.files_of(event)
        inputs += [source for copy, source in copies if project.readers.of(copy)]
    return inputs


def _used_files(project: Project, job: Job) -> list[str]:
    written = [event.path for event in job.events if event.action in WRITES]
    own = {*job.outputs, *job.byproducts, *written}
    inputs = dict.fromkeys(path for event in job.events for path in _inputs(project, job, event))
    return [path for path in inputs if path not in own and belongs_to_project(project.build, path)]


def _outputs_of_scripts(project: Project, job: Job) -> set[str]:
    runs = (event for event in job.events if event.action is Action.RUN)
    return {
        resolve(run.effect.base, argument)
        for run in runs
        for argument in outputs_among_arguments(project.model, run)
    }


def _missing(project: Project, job: Job, covered: Dependencies) -> list[str]:
    """The files and tools that the job uses, and does not depend on."""
    files = [path for path in _used_files(project, job) if not covered.has_file(path)]
    if files:  # spares most commands a look into their scripts
        outputs = _outputs_of_scripts(project, job)
        files = [path for path in files if path not in outputs]
    tools = [tool.name for tool in project.build.tools_of(job) if not covered.has_tool(tool)]
    return list(dict.fromkeys(files + tools))


def _is_launcher(job: Job, path: str) -> bool:
    """It stands in for a known program, and commands seldom depend on those."""
    reads = (event for event in job.events if event.action is Action.READ and event.path == path)
    return any(read.effect.tool == paths.name(path) for read in reads)


def _follows_dependencies(project: Project, path: str, covered: Dependencies) -> bool:
    """CMake makes it only from files that the command depends on."""
    sources = [read.path for read in project.inputs_of(path)]
    return bool(sources) and all(map(covered.has_file, sources))


def _left_out_on_purpose(
    project: Project, job: Job, covered: Dependencies, renewed: list[str]
) -> list[str]:
    """To depend on a file that every CMake run renews is waste, which authors avoid."""
    return [
        path
        for path in renewed
        if _is_launcher(job, path) or _follows_dependencies(project, path, covered)
    ]


def _note(project: Project, job: Job, left_out: list[str]) -> Fault:
    fault = dependency_fault(project, job, left_out, _MESSAGE)
    return replace(fault, severity=Severity.NOTE, repairs=[], recipe=_RECIPE_FOR_RENEWED)


def check(project: Project) -> Iterator[Fault]:
    renewed_by_cmake = {renewal.path for renewal in project.renewals.by_job.get(None, ())}
    for job in commands_without_depfile(project):
        covered = Dependencies(project.build, job)
        missing = _missing(project, job, covered)
        if not missing or covered.are_never_met:
            continue
        renewed = [path for path in missing if path in renewed_by_cmake]
        left_out = _left_out_on_purpose(project, job, covered, renewed)
        if forgotten := [item for item in missing if item not in left_out]:
            yield dependency_fault(project, job, forgotten, _MESSAGE)
        else:
            yield _note(project, job, left_out)
