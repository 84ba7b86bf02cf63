"""The four scenarios. Builds are dear, so a round that can show nothing new is left out."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard import git, paths
from buildguard.measure import scratch_git
from buildguard.measure.blame import Blame
from buildguard.measure.edits import edited, ordinary_source
from buildguard.measure.lab import Lab
from buildguard.measure.linted import Line, line_of
from buildguard.measure.waste import Judged
from buildguard.results import Scenario

_NAMES_GIT = re.compile(r"\.git\b(?![\"\s)]*(?:GIT_|#|$))|\bgit_describe|\bget_git_head", re.M)


class Scenarios:
    def __init__(self, lab: Lab, blame: Blame) -> None:
        self.lab, self.blame = lab, blame
        self.results: list[Scenario] = []
        self.skipped: list[str] = []
        self.rounds: dict[str, list[Judged]] = {}

    def run(self, names: Sequence[str], edits: Sequence[str]) -> None:
        for name in ("noop", "reconfigure"):
            if name in names:
                self._repeat(name)
        if "commit" in names:
            self._commit()
        if "edit" in names and not edits:
            chosen = ordinary_source(self.lab.graph, self.lab.scratch, self.lab.driver.source)
            edits = [self.lab.scratch.original_of(chosen) or ""] if chosen else []
            if not chosen:
                self.skipped.append("edit: the build compiles no ordinary source; name a file with --edit")
        for path in edits:
            self._edit(path)

    def _round(self, name: str, configure: bool) -> Judged:
        measured = self.lab.round(configure)
        self.blame.linted.inner = {folder.path: folder.source for folder in self.lab.folders[1:]}
        self.rounds.setdefault(name, []).append(Judged(measured, self.blame, name == "commit"))
        return self.rounds[name][-1]

    def _repeat(self, name: str) -> None:
        """A project can recompile on every second build only."""
        self.lab.progress.say(f"Scenario {name}")
        rounds = [self._round(name, name == "reconfigure").scenario(name)]
        if self.rounds[name][0].round.compiles:
            self.skipped.append(f"{name}: a second round, since the first already compiled")
        else:
            rounds.append(self._round(name, name == "reconfigure").scenario(name))
        pairs = zip(rounds, self.rounds[name], strict=True)
        self.results.append(max(pairs, key=lambda pair: (pair[1].round.compiles, len(pair[0].wasted)))[0])

    def _consults_git(self) -> bool:
        graph = self.lab.graph
        files = (*graph.configure_inputs, *(path for edge in graph.edges for path in edge.inputs))
        if self.lab.driver.called_git or any("/.git/" in path for path in files):
            return True
        survey = self.blame.linted.survey  # CMake code can read the repository without git
        return any(_NAMES_GIT.search(re.sub(r"\S+://\S+|git@\S+", "", survey.tree.text(p))) for p in survey.reached)

    def _commit(self) -> None:
        lab = self.lab
        top = lab.scratch.copy_of(git.top_of(lab.root) or lab.root)
        if top not in lab.scratch.repositories:
            self.skipped.append(f"commit: {lab.scratch.git_problem or 'the project is in no git repository'}")
        elif git.ask(top, "rev-parse", "--verify", "-q", "HEAD") is None:
            self.skipped.append("commit: the repository has no commit yet")
        elif not self._consults_git():
            self.skipped.append("commit: neither the configure nor the build consults git")
        else:
            lab.progress.say("Scenario commit")
            lab.pause()
            scratch_git.commit_nothing(top)
            if lab.quick:
                lab.quick.compare_objects(True)
            judged = self._round("commit", True)
            if lab.quick:
                lab.quick.compare_objects(False)
            self.results.append(judged.scenario("commit", judged.changed_something))

    def _edit(self, path: str) -> None:
        lab, copy = self.lab, self.lab.scratch.copy_of(path)
        name = f"edit:{paths.relative(path, lab.root)}"
        lab.progress.say(f"Scenario {name}")
        lab.pause()
        with open(copy, "rb") as file:
            lab.scratch.write({path: edited(path, file.read())})
        # The build would run CMake by itself, but without a trace.
        judged = self._round(name, copy in lab.graph.configure_inputs)
        causes = [cause for scenario in self.results if ":" not in scenario.name for cause in scenario.causes]
        recurring: set[Line | str] = {line_of(cause.place) for cause in causes if cause.place}
        self.results.append(judged.scenario(name, judged.follows_from(copy, recurring)))
