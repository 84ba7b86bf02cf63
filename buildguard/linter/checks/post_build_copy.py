from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event, Job, JobKind, Target
from buildguard.analysis.project import Project
from buildguard.analysis.queries.declared_build import WrittenFile
from buildguard.analysis.queries.dependencies import is_own_source
from buildguard.common import paths
from buildguard.linter.fault import Fault, Follow, Related
from buildguard.linter.relinks import may_be_link_dependency, relinks_after
from buildguard.results.findings import Severity

_PREBUILT = re.compile(r"\.(dll|dylib|so(\.\d+)*|a|lib|pdb|exe|jar|wasm)$", re.I)
_FOR_DEBUGGER = re.compile(r"(?:^|[-_.])(?:gdb|lldb)(?:init)?(?:$|[-_.])|\.natvis$", re.I)
_RECIPE = (
    "Add the files to the LINK_DEPENDS of {name}. Or move the copy, as copy_if_different, to a "
    "custom target with ALL that depends on {name}."
)


def _is_copy(event: Event) -> bool:
    """Not a link, which shows every change."""
    if event.action is Action.MIRROR:
        return event.effect.tool in ("cp", "install")
    return event.action in (Action.COPY, Action.UPDATE)


def _is_kept_fresh(project: Project, job: Job, copy: WrittenFile) -> bool:
    """Another command, which does not wait for a link, makes the same copy."""
    writes = project.build.written.get(copy.path, ())
    makers = (write.event for write in writes if write.source == copy.source)
    apart = (event for event in makers if not event.job or event.job.kind != JobKind.EVENT)
    return any(not event.site.excludes(job.site) for event in apart)


def _copied(project: Project, job: Job) -> list[str]:
    build = project.build
    copies = filter(_is_copy, job.events)
    files = (file for copy in copies for file in build.files_of(copy))
    sources = dict.fromkeys(file.source for file in files if not _is_kept_fresh(project, job, file))
    return [path for path in sources if is_own_source(build, path) and path not in build.written]


def _is_doubtful(project: Project, owner: Target, path: str) -> bool:
    is_prebuilt = bool(_PREBUILT.search(path))  # nobody edits such a file
    may_be_included = paths.suffix(path) in paths.CODE_SUFFIXES  # in a way that we cannot follow
    is_for_debugger = bool(_FOR_DEBUGGER.search(paths.name(path)))  # no result depends on it
    if is_prebuilt or may_be_included or is_for_debugger:
        return True
    return may_be_link_dependency(project, owner, path)


def _fault(project: Project, job: Job, owner: Target, missed: list[str]) -> Fault:
    model = project.model
    sure = [path for path in missed if not _is_doubtful(project, owner, path)]
    return Fault(
        site=job.site,
        severity=Severity.WARNING if sure else Severity.NOTE,
        message="this step copies {}, but runs only when its target is linked",
        label="after a change, the copy stays as it was",
        subjects=[model.show(path) for path in sure or missed],
        related=[Related(owner.site.command, "the step belongs to this target")],
        repairs=[Follow(owner, path, site=job.site) for path in sure],
        recipe=_RECIPE.format(name=model.show(owner.name)),
    )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        owner = project.model.target(job.name) if job.kind == JobKind.EVENT else None
        if not owner or not owner.compiled:
            continue
        copied = _copied(project, job)
        if missed := [path for path in copied if not relinks_after(project, owner, path)]:
            yield _fault(project, job, owner, missed)
