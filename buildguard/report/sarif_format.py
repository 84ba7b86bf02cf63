"""SARIF 2.1.0, as GitHub's code scanning takes it."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import quote

from buildguard.common.version import __version__
from buildguard.config import catalog
from buildguard.report.view import View, in_repository, printable
from buildguard.report.wording import full_message, label_of, level_of
from buildguard.results.findings import Finding, Place
from buildguard.results.reports import Report


def _message(text: str) -> dict[str, str]:
    """Brackets would start a link."""
    return {"text": printable(text).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")}


def _rule(rule: catalog.Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation[:1024]},
        "help": {"text": f"To fix it, {rule.advice}."},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.category]},
    }


def _location(report: Report, place: Place) -> dict[str, Any]:
    return {
        "physicalLocation": {
            "artifactLocation": {
                "uri": quote(in_repository(report, place.path)),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": place.line, "startColumn": place.column},
        }
    }


def _result(report: Report, finding: Finding) -> dict[str, Any]:
    related = enumerate(finding.related)
    return {
        "ruleId": finding.rule,
        "level": level_of(finding),
        "message": _message(full_message(finding)),
        "locations": [_location(report, finding.place)],
        "relatedLocations": [
            {"id": i, **_location(report, p), "message": _message(label_of(p))} for i, p in related
        ],
        "partialFingerprints": {"buildguard/v1": finding.fingerprint},
    }


def render(report: Report, view: View) -> str:
    rules = [_rule(catalog.rule(rule)) for rule in catalog.rule_ids()]
    notices = [
        {"level": "note", "message": _message(f"Not checked: {line}")} for line in report.skipped
    ]
    run = {
        "tool": {"driver": {"name": "buildguard", "version": __version__, "rules": rules}},
        "automationDetails": {"id": f"buildguard/{report.command}/"},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(report, finding) for finding in view.shown(report)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
