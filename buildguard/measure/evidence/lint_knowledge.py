"""What the linter knows about the files, flags and steps of a real build."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.actions import RENEWS
from buildguard.analysis.model.project_model import JobKind, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.results.findings import Category, Finding, Place, Role, rank

# The rules about a value that differs from run to run.
VALUE_RULES = (
    "volatile-value",
    "commit-hash-spread",
    "growing-cache-variable",
    "read-before-cached",
)
_UNKNOWN_PART = re.compile(r"\$\{[^}]*\}|\*")
Line = tuple[str, int]


def line_of(place: Place) -> Line:
    return place.path, place.line


def stack_of(site: Site) -> list[Place]:
    return [Place.of(site.command), *(Place.of(caller, Role.CALLER) for caller in site.callers)]


class _ModelFile(NamedTuple):
    model: Model
    name: str  # of the file, in that model


class _Subjects:
    """One model's findings, by the files that they are about."""

    def __init__(self) -> None:
        self._exact: dict[str, Finding] = {}
        self._patterns: dict[str, Finding] = {}

    def add(self, finding: Finding) -> None:
        for subject in finding.subjects:
            pattern = _UNKNOWN_PART.sub("**", subject)
            if "*" not in pattern:
                self._exact.setdefault(subject.rstrip("/"), finding)
            elif _is_specific(pattern):
                self._patterns.setdefault(pattern, finding)

    def finding_about(self, name: str) -> Finding | None:
        if name in self._exact:
            return self._exact[name]
        for pattern, finding in self._patterns.items():
            if paths.matches(name, pattern):
                return finding
        for folder in paths.parents(name):
            if folder != "<build>" and folder in self._exact:
                return self._exact[folder]
        return None


def _is_specific(pattern: str) -> bool:
    """Whether something is known of the file's name or of its folder."""
    return bool(re.search(r"\w", paths.name(pattern))) or not pattern.startswith("*")


class LintKnowledge:
    def __init__(self, survey: Survey, diagnoses: Sequence[Diagnosis], layout: Layout) -> None:
        self.survey = survey
        self.layout = layout
        # The build folders of external projects, and their source folders.
        self.inner: dict[str, str] = {}
        waste = (
            item for item in diagnoses if item.finding.category == Category.WASTE and item.fault
        )
        self._diagnoses = sorted(waste, key=lambda item: -rank(item.finding.severity))

    @cached_property
    def project(self) -> Project | None:
        return self._project_at(self.layout.source)

    def _project_at(self, source: str) -> Project | None:
        root = self.layout.original(source)
        for project in self.survey.projects:
            if project.model.root == root and project.model.reached:
                return project
        return None

    def is_inner(self, path: str) -> bool:
        return any(paths.is_within(path, folder) for folder in self.inner)

    def _in_models(self, path: str) -> list[_ModelFile]:
        """The models that may know a file; those of external projects first."""
        found = []
        for binary, source in self.inner.items():
            if paths.is_within(path, binary) and (project := self._project_at(source)):
                found.append(_ModelFile(project.model, self.layout.in_model(path, binary)))
        if self.project:
            found.append(_ModelFile(self.project.model, self.layout.in_model(path)))
        return found

    @cached_property
    def _subjects(self) -> dict[Model, _Subjects]:
        subjects: dict[Model, _Subjects] = {}
        for item in self._diagnoses:
            if item.project:
                subjects.setdefault(item.project.model, _Subjects()).add(item.finding)
        return subjects

    def finding_about(self, path: str) -> Finding | None:
        for model, name in self._in_models(path):
            subjects = self._subjects.get(model)
            if subjects and (finding := subjects.finding_about(model.show(name))):
                return finding
        return None

    def findings_of(self, rules: Sequence[str] = ()) -> list[Finding]:
        """The gravest first. Without rules, those of every rule."""
        return [item.finding for item in self._diagnoses if not rules or item.finding.rule in rules]

    def findings_at(self, lines: Iterable[Line], rules: Sequence[str] = ()) -> list[Finding]:
        """Those that involve one of the lines; first those that are reported there."""
        wanted = set(lines)
        involved = [
            finding
            for finding in self.findings_of(rules)
            if not wanted.isdisjoint(map(line_of, finding.places))
        ]
        return sorted(involved, key=lambda finding: line_of(finding.place) not in wanted)

    def writer(self, path: str) -> list[Place]:
        """The line that writes a file, and its callers."""
        if finding := self.finding_about(path):
            callers = [place for place in finding.related if place.role is Role.CALLER]
            return [finding.place, *callers]
        for model, name in self._in_models(path):
            if writes := model.writes(name):
                likeliest = min(writes, key=lambda event: event.action not in RENEWS)
                return stack_of(likeliest.site)
        return []

    def step(self, edge: Edge) -> list[Place]:
        """The line that declares a step, and its callers."""
        for model, name in self._in_models(edge.output):
            for job in model.jobs:
                is_its_target = job.name == edge.target and (
                    edge.always or job.kind == JobKind.EXTERNAL
                )
                if name in job.outputs or is_its_target:
                    return stack_of(job.site)
        return []

    def target(self, edge: Edge) -> list[Place]:
        """The line that declares the target of a compile or a link, and its callers."""
        for model, _ in self._in_models(edge.output):
            if target := model.target(edge.target):
                return stack_of(target.site)
        return []

    def origins(self, lines: Iterable[Line], kinds: Sequence[str]) -> list[Site]:
        """Where the values of these kinds come from that reach the build at one of the lines."""
        if not self.project:
            return []
        wanted = set(lines)
        holes = []
        for sink in self.project.sinks:
            command = sink.site.command
            if (command.source.path, command.line) in wanted:
                origins = self.project.model.holes.origins(sink.text)
                holes += [hole for hole in origins if hole.kind in kinds]
        holes.sort(key=lambda hole: kinds.index(hole.kind))
        return [hole.site for hole in holes if hole.site]

    def made_from(self, path: str) -> list[str]:
        """The files that the configure makes a file from."""
        if not self.project:
            return []
        inputs = self.project.inputs_of(self.layout.in_model(path))
        return list(dict.fromkeys(self.layout.from_model(item.path) for item in inputs))
