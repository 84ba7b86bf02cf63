from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault, Related
from buildguard.linter.renewal_faults import Wording, at_configure_time, was_replaced

_WORDING = Wording(
    message="{} {is} built with string(REPLACE) and rewritten on every CMake run",
    label="updates the timestamp even when the text is the same",
)


def _written_text(fault: Fault) -> str:
    renewals = [repair for repair in fault.repairs if isinstance(repair, Renewal)]
    return "".join(event.content for renewal in renewals for event in renewal.writes)


def check(project: Project) -> Iterator[Fault]:
    for fault in at_configure_time(project, was_replaced, lambda _: _WORDING):
        inputs = project.inputs_in(_written_text(fault))
        reads = [Related(item.site.command, "read here") for item in inputs]
        fault.related = reads + fault.related
        yield fault
