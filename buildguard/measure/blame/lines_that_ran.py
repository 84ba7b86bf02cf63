"""The line behind a file or a step of a build folder, where there is no trace of CMake's run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.common import limits, paths
from buildguard.common.files import RealPaths, mtime_of, read_text, stamp_of
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.configured_model import configured_model
from buildguard.measure.evidence.lint_knowledge import (
    Line,
    LintKnowledge,
    ModelFile,
    jobs_for,
    line_of,
    stack_of,
)
from buildguard.results.findings import Finding, Place

_BUILD_TIME_RULES = ("always-run-target", "repeated-external-step")


def _line_of(site: Site) -> Line:
    return site.command.source.path, site.command.line


def _sites_in(model: Model) -> list[Site]:
    return [*model.by_site, *(job.site for job in model.jobs)]


class _Configured:
    """One project in one build folder."""

    def __init__(self, general: Model, model: Model, watched_files: Iterable[str]) -> None:
        self._general = general
        self.model = model
        self._real = RealPaths()
        self._watched = {self._real[path] for path in watched_files}

    def may_have_run(self, site: Site) -> bool:
        """A build watches each of the project's files that CMake ran, unless it watches none."""
        path = site.traced_command.source.path
        is_generated = paths.is_within(path, BUILD)
        return not self._watched or is_generated or self._real[path] in self._watched

    @cached_property
    def idle_lines(self) -> set[Line]:
        """Those that only other configurations run."""
        running = filter(self.may_have_run, _sites_in(self.model))
        return set(map(_line_of, _sites_in(self._general))) - set(map(_line_of, running))

    def writes(self, name: str, path: str) -> list[Event]:
        """The likeliest first."""
        writes = [event for event in self.model.writes(name) if self.may_have_run(event.site)]
        return sorted(_with_fitting_text(writes, path), key=self._doubts)

    def _doubts(self, write: Event) -> tuple[bool, bool]:
        return self._needs_unset(write.site), write.action not in RENEWS

    def _needs_unset(self, site: Site) -> bool:
        """A variable that neither the project nor the cache sets. Only a module still may."""
        tests = (test for guard in site.guards for test in guard.certain if test.holds)
        holes = (self.model.holes.lone(test.operands[0]) for test in tests)
        return any(hole and hole.kind == "unset" for hole in holes)


def _are_rivals(one: Event, other: Event) -> bool:
    """Whether either may run without the other."""
    return not one.site.accompanies(other.site)


def _with_fitting_text(writes: list[Event], path: str) -> list[Event]:
    """Without those whose text the file does not hold, if it may hold a rival's."""
    stamp = stamp_of(path)
    if len(writes) < 2 or not stamp or stamp.size > limits.FILE_BYTES:
        return writes
    text = read_text(path)

    def fits(event: Event) -> bool:
        has_known_text = event.action in (Action.WRITE, Action.APPEND) and is_known(event.content)
        return not has_known_text or event.content in text

    fitting = list(filter(fits, writes))
    return [
        event
        for event in writes
        if fits(event) or not any(_are_rivals(event, other) for other in fitting)
    ]


def _one_for_each_arm(writes: Iterable[Event]) -> list[Event]:
    found: list[Event] = []
    for event in writes:
        is_new_line = all(event.site.command is not other.site.command for other in found)
        if is_new_line and all(_are_rivals(event, other) for other in found):
            found.append(event)
    return found


class LinesThatRan:
    def __init__(self, linted: LintKnowledge, folders: Sequence[BuildFolder], graph: Graph) -> None:
        self.linted = linted
        self.graph = graph  # of all the folders
        self._folders = {folder.path: folder for folder in folders}
        self._configured: dict[str, _Configured] = {}

    def _in_its_folder(self, file: ModelFile) -> _Configured:
        if file.binary not in self._configured:
            model = configured_model(self.linted.survey, file.model, self._folders[file.binary])
            watched = self.graph.configure_inputs
            self._configured[file.binary] = _Configured(file.model, model, watched)
        return self._configured[file.binary]

    def writer(self, path: str) -> Blamed:
        """Where the folder does not tell which arm ran, the others are the candidates."""
        findings = list(self.linted.findings_about(path))
        files = self.linted.in_models(path)
        if findings and self._looks_edited(path, files):
            findings = [each for each in findings if each.rule in _BUILD_TIME_RULES]
        for file in files:
            # Most files are plain sources, and need no second evaluation.
            if findings or file.model.is_written(file.name):
                if (blamed := self._writer_in(file, path, findings)).places:
                    return blamed
        return Blamed()

    def _looks_edited(self, path: str, files: Sequence[ModelFile]) -> bool:
        """A source that was saved after CMake ran, and that only a pattern or a folder suggests."""
        is_spelled_out = any(file.model.is_written(file.name) for file in files)
        if is_spelled_out or self.linted.layout.is_in_build(path):
            return False
        configured_at = max(folder.tool.configured_at() for folder in self._folders.values())
        return (mtime_of(path) or 0) > configured_at

    def _writer_in(self, file: ModelFile, path: str, findings: list[Finding]) -> Blamed:
        configured = self._in_its_folder(file)
        writes = configured.writes(file.name, path)
        arms = _one_for_each_arm(writes)
        own_lines = {_line_of(each.site) for each in writes if not _are_rivals(each, arms[0])}
        other_lines = {_line_of(each.site) for each in file.model.writes(file.name)} - own_lines
        blamed = Blamed(
            places=stack_of(arms[0].site) if arms else [],
            candidates=[Place.of(each.site.command) for each in arms[1:]],
        )
        # A finding may know a better line, such as a removal that defeats a comparison.
        for finding in findings:
            line = line_of(finding.place)
            if line not in configured.idle_lines and line not in other_lines:
                return replace(blamed, places=[finding.place], finding=finding)
        # One finding may stand for the writes of several arms.
        for finding in findings:
            involves_own_line = not own_lines.isdisjoint(map(line_of, finding.places))
            if involves_own_line and arms[0].action in RENEWS:
                return replace(blamed, finding=finding)
        return blamed

    def step(self, edge: Edge) -> Blamed:
        for file in self.linted.in_models(edge.output):
            if any(jobs_for(edge, file.name, file.model)):
                configured = self._in_its_folder(file)
                for job in jobs_for(edge, file.name, configured.model):
                    if configured.may_have_run(job.site):
                        return Blamed(stack_of(job.site))
        return Blamed()
