"""A project with some rewrites laid over it in memory, and what its analysis says of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Model
from buildguard.common import paths
from buildguard.config.catalog import AUDIT_RULES
from buildguard.fixes.methods.staging_file import SUFFIX
from buildguard.fixes.preview import texts_after
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.code_format import cmake_format
from buildguard.linter.diagnosis import Diagnosis, diagnose
from buildguard.linter.discovery import Survey
from buildguard.results.findings import Category, Finding, Severity
from buildguard.syntax.blocks import parse
from buildguard.syntax.source import ParseError, Source, decode

# What rewrites made worse, in words, by the file or other subject concerned.
Harms: TypeAlias = dict[str, str]


class Draft:
    def __init__(self, found: Survey) -> None:
        standing, _ = diagnose(found)
        self.found = found
        items = [item for item in standing if item.finding.severity != Severity.NOTE]
        self.items = _without_echoes(items)

    @property
    def overlay(self) -> Mapping[str, bytes]:
        """The content of each file that has been rewritten."""
        return self.found.tree.overlay

    def after(self, rewrites: Sequence[Rewrite]) -> Draft:
        texts = texts_after(rewrites, cmake_format)
        for path in {edit.source.path for rewrite in rewrites for edit in rewrite.edits}:
            _check_syntax(Source(path, decode(texts[path])))
        overlay = {**self.overlay, **texts}
        # A file that links give several names changes under all of them.
        by_real_path = {paths.real(path): text for path, text in texts.items()}
        for path in self.found.files:
            real_path = paths.real(path)
            if real_path in by_real_path:
                overlay[path] = by_real_path[real_path]
        return Draft(self.found.again(overlay, self.found.facts))

    def complaints(self) -> dict[tuple[str, str], Finding]:
        """The findings, by category and subject."""
        findings = [item.finding for item in self.items]
        return {
            (finding.category, subject): finding
            for finding in findings
            if finding.rule != "unused-suppression"
            for subject in finding.subjects
        }

    def count_like(self, like: Finding) -> int:
        """Other commands can have a fault of their own with the same file."""
        keys = ((like.category, like.place.path, subject) for subject in set(like.subjects))
        return sum(self._counts[key] for key in keys)

    @cached_property
    def _counts(self) -> Counter[tuple[str, str, str]]:
        findings = (item.finding for item in self.items)
        return Counter(
            (finding.category, finding.place.path, subject)
            for finding in findings
            for subject in finding.subjects
        )

    @cached_property
    def written(self) -> set[str]:
        return {
            project.model.show(path)
            for project in self.found.projects
            for path in project.build.written
        }

    def unpublished(self) -> set[str]:
        """The files that nothing copies or reads after their last write."""
        models = [project.model for project in self.found.projects]
        return {model.show(path) for model in models for path in _unpublished_in(model)}


def _check_syntax(source: Source) -> None:
    try:
        parse(source)
    except ParseError as error:
        raise Refusal(f"the result would not be valid CMake: {error}") from None


def _without_echoes(items: list[Diagnosis]) -> list[Diagnosis]:
    """A measured fault adds nothing where a rule of the linter asks for the same repairs."""
    linted = (item for item in items if item.finding.rule not in AUDIT_RULES)
    asked = {repair for item in linted if item.fault for repair in item.fault.repairs}

    def is_echo(item: Diagnosis) -> bool:
        is_measured = item.finding.rule in AUDIT_RULES
        return is_measured and item.fault is not None and asked.issuperset(item.fault.repairs)

    return [item for item in items if not is_echo(item)]


def _unpublished_in(model: Model) -> set[str]:
    waiting = set()
    for event in model.events:
        if event.action in WRITES:
            waiting.add(event.path)
        waiting.discard(event.path if event.action is Action.READ else event.source)
    return waiting


class Goal(NamedTuple):
    """What a rewrite has to achieve. Holds no part of a draft, since each is large."""

    ended: Finding
    published: set[str]
    involved: set[str]  # the files that it gives a new role in the build

    @classmethod
    def of(cls, item: Diagnosis, rewrite: Rewrite) -> Goal:
        assert item.project
        show = item.project.model.show
        involved = {*item.finding.subjects, *map(show, rewrite.inputs)}
        if item.finding.category == Category.WASTE:
            involved.update(map(show, rewrite.outputs))
        return cls(item.finding, set(map(show, rewrite.published)), involved)

    def shortfall(self, before: Draft, after: Draft) -> str:
        """Empty if it is reached."""
        if lost := self.published - after.written:
            return f"the rewrite would no longer write {min(lost)}"
        if after.count_like(self.ended) >= before.count_like(self.ended):
            return "the rewrite would not end the fault"
        return ""


def side_effects(before: Draft, after: Draft, rewrites: Sequence[Rewrite]) -> Harms:
    known = before.complaints()
    # A time that some sources do use is still reported, for the header that now holds it.
    confinements = (each for rewrite in rewrites for each in rewrite.confinements)
    own_headers = {paths.name(each.own_header) for each in confinements}
    found = {}
    for complaint, finding in after.complaints().items():
        _, subject = complaint
        if complaint not in known and paths.name(subject) not in own_headers:
            found[subject] = f"after the rewrite, {finding.message}"
    # Shared code may also serve another project of the tree, whose writes must be published too.
    for path in sorted(after.unpublished() - before.written):
        if path.endswith(SUFFIX):
            found[path] = f"some writes to {path} would never be published"
    return found
