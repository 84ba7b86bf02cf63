from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import Wording, at_configure_time


def _describe(renewal: Renewal) -> Wording:
    cause = renewal.cause
    if cause.action is Action.EDIT:
        return Wording(
            message="{} {is} edited in place on every CMake run",
            label="updates the timestamp even when the text ends up the same",
        )
    if cause.effect.tool in ("OUTPUT_FILE", "ERROR_FILE", "redirect"):
        label = "the output file is opened anew, whatever the program prints"
    else:
        label = "runs whether or not its inputs changed"
    return Wording("{} {is} generated again on every CMake run", label)


def check(project: Project) -> Iterator[Fault]:
    return at_configure_time(project, lambda renewal: renewal.by_program, _describe)
