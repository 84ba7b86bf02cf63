"""The files that cost most: what a change rebuilds, times how often there is one."""

from __future__ import annotations

import heapq

from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.removals import RemovalFinder
from buildguard.measure.impact.weights import Followers, Scale
from buildguard.results.causes import StepKind
from buildguard.results.impact import FileImpact

MOST_FILES = 20


class Ranking:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        followers = Followers(estimator.reach)
        self._scale = Scale(followers, self._weight)
        # Links mostly run whichever #include goes, and would only blur the comparison.
        without_links = Scale(followers, self._weight_without_links)
        self._removals = RemovalFinder(estimator, followers, without_links)

    def costliest(self) -> dict[str, FileImpact]:
        scores = {file: self._score(file) for file in self._estimator.names.users_files()}
        costly = sorted(file for file, score in scores.items() if any(score))
        top = heapq.nlargest(MOST_FILES, costly, key=scores.__getitem__)
        impacts = {file: self._estimator.impact_of(file) for file in top}
        for file, removal in self._removals.best_for(top).items():
            impacts[file].removal = removal
        return impacts

    def _score(self, file: str) -> tuple[int, int]:
        """Without commits, as outside git, the cost alone decides."""
        estimator = self._estimator
        weight = self._scale.weigh(estimator.reach.readers_of(estimator.changed_with(file)))
        commits = estimator.history.commits(file) or 0
        return weight * commits, weight

    def _weight(self, step: Edge) -> int:
        """Milliseconds, or else compiles."""
        if self._estimator.is_timed:
            return round(1000 * self._estimator.reach.durations.get(step.output, 0))
        return int(step.kind == StepKind.COMPILE)

    def _weight_without_links(self, step: Edge) -> int:
        return 0 if step.kind == StepKind.LINK else self._weight(step)
