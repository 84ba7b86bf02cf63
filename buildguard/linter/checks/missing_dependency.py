from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Job
from buildguard.analysis.model.values import is_known, marks
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.linter.fault import Declare, Fault, confidence
from buildguard.results.findings import Severity


def _covered(project: Project, job: Job) -> set[str]:
    """What the job depends on, also through the commands that make its inputs."""
    found: set[str] = set()
    pending = list(job.depends)
    while pending:
        item = pending.pop().removeprefix(TARGET_FILE)
        if item not in found:
            found.add(item)
            pending += [
                project.model.aliases.get(item, item),
                project.model.either_tree.get(item, item),
            ]
            if maker := project.build.declared.get(item):
                pending += maker.depends + maker.outputs + maker.byproducts
            elif (target := project.model.target(item)) and target.compiled:
                pending += project.build.sources(target)
    return found


def used_files(project: Project, job: Job) -> list[str]:
    model = project.model
    own = {
        *job.outputs,
        *job.byproducts,
        *(event.path for event in job.events if event.action in WRITES),
    }
    used = []
    for event in job.events:
        reads = event.action in (Action.READ, Action.MENTION, Action.RUN, Action.RUN_CMAKE)
        inputs = [event.path] if reads else [event.source]
        if event.effect.folder and event.source and event.source not in job.depends:
            inputs += [
                source for copy, source in project.build.files_of(event) if project.readers.of(copy)
            ]
        for path in inputs:
            provided = path in project.build.declared or any(not e.job for e in model.writes(path))
            inside = paths.is_within(path, model.tree.root) and "/.git/" not in path
            if path not in own and (provided or (inside and model.tree.is_checked_in(path))):
                used.append(path)
    return list(dict.fromkeys(used))


def _always_runs(project: Project, job: Job, covered: set[str]) -> bool:
    makers = filter(None, map(project.build.declared.get, covered))
    phony = any(not maker.events or maker.kind == "target" for maker in makers)
    return phony or any(map(project.build.is_symbolic, (*job.outputs, *covered)))


def _is_covered(project: Project, path: str, covered: set[str]) -> bool:
    """To depend on a template is as good as to depend on what CMake makes of it."""
    return path in covered or any(
        event.source in covered for event in project.model.writes(path) if not event.job
    )


def _may_hide(project: Project, item: str, missing: list[str]) -> bool:
    """Whether a partly unknown dependency may be one of the missing files. What the project never sets is not."""
    if is_known(item) or project.model.is_touched(item) or item in project.build.declared:
        return False
    if is_known(paths.name(item)):
        return paths.name(item) in map(paths.name, missing)
    return any(project.model.holes[char].kind not in ("unset", "cache") for char in marks(item))


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for job in model.jobs:
        if job.kind != "command" or job.has_depfile or job not in project.build.in_use:
            continue
        covered = _covered(project, job)
        missing = [
            path for path in used_files(project, job) if not _is_covered(project, path, covered)
        ]
        missing += [tool.name for tool in project.build.tools_of(job) if tool.name not in covered]
        if not missing or _always_runs(project, job, covered):
            continue
        readers = [
            reader for path in job.outputs + job.byproducts for reader in project.readers.of(path)
        ]
        vague = any(_may_hide(project, item, missing) for item in job.depends)
        compiled = [reader for reader in readers if reader.kind != "command"]
        yield Fault(
            job.site,
            Severity.NOTE if vague else confidence(compiled, job.site, certain=False),
            "this command uses {} without depending on it",
            f"after a change, {model.show(job.outputs[0])} stays as it was",
            [model.show(item) for item in dict.fromkeys(missing)],
            [],
            readers,
            [Declare(job, "DEPENDS", item) for item in dict.fromkeys(missing)],
        )
