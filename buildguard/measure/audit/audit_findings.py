"""The findings that only an audit makes."""

from __future__ import annotations

from buildguard.common import paths
from buildguard.config import catalog
from buildguard.results.findings import Finding, Measured, Place, Severity, fingerprint


def audit_finding(rule_id: str, message: str, place: Place, subjects: list[str]) -> Finding:
    rule = catalog.rule(rule_id)
    finding = Finding(
        rule=rule_id,
        category=rule.category,
        severity=Severity.NOTE if rule.severity == Severity.NOTE else Severity.ERROR,
        message=message,
        place=place,
        subjects=subjects,
        advice=rule.advice,
        measured=Measured.CONFIRMED,
    )
    finding.fingerprint = fingerprint(finding, paths.name(place.path))
    return finding
