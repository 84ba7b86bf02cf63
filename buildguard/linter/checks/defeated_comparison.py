from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import Wording, at_configure_time

_MESSAGE = "{} {is} written only if different, and yet rewritten on every CMake run"
_LABELS = {
    Action.REMOVE: "removes the old file, so there is nothing to compare with",
    Action.RENAME: "moves the old file away, so there is nothing to compare with",
    Action.APPEND: "makes the file differ from what the comparison expects",
}
_OTHER_LABEL = "writes other content to the same path, so each writer undoes the other"


def _describe(renewal: Renewal) -> Wording:
    return Wording(_MESSAGE, _LABELS.get(renewal.cause.action, _OTHER_LABEL))


def check(project: Project) -> Iterator[Fault]:
    return at_configure_time(project, lambda renewal: bool(renewal.defeated), _describe)
