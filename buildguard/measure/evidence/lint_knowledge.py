"""What the linter knows about the files, flags and steps of a real build."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.actions import RENEWS
from buildguard.analysis.model.project_model import Job, JobKind, Model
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
# Their subjects may be the names of variables or targets, which a folder can share.
_RULES_ABOUT_NAMES = ("growing-cache-variable", "read-before-cached", "repeated-external-step")
_UNKNOWN_PART = re.compile(r"\$\{[^}]*\}|\*")
Line = tuple[str, int]


def line_of(place: Place) -> Line:
    return place.path, place.line


def stack_of(site: Site) -> list[Place]:
    return [Place.of(site.command), *(Place.of(caller, Role.CALLER) for caller in site.callers)]


class ModelFile(NamedTuple):
    model: Model
    name: str  # of the file, in that model
    binary: str  # the build folder that the model stands for here


def jobs_for(edge: Edge, output: str, model: Model) -> Iterator[Job]:
    """Those that may declare a step. `output` is the model's name for the step's."""
    for job in model.jobs:
        is_its_target = job.name == edge.target and (edge.always or job.kind == JobKind.EXTERNAL)
        if output in job.outputs or is_its_target:
            yield job


class _Subjects:
    """One model's findings, by the files that they are about."""

    def __init__(self) -> None:
        self._exact: dict[str, list[Finding]] = {}
        self._patterns: dict[str, list[Finding]] = {}

    def add(self, finding: Finding) -> None:
        for subject in finding.subjects:
            pattern = _UNKNOWN_PART.sub("**", subject)
            if "*" not in pattern:
                self._exact.setdefault(subject.rstrip("/"), []).append(finding)
            elif _is_specific(pattern):
                self._patterns.setdefault(pattern, []).append(finding)

    def findings_about(self, name: str) -> Iterator[Finding]:
        """Those that name it most exactly first."""
        yield from self._exact.get(name, ())
        for pattern, findings in self._patterns.items():
            if paths.matches(name, pattern):
                yield from findings
        for folder in paths.parents(name):
            if folder != "<build>":
                yield from (each for each in self._exact.get(folder, ()) if _covers(each, folder))


def _covers(finding: Finding, folder: str) -> bool:
    """Whether its subject stands for the files in the folder of that name."""
    return "/" in folder or finding.rule not in _RULES_ABOUT_NAMES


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

    def in_models(self, path: str) -> list[ModelFile]:
        """The models that may know a file; those of external projects first."""
        found = []
        for binary, source in self.inner.items():
            if paths.is_within(path, binary) and (project := self._project_at(source)):
                found.append(ModelFile(project.model, self.layout.in_model(path, binary), binary))
        if self.project:
            found.append(
                ModelFile(self.project.model, self.layout.in_model(path), self.layout.binary)
            )
        return found

    @cached_property
    def _subjects(self) -> dict[Model, _Subjects]:
        subjects: dict[Model, _Subjects] = {}
        for item in self._diagnoses:
            if item.project:
                subjects.setdefault(item.project.model, _Subjects()).add(item.finding)
        return subjects

    def findings_about(self, path: str) -> Iterator[Finding]:
        for model, name, _ in self.in_models(path):
            if subjects := self._subjects.get(model):
                yield from subjects.findings_about(model.show(name))

    def finding_about(self, path: str) -> Finding | None:
        return next(self.findings_about(path), None)

    def targets_that_write(self, path: str) -> set[str]:
        """The custom targets, as far as the text spells out the file's name."""
        writes = (event for model, name, _ in self.in_models(path) for event in model.writes(name))
        return {
            event.job.name for event in writes if event.job and event.job.kind == JobKind.TARGET
        }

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
        for model, name, _ in self.in_models(path):
            if writes := model.writes(name):
                likeliest = min(writes, key=lambda event: event.action not in RENEWS)
                return stack_of(likeliest.site)
        return []

    def step(self, edge: Edge) -> list[Place]:
        """The line that declares a step, and its callers."""
        for model, name, _ in self.in_models(edge.output):
            for job in jobs_for(edge, name, model):
                return stack_of(job.site)
        return []

    def target(self, edge: Edge) -> list[Place]:
        """The line that declares the target of a compile or a link, and its callers."""
        for model, _, _ in self.in_models(edge.output):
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
