from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.project_model import Job, Target
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import Dependencies
from buildguard.linter.dependency_faults import commands_without_depfile, dependency_fault
from buildguard.linter.fault import Fault, Related

_MESSAGE = "this command runs {} by its path, without depending on it"


def _is_covered(project: Project, tool: Target, covered: Dependencies) -> bool:
    sources = project.build.sources(tool)
    has_its_sources = bool(sources) and all(map(covered.has_file, sources))
    return covered.has_tool(tool) or has_its_sources


def _missing(project: Project, job: Job, covered: Dependencies) -> list[Target]:
    build = project.build
    named = build.tools_of(job)  # `missing-dependency` reports these
    tools = [tool for tool in dict.fromkeys(build.tools_by_path(job)) if tool not in named]
    uncovered = [tool for tool in tools if not _is_covered(project, tool, covered)]
    # A program that is built from the command's output cannot be a dependency of it.
    return [tool for tool in uncovered if job not in build.needed_by([tool])]


def _fault(project: Project, job: Job, tools: list[Target]) -> Fault:
    fault = dependency_fault(project, job, [tool.name for tool in tools], _MESSAGE)
    fault.related = [Related(tool.site.command, "built here") for tool in tools]
    # Where there is no such target, as in a cross build, DEPENDS would take its name for a file.
    if not all(job.site.implies(tool.site) for tool in tools):
        fault.repairs = []
    return fault


def check(project: Project) -> Iterator[Fault]:
    for job in commands_without_depfile(project):
        if not project.build.tools_by_path(job):
            continue
        covered = Dependencies(project.build, job)
        missing = _missing(project, job, covered)
        if missing and not covered.are_never_met:
            yield _fault(project, job, missing)
