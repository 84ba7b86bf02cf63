"""Only `fix --verify` has facts. Each gives a fault for as long as the code has not met it."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.facts import Fact, FactKind
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.observed import may_be
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Confine, Fault, MakeOutput, Repair
from buildguard.linter.value_faults import confinement, subject_of
from buildguard.results.findings import Severity


def _fault(site: Site, message: str, subject: str, repair: Repair) -> Fault:
    return Fault(
        site=site,
        severity=Severity.ERROR,
        message=message,
        label="",
        subjects=[subject],
        repairs=[repair],
    )


def _renewals_behind(project: Project, fact: Fact) -> list[Renewal]:
    job = project.observed.job_of(fact)
    if fact.step and not job:
        return []
    renewals = project.renewals.by_job.get(job, [])
    exact = [renewal for renewal in renewals if renewal.path == fact.path]
    vague = (renewal for renewal in renewals if not is_known(renewal.path))
    sites = project.observed.sites_of(fact)
    blamed = (renewal for renewal in vague if job or renewal.cause.site in sites)
    return exact or [renewal for renewal in blamed if may_be(renewal.path, fact.path)]


def _renewed_files(project: Project) -> Iterator[Fault]:
    facts = project.observed.of_kind(FactKind.RENEWS)
    renewals = (renewal for fact in facts for renewal in _renewals_behind(project, fact))
    for renewal in dict.fromkeys(renewals):
        cause = renewal.cause
        site = cause.job.site if cause.job else cause.site
        subject = project.model.show(renewal.path)
        yield _fault(site, "this rewrites {} with the same bytes", subject, renewal)


def _missing_outputs(project: Project) -> Iterator[Fault]:
    for fact in project.observed.of_kind(FactKind.NEVER_MAKES):
        job = project.observed.job_of(fact)
        if not job or fact.path not in job.outputs or project.build.is_symbolic(fact.path):
            continue
        if not project.model.is_written(fact.path):
            message = "{} {is} never created, so this command runs on every build"
            yield _fault(
                job.site, message, project.model.show(fact.path), MakeOutput(job, fact.path)
            )


def _carries(project: Project, sink: Sink, fact: Fact) -> bool:
    path = sink.event.path if sink.event else ""
    if sink.job or path != fact.path:
        return False
    pieces = project.macros.pieces(sink.text, sink.flags)
    return any(piece.name in fact.macros for piece in pieces)


def _confinements(project: Project) -> Iterator[Confine]:
    for fact in project.observed.of_kind(FactKind.VARIES):
        for sink in project.sinks:
            if _carries(project, sink, fact) and (
                repair := confinement(project, sink, fact.macros)
            ):
                yield repair


def _changing_values(project: Project) -> Iterator[Fault]:
    for repair in _confinements(project):
        message = "a value that changes by itself goes into {}"
        yield _fault(repair.sink.site, message, subject_of(project, repair.sink), repair)


def check(project: Project) -> Iterator[Fault]:
    yield from _renewed_files(project)
    yield from _missing_outputs(project)
    yield from _changing_values(project)
