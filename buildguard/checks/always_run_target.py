from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.checks.fault import Fault
from buildguard.checks.renewed import changes_anyway, fault_for


def check(project: Project) -> Iterator[Fault]:
    for job, renewals in project.renewals.by_job.items():
        if not job or job.kind != "target" or job not in project.build.by_default:
            continue
        message = f"the target {project.model.show(job.name)} rewrites {{}} on every build"
        for renewal in renewals:
            fault = fault_for(project, renewal, message, "a custom target runs its commands every time")
            if fault and fault.readers and not changes_anyway(project, renewal):
                fault.related.insert(0, (fault.site.command, "written here"))
                fault.site = job.site
                yield fault
