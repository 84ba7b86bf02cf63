"""Runs the check of every rule: for `rules/my-rule.yaml`, `check` in `checks/my_rule.py`.

The docstring of `checks` gives the steps for adding one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec

from buildguard.analysis.project import Project
from buildguard.config import catalog
from buildguard.linter import checks
from buildguard.linter.fault import Fault
from buildguard.results.findings import Severity, rank
from buildguard.syntax.reader import Command

Check = Callable[[Project], Iterator[Fault]]


def _checks_by_rule() -> dict[str, Check]:
    """A rule that is not about one project's code has no module: `syntax-error`, or an audit's."""
    found = {}
    for rule in catalog.rule_ids():
        module = f"{checks.__name__}.{rule.replace('-', '_')}"
        if find_spec(module):
            found[rule] = import_module(module).check
    return found


CHECKS = _checks_by_rule()


def _merged(first: Fault, second: Fault) -> Fault:
    """The graver of the two takes in the other, but a note adds nothing to a warning or error."""
    graver, milder = first, second
    if rank(second.severity) > rank(first.severity):
        graver, milder = second, first
    if milder.severity != Severity.NOTE or graver.severity == Severity.NOTE:
        graver.absorb(milder)
    return graver


def run_checks(project: Project) -> list[Fault]:
    """A command that runs many times, or for many files, is still one fault."""
    faults: list[Fault] = []
    for rule, check in CHECKS.items():
        by_command: dict[Command, Fault] = {}
        for fault in check(project):
            fault.rule = rule
            earlier = by_command.get(fault.site.command)
            by_command[fault.site.command] = _merged(earlier, fault) if earlier else fault
        faults += by_command.values()
    return faults
