from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.linter.fault import Declare, Fault
from buildguard.results.findings import Severity


def check(project: Project) -> Iterator[Fault]:
    model, build = project.model, project.build
    writes = [(path, event) for path, pairs in build.written.items() for event, _ in pairs]
    for path, event in (*writes, *project.generators.outputs.items()):
        job = event.job
        if job and job.kind == "target" and job in build.by_default and path not in build.declared:
            # A stand-in for a file that CMake has already made is never written.
            spare = any(not other.job for other in model.writes(path)) and project.guards.runs_once(
                event.site
            )
            if not spare and (readers := project.readers.of(path)):
                yield Fault(
                    job.site,
                    Severity.WARNING,
                    f"the target {model.show(job.name)} writes {{}} without declaring it in BYPRODUCTS",
                    "Ninja sees the change one build too late",
                    [model.show(path)],
                    [(event.site.command, "written here")],
                    list(readers),
                    [Declare(job, "BYPRODUCTS", path)],
                )
