from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.linter.value_faults import Flow, flows_of, result_variable, subject_of
from buildguard.results.findings import Role, Severity

_RECIPE = """\
Take the value out of {subject}. If it has to stay, store it once for each build tree:
    set(BUILD_STAMP "${{{name}}}" CACHE INTERNAL "")  # only inside if(NOT DEFINED BUILD_STAMP)
and use ${{BUILD_STAMP}} in its place. If it has to be fresh, put it in one small source \
that nothing includes."""


class _Change(NamedTuple):
    what: str
    when: str
    is_slow: bool = False


_BY_PERIOD = {
    "day": _Change("the date", "each day", is_slow=True),
    "month": _Change("the year or month", "now and then", is_slow=True),
}


def _change_of(value: Hole) -> _Change:
    if value.name in _BY_PERIOD:
        return _BY_PERIOD[value.name]
    what = "the time" if value.kind == "clock" else "a random value"
    return _Change(what, "on every run")


def _severity(flow: Flow, readers: list[Reader]) -> Severity:
    period = flow.value.name
    if period == "month":
        return Severity.NOTE
    return confidence(readers, flow.sink.site, certain=period != "day" and not flow.origin.guards)


def check(project: Project) -> Iterator[Fault]:
    for flow in flows_of(project, "clock", "random"):
        readers = project.readers_of(flow.sink)
        if not readers:
            continue
        change = _change_of(flow.value)
        subject = subject_of(project, flow.sink)
        yield Fault(
            site=flow.origin,
            severity=_severity(flow, readers),
            message=f"{change.what} goes into {{}}",
            label=f"changes {change.when}",
            subjects=[subject],
            related=[Related(flow.sink.site.command, Role.SINK)],
            readers=readers,
            recipe=_RECIPE.format(subject=subject, name=result_variable(flow.origin)),
            slow=change.is_slow,
        )
