"""What a folder's last build ran, there and in its external projects, and why."""

from __future__ import annotations

from dataclasses import dataclass, field

from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Reason, Reasons
from buildguard.measure.buildsystem.consequences import Consequences, consequences, passes_on
from buildguard.measure.buildsystem.graph import Edge
from buildguard.results.causes import CauseKind, StepKind


@dataclass
class LastBuild:
    steps: Consequences[Reason]
    without_log: list[BuildFolder] = field(default_factory=list)  # external, and entered by it


def of(folder: BuildFolder) -> LastBuild | None:
    """None where there is no log to tell."""
    ran = folder.tool.last_build(folder.graph)
    if ran is None:
        return None
    found = LastBuild(_explained(folder, ran))
    # An external project's own last build may be older, or be only its install step.
    span = folder.tool.last_build_span()
    for inner in folder.entered_builds(found.steps.__contains__) if span else ():
        ran_inside = inner.tool.last_build(inner.graph, during=span)
        if ran_inside is None:
            found.without_log.append(inner)
        else:
            found.steps.update(_explained(inner, ran_inside))
    return found


def _explained(folder: BuildFolder, ran: Reasons) -> Consequences[Reason]:
    """With targets, only the steps that those need."""

    def has_passed_on(edge: Edge, reason: Reason) -> bool:
        return (edge.kind == StepKind.GROUP or edge in ran) and passes_on(edge, reason)

    reached = consequences(folder.graph, steps=ran, passes=has_passed_on).possible
    # Such a step may leave no file whose timestamp would tell.
    forcing = (edge for edge in ran if edge.always and edge.forces)
    forced = {
        path: Reason(CauseKind.ALWAYS_RUNS, path) for edge in forcing for path in edge.outputs
    }
    reached = consequences(folder.graph, forced, passes=has_passed_on).possible | reached
    wanted = [edge for edge in folder.graph.needed if edge in ran] if folder.targets else ran
    reasons = {edge: reached.get(edge) or {Reason(CauseKind.UNKNOWN)} for edge in wanted}
    return Consequences(possible=reasons, certain=dict(reasons))
