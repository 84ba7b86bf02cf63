"""Only `fix --verify` has facts. Each gives a fault for as long as the code has not met it."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.facts import BuildStep, Fact, FactKind
from buildguard.analysis.model.project_model import Job, JobKind
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import Dependencies, belongs_to_project
from buildguard.linter.fault import BuildAlways, Declare, Fault, Follow, Repair, Watch
from buildguard.results.causes import StepKind
from buildguard.results.findings import Severity

_NOT_RUN = "a change to {} does not run this step again"


def _fault(project: Project, site: Site, message: str, fact: Fact, repair: Repair) -> Fault:
    return Fault(
        site=site,
        severity=Severity.ERROR,
        message=message,
        label="",
        subjects=[project.model.show(fact.path)],
        repairs=[repair],
    )


def _by_configure(project: Project, fact: Fact) -> Iterator[Fault]:
    if fact.path not in project.model.configure_depends:
        for site in project.observed.sites_of(fact)[:1]:
            message = "CMake does not run again after a change to {}"
            yield _fault(project, site, message, fact, Watch(site, fact.path))


def _by_job(project: Project, fact: Fact, job: Job) -> Iterator[Fault]:
    if job.kind == JobKind.EXTERNAL and not job.repeats:
        yield _fault(project, job.site, _NOT_RUN, fact, BuildAlways(job))
    elif job.kind == JobKind.COMMAND and not Dependencies(project.build, job).has_file(fact.path):
        yield _fault(project, job.site, _NOT_RUN, fact, Declare(job, "DEPENDS", fact.path))


def _by_compile_or_link(project: Project, fact: Fact, step: BuildStep) -> Iterator[Fault]:
    target = project.model.target(step.target)
    if not target:
        return
    if step.source:
        followed = project.model.source_properties.get(step.source, {}).get("OBJECT_DEPENDS", [])
    else:
        followed = project.build.effective(target, "LINK_DEPENDS")
    if fact.path not in followed:
        yield _fault(project, target.site, _NOT_RUN, fact, Follow(target, fact.path, step.source))


def _undeclared_read(project: Project, fact: Fact) -> Iterator[Fault]:
    if not fact.step:
        yield from _by_configure(project, fact)
    elif fact.step.kind != StepKind.CUSTOM:
        yield from _by_compile_or_link(project, fact, fact.step)
    elif job := project.observed.job_of(fact):
        yield from _by_job(project, fact, job)


def check(project: Project) -> Iterator[Fault]:
    observed = project.observed
    for fact in observed.of_kind(FactKind.READS):
        if belongs_to_project(project.build, fact.path):
            yield from _undeclared_read(project, fact)
    for fact in observed.of_kind(FactKind.WRITES):
        job = observed.job_of(fact)
        if job and fact.path not in project.build.declared:
            message = "this step writes {} without declaring it"
            yield _fault(project, job.site, message, fact, Declare(job, "BYPRODUCTS", fact.path))
