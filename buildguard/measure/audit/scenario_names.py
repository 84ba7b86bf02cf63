"""A scenario is named for its kind; an edit, of which there may be several, also for its file."""

from __future__ import annotations

from buildguard.results.reports import Scenario, ScenarioKind


def edit_name(relative_path: str) -> str:
    return f"{ScenarioKind.EDIT}:{relative_path}"


def kind_of(scenario: Scenario) -> ScenarioKind:
    return ScenarioKind(scenario.name.partition(":")[0])


def is_edit(scenario: Scenario) -> bool:
    return kind_of(scenario) is ScenarioKind.EDIT
