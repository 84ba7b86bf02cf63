from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import WRITES
from buildguard.analysis.model.project_model import Event, Job, JobKind
from buildguard.analysis.model.values import has_known_name, is_known
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import is_own_source
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common import paths
from buildguard.linter.fault import Declare, Fault, Related, readers_of_all
from buildguard.results.findings import Severity

# `missing-byproducts` covers custom targets.
_KINDS = (JobKind.COMMAND, JobKind.EVENT, JobKind.EXTERNAL)


def _is_misplaced_output(job: Job, path: str) -> bool:
    """`output-never-created` reports a file that is declared in another folder."""
    return job.kind == JobKind.COMMAND and paths.name(path) in map(paths.name, job.outputs)


def _undeclared(project: Project, job: Job) -> dict[str, Event]:
    build = project.build
    writes = (event for event in job.events if event.action in WRITES)
    files = {file.path: write for write in writes for file in build.files_of(write)}
    return {
        path: write
        for path, write in files.items()
        if has_known_name(path)
        and path not in build.declared
        and not _is_misplaced_output(job, path)
    }


def _late_readers(project: Project, job: Job, path: str) -> list[Reader]:
    """The compiles that read the file, and none of those that the job declares."""
    readers = [reader for reader in project.readers.of(path) if reader.kind == ReaderKind.COMPILE]
    if not readers:
        return []
    timely = {reader.source for reader in readers_of_all(project, job.outputs + job.byproducts)}
    return [reader for reader in readers if reader.source not in timely]


def _follows_edits(project: Project, job: Job, write: Event) -> bool:
    """What an external project makes of a download changes only with its version."""
    if job.kind != JobKind.EXTERNAL:
        return True
    external = project.model.external_projects.get(job.name)
    is_local = external is not None and not external.is_downloaded
    return bool(job.repeats) and (is_local or is_own_source(project.build, write.source))


def _may_be_declared(job: Job, path: str) -> bool:
    """By an item that we cannot place."""
    unplaced = (item for item in job.outputs + job.byproducts if not is_known(item))
    return any(
        not has_known_name(item) or paths.name(item) == paths.name(path) for item in unplaced
    )


def _is_sure(project: Project, job: Job, path: str, write: Event) -> bool:
    # A file that is checked in cannot be declared, since `clean` would delete it.
    if project.model.tree.is_checked_in(path) or project.guards.runs_once(write.site):
        return False
    return _follows_edits(project, job, write) and not _may_be_declared(job, path)


def _keyword(job: Job) -> str:
    return "BUILD_BYPRODUCTS" if job.site.command.name == "externalproject_add" else "BYPRODUCTS"


def _faults_of(project: Project, job: Job) -> Iterator[Fault]:
    model = project.model
    for path, write in _undeclared(project, job).items():
        readers = _late_readers(project, job, path)
        if not readers:
            continue
        is_sure = _is_sure(project, job, path, write) and any(reader.sure for reader in readers)
        yield Fault(
            site=job.site,
            severity=Severity.WARNING if is_sure else Severity.NOTE,
            message=f"this step writes {{}} without declaring it in {_keyword(job)}",
            label="Ninja sees the change one build too late",
            subjects=[model.show(path)],
            related=[Related(write.site.command, "written here")],
            readers=readers,
            repairs=[Declare(job, "BYPRODUCTS", path)],
        )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        if job.kind in _KINDS and job in project.build.in_use:
            yield from _faults_of(project, job)
