from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event, Job, JobKind
from buildguard.analysis.project import Project
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.results.findings import Severity

_RECIPE = """\
Let only one of them write {path}. Send this write to a file of another name, have the custom \
command start from a
copy of that file, and list it in the command's DEPENDS."""
_PLAIN_WRITES = (Action.UPDATE, Action.COPY, Action.TOUCH)


def _gives_same_file(project: Project, job: Job, output: str, write: Event) -> bool:
    """The same copy or script at both times gives the same file."""
    sources = [event.source for event in job.events if event.source]
    if write.source in sources:
        return True
    for source in sources:
        for origin in project.model.writes(source):
            if origin.source == output or (write.content and origin.content == write.content):
                return True
    return any(event.site.command is write.site.command for event in job.events)


def _only_touches(job: Job, output: str) -> bool:
    """Such a command orders the build, and has no content to lose."""
    return {event.action for event in job.events if event.path == output} == {Action.TOUCH}


def _overwrites(project: Project, job: Job, output: str, write: Event) -> bool:
    if write.job or write.site.excludes(job.site) or project.guards.settles(write.site):
        return False
    return not _gives_same_file(project, job, output, write) and not _only_touches(job, output)


def _fault(project: Project, job: Job, output: str, write: Event) -> Fault:
    readers = project.readers.of(output)
    may_be_same_program = write.effect.tool and write.action not in _PLAIN_WRITES
    is_likely = not may_be_same_program and write.site.accompanies(job.site)
    shown = project.model.show(output)
    return Fault(
        site=write.site,
        severity=confidence(readers, write.site) if is_likely else Severity.NOTE,
        message="{} {is} the output of a custom command, and CMake writes over it",
        label="leaves a file that looks up to date, so the command does not run again",
        subjects=[shown],
        related=[Related(job.site.command, "the command that should make it")],
        readers=list(readers),
        recipe=_RECIPE.format(path=shown),
    )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        if job.kind != JobKind.COMMAND:
            continue
        for output in job.outputs:
            for write in project.model.writes(output):
                if _overwrites(project, job, output, write):
                    yield _fault(project, job, output, write)
