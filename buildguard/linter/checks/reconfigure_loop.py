from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Job, Model
from buildguard.analysis.model.values import has_known_name
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault, Related
from buildguard.results.findings import Severity


def _is_cmakes_own(model: Model, path: str) -> bool:
    is_lists_file = path.endswith("/CMakeLists.txt") and path in model.files
    return is_lists_file or path == f"{BUILD}/CMakeCache.txt"


def _is_guess(renewal: Renewal) -> bool:
    """A program that only names the file may as well read it."""
    return renewal.cause.action in (Action.MENTION, Action.RUN)


def _starts_cmake(model: Model, renewal: Renewal) -> bool:
    if _is_cmakes_own(model, renewal.path):
        return not _is_guess(renewal)  # formatters and packagers name these files
    return has_known_name(renewal.path) and renewal.path in model.configure_depends


def _reads_by_cmake(model: Model, path: str) -> list[Related]:
    events = (event for event in model.by_path.get(path, ()) if not event.job)
    reads = (event for event in events if event.action is Action.READ)
    return [Related(read.site.command, "CMake reads it here") for read in reads]


def _fault(model: Model, job: Job, renewal: Renewal) -> Fault:
    is_doubtful = renewal.careful or _is_guess(renewal)
    verb = "may rewrite" if is_doubtful else "rewrites"
    written = Related(renewal.cause.site.command, "written here")
    return Fault(
        site=job.site,
        severity=Severity.NOTE if is_doubtful else Severity.WARNING,
        message=f"every build {verb} {{}}, which CMake watches",
        label="so the next build starts by running CMake again",
        subjects=[model.show(renewal.path)],
        related=[written, *_reads_by_cmake(model, renewal.path)],
        repairs=[] if renewal.cause.action is Action.TOUCH else [renewal],  # a touch is meant to
    )


def check(project: Project) -> Iterator[Fault]:
    for job, renewals in project.renewals.by_job.items():
        if not job or not project.build.runs_in_every_build(job):
            continue
        for renewal in renewals:
            if _starts_cmake(project.model, renewal):
                yield _fault(project.model, job, renewal)
