"""Only `fix --verify` has facts. Each gives a fault for as long as the code has not met it."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.facts import Fact, FactKind
from buildguard.analysis.model.project_model import JobKind
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import Dependencies
from buildguard.linter.fault import Declare, Fault, Repair, WaitFor
from buildguard.results.causes import StepKind
from buildguard.results.findings import Severity


def _fault(project: Project, site: Site, fact: Fact, repair: Repair) -> Fault:
    return Fault(
        site=site,
        severity=Severity.ERROR,
        message="nothing makes this wait for {}",
        label="",
        subjects=[project.model.show(fact.path)],
        repairs=[repair],
    )


def _of_command(project: Project, fact: Fact) -> Iterator[Fault]:
    job = project.observed.job_of(fact)
    if not job or job.kind == JobKind.EXTERNAL:
        return
    if not Dependencies(project.build, job).has_file(fact.path):
        yield _fault(project, job.site, fact, Declare(job, "DEPENDS", fact.path))


def _of_target(project: Project, fact: Fact, name: str) -> Iterator[Fault]:
    build = project.build
    target = project.model.target(name)
    maker = project.model.target(fact.maker)
    if not target or not maker:
        return
    would_be_cycle = target in build.needed_by([maker])
    if not would_be_cycle and maker.name not in target.properties["DEPENDENCIES"]:
        yield _fault(project, target.site, fact, WaitFor(target, maker))


def check(project: Project) -> Iterator[Fault]:
    for fact in project.observed.of_kind(FactKind.RACES):
        assert fact.step
        if fact.step.kind == StepKind.CUSTOM:
            yield from _of_command(project, fact)
        else:
            yield from _of_target(project, fact, fact.step.target)
