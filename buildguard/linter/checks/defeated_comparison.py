from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import at_configure_time

_LABELS = {
    Action.REMOVE: "removes the old file, so there is nothing to compare with",
    Action.RENAME: "moves the old file away, so there is nothing to compare with",
    Action.APPEND: "makes the file differ from what the comparison expects",
}


def _describe(renewal: Renewal) -> tuple[str, str]:
    label = _LABELS.get(
        renewal.cause.action,
        "writes other content to the same path, so each writer undoes the other",
    )
    return "{} {is} written only if different, and yet renewed on every CMake run", label


def check(project: Project) -> Iterator[Fault]:
    return at_configure_time(project, lambda renewal: bool(renewal.defeated), _describe)
