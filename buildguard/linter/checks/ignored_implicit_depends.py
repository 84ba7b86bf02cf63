from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import Job, Model
from buildguard.analysis.model.values import has_known_name
from buildguard.analysis.project import Project
from buildguard.analysis.queries import compiler_flags
from buildguard.analysis.queries.dependencies import Dependencies, is_own_source
from buildguard.analysis.queries.includes import Directive, directives
from buildguard.common import paths
from buildguard.linter.advice import paths_code
from buildguard.linter.dependency_faults import commands_without_depfile
from buildguard.linter.fault import Declare, Fault, readers_of_all
from buildguard.results.findings import Severity

_MOST_FILES_IN_ADVICE = 5
_GENERATOR_TEST = re.compile(r"CMAKE_GENERATOR\b[^()]{0,80}(?:Make|Ninja)")


def _depends_on_generator(job: Job) -> bool:
    """The project has then thought of other build tools."""
    conditions = (guard.command for guard in job.site.guards)
    words = (argument.text for condition in conditions for argument in condition.arguments)
    return any("CMAKE_GENERATOR" in word for word in words)


def _may_refuse_ninja(model: Model) -> bool:
    return any(_GENERATOR_TEST.search(model.tree.text(path)) for path in model.files)


def _include_path(job: Job) -> list[str]:
    directory = job.site.frame.directory
    words = " ".join(word for line in job.lines for word in line)
    given = [resolve(directory.binary, name) for name in compiler_flags.searched_folders(words)]
    return given + directory.includes


def _answer(project: Project, directive: Directive, include_path: list[str]) -> str | None:
    beside = [paths.parent(directive.includer)] if directive.quoted else []
    candidates = (resolve(folder, directive.spelled) for folder in beside + include_path)
    return next((path for path in candidates if is_own_source(project.build, path)), None)


def _scanned_files(project: Project, job: Job) -> list[str]:
    """What Make would follow: the named files, and all that they include."""
    include_path = _include_path(job)
    files = [path for path in dict.fromkeys(job.scanned) if is_own_source(project.build, path)]
    seen = set(files)
    for path in files:  # grows as headers are found
        for directive in directives(path, project.model.tree.text(path)):
            header = _answer(project, directive, include_path)
            if header and header not in seen:
                seen.add(header)
                files.append(header)
    return files


def _recipe(project: Project, job: Job, missed: list[str]) -> str:
    if len(missed) > _MOST_FILES_IN_ADVICE:
        return ""
    files = paths_code(project.model, missed, job.site.frame.directory)
    return f"Add {files} to DEPENDS, or have the command write a DEPFILE."


def _fault(project: Project, job: Job, missed: list[str]) -> Fault:
    model = project.model
    may_be_listed = not all(map(has_known_name, job.depends))
    is_doubtful = may_be_listed or _may_refuse_ninja(model)
    return Fault(
        site=job.site,
        severity=Severity.NOTE if is_doubtful else Severity.WARNING,
        message="only IMPLICIT_DEPENDS leads to {}, and Ninja ignores it",
        label=f"after a change, {model.show(job.outputs[0])} stays as it was",
        subjects=[model.show(path) for path in missed],
        readers=readers_of_all(project, job.outputs + job.byproducts),
        repairs=[Declare(job, "DEPENDS", path) for path in missed],
        recipe=_recipe(project, job, missed),
    )


def check(project: Project) -> Iterator[Fault]:
    for job in commands_without_depfile(project):
        if not job.scanned or _depends_on_generator(job):
            continue
        covered = Dependencies(project.build, job)
        missed = [path for path in _scanned_files(project, job) if not covered.has_file(path)]
        if missed and not covered.are_never_met:
            yield _fault(project, job, missed)
