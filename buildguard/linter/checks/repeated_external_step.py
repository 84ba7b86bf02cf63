from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Job, JobKind
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related, readers_of_all
from buildguard.linter.renewal_faults import renewed_by
from buildguard.results.findings import Severity

_RECIPE = """\
Pin {name} to an archive with URL and URL_HASH, so that it has no update step. Or make the step \
that follows leave
an unchanged file alone, as `${{CMAKE_COMMAND}} -E copy_if_different` does. Do not use \
UPDATE_COMMAND "": it leaves
the old checkout in place when the tag changes."""


def _resets_checkout(job: Job) -> bool:
    """`git checkout . && git apply` renews every patched file."""
    words = {word for line in job.lines for text in line for word in text.split()}
    resets = not words.isdisjoint(("reset", "checkout", "restore", "stash"))
    patches = not words.isdisjoint(("apply", "patch"))
    return resets and patches


def _is_used(project: Project, job: Job) -> bool:
    return bool(job.triggers) if job.kind == JobKind.FETCH else job in project.build.in_use


def _renewed(project: Project, job: Job) -> list[str]:
    renewed = renewed_by(project, job)
    if job.follows_branch:
        checkout = job.outputs[0]
        changed = (event.path for event in job.events if event.action is Action.UPDATE)
        renewed += [path for path in changed if paths.is_within(path, checkout)]
    return renewed


def _costly(project: Project, job: Job, renewed: list[str]) -> list[str]:
    """What the project reads, or the external project's own build."""
    checkout = job.outputs[0]

    def is_patched_code(path: str) -> bool:
        return paths.is_within(path, checkout) and paths.suffix(path) in paths.CODE_SUFFIXES

    costly = [path for path in renewed if project.readers.of(path) or is_patched_code(path)]
    if not costly and _resets_checkout(job):
        return [checkout]
    return costly


def _fault(project: Project, job: Job) -> Fault:
    renewed = _renewed(project, job)
    readers = readers_of_all(project, renewed)
    costly = _costly(project, job, renewed)
    name = project.model.show(job.name)
    when = "CMake run" if job.kind == JobKind.FETCH else "build"
    related = [Related(site.command, "populated here") for site in job.triggers]
    if not costly:
        return Fault(
            site=job.site,
            severity=Severity.NOTE,
            message=f"the steps of {{}} repeat on every {when}",
            label=job.repeats,
            subjects=[name],
            related=related,
        )
    return Fault(
        site=job.site,
        severity=Severity.WARNING,
        message=f"the steps of {name} repeat on every {when}, and rewrite {{}}",
        label=job.repeats,
        subjects=[project.model.show(path) for path in costly],
        related=related,
        readers=readers,
        recipe=_RECIPE.format(name=name),
    )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        if job.repeats and _is_used(project, job):
            yield _fault(project, job)
