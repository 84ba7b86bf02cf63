"""Shared by the rules about files that are renewed with the same bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Job
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related, confidence, readers_of_all
from buildguard.results.findings import Severity

_USES = (Action.READ, Action.MENTION, Action.REMOVE)


class Wording(NamedTuple):
    """A fault's `message`, `label` and `recipe`."""

    message: str
    label: str
    recipe: str = ""


def renewed_by(project: Project, job: Job) -> list[str]:
    """The files that the job writes without comparing first."""
    renewals = project.renewals.by_job.get(job, ())
    return [renewal.path for renewal in renewals if not renewal.careful]


def was_replaced(renewal: Renewal) -> bool:
    if renewal.defeated or renewal.by_program:
        return False
    return any(event.replacements for event in renewal.writes)


def _differs_each_run(hole: Hole) -> bool:
    return hole.kind == "random" or (hole.kind == "clock" and hole.name == "second")


def changes_anyway(project: Project, renewal: Renewal) -> bool:
    """The content holds the time, so comparing would not help. `volatile-value` reports that."""
    contents = [event.content for event in renewal.writes]
    return any(map(_differs_each_run, project.model.holes.origins(*contents)))


def _is_unused_code(project: Project, path: str) -> bool:
    if any(event.action in _USES for event in project.model.by_path.get(path, ())):
        return False
    return path not in project.copied and paths.suffix(path) in paths.CODE_SUFFIXES


def _compares_its_outputs(job: Job) -> bool:
    outputs = {*job.outputs, *job.byproducts}
    writes = [event for event in job.events if event.path in outputs and event.action in WRITES]
    are_all_seen = outputs == {write.path for write in writes}
    return are_all_seen and all(write.action is Action.UPDATE for write in writes)


def _ends_in_comparisons(project: Project, path: str, readers: list[Reader]) -> bool:
    """Only commands read the file, and they pass on nothing that is unchanged."""
    direct = [reader for reader in readers if reader.job and path in reader.job.depends]
    jobs = [reader.job for reader in direct if reader.job]
    if not jobs or not all(map(_compares_its_outputs, jobs)):
        return False
    outputs = [output for job in jobs for output in job.outputs + job.byproducts]
    return set(readers) <= {*direct, *readers_of_all(project, outputs)}


def _related(project: Project, renewal: Renewal) -> Iterator[Related]:
    for event in renewal.writes:
        for site in event.replacements:
            yield Related(site.command, "the text is edited here")
    for event in renewal.writes:
        if event.action is not Action.RUN:
            yield Related(event.site.command, f"also {event.action.value} here")
    if removal := project.guards.removal(renewal.path, renewal.cause.site):
        yield Related(removal.site.command, "removed here")
    for _, event in project.build.mirrors.get(renewal.path, ()):
        yield Related(event.site.command, "copied with its timestamp here")


def fault_for(project: Project, renewal: Renewal, wording: Wording) -> Fault | None:
    readers = project.readers.of(renewal.path)
    # Without a reader, only code that nothing else at configure time uses is worth a note.
    # The rest is probes and staging.
    if not readers and not _is_unused_code(project, renewal.path):
        return None
    site = renewal.cause.site
    if renewal.careful:
        severity = Severity.NOTE
        label = "its script seems to compare before it writes"
    elif not renewal.cause.job and _ends_in_comparisons(project, renewal.path, readers):
        severity = Severity.NOTE
        label = "a command runs again, but compares what it makes, so nothing is compiled"
    else:
        severity = confidence(readers, site, certain=not renewal.inferred)
        label = wording.label
    return Fault(
        site=site,
        severity=severity,
        message=wording.message,
        label=label,
        subjects=[project.model.show(renewal.path)],
        related=list(_related(project, renewal)),
        readers=list(readers),
        repairs=[renewal],
        recipe=wording.recipe,
    )


def at_configure_time(
    project: Project,
    wanted: Callable[[Renewal], bool],
    describe: Callable[[Renewal], Wording],
) -> Iterator[Fault]:
    # A message names its first files. A pattern may stand for none, so it comes last.
    renewals = project.renewals.by_job.get(None, ())
    for renewal in sorted(renewals, key=lambda renewal: not is_known(renewal.path)):
        if not wanted(renewal) or changes_anyway(project, renewal):
            continue
        if fault := fault_for(project, renewal, describe(renewal)):
            yield fault
