"""GitLab's Code Quality report."""

from __future__ import annotations

import json
from collections import Counter

from buildguard.report.view import View, in_repository
from buildguard.report.wording import full_message, level_of
from buildguard.results.findings import Severity
from buildguard.results.reports import Report

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, view: View) -> str:
    issues = []
    seen: Counter[str] = Counter()
    for finding in view.shown(report):
        seen[finding.fingerprint] += 1  # GitLab would collapse equal fingerprints
        issues.append(
            {
                "description": full_message(finding),
                "check_name": finding.rule,
                "fingerprint": f"{finding.fingerprint}-{seen[finding.fingerprint]}",
                "severity": _SEVERITIES[level_of(finding)],
                "location": {
                    "path": in_repository(report, finding.place.path),
                    "lines": {"begin": finding.place.line},
                },
            }
        )
    return json.dumps(issues, indent=2) + "\n"
