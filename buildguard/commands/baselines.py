"""What is new since an earlier report. Both are compared in the form of the JSON report."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from buildguard.commands.checks_run import CHECKS_OF_FIRST_RELEASE
from buildguard.commands.spread import Compiles
from buildguard.common import limits, paths
from buildguard.common.errors import BuildguardError
from buildguard.report.json_format import SCHEMA_VERSION, to_data
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.findings import Category, Finding, Severity
from buildguard.results.reports import EDIT_PREFIX, Basis, Report, ScenarioKind

_LARGEST_REPORT = 64 * limits.FILE_BYTES
_CONTENT_KINDS = [kind for kind in CauseKind if kind.is_real_change]
Data = dict[str, Any]


@dataclass(frozen=True)
class Mark:
    """What identifies a finding or a cause, wherever its line has moved."""

    rule: str
    path: str
    text: str
    subjects: tuple[str, ...]
    compiles: int
    files: int  # that a cause rewrites
    other_lines: int  # that take part in a cause
    changes_content: bool  # of a file or a command, so that no compiler cache helps

    @classmethod
    def of_finding(cls, finding: Data) -> Mark:
        return cls._of(finding, finding["rule"], finding.get("subjects", []))

    @classmethod
    def of_cause(cls, cause: Data) -> Mark:
        return cls._of(cause, "", cause["files"] or sorted(cause.get("targets", [])))

    @classmethod
    def _of(cls, item: Data, rule: str, subjects: list[str]) -> Mark:
        return cls(
            rule=rule,
            path=item["path"] or "",
            text="".join(item.get("source", "").split()),
            subjects=tuple(map(str, subjects)),
            compiles=int(item.get("compiles", 0)),
            files=len(item.get("files", [])),
            other_lines=len(item.get("stack", [])),
            changes_content=item.get("kind") in _CONTENT_KINDS,
        )


@dataclass
class Earlier:
    findings: list[Mark] = field(default_factory=list)
    causes: dict[str, list[Mark]] = field(default_factory=dict)  # by scenario
    wasted: dict[str, int] = field(default_factory=dict)  # compiles, by scenario
    # From `--build-dir` without an overlay, which could run nothing but `reconfigure`.
    built_nothing: bool = False
    checks: Collection[str] | None = None  # those that ran; None for all of today's
    # The source of each compile of a clean build. The reports of earlier releases lack them.
    sources: list[str] | None = None
    wasted_sources: dict[str, list[str]] = field(default_factory=dict)  # by scenario
    useful_sources: dict[str, list[str]] = field(default_factory=dict)  # likewise
    renames: dict[str, str] = field(default_factory=dict)  # old names by today's, where git knows

    @classmethod
    def of(cls, report: Report) -> Earlier:
        return replace(cls.of_data(to_data(report)), checks=report.checks or None)

    @classmethod
    def of_data(cls, data: Data) -> Earlier:
        loud = (finding for finding in data["findings"] if finding["severity"] != Severity.NOTE)
        earlier = cls(findings=list(map(Mark.of_finding, loud)))
        earlier.checks = set(map(str, data.get("checks", CHECKS_OF_FIRST_RELEASE)))
        if "source_files" in data:
            earlier.sources = list(map(str, data["source_files"]))
        for scenario in data.get("scenarios", []):
            earlier._add_scenario(scenario)
        return earlier

    def _add_scenario(self, scenario: Data) -> None:
        name = str(scenario["name"])
        compiles = [step for step in scenario["steps"] if step["kind"] == StepKind.COMPILE]
        wasted = [step for step in compiles if step["wasted"]]
        self.wasted[name] = len(wasted)
        self.wasted_sources[name] = _sources_of(wasted)
        self.useful_sources[name] = _sources_of(step for step in compiles if not step["wasted"])
        self.causes[name] = list(map(Mark.of_cause, scenario["causes"]))
        self.built_nothing |= scenario.get("basis") == Basis.WORKED_OUT

    @property
    def is_of_audit(self) -> bool:
        return bool(self.causes)

    def lacks(self, check: str | None) -> bool:
        return bool(check) and self.checks is not None and check not in self.checks

    def causes_in(self, scenario: str) -> list[Mark]:
        """For a scenario that it lacks, those of its others."""
        if scenario in self.causes:
            return self.causes[scenario]
        every = (mark for marks in self.causes.values() for mark in marks)
        return sorted(every, key=lambda mark: -mark.compiles)

    def causes_within(self, scenario: str) -> list[Mark]:
        """Those of the simpler scenario that it repeats, which its useful compiles may hide."""
        is_commit = scenario == ScenarioKind.COMMIT
        simpler = ScenarioKind.RECONFIGURE if is_commit else ScenarioKind.NOOP
        return [] if scenario == simpler else self.causes.get(simpler, [])

    def compiles_in(self, scenario: str) -> Compiles:
        """For a scenario that it lacks, the worst of its others for each source."""
        of_clean_build = Counter(self.sources or ())
        if scenario in self.wasted_sources:
            useful = Counter(self.useful_sources[scenario])
            return Compiles(of_clean_build, Counter(self.wasted_sources[scenario]), useful)
        wasted = Counter[str]()
        for name, sources in self.wasted_sources.items():
            wasted |= Counter(sources)
            # What an edit compiled anyway may have been behind a fault as well.
            if name.startswith(EDIT_PREFIX):
                wasted |= Counter(self.useful_sources[name])
        return Compiles(of_clean_build, wasted, useful=Counter())


def _sources_of(compiles: Iterable[Data]) -> list[str]:
    return [str(step.get("source_file", "")) for step in compiles]


def read_baseline(path: str, command: str) -> Earlier:
    if os.path.isfile(path) and os.path.getsize(path) > _LARGEST_REPORT:
        raise BuildguardError(f"{path}: larger than the limit of {_LARGEST_REPORT >> 20} MiB")
    unusable = f"{path}: not a report of `buildguard {command} --format json`"
    try:
        with open(path, "rb") as file:
            data = json.loads(file.read(_LARGEST_REPORT))
        if data["schema_version"] > SCHEMA_VERSION:
            raise BuildguardError(f"{path}: a later buildguard wrote this report; upgrade")
        if command == "audit" and "scenarios" not in data:
            raise BuildguardError(f"{path}: a report of lint, not of audit")
        return Earlier.of_data(data)
    except json.JSONDecodeError as error:
        raise BuildguardError(f"{unusable} (line {error.lineno}: {error.msg})") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BuildguardError(unusable) from None


# The ways in which a mark can be like an earlier one, the closest first. None is like nothing.
_LIKENESSES: Sequence[Callable[[Mark], Hashable]] = (
    lambda mark: (mark.rule, mark.path, mark.text, mark.subjects),
    lambda mark: (mark.rule, mark.subjects) if mark.subjects else None,
    lambda mark: (mark.rule, mark.path, mark.text),
    lambda mark: (mark.rule, mark.text, tuple(map(paths.name, mark.subjects[:1]))),
    lambda mark: (mark.rule, paths.name(mark.path), mark.text),
    lambda mark: (mark.rule, mark.path, *mark.subjects[:1]) if mark.subjects else None,
    lambda mark: (mark.rule, mark.text) if mark.text.endswith(")") else None,
)


def earlier_selves(now: Sequence[Mark], before: Sequence[Mark]) -> list[Mark | None]:
    """One for each mark. No earlier mark serves twice."""
    paired: list[Mark | None] = [None] * len(now)
    free = list(before)
    for likeness in _LIKENESSES:
        alike: dict[Hashable, list[Mark]] = {}
        for mark in free:
            alike.setdefault(likeness(mark), []).append(mark)
        for position, mark in enumerate(now):
            key = None if paired[position] else likeness(mark)
            if key is not None and alike.get(key):
                paired[position] = alike[key].pop(0)
        free = [mark for marks in alike.values() for mark in marks]
    return paired


def mark_new_findings(
    findings: Sequence[Finding], root: str, earlier: Earlier, added_sources: Collection[str] = ()
) -> None:
    """A finding is new if it was not there, was only a note, or now concerns more files."""
    loud = [finding for finding in findings if finding.severity != Severity.NOTE]
    marks = Earlier.of(Report("lint", root, loud)).findings
    for finding, old in zip(loud, earlier_selves(marks, earlier.findings), strict=True):
        finding.new = old is None or _has_spread(finding, old, added_sources)
        if finding.new and (earlier.lacks(finding.rule) or earlier.lacks(finding.check)):
            finding.new = False
            finding.unchecked_in_base = True


def _has_spread(finding: Finding, old: Mark, added_sources: Collection[str]) -> bool:
    known = set(old.subjects)

    def only_meets_old_fault(subject: str) -> bool:
        """As a new source does, or any file in a folder that the fault already covered."""
        is_covered = subject in added_sources or not known.isdisjoint(paths.parents(subject))
        return is_covered and subject not in known

    counted = [subject for subject in finding.subjects if not only_meets_old_fault(subject)]
    if len(counted) > len(old.subjects):
        return True
    # A contract that another file breaks is broken anew.
    new_names = set(map(paths.name, finding.subjects)) - set(map(paths.name, old.subjects))
    return finding.category == Category.CONTRACT and bool(new_names)
