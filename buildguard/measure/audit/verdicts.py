"""What the measurements say about the linter's findings, and findings for what only they saw."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from buildguard.analysis.model.project_model import JobKind
from buildguard.common import git
from buildguard.config import catalog
from buildguard.config.catalog import AUDIT_RULES
from buildguard.config.project_config import Config
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.linter.fault import Fault
from buildguard.linter.suppressions import Suppressions
from buildguard.measure.audit import cause_wording
from buildguard.measure.audit.audit_findings import audit_finding
from buildguard.measure.blame.causes import CauseKey, cause_key
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.results.causes import Cause, StepKind, cost_measure
from buildguard.results.findings import (
    SEVERITIES,
    Category,
    Finding,
    Measured,
    Place,
    Role,
    Severity,
)
from buildguard.results.reports import Report, Scenario, ScenarioKind


def apply_allowances(scenarios: Sequence[Scenario], allowed: Mapping[str, int]) -> None:
    for index, scenario in enumerate(scenarios):
        inherited = _inherited_allowance(scenario, earlier=scenarios[:index])
        scenario.allowance = allowed.get(scenario.kind, inherited)


def _inherited_allowance(scenario: Scenario, earlier: Sequence[Scenario]) -> int | None:
    """A scenario repeats earlier waste, so with no cause of its own it has that allowance too."""
    keys = _cause_keys(scenario)
    if not keys:
        return None
    covering = [each for each in earlier if each.is_allowed and keys <= _cause_keys(each)]
    return max((each.allowance or 0 for each in covering), default=None)


def _cause_keys(scenario: Scenario) -> set[CauseKey]:
    return {cause_key(cause.place, cause.kind) for cause in scenario.causes}


def confirm(report: Report, levels: dict[str, str]) -> None:
    """Gives every cause a finding, so that each format can show it on its line."""
    reported = set(map(id, report.findings))
    added: dict[CauseKey, Finding] = {}
    for cause, scenario in _costliest_causes_first(report):
        if not cause.finding or id(cause.finding) not in reported:
            key = cause_key(cause.place, cause.kind)
            if key not in added:
                added[key] = _measured_waste(cause, report.root)
            cause.finding = added[key]
        finding = cause.finding
        if not finding.measurement:
            finding.measured = Measured.CONFIRMED
            finding.measurement = cause_wording.measurement(cause, scenario.name, report.sources)
            finding.allowed = True
            if finding.rule not in levels:
                finding.severity = Severity.ERROR
        finding.allowed &= scenario.is_allowed
    report.findings += added.values()


def _costliest_causes_first(report: Report) -> list[tuple[Cause, Scenario]]:
    cost = cost_measure(report.causes)
    pairs = [(cause, scenario) for scenario in report.scenarios for cause in scenario.causes]
    return sorted(pairs, key=lambda pair: cost(pair[0]), reverse=True)


def _measured_waste(cause: Cause, root: str) -> Finding:
    place = cause.place or Place(f"{root}/CMakeLists.txt", 1)
    finding = audit_finding("measured-waste", cause_wording.message(cause), place, cause.files)
    finding.related = cause.stack
    finding.needs_build = True
    finding.advice = cause_wording.advice(cause) or finding.advice
    return finding


def apply_settings(report: Report, survey: Survey) -> None:
    """Severities, excludes and suppression comments, for the findings that only the audit makes."""
    config = survey.config
    for finding in report.findings:
        level = config.rules.get(finding.rule)
        if finding.rule in AUDIT_RULES and level in SEVERITIES:
            finding.severity = Severity(level)
    comments = Suppressions(survey.tree.scripts.values())
    kept = [each for each in report.findings if not _is_silenced(each, config, comments)]
    report.silenced += len(report.findings) - len(kept)
    report.findings = kept


def _is_silenced(finding: Finding, config: Config, comments: Suppressions) -> bool:
    if config.rules.get(finding.rule) == "off":
        return True
    if finding.rule == "foreign-source" and config.excludes(finding.place.path):
        return True
    return finding.rule in AUDIT_RULES and comments.silence(finding)


def refute(
    diagnoses: Sequence[Diagnosis],
    report: Report,
    graph: Graph,
    layout: Layout,
    ran: Callable[[Place], bool],
    cold: bool,
) -> None:
    """Gives a verdict on each of the linter's findings that `confirm` has left without one.

    `cold` says that the build began in an empty folder, so that the second configure was seen.
    """
    coverage = _Coverage(report, graph, layout, ran=ran, cold=cold)
    causes = report.causes
    for item in diagnoses:
        finding = item.finding
        if finding.measured:
            continue
        finding.measured = Measured.UNTESTED
        if not item.fault:
            continue
        if finding.category == Category.WASTE and (overlapping := _overlapping(finding, causes)):
            _confirm_by_overlap(finding, overlapping)
        elif coverage.would_have_shown(item, item.fault):
            finding.measured = Measured.REFUTED


def _overlapping(finding: Finding, causes: list[Cause]) -> list[Cause]:
    """The causes that share a file or a line with the finding."""
    files = set(finding.subjects)
    lines = {line_of(place) for place in finding.places if place.role is not Role.CALLER}

    def overlaps(cause: Cause) -> bool:
        places = filter(None, (cause.place, *cause.stack))
        return not files.isdisjoint(cause.files) or not lines.isdisjoint(map(line_of, places))

    return list(filter(overlaps, causes))


def _confirm_by_overlap(finding: Finding, causes: list[Cause]) -> None:
    if finding.severity != Severity.NOTE:
        finding.measured = Measured.CONFIRMED
    finding.allowed = all(cause.finding and cause.finding.allowed for cause in causes)


class _Coverage:
    """What the audit put to the test."""

    def __init__(
        self,
        report: Report,
        graph: Graph,
        layout: Layout,
        *,
        ran: Callable[[Place], bool],
        cold: bool,
    ) -> None:
        self._layout = layout
        self._ran = ran
        self._cold = cold
        self._scenarios = {scenario.name: scenario for scenario in report.scenarios}
        self._targets = {edge.target for edge in graph.needed if edge.kind != StepKind.GROUP}
        compiles = (edge for edge in graph.needed if edge.kind == StepKind.COMPILE)
        self._sources = {layout.in_model(edge.inputs[0]) for edge in compiles if edge.inputs}

    def would_have_shown(self, item: Diagnosis, fault: Fault) -> bool:
        """Only if a scenario could show the fault, its reader was built, and its line ran."""
        finding = item.finding
        scenario = self._scenario_for(finding)
        if not scenario or fault.slow:
            return False
        if finding.rule == "read-before-cached" and not self._cold:
            return False
        if not all(cause.place for cause in scenario.causes):  # an unplaced one may be this fault
            return False
        return (
            self._has_built_reader(fault)
            and self._has_run(finding, fault)
            and self._targets >= _custom_targets_of(item)
        )

    def _scenario_for(self, finding: Finding) -> Scenario | None:
        scenario = self._scenarios.get(catalog.rule(finding.rule).trigger or "")
        if scenario and scenario.name == ScenarioKind.COMMIT and self._is_in_submodule(finding):
            return None  # its repository got no commit
        return scenario

    def _is_in_submodule(self, finding: Finding) -> bool:
        return git.top_of(finding.place.path) != git.top_of(self._layout.root)

    def _has_built_reader(self, fault: Fault) -> bool:
        for reader in fault.readers:
            if reader.source in self._sources:
                return True
            if not reader.target or reader.target.name in self._targets:
                return True
        return False

    def _has_run(self, finding: Finding, fault: Fault) -> bool:
        """Whether the line ran, with one of the lines that pass the fault on."""
        line = Place.of(fault.site.traced_command)
        sinks = [place for place in finding.related if place.role is Role.SINK]
        return self._ran(line) and (not sinks or any(map(self._ran, sinks)))


def _custom_targets_of(item: Diagnosis) -> set[str]:
    """Those that the faulty line or one of its callers declares."""
    assert item.fault and item.project
    commands = (item.fault.site.command, *item.fault.site.callers)
    jobs = item.project.model.jobs
    return {job.name for job in jobs if job.kind == JobKind.TARGET and job.site.command in commands}
