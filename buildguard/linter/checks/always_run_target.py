from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.project_model import Job, JobKind
from buildguard.analysis.project import Project
from buildguard.linter.fault import Fault, Related
from buildguard.linter.renewal_faults import Wording, changes_anyway, fault_for


def _describe(project: Project, job: Job) -> Wording:
    if job.kind == JobKind.COMMAND:
        return Wording(
            message="this command rewrites {} on every build",
            label="a SYMBOLIC file makes it run every time",
        )
    return Wording(
        message=f"the target {project.model.show(job.name)} rewrites {{}} on every build",
        label="a custom target runs its commands every time",
    )


def check(project: Project) -> Iterator[Fault]:
    for job, renewals in project.renewals.by_job.items():
        if not job or not project.build.always_runs(job):
            continue
        wording = _describe(project, job)
        for renewal in renewals:
            fault = fault_for(project, renewal, wording)
            if fault and fault.readers and not changes_anyway(project, renewal):
                fault.related.insert(0, Related(fault.site.command, "written here"))
                fault.site = job.site
                yield fault
