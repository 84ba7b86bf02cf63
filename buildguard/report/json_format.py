"""For programs. docs/json.md describes the fields; they only ever gain company."""

from __future__ import annotations

import json
from typing import Any

from buildguard.common.version import __version__
from buildguard.report.view import View
from buildguard.report.wording import label_of
from buildguard.results.causes import Cause, compiles_in, total_seconds
from buildguard.results.findings import Finding, Fix, Measured, Place
from buildguard.results.reports import Report, Scenario

SCHEMA_VERSION = 1


def _place(report: Report, place: Place) -> dict[str, Any]:
    return {"path": report.relative(place.path), "line": place.line, "message": label_of(place)}


def _fix(fix: Fix | None) -> dict[str, str] | None:
    return (
        {"safety": fix.safety, "diff": fix.diff, "title": fix.title, "reason": fix.reason}
        if fix
        else None
    )


def _finding(report: Report, finding: Finding) -> dict[str, Any]:
    data = {
        "rule": finding.rule,
        "category": finding.category,
        "severity": finding.severity,
        **_place(report, finding.place),
        "column": finding.place.column,
        "message": finding.message,
        "source": finding.place.text.strip(),
        "subjects": finding.subjects,
        "sources": finding.sources,
        "origin": finding.origin,
        "related": [_place(report, place) for place in finding.related],
        "advice": finding.advice,
        "fix": _fix(finding.fix),
        "alternative": _fix(finding.alternative),
        "new": finding.new,
        "fingerprint": finding.fingerprint,
    }
    measured = {
        "measured": finding.measured or Measured.UNTESTED,
        "measurement": finding.measurement,
    }
    return data | (measured if report.command == "audit" else {})


def _cause(report: Report, cause: Cause) -> dict[str, Any]:
    return {
        "kind": cause.kind,
        "path": report.relative(cause.place.path) if cause.place else None,
        "line": cause.place.line if cause.place else None,
        "source": cause.place.text.strip() if cause.place else "",
        "stack": [_place(report, place) for place in cause.stack],
        "candidates": [_place(report, place) for place in cause.candidates],
        "files": cause.files,
        "targets": cause.targets,
        "compiles": cause.compiles,
        "seconds": cause.seconds,
        "fixed_alone": {
            "compiles": compiles_in(cause.alone),
            "seconds": total_seconds(cause.alone),
        },
        "cacheable": cause.cacheable,
        "difference": cause.difference,
        "writer": cause.writer,
        "new": cause.new,
    }


def _scenario(report: Report, scenario: Scenario) -> dict[str, Any]:
    return {
        "name": scenario.name,
        "basis": scenario.basis,
        "allowance": scenario.allowance,
        "base_compiles": scenario.base_compiles,
        "steps": [vars(step) for step in scenario.steps],
        "causes": [_cause(report, cause) for cause in scenario.causes],
    }


def to_data(report: Report) -> dict[str, Any]:
    data = {
        "schema_version": SCHEMA_VERSION,
        "buildguard": __version__,
        "command": report.command,
        "passed": not report.fails,
        "checks": report.checks,
        "skipped": report.skipped,
        "findings": [_finding(report, finding) for finding in report.findings],
    }
    if report.command == "audit":
        data |= {
            "drift": report.drift,
            "pending": {"steps": len(report.pending), "compiles": compiles_in(report.pending)},
            "changed": report.changed,
            "source_files": report.source_files,
            "scenarios": [_scenario(report, scenario) for scenario in report.scenarios],
        }
    return data


def render(report: Report, view: View) -> str:
    return json.dumps(to_data(report), indent=2) + "\n"
