"""Finds the module of each rule in `checks`, and runs them all."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

from buildguard.analysis.project import Project
from buildguard.config import catalog
from buildguard.linter import checks
from buildguard.linter.fault import Fault
from buildguard.results.findings import Severity, rank
from buildguard.syntax.reader import Command


def _modules() -> Iterator[tuple[str, str]]:
    for rule in catalog.rule_ids():
        name = f"{checks.__name__}.{rule.replace('-', '_')}"
        if find_spec(name):
            yield rule, name


_MODULES = [(rule, import_module(name)) for rule, name in _modules()]


def run_checks(project: Project) -> list[Fault]:
    """A command that runs many times, or for many files, is still one fault."""
    faults: dict[tuple[str, Command], Fault] = {}
    for rule, module in _MODULES:
        for fault in module.check(project):
            fault.rule = rule
            other = faults.setdefault((rule, fault.site.command), fault)
            if rank(fault.severity) > rank(other.severity):
                fault, other = other, fault
                faults[rule, fault.site.command] = other
            if other is not fault and (
                fault.severity != Severity.NOTE or other.severity == Severity.NOTE
            ):
                other.absorb(fault)
    return list(faults.values())
