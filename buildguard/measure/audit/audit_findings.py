"""The findings that only an audit makes."""

from __future__ import annotations

import hashlib

from buildguard.common import paths
from buildguard.config import catalog
from buildguard.results.findings import Finding, Measured, Place, Severity

AUDIT_RULES = ("measured-waste", "broken-contract", "foreign-source")


def audit_finding(rule_id: str, message: str, place: Place, subjects: list[str]) -> Finding:
    rule = catalog.rule(rule_id)
    return Finding(
        rule=rule_id,
        category=rule.category,
        severity=Severity.NOTE if rule.severity == Severity.NOTE else Severity.ERROR,
        message=message,
        place=place,
        subjects=subjects,
        advice=rule.advice,
        measured=Measured.CONFIRMED,
        fingerprint=_fingerprint(rule_id, place, subjects),
    )


def _fingerprint(rule_id: str, place: Place, subjects: list[str]) -> str:
    parts = (rule_id, paths.name(place.path), *place.text.split(), *subjects[:1])
    data = "\0".join(parts).encode("utf-8", "surrogateescape")
    return hashlib.sha256(data).hexdigest()[:32]
