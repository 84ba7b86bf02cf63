"""The four scenarios. Builds are dear, so a round that can show nothing new is left out."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.common import git, paths
from buildguard.config.project_config import EditContract
from buildguard.measure.audit import drift
from buildguard.measure.audit.edit_waste import EditWaste, regenerated
from buildguard.measure.audit.missed.careful_writers import CarefulWriters
from buildguard.measure.audit.missed.project_files import is_gits
from buildguard.measure.audit.trivial_edit import edited, ordinary_source
from buildguard.measure.audit.waste import JudgedRound
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.evidence.lint_knowledge import Line, line_of
from buildguard.measure.labs.lab import Lab
from buildguard.measure.sandbox import scratch_git
from buildguard.results.reports import EDIT_PREFIX, Scenario, ScenarioKind

_NAMES_GIT = re.compile(r"\.git\b(?![\"\s)]*(?:GIT_|#|$))|\bgit_describe|\bget_git_head", re.M)
_URL = re.compile(r"\S+://\S+|git@\S+")


class Scenarios:
    def __init__(self, lab: Lab, blame: Blame) -> None:
        self.lab = lab
        self.blame = blame
        self.results: list[Scenario] = []
        self.skipped: list[str] = []
        self.drift: list[str] = []
        self.rounds: dict[str, list[JudgedRound]] = {}

    def run(self, names: Sequence[str], edits: Sequence[str]) -> None:
        for name in (ScenarioKind.NOOP, ScenarioKind.RECONFIGURE):
            if name in names:
                self.results.append(self._repeat(name))
        self._run_changes(names, edits)
        self.skipped += CarefulWriters(self.lab).expose()

    def run_on_existing_build(self, names: Sequence[str], edits: Sequence[str]) -> None:
        """Drift has to come out first, whatever was asked for; `noop` needs that run's trace."""
        reconfigure = self._reconfigure_without_drift()
        self.results += [self._repeat(ScenarioKind.NOOP), reconfigure]
        self._run_changes(names, edits)
        self.results = [
            each for each in self.results if each.name in names or each.kind is ScenarioKind.EDIT
        ]

    @property
    def run_on_every_build(self) -> set[str]:
        """The outputs of the steps that ran although nothing had happened."""
        rounds = self.rounds.get(ScenarioKind.NOOP, [])
        return {edge.output for judged in rounds for edge in judged.round.runs}

    def _run_changes(self, names: Sequence[str], edits: Sequence[str]) -> None:
        if ScenarioKind.COMMIT in names:
            self._commit()
        if ScenarioKind.EDIT in names and not edits:
            edits = self._default_edits()
        for path in edits:
            self._edit(path)

    def _default_edits(self) -> list[str]:
        layout = self.lab.layout
        chosen = ordinary_source(self.lab.graph, layout.source, self.lab.is_as_found)
        if chosen and (original := layout.original(chosen)):
            return [original]
        self.skipped.append("edit: the build compiles no ordinary source; name a file with --edit")
        return []

    def _round(self, name: str, configure: bool) -> JudgedRound:
        measured = self.lab.round(configure)
        self.blame.linted.inner = {folder.path: folder.source for folder in self.lab.folders[1:]}
        judged = JudgedRound(measured, self.blame, after_commit=name == ScenarioKind.COMMIT)
        self.rounds.setdefault(name, []).append(judged)
        return judged

    def _repeat(self, name: ScenarioKind) -> Scenario:
        """A project can recompile on every second build only."""
        self.lab.progress.say(f"Scenario {name}")
        configure = name == ScenarioKind.RECONFIGURE
        first_round = self._round(name, configure)
        first = first_round.scenario(name)
        if first_round.round.compiles:
            self.skipped.append(f"{name}: a repeat of it, which is made only if nothing recompiles")
            return first
        second_round = self._round(name, configure)
        second = second_round.scenario(name)
        is_worse = second_round.round.compiles or len(second.wasted) > len(first.wasted)
        return second if is_worse else first

    def _reconfigure_without_drift(self) -> Scenario:
        name = ScenarioKind.RECONFIGURE
        self.lab.progress.say(f"Scenario {name}")
        first = self._round(name, configure=True)
        if not drift.doubtful_roots(first.roots, first.blame) and first.round.compiles:
            return first.scenario(name)
        second = self._round(name, configure=True)
        drifted = drift.drift_in(first.roots, second.roots, first.blame)
        self.drift = drift.describe(drifted, first.roots, self.lab.layout)
        return drift.worse(first.scenario(name, drift=drifted), second.scenario(name))

    def _consults_git(self) -> bool:
        graph = self.lab.graph
        files = (*graph.configure_inputs, *(path for edge in graph.edges for path in edge.inputs))
        if self.lab.called_git or any(map(is_gits, files)):
            return True
        survey = self.blame.linted.survey  # CMake code can read the repository without git
        texts = map(survey.tree.text, survey.reached)
        return any(_NAMES_GIT.search(_URL.sub("", text)) for text in texts)

    def _commit(self) -> None:
        lab = self.lab
        top = lab.layout.measured(git.top_of(lab.layout.root) or lab.layout.root)
        if problem := lab.commit_problem():
            self.skipped.append(f"commit: {problem}")
        elif git.ask(top, "rev-parse", "--verify", "-q", "HEAD") is None:
            self.skipped.append("commit: the repository has no commit yet")
        elif not self._consults_git():
            self.skipped.append("commit: neither the configure nor the build consults git")
        else:
            lab.progress.say("Scenario commit")
            judged = self._commit_round(top)
            if lab.compared_stale_objects:  # those are up to date now
                judged = self._commit_round(top)
            self.results.append(judged.scenario(ScenarioKind.COMMIT, judged.changed_something))

    def _commit_round(self, repository: str) -> JudgedRound:
        self.lab.pause()
        scratch_git.commit_nothing(repository)
        self.lab.compare_objects(True)
        judged = self._round(ScenarioKind.COMMIT, configure=True)
        self.lab.compare_objects(False)
        return judged

    def _edit(self, path: str) -> None:
        lab = self.lab
        copy = lab.layout.measured(path)
        name = EDIT_PREFIX + paths.relative(path, lab.layout.root)
        lab.progress.say(f"Scenario {name}")
        with open(copy, "rb") as file:
            original = file.read()
        data = edited(path, original)
        is_bare_save = data == original
        if is_bare_save:
            self.skipped.append(
                f"{name}: a real edit; no comment is known for this file, "
                "so it was saved with the same bytes"
            )
        judged = self._round_after_saving(name, path, data)
        is_useful = judged.follows_from(copy, recurring=self._lines_blamed_without_edit())
        if self._has_contract(path):  # which says what such an edit may cost
            self.results.append(judged.scenario(name, is_useful))
            return
        useful = set(filter(is_useful, judged.roots))
        unsteady = regenerated(judged.round)
        if unsteady:  # only the same input once more tells news from noise
            unsteady &= regenerated(self._round_after_saving(name, path, data).round)
        avoidable = EditWaste(judged, copy, useful, unsteady, is_bare_save=is_bare_save).steps()
        self.results.append(judged.scenario(name, useful.__contains__, avoidable=avoidable))

    def _round_after_saving(self, name: str, path: str, data: bytes) -> JudgedRound:
        lab = self.lab
        lab.pause()
        lab.edit(path, data)
        # The build would run CMake by itself, but without a trace.
        return self._round(name, configure=lab.layout.measured(path) in lab.graph.configure_inputs)

    def _has_contract(self, path: str) -> bool:
        config = self.blame.linted.survey.config
        edits = (each.edit for each in config.contracts if isinstance(each, EditContract))
        return any(paths.real(paths.join(config.folder, edit)) == path for edit in edits)

    def _lines_blamed_without_edit(self) -> set[Line]:
        causes = (
            cause
            for each in self.results
            if each.kind is not ScenarioKind.EDIT
            for cause in each.causes
        )
        return {line_of(cause.place) for cause in causes if cause.place}
