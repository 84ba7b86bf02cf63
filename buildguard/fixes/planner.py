"""`buildguard fix`: rewrites in memory until nothing more can be repaired, and analyses each result again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.common import paths
from buildguard.fixes.choice import MOVE, rewrite_for, texts_after
from buildguard.fixes.methods.staging_file import SUFFIX
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.code_format import cmake_format
from buildguard.fixes.text.patch import Change
from buildguard.linter.diagnosis import Diagnosis, diagnose
from buildguard.linter.discovery import Survey, survey
from buildguard.linter.selection import Selection
from buildguard.results.findings import Finding, Severity
from buildguard.syntax.source import encode

Key = tuple[str, str, str]  # names a finding in a way that survives edits to its file
_MOST_ROUNDS = 50


@dataclass(frozen=True)
class Options:
    unsafe: bool = False
    move: bool = False
    dry: bool = False  # nothing will be written, so findings keep their lines


@dataclass(eq=False)
class Applied:
    key: Key
    finding: Finding
    rewrite: Rewrite
    item: Diagnosis
    verdict: str = ""  # what the builds showed


@dataclass
class Plan:
    scope: str
    changes: list[Change] = field(default_factory=list)
    applied: list[Applied] = field(default_factory=list)
    left: list[tuple[Finding, str]] = field(
        default_factory=list
    )  # each with the reason, if a rewrite was tried
    gains: list[str] = field(default_factory=list)  # as measured


@dataclass
class Rejections:
    """The methods that failed for each finding, and why the first did."""

    methods: dict[Key, set[str]] = field(default_factory=dict)
    reasons: dict[Key, str] = field(default_factory=dict)

    def add(self, applied: Applied, reason: str) -> None:
        self.methods.setdefault(applied.key, set()).update(applied.rewrite.methods)
        self.reasons.setdefault(applied.key, reason)


def _key(finding: Finding) -> Key:
    return (
        finding.rule,
        finding.place.path,
        "\n".join([*finding.subjects[:1], *sorted(finding.subjects)[:1]]),
    )


@dataclass
class _State:
    """The project with some rewrites laid over it."""

    overlay: Mapping[str, bytes]
    found: Survey
    items: list[Diagnosis]

    @classmethod
    def of(cls, found: Survey) -> _State:
        standing, _ = diagnose(found)
        loud = [item for item in standing if item.finding.severity != Severity.NOTE]
        return cls(found.tree.overlay, found, loud)

    def complaints(self) -> dict[tuple[str, str], Finding]:
        findings = (
            item.finding for item in self.items if item.finding.rule != "unused-suppression"
        )
        return {
            (finding.category, subject): finding
            for finding in findings
            for subject in finding.subjects
        }

    def written(self) -> set[str]:
        return {
            project.model.show(path)
            for project in self.found.projects
            for path in project.build.written
        }

    def unpublished(self) -> set[str]:
        """The files that nothing copies or reads after their last write."""
        found = {}
        for project in self.found.projects:
            for event in project.model.events:
                if event.action in WRITES:
                    found[project.model, event.path] = True
                found.pop(
                    (project.model, event.path if event.action is Action.READ else event.source),
                    None,
                )
        return {model.show(path) for model, path in found}

    def after(self, batch: Sequence[Applied]) -> _State:
        texts = texts_after([applied.rewrite for applied in batch], cmake_format)
        by_file = {paths.real(path): text for path, text in texts.items()}
        # A file that links give several names changes under all of them.
        aliases = {
            path: by_file[real]
            for path in self.found.files
            if (real := paths.real(path)) in by_file
        }
        overlay = {**self.overlay, **texts, **aliases}
        return _State.of(survey(self.found.tree.root, overlay, named=self.found.tree.named))


def _failures(before: _State, after: _State, batch: Sequence[Applied]) -> dict[Applied, str]:
    """The rewrites that did not do their own job."""
    found, written = {}, after.written()
    old, new = ([item.finding for item in state.items] for state in (before, after))
    for applied in batch:
        assert applied.item.project
        lost = set(map(applied.item.project.model.show, applied.rewrite.published)) - written
        if lost:
            found[applied] = f"the rewrite would no longer write {min(lost)}"
        elif _count(new, applied.item.finding) >= _count(old, applied.item.finding):
            found[applied] = "the rewrite would not end the fault"
    return found


def _side_effect(before: _State, after: _State) -> str:
    old = before.complaints()
    for complaint, finding in after.complaints().items():
        if complaint not in old:
            return f"after the rewrite, {finding.message}"
    # Shared code may also serve another project of the tree, whose writes have to be published too.
    staged = [path for path in after.unpublished() - before.written() if path.endswith(SUFFIX)]
    return f"some writes to {min(staged)} would never be published" if staged else ""


def _count(findings: list[Finding], like: Finding) -> int:
    """Other commands can have a fault of their own with the same file."""
    same = (f for f in findings if f.category == like.category and f.place.path == like.place.path)
    return sum(len(set(finding.subjects) & set(like.subjects)) for finding in same)


def _turn(applied: Applied) -> int:
    """Most rewrites of a command may bring its missing dependencies along. A staging folder hides them instead."""
    return 2 if "redirect" in applied.rewrite.methods else applied.finding.category == "stale"


def _without_overlap(candidates: Sequence[Applied]) -> list[Applied]:
    """Rewrites that touch the same command or file wait for the next round."""
    batch, taken = [], set[object]()
    for applied in candidates:
        rewrite = applied.rewrite
        places: set[object] = {
            (paths.real(edit.source.path), edit.anchor.start)
            for edit in rewrite.edits
            if not edit.shared
        }
        places |= {
            *rewrite.inputs,
            *(rewrite.outputs if applied.finding.category == "waste" else ()),
        }
        if taken.isdisjoint(places):
            batch.append(applied)
            taken |= places
    return batch


class Planner:
    def __init__(self, found: Survey, options: Options) -> None:
        self.scope, self.options = found.tree.root, options
        self.start = _State.of(found)
        self.rejections = Rejections()
        self._original = {_key(item.finding): item.finding for item in self.start.items}
        self._reasons: dict[Key, str] = {}

    def _candidates(self, state: _State, only: Callable[[Key], bool]) -> Iterator[Applied]:
        for item in state.items:
            key = _key(item.finding)
            if not (item.fault and item.fault.repairs and item.wanted and only(key)):
                continue
            excluded = self.rejections.methods.get(key, set()) | (
                set() if self.options.move else {MOVE}
            )
            try:
                rewrite = rewrite_for(item, excluded)
                if excluded_file := next(filter(state.found.excludes, _files(rewrite)), None):
                    raise Refusal(
                        f"it would change {paths.relative(excluded_file, self.scope)}, which is excluded"
                    )
            except Refusal as refusal:
                self._reasons[key] = self.rejections.reasons.get(key, str(refusal))
                continue
            if rewrite.doubts and not self.options.unsafe:
                self._reasons[key] = f"the fix needs --unsafe, because {rewrite.reason}"
            else:
                yield Applied(key, self._original.get(key, item.finding), rewrite, item)

    def _try(self, state: _State, batch: list[Applied]) -> tuple[_State, list[Applied]]:
        """The whole batch if it holds. If not, a part of it; the rest is left for later rounds."""
        try:
            result = state.after(batch)
            failures, objection = _failures(state, result, batch), _side_effect(state, result)
        except Refusal as refusal:
            result, failures, objection = state, {}, str(refusal)
        for applied, reason in failures.items():
            self.rejections.add(applied, reason)
        if failures:
            return state, []
        if not objection:
            return result, batch
        if len(batch) == 1:
            if batch[0].finding.category == "stale" and (
                both := self._with_follow_ups(state, result, batch[0])
            ):
                return both
            self.rejections.add(batch[0], objection)
            return state, []
        result, kept = self._try(state, batch[: len(batch) // 2])
        return (result, kept) if kept else self._try(state, batch[len(batch) // 2 :])

    def _with_follow_ups(
        self, state: _State, result: _State, first: Applied
    ) -> tuple[_State, list[Applied]] | None:
        """A new dependency may be on a file that is renewed on every run. Then both are repaired, or neither."""
        known = {_key(item.finding) for item in state.items}
        more = _without_overlap(list(self._candidates(result, lambda key: key not in known)))
        result, kept = self._try(result, more) if more else (result, [])
        return (result, [first, *kept]) if kept and not _side_effect(state, result) else None

    def plan(self, only: Callable[[Key], bool] = lambda key: True) -> Plan:
        state, plan = self.start, Plan(self.scope)
        for _ in range(_MOST_ROUNDS + 3 * len(state.items)):
            batch = _without_overlap(sorted(self._candidates(state, only), key=_turn))
            if not batch:
                break
            state, kept = self._try(state, batch)
            plan.applied += kept
        by_file = {paths.real(path): text for path, text in state.overlay.items()}
        plan.changes = [
            Change(path, self._old(path), text) for path, text in sorted(by_file.items())
        ]
        for item in (item for item in state.items if item.wanted):
            key = _key(item.finding)
            finding = self._original.get(key, item.finding) if self.options.dry else item.finding
            plan.left.append((finding, self._reasons.get(key, "")))
        return plan

    def _old(self, real: str) -> bytes | None:
        """As it was analysed, so that a change made since is noticed and not overwritten."""
        scripts = self.start.found.tree.scripts
        source = next(
            (script.source for path, script in scripts.items() if paths.real(path) == real), None
        )
        return encode(source.text) if source else None


def _files(rewrite: Rewrite) -> set[str]:
    return {edit.source.path for edit in rewrite.edits}


def planners_for(selection: Selection, options: Options) -> list[Planner]:
    return [Planner(found, options) for found in selection.surveys()]
