"""What is new since a base commit or a saved report. Both are compared in the form of the JSON report."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from buildguard.common import git, limits, paths
from buildguard.common.errors import BuildguardError
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import Survey, survey
from buildguard.report.json_format import SCHEMA_VERSION, to_data
from buildguard.results.causes import compiles_in
from buildguard.results.findings import Finding, Severity
from buildguard.results.reports import Basis, Report

_LARGEST_REPORT = 64 * limits.FILE_BYTES


@dataclass(frozen=True)
class Mark:
    """What identifies a finding or a cause, wherever its line has moved."""

    rule: str
    path: str
    text: str
    subjects: tuple[str, ...]
    compiles: int = 0


@dataclass
class Earlier:
    findings: list[Mark]
    causes: dict[str, list[Mark]]  # by scenario
    wasted: dict[str, int]
    # From `--build-dir` without an overlay, which could run nothing but `reconfigure`.
    built_nothing: bool = False

    @classmethod
    def of(cls, data: dict[str, Any]) -> Earlier:
        def mark(item: dict[str, Any], rule: str, subjects: list[str]) -> Mark:
            text = "".join(item.get("source", "").split())
            return Mark(
                rule,
                item["path"] or "",
                text,
                tuple(map(str, subjects)),
                int(item.get("compiles", 0)),
            )

        loud = (item for item in data["findings"] if item["severity"] != "note")
        scenarios = data.get("scenarios", [])
        return cls(
            [mark(item, item["rule"], item.get("subjects", [])) for item in loud],
            {
                s["name"]: [
                    mark(cause, "", cause["files"] or sorted(cause.get("targets", [])))
                    for cause in s["causes"]
                ]
                for s in scenarios
            },
            {
                s["name"]: sum(step["wasted"] and step["kind"] == "compile" for step in s["steps"])
                for s in scenarios
            },
            any(s.get("basis") == Basis.WORKED_OUT for s in scenarios),
        )


def read_baseline(path: str, command: str) -> Earlier:
    if os.path.isfile(path) and os.path.getsize(path) > _LARGEST_REPORT:
        raise BuildguardError(f"{path}: larger than the limit of {_LARGEST_REPORT >> 20} MiB")
    try:
        with open(path, "rb") as file:
            data = json.loads(file.read(_LARGEST_REPORT))
        if data["schema_version"] > SCHEMA_VERSION:
            raise BuildguardError(f"{path}: a later buildguard wrote this report; upgrade")
        if command == "audit" and "scenarios" not in data:
            raise BuildguardError(f"{path}: a report of lint, not of audit")
        return Earlier.of(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        reason = (
            f" (line {error.lineno}: {error.msg})"
            if isinstance(error, json.JSONDecodeError)
            else ""
        )
        raise BuildguardError(
            f"{path}: not a report of `buildguard {command} --format json`{reason}"
        ) from None


def merge_base(folder: str, ref: str) -> str:
    top = git.top_of(folder)
    if not top:
        raise BuildguardError(f"--base needs a git repository, and {folder} is in none")
    is_shallow = git.run(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    commit = git.ask(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    base = commit and git.ask(top, "merge-base", "HEAD", commit.strip())
    if base:
        return base.strip()
    remote, _, branch = ref.partition("/") if "/" in ref else ("origin", "", ref)
    where = f"refs/remotes/{ref}" if "/" in ref else branch
    fetch = f"git fetch {'--unshallow ' * is_shallow}{remote} {branch}:{where}"
    problem = f"has no commit in common with {ref}" if commit else f"does not have {ref}"
    hint = (
        f"; run `{fetch}`" * (is_shallow or not commit)
        + " (on GitHub, check out with `fetch-depth: 0`)" * is_shallow
    )
    raise BuildguardError(f"this {'shallow clone' if is_shallow else 'repository'} {problem}{hint}")


def lint_base(found: Survey, ref: str, root: str) -> Earlier:
    from buildguard.measure.sandbox import scratch_git
    from buildguard.measure.sandbox.scratch import scratch_folder

    folder = found.tree.root
    commit, top = merge_base(folder, ref), git.top_of(folder) or folder
    with scratch_folder() as scratch:
        scratch.fill(folder, left_out=git.ignored(top))
        if scratch.copy_of(top) not in scratch.repositories:
            raise BuildguardError(scratch.git_problem)
        scratch_git.go_back(scratch.copy_of(top), commit)
        # Under today's settings, so that a new exclude or severity makes no old fault new.
        then = scratch.copy_of(_earlier_name(top, folder, commit))
        home = then if found.config.folder == folder else scratch.copy_of(found.config.folder)
        named = [then + path.removeprefix(folder) for path in found.tree.named]
        standing, _ = diagnose(
            survey(then, settings=replace(found.config, folder=home), named=named)
        )
        shown_from = paths.join(then, paths.relative(root, folder))
        return Earlier.of(to_data(Report("lint", shown_from, [item.finding for item in standing])))


def _earlier_name(top: str, folder: str, commit: str) -> str:
    """Of a project's folder, which may have been renamed since."""
    words = git.run(
        top, "diff-index", "--cached", "-M", "-z", "--name-status", "--diff-filter=R", commit
    ).split("\0")
    renamed = {
        f"{top}/{new}": f"{top}/{old}" for old, new in zip(words[1::3], words[2::3], strict=False)
    }
    return paths.parent(renamed.get(f"{folder}/CMakeLists.txt", f"{folder}/CMakeLists.txt"))


_LIKENESS: Sequence[Callable[[Mark], Hashable]] = (
    lambda mark: (mark.rule, mark.path, mark.text, mark.subjects),
    lambda mark: (mark.rule, mark.subjects) if mark.subjects else None,
    lambda mark: (mark.rule, mark.path, mark.text),
    lambda mark: (mark.rule, mark.text, tuple(map(paths.name, mark.subjects[:1]))),
    lambda mark: (mark.rule, paths.name(mark.path), mark.text),
    lambda mark: (mark.rule, mark.path, *mark.subjects[:1]) if mark.subjects else None,
    lambda mark: (mark.rule, mark.text) if mark.text.endswith(")") else None,
)


def _pair(now: Sequence[Mark], before: Sequence[Mark]) -> list[Mark | None]:
    """For each mark its earlier self. The closest likeness goes first, and no earlier mark serves twice."""
    paired: list[Mark | None] = [None] * len(now)
    free = list(before)
    for key in _LIKENESS:
        index: dict[Hashable, list[Mark]] = {}
        for mark in free:
            index.setdefault(key(mark), []).append(mark)
        for position, mark in enumerate(now):
            if paired[position] is None and key(mark) is not None and index.get(key(mark)):
                paired[position] = index[key(mark)].pop(0)
        free = [mark for marks in index.values() for mark in marks]
    return paired


def mark_new_findings(findings: Sequence[Finding], root: str, earlier: Earlier) -> None:
    """A finding is new if it was not there, was only a note, or now concerns more files."""
    loud = [finding for finding in findings if finding.severity != Severity.NOTE]
    marks = Earlier.of(to_data(Report("lint", root, loud))).findings
    for finding, old in zip(loud, _pair(marks, earlier.findings), strict=True):
        is_other_breach = (
            old
            and finding.category == "contract"
            and {*map(paths.name, finding.subjects)} - {*map(paths.name, old.subjects)}
        )
        finding.new = (
            old is None or len(finding.subjects) > len(old.subjects) or bool(is_other_breach)
        )


def mark_new_waste(report: Report, earlier: Earlier) -> None:
    """A cause is new if it was not there, or if it and its scenario now cost more compiles."""
    mark_new_findings(report.findings, report.root, earlier)
    now = Earlier.of(to_data(report))
    by_finding: dict[int, list[bool]] = {}
    for scenario in report.scenarios:
        scenario.base_compiles = earlier.wasted.get(scenario.name)
        is_unknown = scenario.base_compiles is None and earlier.built_nothing
        if scenario.base_compiles is None and scenario.causes and earlier.wasted:
            so = (
                "only the linter can call its waste new"
                if is_unknown
                else "its other scenarios stand in"
            )
            report.skipped.append(f"{scenario.name} in {report.base}, which lacks it; {so}")
        grew = (
            scenario.base_compiles is None or compiles_in(scenario.wasted) > scenario.base_compiles
        )
        every = sorted(
            (mark for marks in earlier.causes.values() for mark in marks), key=lambda m: -m.compiles
        )
        before = _pair(now.causes[scenario.name], earlier.causes.get(scenario.name, every))
        for cause, old in zip(scenario.causes, before, strict=True):
            if is_unknown:  # only the linter can tell
                cause.new = bool(
                    cause.finding and cause.finding.new and not cause.finding.needs_build
                )
            else:
                cause.new = old is None or (grew and cause.compiles > old.compiles)
            by_finding.setdefault(id(cause.finding), []).append(cause.new)
    for finding in report.findings:
        finding.new = any(by_finding[id(finding)]) if id(finding) in by_finding else finding.new
        if earlier.built_nothing and finding.needs_build and id(finding) not in by_finding:
            finding.new = False
