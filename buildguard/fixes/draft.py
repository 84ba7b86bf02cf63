"""A project with some rewrites laid over it in memory, and what its analysis says of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Model
from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.queries.dependencies import needs_itself
from buildguard.common import paths
from buildguard.config.catalog import AUDIT_RULES
from buildguard.fixes.methods.staging_file import SUFFIX
from buildguard.fixes.preview import texts_after
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.code_format import cmake_format
from buildguard.fixes.text.patch import line_before
from buildguard.linter.diagnosis import Diagnosis, diagnose
from buildguard.linter.discovery import Survey
from buildguard.results.findings import Category, Finding, Severity
from buildguard.syntax.blocks import parse
from buildguard.syntax.source import ParseError, Source, decode

# What rewrites made worse, in words, by the file or other subject concerned.
Harms: TypeAlias = dict[str, str]


class Draft:
    def __init__(self, found: Survey, original: Tree | None = None) -> None:
        standing, _ = diagnose(found)
        self.found = found
        self._original = original or found.tree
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
        return Draft(self.found.again(overlay, self.found.facts), self._original)

    def original_line(self, finding: Finding) -> int:
        """Where its command was before any rewrite."""
        place = finding.place
        if place.path not in self.overlay:
            return place.line
        old = self._original.content(place.path)
        return line_before(old, self.overlay[place.path], place.line)

    def complaints(self) -> dict[tuple[str, str], Finding]:
        """The findings, by category and subject."""
        findings = [item.finding for item in self.items]
        return {
            (finding.category, subject): finding
            for finding in findings
            if finding.rule != "unused-suppression"
            for subject in finding.subjects
        }

    def misses(self) -> dict[tuple[str, str], list[Finding]]:
        """The missed rebuilds that the text shows, by rule and subject."""
        found: dict[tuple[str, str], list[Finding]] = {}
        for finding in (item.finding for item in self.items):
            if finding.category == Category.STALE and finding.rule not in AUDIT_RULES:
                for subject in finding.subjects:
                    found.setdefault((finding.rule, subject), []).append(finding)
        return found

    def lines_like(self, like: Finding) -> list[int]:
        """The original lines of the findings like this one, once for each subject in common."""
        keys = ((like.category, like.place.path, subject) for subject in set(like.subjects))
        return [line for key in keys for line in self._lines.get(key, ())]

    @cached_property
    def _lines(self) -> dict[tuple[str, str, str], list[int]]:
        lines: dict[tuple[str, str, str], list[int]] = {}
        for finding in (item.finding for item in self.items):
            line = self.original_line(finding)
            for subject in finding.subjects:
                lines.setdefault((finding.category, finding.place.path, subject), []).append(line)
        return lines

    def circular(self, files: Collection[str]) -> set[str]:
        """Those of the files that cannot be made without being made first."""
        return {
            project.model.show(path)
            for project in self.found.projects
            for path in files
            if needs_itself(project.build, path)
        }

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


class Shortfall(NamedTuple):
    reason: str
    is_certain: bool  # or else another rewrite of the batch may be the cause


class Goal(NamedTuple):
    """What a rewrite has to achieve. Holds no part of a draft, since each is large."""

    ended: Finding
    line: int  # of that finding, in the original code
    published: set[str]
    involved: set[str]  # the files that it gives a new role in the build

    @classmethod
    def of(cls, item: Diagnosis, line: int, rewrite: Rewrite) -> Goal:
        assert item.project
        show = item.project.model.show
        involved = {*item.finding.subjects, *map(show, rewrite.inputs)}
        if item.finding.category == Category.WASTE:
            involved.update(map(show, rewrite.outputs))
        return cls(item.finding, line, set(map(show, rewrite.published)), involved)

    def shortfall(self, before: Draft, after: Draft, is_alone: bool) -> Shortfall | None:
        """Other commands can have the same fault, which other rewrites may end or bring out."""
        if lost := self.published - after.written:
            return Shortfall(f"the rewrite would no longer write {min(lost)}", is_certain=True)
        old = before.lines_like(self.ended)
        new = after.lines_like(self.ended)
        are_fewer = len(new) < len(old)
        are_fewer_here = new.count(self.line) < old.count(self.line)
        if are_fewer and (are_fewer_here or is_alone):
            return None
        is_certain = is_alone or not (are_fewer or are_fewer_here)
        return Shortfall("the rewrite would not end the fault", is_certain)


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
    found |= _further_misses(before, after)
    found |= _new_cycles(before, after, rewrites)
    # Shared code may also serve another project of the tree, whose writes must be published too.
    for path in sorted(after.unpublished() - before.written):
        if path.endswith(SUFFIX):
            found[path] = f"some writes to {path} would never be published"
    return found


def _further_misses(before: Draft, after: Draft) -> Harms:
    """That one command misses a file is no excuse for a second."""
    known = before.misses()
    found = {}
    for (rule, subject), findings in after.misses().items():
        if len(findings) > len(known.get((rule, subject), ())):
            found[subject] = f"after the rewrite, {findings[-1].message}"
    return found


def _new_cycles(before: Draft, after: Draft, rewrites: Sequence[Rewrite]) -> Harms:
    files = {path for rewrite in rewrites for path in (*rewrite.inputs, *rewrite.outputs)}
    new = after.circular(files) - before.circular(files)
    return {path: f"after the rewrite, {path} would depend on itself" for path in sorted(new)}
