from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import changes_anyway, fault_for


def check(project: Project) -> Iterator[Fault]:
    for job, renewals in project.renewals.by_job.items():
        if not job or not project.build.always_runs(job):
            continue
        message = f"the target {project.model.show(job.name)} rewrites {{}} on every build"
        label = "a custom target runs its commands every time"
        if job.kind == "command":
            message, label = (
                "this command rewrites {} on every build",
                "a SYMBOLIC file makes it run every time",
            )
        for renewal in renewals:
            fault = fault_for(project, renewal, message, label)
            if fault and fault.readers and not changes_anyway(project, renewal):
                fault.related.insert(0, (fault.site.command, "written here"))
                fault.site = job.site
                yield fault
