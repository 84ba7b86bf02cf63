"""What the measurements say about the linter's findings, and findings for what only they saw."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from buildguard.common import git, paths
from buildguard.common.phrases import counted, duration, listed
from buildguard.config import catalog
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.linter.suppressions import Suppressions
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.results.causes import Cause, StepKind, cost_measure
from buildguard.results.findings import SEVERITIES, Finding, Measured, Place, Role, Severity, rank
from buildguard.results.reports import Report, Scenario, ScenarioKind
from buildguard.syntax.reader import Command

_OWN = ("measured-waste", "broken-contract", "foreign-source")


def audit_finding(rule_id: str, message: str, place: Place, subjects: list[str]) -> Finding:
    rule = catalog.rule(rule_id)
    parts = (rule_id, paths.name(place.path), *place.text.split(), *subjects[:1])
    fingerprint = hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()[
        :32
    ]
    finding = Finding(
        rule_id,
        rule.category,
        Severity.NOTE if rule.severity == Severity.NOTE else Severity.ERROR,
        message,
        place,
    )
    return replace(
        finding,
        subjects=subjects,
        advice=rule.advice,
        measured=Measured.CONFIRMED,
        fingerprint=fingerprint,
    )


def _measurement(cause: Cause, scenario: str, sources: int | None) -> str:
    if cause.compiles:
        text = f"{cause.compiles:,} of {counted(max(sources or 0, cause.compiles), 'source')} recompile"
    else:
        text = f"{counted(len(cause.steps), 'step')} run again"
    targets = f" ({listed(cause.targets)})" if cause.targets else ""
    return f"{text} in {scenario}{targets}" + (
        f", {duration(cause.seconds)}" if cause.seconds else ""
    )


def apply_allowances(scenarios: Sequence[Scenario], allowed: Mapping[str, int]) -> None:
    """A scenario repeats the waste of those before it, so without causes of its own it has their allowance too."""

    def lines(scenario: Scenario) -> set[object]:
        return {line_of(cause.place) if cause.place else cause.kind for cause in scenario.causes}

    for index, scenario in enumerate(scenarios):
        before = (
            each
            for each in scenarios[:index]
            if each.is_allowed and set() < lines(scenario) <= lines(each)
        )
        inherited = max((each.allowance or 0 for each in before), default=None)
        scenario.allowance = allowed.get(scenario.name.partition(":")[0], inherited)


def confirm(report: Report, levels: dict[str, str]) -> None:
    """Gives every cause a finding, so that each format can show it on its line."""
    standing = set(map(id, report.findings))
    made: dict[object, Finding] = {}
    pairs = [(cause, scenario) for scenario in report.scenarios for cause in scenario.causes]
    cost = cost_measure(report.causes)
    for cause, scenario in sorted(pairs, key=lambda pair: cost(pair[0]), reverse=True):
        if id(cause.finding) not in standing:
            key = line_of(cause.place) if cause.place else cause.kind
            if key not in made:
                place = cause.place or Place(f"{report.root}/CMakeLists.txt", 1)
                message = f"{'this line' if cause.place else 'an unplaced cause'} {cause.effect}"
                made[key] = audit_finding("measured-waste", message, place, cause.files)
                made[key].related, made[key].needs_build = cause.stack, True
                if not cause.place:
                    made[
                        key
                    ].advice = (
                        "find what writes it: run `buildguard watch` beside a configure and a build"
                    )
                report.findings.append(made[key])
            cause.finding = made[key]
        finding = cause.finding
        assert finding
        if not finding.measurement:
            finding.measured, finding.measurement = (
                Measured.CONFIRMED,
                _measurement(cause, scenario.name, report.sources),
            )
            finding.severity = finding.severity if finding.rule in levels else Severity.ERROR
            finding.allowed = True
        finding.allowed &= scenario.is_allowed


def apply_settings(report: Report, survey: Survey) -> None:
    """Severities, excludes and suppression comments, for the findings that only the audit makes."""
    config, comments = survey.config, Suppressions(survey.tree.scripts.values())
    for finding in report.findings:
        level = config.rules.get(finding.rule)
        finding.severity = (
            SEVERITIES[rank(level)]
            if level in SEVERITIES and finding.rule in _OWN
            else finding.severity
        )
    notes = (finding for finding in report.findings if finding.rule == "foreign-source")
    dropped = {id(finding) for finding in notes if config.excludes(finding.place.path)}
    dropped |= {
        id(finding) for finding in report.findings if config.rules.get(finding.rule) == "off"
    }
    dropped |= {
        id(finding)
        for finding in report.findings
        if finding.rule in _OWN and comments.silence(finding)
    }
    report.silenced += len(dropped)
    report.findings = [finding for finding in report.findings if id(finding) not in dropped]


def refute(
    diagnoses: Sequence[Diagnosis],
    report: Report,
    graph: Graph,
    layout: Layout,
    ran: Callable[[Place], bool],
    cold: bool,
) -> None:
    """A finding is refuted only if its line ran, its reader was built, and a scenario could have shown the fault.

    `cold` says that the build began in an empty folder, so that the second configure was seen."""
    scenarios = {scenario.name: scenario for scenario in report.scenarios}
    built = {edge.target for edge in graph.needed if edge.kind != StepKind.GROUP}
    compiled = {
        layout.in_model(path)
        for edge in graph.needed
        if edge.kind == StepKind.COMPILE
        for path in edge.inputs[:1]
    }
    causes = report.causes
    for item in diagnoses:
        finding, fault = item.finding, item.fault
        if finding.measured or not fault:
            finding.measured = finding.measured or Measured.UNTESTED
            continue
        scenario = scenarios.get(catalog.rule(finding.rule).trigger or "")
        if (
            scenario
            and scenario.name == ScenarioKind.COMMIT
            and _is_in_submodule(finding.place, layout)
        ):
            scenario = None  # its repository got no commit
        lines = {line_of(place) for place in finding.places if place.role is not Role.CALLER}
        overlapping = [
            cause
            for cause in causes
            if not set(finding.subjects).isdisjoint(cause.files)
            or any(line_of(place) in lines for place in (cause.place, *cause.stack) if place)
        ]
        is_read = any(
            reader.source in compiled
            or (reader.target and reader.target.name in built)
            or not reader.target
            for reader in fault.readers
        )
        if finding.category == "waste" and overlapping:
            finding.measured = (
                Measured.CONFIRMED if finding.severity != Severity.NOTE else Measured.UNTESTED
            )
            finding.allowed = all(cause.finding and cause.finding.allowed for cause in overlapping)
        elif (
            scenario
            and not fault.slow
            and is_read
            and (cold or finding.rule != "read-before-cached")
        ):
            is_certain = all(cause.place for cause in scenario.causes) and _has_run(
                item, built, ran
            )
            finding.measured = Measured.REFUTED if is_certain else Measured.UNTESTED
        else:
            finding.measured = Measured.UNTESTED


def _is_in_submodule(place: Place, layout: Layout) -> bool:
    return git.top_of(place.path) != git.top_of(layout.root)


def _has_run(item: Diagnosis, built: set[str], ran: Callable[[Place], bool]) -> bool:
    """Whether the line ran, with one of the lines that pass the fault on, in a target that was built."""
    assert item.fault and item.project
    site, finding = item.fault.site, item.finding
    # No trace looks into a script, so the call that runs it has to do.
    scripts = [frame.opener for frame in site.frame.lineage() if frame.kind == "script"]
    line = Place.of(scripts[-1]) if scripts and isinstance(scripts[-1], Command) else finding.place
    sinks = [place for place in finding.related if place.role is Role.SINK]
    jobs = (job for job in item.project.model.jobs if job.kind == "target")
    names = {job.name for job in jobs if job.site.command in (site.command, *site.callers)}
    return ran(line) and (not sinks or any(map(ran, sinks))) and built >= names
