"""Offers the search a rewrite for each finding, and makes a plan of those that hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from buildguard.analysis.model.facts import Fact
from buildguard.common import paths
from buildguard.fixes.applied import Applied, Key, Rejections, Spot
from buildguard.fixes.choice import MOVE, rewrite_for
from buildguard.fixes.draft import Draft, Goal
from buildguard.fixes.options import Options
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.search import Search
from buildguard.fixes.text.patch import FileUpdate
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.linter.selection import Selection
from buildguard.results.findings import Finding
from buildguard.syntax.source import encode

_OUT_OF_TRIES = "the limit on tries was reached before its rewrite had one; run `fix` again"


class Unfixed(NamedTuple):
    finding: Finding  # at its line in the rewritten code
    reason: str  # empty if no rewrite was tried


@dataclass
class Plan:
    scope: str
    changes: list[FileUpdate] = field(default_factory=list)
    applied: list[Applied] = field(default_factory=list)
    left: list[Unfixed] = field(default_factory=list)
    gains: list[str] = field(default_factory=list)  # as measured
    has_unsafe_rewrites: bool = False  # for some of the findings that are left
    skipped: list[str] = field(default_factory=list)  # what the builds did not check


class Planner:
    def __init__(self, found: Survey, options: Options) -> None:
        self.scope = found.tree.root
        self.options = options
        self.start = Draft(found)
        self.rejections = Rejections()
        self.refuted: set[Key] = set()  # the findings that real builds have shown to be none
        self._why_left: dict[Spot, str] = {}
        self._needing_unsafe: set[Key] = set()

    def learn(self, facts: Sequence[Fact]) -> bool:
        """Later plans also repair what these show. Returns whether any is new."""
        found = self.start.found
        known = list(dict.fromkeys([*found.facts, *facts]))
        is_new = len(known) > len(found.facts)
        if is_new:
            self.start = Draft(found.again(found.tree.overlay, known))
        return is_new

    def plan(self, only: Callable[[Key], bool] = lambda key: True) -> Plan:
        candidates = partial(self._candidates, only=only)
        draft, applied, untried = Search(self.start, candidates, self.rejections).run()
        self._why_left |= {each.spot: _OUT_OF_TRIES for each in untried}
        plan = Plan(self.scope, self._changes(draft), applied, self._unfixed(draft))
        left = (Key.of(each.finding) for each in plan.left)
        plan.has_unsafe_rewrites = not self._needing_unsafe.isdisjoint(left)
        return plan

    def _candidates(self, draft: Draft, only: Callable[[Key], bool]) -> Iterator[Applied]:
        for item in draft.items:
            key = Key.of(item.finding)
            if not (item.fault and item.fault.repairs):
                continue
            if not (item.wanted and only(key)) or key in self.refuted:
                continue
            spot = Spot.of(item.finding, draft)
            try:
                rewrite = self._rewrite(draft, item, spot)
            except Refusal as refusal:
                self._why_left[spot] = self.rejections.reasons.get(spot, str(refusal))
                continue
            if rewrite.doubts and not self.options.unsafe:
                self._why_left[spot] = f"the fix needs --unsafe, because {rewrite.reason}"
                self._needing_unsafe.add(key)
            else:
                finding = item.finding.at_line(spot.line)
                yield Applied(key, finding, rewrite, item.fault, Goal.of(item, spot.line, rewrite))

    def _rewrite(self, draft: Draft, item: Diagnosis, spot: Spot) -> Rewrite:
        excluded_methods = set(self.rejections.methods.get(spot, ()))
        if not self.options.move:
            excluded_methods.add(MOVE)
        rewrite = rewrite_for(item, excluded_methods)
        for path in rewrite.files:
            if draft.found.excludes(path):
                shown = paths.relative(path, self.scope)
                raise Refusal(f"it would change {shown}, which is excluded")
        return rewrite

    def _changes(self, draft: Draft) -> list[FileUpdate]:
        texts = {paths.real(path): text for path, text in draft.overlay.items()}
        return [
            FileUpdate(path, self._old_text(path), text) for path, text in sorted(texts.items())
        ]

    def _old_text(self, real_path: str) -> bytes | None:
        """As it was analysed, so that a change made since is noticed and not overwritten."""
        for path, script in self.start.found.tree.scripts.items():
            if paths.real(path) == real_path:
                return encode(script.source.text)
        tree = self.start.found.tree
        return tree.content(real_path) if tree.is_file(real_path) else None

    def _unfixed(self, draft: Draft) -> list[Unfixed]:
        findings = [item.finding for item in draft.items if item.wanted]
        return [Unfixed(each, self._why_left.get(Spot.of(each, draft), "")) for each in findings]


def planners_for(selection: Selection, options: Options) -> list[Planner]:
    return [Planner(found, options) for found in selection.surveys()]
