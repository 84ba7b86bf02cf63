from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import at_configure_time, was_replaced

_WORDS = (
    "{} {is} built with string(REPLACE) and rewritten on every CMake run",
    "renews the timestamp even when the text is the same",
)


def check(project: Project) -> Iterator[Fault]:
    for fault in at_configure_time(project, was_replaced, lambda _: _WORDS):
        contents = "".join(
            e.content for r in fault.repairs if isinstance(r, Renewal) for e in r.writes
        )
        fault.related[:0] = [
            (item.site.command, "read here") for item in project.inputs_in(contents)
        ]
        yield fault
