from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import ExternalProject, JobKind
from buildguard.analysis.project import Project
from buildguard.analysis.queries.bundled import bundle_around, holds_bundles
from buildguard.common import paths
from buildguard.linter.fault import BuildAlways, Fault
from buildguard.results.findings import Severity

_MOST_FILES = 200


def _is_local(project: Project, external: ExternalProject) -> bool:
    tree = project.model.tree
    folder = external.source_folder
    if external.is_downloaded or not paths.is_within(folder, tree.root):
        return False
    return tree.is_folder(folder) and not tree.is_ignored(folder)


def _may_build_again(project: Project, external: ExternalProject) -> bool:
    """Its steps repeat or depend on files, or so do those of a project that it depends on."""
    model = project.model
    names = [external.job.name]
    for name in names:  # grows with the projects that they depend on
        steps = (job for job in model.jobs if job.kind == JobKind.EXTERNAL and job.name == name)
        if any(step.repeats or step.depends for step in steps):
            return True
        for item in model.external_projects[name].depends:
            if not model.target(item):
                return True
            if item in model.external_projects and item not in names:
                names.append(item)
    return False


def _has_stamps_reset(project: Project, external: ExternalProject) -> bool:
    """Before BUILD_ALWAYS, the way to build again was to remove a step's stamp."""
    name = external.job.name
    stamps = (f"{name}-stamp", f"{name}-configure", f"{name}-build")
    removals = (event for event in project.model.events if event.action is Action.REMOVE)
    return any(paths.name(removal.path) in stamps for removal in removals)


def _is_foreign(project: Project, folder: str) -> bool:
    """Code from elsewhere is seldom edited, and is built only once on purpose."""
    model = project.model
    if folder == model.root:
        return False
    return holds_bundles(folder) or bool(bundle_around(model.tree, f"{folder}/CMakeLists.txt"))


def _code_in(project: Project, folder: str) -> list[str]:
    tree = project.model.tree
    code = (path for path in tree.walk(folder) if paths.suffix(path) in paths.CODE_SUFFIXES)
    return list(islice(filter(tree.is_checked_in, code), _MOST_FILES))


def _fault(project: Project, external: ExternalProject, code: list[str]) -> Fault:
    model = project.model
    folder = external.source_folder
    name = model.show(external.job.name)
    return Fault(
        site=external.job.site,
        severity=Severity.NOTE if _is_foreign(project, folder) else Severity.WARNING,
        message=f"{name} is not built again after a change in {model.show(folder)}",
        label="its build step runs only once",
        # The folder comes first, so that a new file leaves the fingerprint as it is.
        subjects=[model.show(path) for path in (folder, *code)],
        repairs=[BuildAlways(external.job)],
    )


def check(project: Project) -> Iterator[Fault]:
    for external in project.model.external_projects.values():
        if not external.has_build_step or not _is_local(project, external):
            continue
        if external.job not in project.build.in_use:
            continue
        if _may_build_again(project, external) or _has_stamps_reset(project, external):
            continue
        if code := _code_in(project, external.source_folder):
            yield _fault(project, external, code)
