"""Which findings a survey has, and which of them the settings and suppressions leave standing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from buildguard.analysis.model.source_tree import lies_in
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.config import catalog
from buildguard.config.project_config import OFF
from buildguard.linter.check_runner import run_checks
from buildguard.linter.description import certainty, finding_for
from buildguard.linter.discovery import Survey, collector_paused
from buildguard.linter.fault import Fault
from buildguard.linter.suppressions import Suppressions
from buildguard.linter.syntax_errors import syntax_errors
from buildguard.results.findings import Finding, Severity, fingerprint

_MOST_RELATED = 40


@dataclass
class Diagnosis:
    """A finding, with what a fix or a measurement needs to know about it."""

    finding: Finding
    project: Project | None = None
    fault: Fault | None = None
    wanted: bool = True  # it concerns a path that the user named


class Diagnoses(NamedTuple):
    standing: list[Diagnosis]
    silenced: list[Diagnosis]  # by a comment or the configuration


class _FaultKey(NamedTuple):
    rule: str
    real_path: str
    offset: int


def _files_involved(survey: Survey, project: Project, fault: Fault) -> Iterator[str]:
    related = [other.command for other in fault.related]
    for command in (fault.site.command, *related, *fault.callers):
        yield command.source.path
    yield paths.real(fault.site.command.source.path)  # a named folder's links are resolved
    home = survey.root_of(project.model.root)
    for reader in fault.readers:
        # A source of another project is only guessed to be a reader, from a header's name.
        if not reader.target and survey.root_of(reader.source) != home:
            continue
        yield reader.source
        if reader.include:
            yield reader.include.includer
        if reader.site:
            yield reader.site.command.source.path


def _of_faults(survey: Survey) -> list[Diagnosis]:
    """Projects may share a faulty command. It is given once, for a named project if possible."""
    found: dict[_FaultKey, Diagnosis] = {}
    for project in survey.projects:
        for fault in run_checks(project):
            command = fault.site.command
            # A stray file may include a project's file, whose faults are already given.
            if not project.model.reached and command.source.path in survey.reached:
                continue
            key = _FaultKey(fault.rule, paths.real(command.source.path), command.start)
            if key in found and found[key].wanted:
                continue
            involved = _files_involved(survey, project, fault)
            wanted = any(lies_in(path, survey.named) for path in involved)
            if wanted or key not in found:
                finding = finding_for(project.model, fault)
                found[key] = Diagnosis(finding, project, fault, wanted)
    return list(found.values())


def _of_text(survey: Survey, finding: Finding) -> Diagnosis:
    return Diagnosis(finding, wanted=lies_in(finding.place.path, survey.named))


def _is_doubtful(item: Diagnosis) -> bool:
    """No setting raises a doubt, unlike a sure finding of a rule that is a note by default."""
    if item.project and item.fault:
        return certainty(item.project.model, item.fault) == Severity.NOTE
    return item.finding.severity == Severity.NOTE


def _apply_settings(survey: Survey, item: Diagnosis, enabled: set[str]) -> bool:
    """Gives the finding the severity that its project asks for. False if it is turned off."""
    finding = item.finding
    root = item.project.model.root if item.project else survey.root_of(finding.place.path)
    level = survey.config_for(root).rules.get(finding.rule)
    if level == OFF or finding.rule not in enabled or survey.excludes(finding.place.path, root):
        return False
    if level and not _is_doubtful(item):
        finding.severity = Severity(level)
    return True


def _reading_order(item: Diagnosis) -> tuple[str, int, str]:
    return item.finding.place.path, item.finding.place.line, item.finding.rule


@collector_paused()
def diagnose(survey: Survey, select: Sequence[str] = (), ignore: Sequence[str] = ()) -> Diagnoses:
    enabled = set(select or catalog.rule_ids()) - set(ignore)
    found = [_of_text(survey, finding) for finding in syntax_errors(survey)]
    found += _of_faults(survey)

    suppressions = Suppressions(survey.tree.scripts.values())
    suppressed = {id(item) for item in found if suppressions.silence(item.finding)}
    found += [
        _of_text(survey, finding) for finding in suppressions.unused(enabled - catalog.AUDIT_RULES)
    ]

    result = Diagnoses(standing=[], silenced=[])
    for item in found:
        item.finding.related = item.finding.related[:_MOST_RELATED]
        file = paths.relative(item.finding.place.path, survey.tree.root)
        item.finding.fingerprint = fingerprint(item.finding, file)
        is_on = _apply_settings(survey, item, enabled)
        if is_on and id(item) not in suppressed:
            result.standing.append(item)
        else:
            result.silenced.append(item)
    result.standing.sort(key=_reading_order)
    result.silenced.sort(key=_reading_order)
    return result
