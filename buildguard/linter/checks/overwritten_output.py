from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.linter.fault import Fault, confidence
from buildguard.results.findings import Severity

_RECIPE = """\
Let only one of them write {path}. Send this write to a file of another name, have the custom command start from a
copy of that file, and list it in the command's DEPENDS."""


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for job in model.jobs:
        for output in job.outputs if job.kind == "command" else ():
            for event in model.writes(output):
                if event.job or event.site.excludes(job.site) or project.guards.settles(event.site):
                    continue
                # The same copy or script at both times gives the same file.
                if event.source and any(other.source == event.source for other in job.events):
                    continue
                origins = (model.writes(other.source) for other in job.events if other.source)
                if any(
                    copy.source == output or copy.content == event.content != ""
                    for w in origins
                    for copy in w
                ):
                    continue
                if any(other.site.command is event.site.command for other in job.events):
                    continue
                # A command that only touches its output orders the build, and has no content to lose.
                if {other.action for other in job.events if other.path == output} == {Action.TOUCH}:
                    continue
                readers = project.readers.of(output)
                same_program = event.effect.tool and event.action not in (
                    Action.UPDATE,
                    Action.COPY,
                    Action.TOUCH,
                )
                likely = not same_program and event.site.accompanies(job.site)
                yield Fault(
                    event.site,
                    confidence(readers, event.site) if likely else Severity.NOTE,
                    "{} {is} the output of a custom command, and CMake writes over it",
                    "leaves a file that looks up to date, so the command does not run again",
                    [model.show(output)],
                    [(job.site.command, "the command that should make it")],
                    list(readers),
                    recipe=_RECIPE.format(path=model.show(output)),
                )
