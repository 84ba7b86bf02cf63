"""Which checks a report ran. One that a baseline did not run finds nothing new."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.config import catalog
from buildguard.config.project_config import OFF, Config
from buildguard.results.findings import Check

# For the reports of the release that did not yet list its checks.
CHECKS_OF_FIRST_RELEASE = """
    always-run-target broken-contract commit-hash-spread configure-time-codegen defeated-comparison
    foreign-source growing-cache-variable measured-waste missing-byproducts
    missing-configure-depends missing-dependency output-never-created overwritten-output
    read-before-cached repeated-external-step replace-and-write syntax-error unconditional-write
    unused-suppression volatile-value
""".split()


def _rules_on(config: Config) -> set[str]:
    return {rule for rule in catalog.rule_ids() if config.rules.get(rule) != OFF}


def lint_checks(config: Config, select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    rules = _rules_on(config) - catalog.AUDIT_RULES - set(ignore)
    return rules & set(select) if select else rules


def audit_checks(config: Config, *, is_traced: bool) -> list[str]:
    checks = _rules_on(config) | {check.value for check in Check}
    return sorted(checks if is_traced else checks - set(catalog.TRACED_RULES))
