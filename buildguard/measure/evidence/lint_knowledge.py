"""What the linter knows about the files, flags and steps of a real build."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from buildguard.analysis.model.actions import RENEWS
from buildguard.analysis.model.project_model import BUILD, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.results.findings import Finding, Place, Role, rank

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


class Linted:
    def __init__(self, survey: Survey, diagnoses: Sequence[Diagnosis], layout: Layout) -> None:
        self.survey, self.layout = survey, layout
        waste = (item for item in diagnoses if item.finding.category == "waste" and item.fault)
        self.diagnoses = sorted(waste, key=lambda item: -rank(item.finding.severity))
        self.inner: dict[
            str, str
        ] = {}  # the build folders of external projects, and their source folders

    def project_at(self, source: str) -> Project | None:
        root = self.layout.original(source)
        return next(
            (p for p in self.survey.projects if p.model.root == root and p.model.reached), None
        )

    @cached_property
    def project(self) -> Project | None:
        return self.project_at(self.layout.source)

    def is_inner(self, path: str) -> bool:
        return any(paths.is_within(path, folder) for folder in self.inner)

    def _named(self, path: str) -> list[tuple[Model, str]]:
        """The models that may know a file, each with its name there."""
        inner = [
            (source, binary)
            for binary, source in self.inner.items()
            if paths.is_within(path, binary)
        ]
        projects = [(self.project_at(source), binary) for source, binary in inner] + [
            (self.project, None)
        ]
        return [
            (project.model, self.layout.in_model(path, binary))
            for project, binary in projects
            if project
        ]

    @cached_property
    def _subjects(
        self,
    ) -> tuple[dict[tuple[Model, str], Finding], list[tuple[Model, str, Finding]]]:
        exact: dict[tuple[Model, str], Finding] = {}
        patterns = []
        for item in self.diagnoses:
            for subject in item.finding.subjects if item.project else ():
                assert item.project
                pattern = _UNKNOWN_PART.sub("**", subject)
                if "*" not in pattern:
                    exact.setdefault((item.project.model, subject.rstrip("/")), item.finding)
                elif re.search(r"\w", paths.name(pattern)) or not pattern.startswith("*"):
                    patterns.append((item.project.model, pattern, item.finding))
        return exact, patterns

    def finding_about(self, path: str) -> Finding | None:
        exact, patterns = self._subjects
        for model, name in self._named(path):
            shown = model.show(name)
            if found := exact.get((model, shown)):
                return found
            matching = (
                finding
                for own, pattern, finding in patterns
                if own is model and paths.matches(shown, pattern)
            )
            folders = (
                exact.get((model, folder)) for folder in paths.parents(shown) if folder != "<build>"
            )
            if found := next(matching, None) or next(filter(None, folders), None):
                return found
        return None

    def findings_at(self, lines: Iterable[Line], rules: Sequence[str] = ()) -> list[Finding]:
        """Those that involve one of the lines; first those that are reported there."""
        wanted = set(lines)
        found = [item.finding for item in self.diagnoses if not rules or item.finding.rule in rules]
        found = [
            finding for finding in found if not wanted.isdisjoint(map(line_of, finding.places))
        ]
        return sorted(found, key=lambda finding: line_of(finding.place) not in wanted)

    def writer(self, path: str) -> list[Place]:
        """The line that writes a file, and its callers."""
        if finding := self.finding_about(path):
            return [
                finding.place,
                *(place for place in finding.related if place.role is Role.CALLER),
            ]
        for model, name in self._named(path):
            if writes := model.writes(name):
                return stack_of(min(writes, key=lambda event: event.action not in RENEWS).site)
        return []

    def step(self, edge: Edge) -> list[Place]:
        for model, name in self._named(edge.output):
            for job in model.jobs:
                if name in job.outputs or (
                    job.name == edge.target and (edge.always or job.kind == "external")
                ):
                    return stack_of(job.site)
        return []

    def origins(self, lines: Iterable[Line], kinds: Sequence[str]) -> list[Site]:
        """Where the values of these kinds come from that reach the build at one of the lines."""
        if not self.project:
            return []
        wanted, holes = set(lines), self.project.model.holes
        sinks = (
            s
            for s in self.project.sinks
            if (s.site.command.source.path, s.site.command.line) in wanted
        )
        found = [hole for sink in sinks for hole in holes.origins(sink.text) if hole.kind in kinds]
        return [
            hole.site
            for hole in sorted(found, key=lambda hole: kinds.index(hole.kind))
            if hole.site
        ]

    def made_from(self, path: str) -> list[str]:
        """The files that the configure makes a file from."""
        inputs = (
            [item.path for item in self.project.inputs_of(self.layout.in_model(path))]
            if self.project
            else []
        )
        named = (
            self.layout.binary + p[len(BUILD) :] if p.startswith(BUILD) else self.layout.measured(p)
            for p in inputs
        )
        return list(dict.fromkeys(named))
