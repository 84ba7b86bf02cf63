from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.project_model import Event, JobKind
from buildguard.analysis.project import Project
from buildguard.linter.fault import Declare, Fault, Related
from buildguard.results.findings import Severity


def _writes(project: Project) -> list[tuple[str, Event]]:
    """The known writes, and those that programs are thought to make."""
    known = [(path, event) for path, pairs in project.build.written.items() for event, _ in pairs]
    return [*known, *project.generators.outputs.items()]


def _is_stand_in(project: Project, path: str, event: Event) -> bool:
    """A stand-in for a file that CMake has already made is never written."""
    made_by_cmake = any(not other.job for other in project.model.writes(path))
    return made_by_cmake and project.guards.runs_once(event.site)


def check(project: Project) -> Iterator[Fault]:
    model, build = project.model, project.build
    for path, event in _writes(project):
        job = event.job
        if not job or job.kind != JobKind.TARGET or job not in build.by_default:
            continue
        if path in build.declared or _is_stand_in(project, path, event):
            continue
        if readers := project.readers.of(path):
            target = model.show(job.name)
            yield Fault(
                site=job.site,
                severity=Severity.WARNING,
                message=f"the target {target} writes {{}} without declaring it in BYPRODUCTS",
                label="Ninja sees the change one build too late",
                subjects=[model.show(path)],
                related=[Related(event.site.command, "written here")],
                readers=list(readers),
                repairs=[Declare(job, "BYPRODUCTS", path)],
            )
