"""Shared by the rules about what is missing from a custom command's DEPENDS."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.project_model import Job, JobKind
from buildguard.analysis.model.values import is_known, marks
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import ReaderKind
from buildguard.common import paths
from buildguard.linter.fault import Declare, Fault, confidence, readers_of_all
from buildguard.results.findings import Severity


def commands_without_depfile(project: Project) -> Iterator[Job]:
    """The custom commands in use whose dependencies are all in the text."""
    for job in project.model.jobs:
        if job.kind == JobKind.COMMAND and not job.has_depfile and job in project.build.in_use:
            yield job


def _may_hide(project: Project, item: str, missing: list[str]) -> bool:
    """Whether a partly unknown dependency may be one of the missing files."""
    if is_known(item) or project.model.is_touched(item) or item in project.build.declared:
        return False
    if is_known(paths.name(item)):
        return paths.name(item) in map(paths.name, missing)
    # What the project never sets is none of them.
    return any(project.model.holes[char].kind not in ("unset", "cache") for char in marks(item))


def dependency_fault(project: Project, job: Job, missing: list[str], message: str) -> Fault:
    """`missing` holds paths and the names of targets."""
    model = project.model
    readers = readers_of_all(project, job.outputs + job.byproducts)
    if any(_may_hide(project, item, missing) for item in job.depends):
        severity = Severity.NOTE
    else:
        compiled = [reader for reader in readers if reader.kind != ReaderKind.COMMAND]
        severity = confidence(compiled, job.site, certain=False)
    return Fault(
        site=job.site,
        severity=severity,
        message=message,
        label=f"after a change, {model.show(job.outputs[0])} stays as it was",
        subjects=[model.show(item) for item in missing],
        readers=readers,
        repairs=[Declare(job, "DEPENDS", item) for item in missing],
    )
