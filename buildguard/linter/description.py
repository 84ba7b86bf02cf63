"""The finding that describes a fault: its message, its severity and the places that it shows."""

from __future__ import annotations

from buildguard.analysis.model.project_model import Model
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common.phrases import listed
from buildguard.config import catalog
from buildguard.linter.fault import Fault
from buildguard.results.findings import SEVERITIES, Finding, Place, Role, Severity, rank
from buildguard.syntax.preprocessor import with_plain_lines
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source


def _message(template: str, subjects: list[str]) -> str:
    is_singular = len(subjects) == 1
    message = template.replace("{is}", "is" if is_singular else "are")
    message = message.replace("{s}", "s" if is_singular else "")
    return message.replace("{}", listed(subjects), 1)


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
    sources = {reader.source for reader in readers if reader.kind == ReaderKind.COMPILE}
    total = f"; {len(sources)} sources in all" if len(sources) > 1 else ""
    if shown.include and shown.include.offset is not None:
        includer = shown.include.includer
        source = Source(includer, with_plain_lines(model.tree.text(includer)))
        return Place.at(source, shown.include.offset, message=f"included here, for {target}{total}")
    if not shown.site:
        return None
    labels = {
        ReaderKind.COMPILE: f"compiled for {target}{total}",
        ReaderKind.LINK: f"linked into {target}",
    }
    return Place.of(shown.site.command, labels.get(shown.kind, "an input of this command"))


def finding_for(model: Model, fault: Fault) -> Finding:
    rule = catalog.rule(fault.rule)
    subjects = list(dict.fromkeys(fault.subjects))
    related = _related_places(fault)
    if reader := _reader_place(model, fault.readers):
        related.append(reader)
    return Finding(
        rule=rule.id,
        category=rule.category,
        severity=min(certainty(model, fault), rule.severity, key=rank),
        message=_message(fault.message, subjects),
        place=Place.of(fault.site.command, fault.label),
        related=related,
        subjects=subjects,
        advice=fault.recipe or rule.advice,
    )
