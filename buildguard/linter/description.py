"""The finding that describes a fault: its message, its severity and the places that it shows."""

from __future__ import annotations

from buildguard.analysis.model.project_model import Model
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.bundled import bundle_around, is_test_code
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common.phrases import listed
from buildguard.config import catalog
from buildguard.linter.fault import Fault
from buildguard.results.findings import SEVERITIES, Finding, Origin, Place, Role, Severity, rank
from buildguard.syntax.preprocessor import with_plain_lines
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

_MOST_CLAIMS = 2


def _claim(template: str, subjects: list[str]) -> str:
    subjects = list(dict.fromkeys(subjects))
    is_singular = len(subjects) == 1
    message = template.replace("{is}", "is" if is_singular else "are")
    message = message.replace("{s}", "s" if is_singular else "")
    return message.replace("{}", listed(subjects), 1)


def _message(fault: Fault) -> str:
    claims = [_claim(template, subjects) for template, subjects in fault.claims.items()]
    if left_out := claims[_MOST_CLAIMS:]:
        claims[_MOST_CLAIMS:] = [f"and {len(left_out)} more like that"]
    return "; ".join(claims)


def certainty(model: Model, fault: Fault) -> Severity:
    """The severity that the evidence allows, whatever the rule's own is."""
    level = rank(fault.severity)
    if not model.reached:  # the code may never run
        level = max(level - 1, 0)
    return SEVERITIES[level]


def _related_places(fault: Fault) -> list[Place]:
    """Each command once, with the first label that it was given."""
    labels: dict[Command, Role | str] = {}
    for command, label in fault.related:
        labels.setdefault(command, label)
    for caller in fault.callers:
        labels.setdefault(caller, Role.CALLER)
    labels.pop(fault.site.command, None)
    return [Place.of(command, label) for command, label in labels.items()]


def _reader_place(model: Model, readers: list[Reader]) -> Place | None:
    """One reader stands for all: a sure one if possible, and of those a custom command."""
    if not readers:
        return None
    shown = min(readers, key=lambda reader: (not reader.sure, reader.kind != ReaderKind.COMMAND))
    target = model.show(shown.target.name) if shown.target else "a target"
    if shown.include and shown.include.offset is not None:
        includer = shown.include.includer
        source = Source(includer, with_plain_lines(model.tree.text(includer)))
        return Place.at(source, shown.include.offset, message=f"included here, for {target}")
    if not shown.site:
        return None
    labels = {
        ReaderKind.COMPILE: f"compiled for {target}",
        ReaderKind.LINK: f"linked into {target}",
    }
    return Place.of(shown.site.command, labels.get(shown.kind, "an input of this command"))


def _sources_reached(fault: Fault) -> set[str]:
    return {reader.source for reader in fault.readers if reader.kind == ReaderKind.COMPILE}


def _origin(model: Model, fault: Fault, sources: set[str]) -> Origin:
    """Shared code belongs to the tests if only they feel its fault."""
    path = fault.site.command.source.path
    if bundle_around(model.tree, path):
        return Origin.BUNDLED
    felt_by = [source for source in sources if is_known(source)] or [path]
    is_for_tests = all(is_test_code(file.removeprefix(model.tree.root)) for file in felt_by)
    return Origin.TESTS if is_for_tests else Origin.OWN


def finding_for(model: Model, fault: Fault) -> Finding:
    rule = catalog.rule(fault.rule)
    subjects = list(dict.fromkeys(fault.subjects))
    sources = _sources_reached(fault)
    related = _related_places(fault)
    if reader := _reader_place(model, fault.readers):
        related.append(reader)
    return Finding(
        rule=rule.id,
        category=rule.category,
        severity=min(certainty(model, fault), rule.severity, key=rank),
        message=_message(fault),
        place=Place.of(fault.site.command, fault.label),
        related=related,
        subjects=subjects,
        claim=fault.message if len(fault.claims) == 1 else "",
        advice=fault.recipe or rule.advice,
        sources=len(sources),
        origin=_origin(model, fault, sources),
    )
