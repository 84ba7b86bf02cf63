from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.linter.fault import Confine, Fault, Related, confidence
from buildguard.linter.value_faults import (
    Flow,
    confinement,
    confining_recipe,
    flows_of,
    macros_of,
    subject_of,
)
from buildguard.results.findings import Role, Severity

_RECIPE = (
    "Take the value out of {subject}. If it has to stay, keep the first one of each build tree: "
    'store it with set(... CACHE STRING ""), and use that entry in its place.'
)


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


def _repair(project: Project, flow: Flow) -> Confine | None:
    names = None if flow.sink.job else macros_of(project, flow)
    return None if names is None else confinement(project, flow.sink, names)


def _recipe(project: Project, flow: Flow, repair: Confine | None) -> str:
    if repair:
        return confining_recipe(project, repair)
    return _RECIPE.format(subject=subject_of(project, flow.sink))


def check(project: Project) -> Iterator[Fault]:
    for flow in flows_of(project, "clock", "random"):
        readers = project.readers_of(flow.sink)
        if not readers:
            continue
        change = _change_of(flow.value)
        repair = _repair(project, flow)
        yield Fault(
            site=flow.origin,
            severity=_severity(flow, readers),
            message=f"{change.what} goes into {{}}",
            label=f"changes {change.when}",
            subjects=[subject_of(project, flow.sink)],
            related=[Related(flow.sink.site.command, Role.SINK)],
            readers=readers,
            repairs=[repair] if repair else [],
            recipe=_recipe(project, flow, repair),
            slow=change.is_slow,
        )
