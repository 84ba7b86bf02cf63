from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Event, Job, JobKind
from buildguard.analysis.model.values import is_known, marks
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import ReaderKind
from buildguard.common import paths
from buildguard.linter.fault import Declare, Fault, confidence, readers_of_all
from buildguard.results.findings import Severity

_READS = (Action.READ, Action.MENTION, Action.RUN, Action.RUN_CMAKE)


def _covered(project: Project, job: Job) -> set[str]:
    """What the job depends on, also through the commands that make its inputs."""
    model, build = project.model, project.build
    found: set[str] = set()
    pending = list(job.depends)
    while pending:
        item = pending.pop().removeprefix(TARGET_FILE)
        if item in found:
            continue
        found.add(item)
        pending.append(model.aliases.get(item, item))
        pending.append(model.either_tree.get(item, item))
        if maker := build.declared.get(item):
            pending += maker.depends + maker.outputs + maker.byproducts
        elif (target := model.target(item)) and target.compiled:
            pending += build.sources(target)
    return found


def _inputs(project: Project, job: Job, event: Event) -> list[str]:
    inputs = [event.path if event.action in _READS else event.source]
    if event.effect.folder and event.source and event.source not in job.depends:
        copies = project.build.files_of(event)
        inputs += [source for copy, source in copies if project.readers.of(copy)]
    return inputs


def _belongs_to_project(project: Project, path: str) -> bool:
    """A custom command or CMake makes the file, or it is checked in."""
    model = project.model
    if path in project.build.declared or any(not event.job for event in model.writes(path)):
        return True
    inside = paths.is_within(path, model.tree.root) and "/.git/" not in path
    return inside and model.tree.is_checked_in(path)


def _used_files(project: Project, job: Job) -> list[str]:
    written = [event.path for event in job.events if event.action in WRITES]
    own = {*job.outputs, *job.byproducts, *written}
    inputs = dict.fromkeys(path for event in job.events for path in _inputs(project, job, event))
    return [path for path in inputs if path not in own and _belongs_to_project(project, path)]


def _always_runs(project: Project, job: Job, covered: set[str]) -> bool:
    makers = filter(None, map(project.build.declared.get, covered))
    phony = any(not maker.events or maker.kind == JobKind.TARGET for maker in makers)
    return phony or any(map(project.build.is_symbolic, (*job.outputs, *covered)))


def _is_covered(project: Project, path: str, covered: set[str]) -> bool:
    """To depend on a template is as good as to depend on what CMake makes of it."""
    templates = (event.source for event in project.model.writes(path) if not event.job)
    return path in covered or not covered.isdisjoint(templates)


def _missing(project: Project, job: Job, covered: set[str]) -> list[str]:
    """The files and tools that the job uses, and does not depend on."""
    files = [path for path in _used_files(project, job) if not _is_covered(project, path, covered)]
    tools = [tool.name for tool in project.build.tools_of(job) if tool.name not in covered]
    return list(dict.fromkeys(files + tools))


def _may_hide(project: Project, item: str, missing: list[str]) -> bool:
    """Whether a partly unknown dependency may be one of the missing files."""
    if is_known(item) or project.model.is_touched(item) or item in project.build.declared:
        return False
    if is_known(paths.name(item)):
        return paths.name(item) in map(paths.name, missing)
    # What the project never sets is none of them.
    return any(project.model.holes[char].kind not in ("unset", "cache") for char in marks(item))


def _fault(project: Project, job: Job, missing: list[str]) -> Fault:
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
        message="this command uses {} without depending on it",
        label=f"after a change, {model.show(job.outputs[0])} stays as it was",
        subjects=[model.show(item) for item in missing],
        readers=readers,
        repairs=[Declare(job, "DEPENDS", item) for item in missing],
    )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        if job.kind != JobKind.COMMAND or job.has_depfile or job not in project.build.in_use:
            continue
        covered = _covered(project, job)
        missing = _missing(project, job, covered)
        if missing and not _always_runs(project, job, covered):
            yield _fault(project, job, missing)
