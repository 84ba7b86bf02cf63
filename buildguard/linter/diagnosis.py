"""From a survey's faults to findings: wording, severities from the configuration, suppressions."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from buildguard.analysis.model.source_tree import lies_in
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.common.phrases import listed
from buildguard.config import catalog
from buildguard.linter.check_runner import run_checks
from buildguard.linter.discovery import Survey, collector_paused
from buildguard.linter.fault import Fault
from buildguard.linter.suppressions import Suppressions
from buildguard.results.findings import SEVERITIES, Finding, Place, Role, Severity, rank
from buildguard.syntax.preprocessor import with_plain_lines
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

_MOST_RELATED = 40
_AUDIT_ONLY = {"measured-waste", "foreign-source", "broken-contract"}


@dataclass
class Diagnosis:
    """A finding, with what a fix or a measurement needs to know about it."""

    finding: Finding
    project: Project | None = None
    fault: Fault | None = None
    wanted: bool = True  # it concerns a path that the user named


def _reader_places(project: Project, fault: Fault) -> Iterator[Place]:
    model = project.model
    sources = {reader.source for reader in fault.readers if reader.kind == "compile"}
    for reader in sorted(
        fault.readers, key=lambda reader: (not reader.sure, reader.kind != "command")
    )[:1]:
        name = model.show(reader.target.name) if reader.target else "a target"
        count = f"; {len(sources)} sources in all" if len(sources) > 1 else ""
        if reader.include and reader.include.offset is not None:
            includer = reader.include.includer
            source = Source(includer, with_plain_lines(model.tree.text(includer)))
            yield Place.at(
                source, reader.include.offset, message=f"included here, for {name}{count}"
            )
        elif reader.site:
            words = {"compile": f"compiled for {name}{count}", "link": f"linked into {name}"}
            yield Place.of(reader.site.command, words.get(reader.kind, "an input of this command"))


def _finding(project: Project, fault: Fault) -> Finding:
    rule = catalog.rule(fault.rule)
    subjects = list(dict.fromkeys(fault.subjects))
    one = len(subjects) == 1
    message = fault.message.replace("{is}", "is" if one else "are").replace("{s}", "s" * one)
    message = message.replace("{}", listed(subjects), 1)
    calls = [
        (caller, Role.CALLER) for site in (fault.site, *fault.sites) for caller in site.callers
    ]
    labelled: dict[Command, Role | str] = {fault.site.command: ""}
    for command, label in (*fault.related, *calls):
        labelled.setdefault(command, label)
    related = [Place.of(command, label) for command, label in labelled.items() if label]
    level = min(rank(fault.severity) - (not project.model.reached), rank(rule.severity))
    place = Place.of(fault.site.command, fault.label)
    related += _reader_places(project, fault)
    return Finding(
        rule.id,
        rule.category,
        SEVERITIES[max(level, 0)],
        message,
        place,
        related,
        subjects,
        fault.recipe or rule.advice,
    )


def _fingerprint(finding: Finding, root: str) -> str:
    """Free of line numbers, so that it survives a moved line."""
    parts = [
        finding.rule,
        paths.relative(finding.place.path, root),
        *finding.place.text.split(),
        *finding.subjects[:1],
    ]
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()[:32]


def _files_involved(survey: Survey, project: Project, fault: Fault) -> Iterator[str]:
    sites = (fault.site, *fault.sites)
    commands = [fault.site.command, *(command for command, _ in fault.related)]
    commands += [caller for site in sites for caller in site.callers]
    yield from (command.source.path for command in commands)
    yield paths.real(fault.site.command.source.path)  # a named folder's links are resolved
    home = survey.root_of(project.model.root)
    for reader in fault.readers:
        # A source of another project is only guessed to be a reader, from a header's name.
        if reader.target or survey.root_of(reader.source) == home:
            yield reader.source
            yield from [reader.include.includer] if reader.include else ()
            yield from [reader.site.command.source.path] if reader.site else ()


def _faults(survey: Survey) -> list[Diagnosis]:
    """Projects may share a faulty command. It is given once, for a named project if possible."""
    found: dict[tuple[str, str, int], Diagnosis] = {}
    for project in survey.projects:
        for fault in run_checks(project):
            command = fault.site.command
            # A stray file may include a project's file, whose faults the project has already given.
            if not project.model.reached and command.source.path in survey.reached:
                continue
            key = fault.rule, paths.real(command.source.path), command.start
            if key in found and found[key].wanted:
                continue
            involved = _files_involved(survey, project, fault)
            wanted = any(lies_in(path, survey.named) for path in involved)
            if wanted or key not in found:
                found[key] = Diagnosis(_finding(project, fault), project, fault, wanted)
    return list(found.values())


def _of_text(survey: Survey, finding: Finding) -> Diagnosis:
    return Diagnosis(finding, wanted=lies_in(finding.place.path, survey.named))


@collector_paused()
def diagnose(
    survey: Survey, select: Sequence[str] = (), ignore: Sequence[str] = ()
) -> tuple[list[Diagnosis], list[Diagnosis]]:
    """The findings that stand, and those that a comment or the configuration silenced."""
    found = [_of_text(survey, finding) for finding in survey.syntax_errors()] + _faults(survey)
    suppressions = Suppressions(survey.tree.scripts.values())
    silenced = {id(item) for item in found if suppressions.silence(item.finding)}
    enabled = set(select or catalog.rule_ids()) - set(ignore)
    found += (_of_text(survey, finding) for finding in suppressions.unused(enabled - _AUDIT_ONLY))
    for item in found:
        finding = item.finding
        root = item.project.model.root if item.project else survey.root_of(finding.place.path)
        level = survey.config_for(root).rules.get(finding.rule)
        is_off = level == "off" or finding.rule not in enabled
        if is_off or survey.excludes(finding.place.path, root):
            silenced.add(id(item))
        elif level and finding.severity != Severity.NOTE:
            finding.severity = SEVERITIES[rank(level)]
        finding.related = finding.related[:_MOST_RELATED]
        finding.fingerprint = _fingerprint(finding, survey.tree.root)
    found.sort(
        key=lambda item: (item.finding.place.path, item.finding.place.line, item.finding.rule)
    )
    return [item for item in found if id(item) not in silenced], [
        item for item in found if id(item) in silenced
    ]
