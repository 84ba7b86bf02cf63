"""Finds the rewrites that hold together. Each try costs an analysis, so it takes many at once."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from buildguard.common import paths
from buildguard.fixes.applied import Applied, Rejections, Spot
from buildguard.fixes.batches import in_turn, without_overlap
from buildguard.fixes.draft import Draft, Harms, side_effects
from buildguard.fixes.rewrite import Refusal
from buildguard.linter.discovery import collector_paused

_SPARE_ROUNDS = 50
_ROUNDS_PER_FINDING = 4

# The best rewrite that is left for each finding of a draft.
Candidates: TypeAlias = Callable[[Draft], Iterable[Applied]]


class Outcome(NamedTuple):
    draft: Draft
    applied: list[Applied]
    untried: list[Applied]  # when the rounds ran out


class Search:
    """A new dependency may be on a file that every run rewrites, which then needs a repair too.

    So a batch may stand on trial until the next has cured its harms. Both hold, or neither.
    """

    def __init__(self, start: Draft, candidates: Candidates, rejections: Rejections) -> None:
        self._candidates = candidates
        self._rejections = rejections
        self._sound = start  # the latest draft in which nothing is worse
        self._known = _faults_of(start)
        self._made: list[Applied] = []
        self._latest = start  # with the rewrites on trial too
        self._on_trial: list[Applied] = []
        self._to_cure: Harms = {}
        self._delays: Counter[Spot] = Counter()  # suspects go later, to spoil no further batch
        self._blamed: dict[str, list[Applied]] = {}  # by harm, without a try of their own
        self._misleading: set[str] = set()  # the harms that were blamed on the wrong rewrite

    @collector_paused()
    def run(self) -> Outcome:
        for _ in range(_SPARE_ROUNDS + _ROUNDS_PER_FINDING * len(self._sound.items)):
            candidates = in_turn(self._candidates(self._latest))
            cures = list(filter(self._is_cure, candidates))
            if incurable := _without_cure(self._to_cure, cures):
                self._give_up(self._on_trial, incurable)
            elif candidates:
                others = [each for each in candidates if each not in cures]
                self._try(without_overlap([*cures, *self._least_delayed(others)]))
            else:
                return Outcome(self._sound, self._made, untried=[])
        return Outcome(self._sound, self._made, untried=list(self._candidates(self._sound)))

    def _is_cure(self, applied: Applied) -> bool:
        is_for_harm = not applied.goal.involved.isdisjoint(self._to_cure)
        return is_for_harm and applied.spot not in self._known

    def _least_delayed(self, candidates: list[Applied]) -> list[Applied]:
        """Beside the rewrites on trial, none that is more suspect than they are."""
        leaders = self._on_trial or candidates
        least = min((self._delays[each.spot] for each in leaders), default=0)
        return [each for each in candidates if self._delays[each.spot] <= least]

    def _try(self, batch: list[Applied]) -> None:
        gc.collect()  # a draft that was given up is large, and holds cycles
        tried = [*self._on_trial, *batch]
        try:
            result = self._latest.after([each.rewrite for each in batch])
        except Refusal as refusal:
            self._narrow_down(tried, suspects=[], reason=str(refusal))
            return
        if self._learn_from_shortfalls(batch, result):
            return
        harms = side_effects(self._sound, result, [each.rewrite for each in tried])
        if not harms:
            self._made += tried
            self._go_on_from(result)
        elif lasting := self._beyond_cure(harms, tried, result):
            self._give_up(tried, lasting)
        else:
            self._latest = result
            self._on_trial = tried
            self._to_cure = harms

    def _go_on_from(self, sound: Draft) -> None:
        self._sound = self._latest = sound
        self._known = _faults_of(sound)
        self._on_trial = []
        self._to_cure = {}

    def _learn_from_shortfalls(self, batch: list[Applied], result: Draft) -> bool:
        """Says whether any rewrite seems not to have done its own job."""
        shortfalls = {
            applied: shortfall
            for applied in batch
            if (shortfall := applied.goal.shortfall(self._latest, result, len(batch) == 1))
        }
        failed = [applied for applied, shortfall in shortfalls.items() if shortfall.is_certain]
        for applied in failed:
            self._rejections.add(applied, shortfalls[applied].reason)
        if shortfalls and not failed:
            reason = next(iter(shortfalls.values())).reason
            self._narrow_down([*self._on_trial, *batch], list(shortfalls), reason)
        return bool(shortfalls)

    def _beyond_cure(self, harms: Harms, tried: list[Applied], result: Draft) -> Harms:
        """Only a rewrite that ends a missed rebuild is worth a further one."""
        cures = [each for each in self._candidates(result) if each.spot not in self._known]
        lasting = _without_cure(harms, cures)
        for subject, reason in harms.items():
            causes = _suspects(tried, [subject]) or tried
            if not any(cause.ends_staleness for cause in causes):
                lasting[subject] = reason
        return lasting

    def _give_up(self, tried: list[Applied], harms: Harms) -> None:
        """Learns what it can from rewrites that do not hold together."""
        self._pardon(harms, tried)
        suspects = _suspects(tried, harms)
        if not self._blame_sole_suspects(tried, harms):
            self._narrow_down(tried, suspects, next(iter(harms.values())))
        if not suspects or _suspects(self._on_trial, harms):
            self._go_on_from(self._sound)

    def _blame_sole_suspects(self, tried: list[Applied], harms: Harms) -> bool:
        """Says whether there were any. A harm that has misled us once is not trusted again."""
        has_blamed = False
        for subject, reason in harms.items():
            suspects = _suspects(tried, [subject])
            if len(tried) > 1 and len(suspects) == 1 and subject not in self._misleading:
                self._rejections.add(suspects[0], reason)
                self._blamed.setdefault(subject, []).append(suspects[0])
                has_blamed = True
        return has_blamed

    def _pardon(self, harms: Harms, tried: list[Applied]) -> None:
        """A harm that returns without the rewrite that was blamed for it has another cause."""
        spots = {each.spot for each in tried}
        for subject in harms:
            blamed = self._blamed.get(subject, [])
            if blamed and spots.isdisjoint(each.spot for each in blamed):
                self._misleading.add(subject)
                for applied in self._blamed.pop(subject):
                    self._rejections.withdraw(applied)

    def _narrow_down(self, tried: list[Applied], suspects: list[Applied], reason: str) -> None:
        """To set the suspects apart takes fewer tries than to halve."""
        cures = [each for each in tried if each.spot not in self._known]
        firsts = [each for each in tried if each not in cures]
        if len(firsts) <= 1:
            suspect_cures = [each for each in cures if each in suspects]
            self._rejections.add((suspect_cures or cures or firsts)[-1], reason)
            return
        suspects = [each for each in suspects if each not in cures]
        if not 0 < len(suspects) < len(firsts):
            suspects = firsts[len(firsts) // 2 :]
        after_all = 1 + max(self._delays[each.spot] for each in firsts)
        for applied in suspects:
            self._delays[applied.spot] = after_all
        if any(each in self._on_trial for each in suspects):
            self._go_on_from(self._sound)  # or the same rewrites would be tried together again


def _faults_of(draft: Draft) -> set[Spot]:
    return {Spot.of(item.finding, draft) for item in draft.items}


def _without_cure(harms: Harms, cures: Sequence[Applied]) -> Harms:
    curable = {subject for each in cures for subject in each.goal.involved}
    return {subject: reason for subject, reason in harms.items() if subject not in curable}


def _suspects(tried: list[Applied], subjects: Collection[str]) -> list[Applied]:
    """By the file's name, since a rewrite may stage it in another folder."""
    names = set(map(paths.name, subjects))
    return [each for each in tried if not names.isdisjoint(map(paths.name, each.goal.involved))]
