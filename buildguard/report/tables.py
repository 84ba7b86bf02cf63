"""The figures of an audit as rows of text, for every format that people read."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common.phrases import counted, duration
from buildguard.results.causes import (
    Chain,
    Step,
    compiles_in,
    cost_measure,
    links_in,
    total_seconds,
)
from buildguard.results.reports import Report, Scenario

Rows = list[list[str]]  # the first holds the headings


def _time(steps: Sequence[Step]) -> str:
    seconds = total_seconds(steps)
    return "-" if seconds is None else duration(seconds)


def scenario_table(report: Report) -> Rows:
    rows = [["Scenario", "useful steps", "time", "wasted steps", "time", "wasted compiles"]]
    for scenario in report.scenarios:
        useful, wasted = scenario.useful, scenario.wasted
        compiles = str(compiles_in(wasted))
        if scenario.base_compiles is not None:
            compiles = f"{scenario.base_compiles} -> {compiles}"
        if scenario.allowance is not None:
            compiles += f" ({scenario.allowance} allowed)"
        rows.append(
            [
                scenario.name,
                str(len(useful)),
                _time(useful),
                str(len(wasted)),
                _time(wasted),
                compiles,
            ]
        )
    return rows


def target_tables(report: Report, most: int | None) -> list[Rows]:
    """One for each scenario in which a step ran, unless an earlier one ran the very same."""
    by_steps: dict[frozenset[tuple[str, bool]], Scenario] = {}
    for scenario in report.scenarios:
        steps = frozenset((step.output, step.wasted) for step in scenario.steps)
        by_steps.setdefault(steps, scenario)
    return [_target_table(scenario, most) for scenario in by_steps.values() if scenario.steps]


def _target_table(scenario: Scenario, most: int | None) -> Rows:
    targets: dict[str, Chain] = {}
    for step in scenario.steps:
        targets.setdefault(step.target or "(no target)", Chain()).steps.append(step)
    cost = cost_measure(targets.values())
    ranked = sorted(targets.items(), key=lambda target: cost(target[1]), reverse=True)
    if most and len(ranked) > most + 1:
        rest = Chain(steps=[step for _, chain in ranked[most:] for step in chain.steps])
        ranked[most:] = [(counted(len(ranked) - most, "more target"), rest)]
    headings = [
        f"Targets in {scenario.name}",
        "compiles",
        "links",
        "other",
        "time",
        "needless steps",
        "time",
    ]
    return [headings, *([name, *_figures(chain.steps)] for name, chain in ranked)]


def _figures(steps: Sequence[Step]) -> list[str]:
    compiles = compiles_in(steps)
    links = links_in(steps)
    counts = (compiles, links, len(steps) - compiles - links)
    wasted = [step for step in steps if step.wasted]
    return [*map(str, counts), _time(steps), str(len(wasted)), _time(wasted)]
