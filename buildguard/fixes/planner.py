"""Rewrites in memory until nothing more can be repaired, and analyses each result again."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.analysis.model.facts import Fact
from buildguard.common import paths
from buildguard.fixes.choice import MOVE, REDIRECT, rewrite_for
from buildguard.fixes.draft import Draft, Goal, side_effects
from buildguard.fixes.options import Options
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.patch import FileUpdate, line_before
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.discovery import Survey
from buildguard.linter.fault import Fault
from buildguard.linter.selection import Selection
from buildguard.results.findings import Category, Finding
from buildguard.results.fix_report import Verification
from buildguard.syntax.source import encode

_SPARE_ROUNDS = 50
_ROUNDS_PER_FINDING = 3


class Key(NamedTuple):
    """Names a finding in a way that survives edits to its file."""

    rule: str
    path: str
    first_subject: str
    least_subject: str

    @classmethod
    def of(cls, finding: Finding) -> Key:
        subjects = finding.subjects or [""]
        return cls(finding.rule, finding.place.path, subjects[0], min(subjects))


@dataclass(eq=False)
class Applied:
    key: Key
    finding: Finding  # at its line in the original code
    rewrite: Rewrite
    fault: Fault  # as it was in the draft that was rewritten
    goal: Goal
    verdict: Verification | None = None

    @property
    def ends_waste(self) -> bool:
        return self.finding.category == Category.WASTE

    @property
    def ends_staleness(self) -> bool:
        return self.finding.category == Category.STALE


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
    skipped: list[str] = field(default_factory=list)  # what the builds did not check


@dataclass
class Rejections:
    """The methods that failed for each finding, and why the first did."""

    methods: dict[Key, set[str]] = field(default_factory=dict)
    reasons: dict[Key, str] = field(default_factory=dict)

    def add(self, applied: Applied, reason: str) -> None:
        self.methods.setdefault(applied.key, set()).update(applied.rewrite.methods)
        self.reasons.setdefault(applied.key, reason)


class _Step(NamedTuple):
    """The rewrites of a batch that hold, and the draft that has them."""

    draft: Draft
    kept: list[Applied]


class _Objection(NamedTuple):
    """Why a batch does not hold as a whole."""

    reason: str
    suspects: list[Applied]


def _suspects(batch: list[Applied], subjects: Collection[str]) -> list[Applied]:
    """By the file's name, since a rewrite may stage it in another folder."""
    names = set(map(paths.name, subjects))
    return [each for each in batch if not names.isdisjoint(map(paths.name, each.goal.involved))]


def _parted(batch: list[Applied], suspects: list[Applied]) -> tuple[list[Applied], list[Applied]]:
    """Each try costs an analysis, and to set the suspects apart takes fewer than to halve."""
    if 0 < len(suspects) < len(batch):
        return [each for each in batch if each not in suspects], suspects
    middle = len(batch) // 2
    return batch[:middle], batch[middle:]


def _turn(applied: Applied) -> int:
    """Most rewrites of a command may bring its missing dependencies along, and so go first.

    A staging folder hides them instead, and so goes last.
    """
    if REDIRECT in applied.rewrite.methods:
        return 2
    return 1 if applied.ends_staleness else 0


def _rewrites_of(batch: Sequence[Applied]) -> list[Rewrite]:
    return [applied.rewrite for applied in batch]


def _footprint(applied: Applied) -> set[object]:
    """The commands and the files that a rewrite touches."""
    rewrite = applied.rewrite
    touched: set[object] = {*rewrite.inputs, *rewrite.texts}
    if applied.ends_waste:
        touched.update(rewrite.outputs)
    for edit in rewrite.edits:
        if not edit.shared:
            touched.add((paths.real(edit.source.path), edit.anchor.start))
    return touched


def _without_overlap(candidates: Sequence[Applied]) -> list[Applied]:
    """Rewrites that touch the same command or file wait for the next round."""
    batch = []
    taken: set[object] = set()
    for applied in candidates:
        footprint = _footprint(applied)
        if taken.isdisjoint(footprint):
            batch.append(applied)
            taken |= footprint
    return batch


class Planner:
    def __init__(self, found: Survey, options: Options) -> None:
        self.scope = found.tree.root
        self.options = options
        self.start = Draft(found)
        self.rejections = Rejections()
        self.refuted: set[Key] = set()  # the findings that real builds have shown to be none
        self._why_left: dict[Key, str] = {}
        self._suspected: set[Key] = set()  # tried last, so that they spoil no further batch

    def learn(self, facts: Sequence[Fact]) -> bool:
        """Later plans also repair what these show. Returns whether any is new."""
        found = self.start.found
        known = list(dict.fromkeys([*found.facts, *facts]))
        is_new = len(known) > len(found.facts)
        if is_new:
            self.start = Draft(found.again(found.tree.overlay, known))
        return is_new

    def plan(self, only: Callable[[Key], bool] = lambda key: True) -> Plan:
        draft = self.start
        applied = []
        for _ in range(_SPARE_ROUNDS + _ROUNDS_PER_FINDING * len(draft.items)):
            candidates = sorted(self._candidates(draft, only), key=_turn)
            trusted = [each for each in candidates if each.key not in self._suspected]
            batch = _without_overlap(trusted or candidates)
            if not batch:
                break
            draft, kept = self._try(draft, batch)
            applied += kept
        return Plan(self.scope, self._changes(draft), applied, self._unfixed(draft))

    def _candidates(self, draft: Draft, only: Callable[[Key], bool]) -> Iterator[Applied]:
        for item in draft.items:
            key = Key.of(item.finding)
            if not (item.fault and item.fault.repairs):
                continue
            if not (item.wanted and only(key)) or key in self.refuted:
                continue
            try:
                rewrite = self._rewrite(draft, item, key)
            except Refusal as refusal:
                self._why_left[key] = self.rejections.reasons.get(key, str(refusal))
                continue
            if rewrite.doubts and not self.options.unsafe:
                self._why_left[key] = f"the fix needs --unsafe, because {rewrite.reason}"
            else:
                finding = self._as_in_original(draft, item.finding)
                yield Applied(key, finding, rewrite, item.fault, Goal.of(item, rewrite))

    def _as_in_original(self, draft: Draft, finding: Finding) -> Finding:
        path = finding.place.path
        if path not in draft.overlay:
            return finding
        old = self.start.found.tree.content(path)
        return finding.at_line(line_before(old, draft.overlay[path], finding.place.line))

    def _rewrite(self, draft: Draft, item: Diagnosis, key: Key) -> Rewrite:
        excluded_methods = set(self.rejections.methods.get(key, ()))
        if not self.options.move:
            excluded_methods.add(MOVE)
        rewrite = rewrite_for(item, excluded_methods)
        for path in rewrite.files:
            if draft.found.excludes(path):
                shown = paths.relative(path, self.scope)
                raise Refusal(f"it would change {shown}, which is excluded")
        return rewrite

    def _try(self, draft: Draft, batch: list[Applied]) -> _Step:
        """The whole batch if it holds. If not, a part of it; the rest is left for later rounds."""
        outcome = self._try_whole(draft, batch)
        if isinstance(outcome, _Step):
            return outcome
        if len(batch) == 1:
            self.rejections.add(batch[0], outcome.reason)
            return _Step(draft, [])
        self._suspected.update(each.key for each in outcome.suspects)
        first, second = _parted(batch, outcome.suspects)
        step = self._try(draft, first)
        return step if step.kept else self._try(draft, second)

    def _try_whole(self, draft: Draft, batch: list[Applied]) -> _Step | _Objection:
        try:
            result = draft.after(_rewrites_of(batch))
        except Refusal as refusal:
            return _Objection(str(refusal), suspects=[])
        if self._reject_shortfalls(draft, result, batch):
            return _Step(draft, [])
        harms = side_effects(draft, result, _rewrites_of(batch))
        if not harms:
            return _Step(result, batch)
        follow_ups = self._follow_ups(draft, result, _suspects(batch, harms) or batch)
        curable = {subject for each in follow_ups for subject in each.goal.involved}
        lasting = {subject: reason for subject, reason in harms.items() if subject not in curable}
        if not lasting and (step := self._with_follow_ups(draft, result, batch, follow_ups)):
            return step
        harms = lasting or harms
        return _Objection(next(iter(harms.values())), _suspects(batch, harms))

    def _reject_shortfalls(self, before: Draft, after: Draft, batch: list[Applied]) -> bool:
        """Rejects the rewrites that did not do their own job, and says whether there were any."""
        rejected = False
        for applied in batch:
            if reason := applied.goal.shortfall(before, after):
                self.rejections.add(applied, reason)
                rejected = True
        return rejected

    def _follow_ups(self, before: Draft, after: Draft, causes: list[Applied]) -> list[Applied]:
        """A new dependency may be on a file that every run renews, which then needs a repair."""
        if not all(each.ends_staleness for each in causes):
            return []
        known = {Key.of(item.finding) for item in before.items}
        return _without_overlap(list(self._candidates(after, lambda key: key not in known)))

    def _with_follow_ups(
        self, before: Draft, after: Draft, batch: list[Applied], follow_ups: list[Applied]
    ) -> _Step | None:
        """Both hold, or neither."""
        result, kept = self._try(after, follow_ups)
        if not kept or side_effects(before, result, _rewrites_of([*batch, *kept])):
            return None
        return _Step(result, [*batch, *kept])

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
        return [Unfixed(each, self._why_left.get(Key.of(each), "")) for each in findings]


def planners_for(selection: Selection, options: Options) -> list[Planner]:
    return [Planner(found, options) for found in selection.surveys()]
