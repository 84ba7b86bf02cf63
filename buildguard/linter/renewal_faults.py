"""Shared by the rules about files that are renewed with the same bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.results.findings import Severity


def was_replaced(renewal: Renewal) -> bool:
    return (
        not renewal.defeated
        and not renewal.by_program
        and any(event.replacements for event in renewal.writes)
    )


def changes_anyway(project: Project, renewal: Renewal) -> bool:
    """The content holds the time, so a comparison would not help. `volatile-value` reports that."""
    origins = project.model.holes.origins(*(event.content for event in renewal.writes))
    return any(
        hole.kind == "random" or (hole.kind == "clock" and hole.name == "second")
        for hole in origins
    )


def fault_for(project: Project, renewal: Renewal, message: str, label: str) -> Fault | None:
    model, cause = project.model, renewal.cause
    readers = project.readers.of(renewal.path)
    if not readers:
        # Only code that nothing else at configure time uses is worth a note; the rest is probes and staging.
        used = any(
            e.action in (Action.READ, Action.MENTION, Action.REMOVE)
            for e in model.by_path.get(renewal.path, ())
        )
        if (
            used
            or renewal.path in project.copied
            or paths.suffix(renewal.path) not in paths.CODE_SUFFIXES
        ):
            return None
    related: list[Related] = [
        (site.command, "the text is edited here")
        for event in renewal.writes
        for site in event.replacements
    ]
    related += [
        (e.site.command, f"also {e.action.value} here")
        for e in renewal.writes
        if e.action is not Action.RUN
    ]
    if removal := project.guards.removal(renewal.path, cause.site):
        related.append((removal.site.command, "removed here"))
    related += [
        (e.site.command, "copied with its timestamp here")
        for _, e in project.build.mirrors.get(renewal.path, ())
    ]
    severity = (
        Severity.NOTE if renewal.careful else confidence(readers, cause.site, not renewal.inferred)
    )
    label = "its script seems to compare before it writes" if renewal.careful else label
    return Fault(
        cause.site,
        severity,
        message,
        label,
        [model.show(renewal.path)],
        related,
        list(readers),
        [renewal],
    )


def at_configure_time(
    project: Project,
    wanted: Callable[[Renewal], bool],
    describe: Callable[[Renewal], tuple[str, str]],
) -> Iterator[Fault]:
    for renewal in project.renewals.by_job.get(None, ()):
        if wanted(renewal) and not changes_anyway(project, renewal):
            if fault := fault_for(project, renewal, *describe(renewal)):
                yield fault
