from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.linter.value_faults import (
    Flow,
    compiles_of,
    confinement,
    confining_recipe,
    flows_of,
    macros_of,
    subject_of,
)
from buildguard.results.findings import Role

_MOST_USED = 0.75  # where nearly every source uses the value, there is little to save


class _Spread(NamedTuple):
    flow: Flow
    compiles: list[Reader]


def _spreads(project: Project) -> list[_Spread]:
    """The widest first."""
    flows = (flow for flow in flows_of(project, "commit") if not flow.sink.job)
    found = [_Spread(flow, compiles_of(project, flow.sink)) for flow in flows]
    return sorted(found, key=lambda spread: -len(spread.compiles))


def check(project: Project) -> Iterator[Fault]:
    is_file = project.model.tree.is_file
    for flow, compiles in _spreads(project):
        sources = {reader.source for reader in compiles}
        names = macros_of(project, flow) if len(sources) > 1 else None
        if names is None:
            continue
        users = {source for source in sources if project.macros.may_use(source, names)}
        repair = confinement(project, flow.sink, names)
        if not repair or len(users) > _MOST_USED * len(sources):
            continue
        used = str(len(users)) if all(map(is_file, users)) else f"at most {len(users)}"
        reach = f"reaches {len(sources)} sources; {used} of them use it"
        yield Fault(
            site=flow.origin,
            severity=confidence(compiles, flow.sink.site, certain=False),
            message=f"the commit goes into {{}}, which {reach}",
            label="changes with every commit",
            subjects=[subject_of(project, flow.sink)],
            related=[Related(flow.sink.site.command, Role.SINK)],
            readers=compiles,
            repairs=[repair],
            recipe=confining_recipe(project, repair),
        )
