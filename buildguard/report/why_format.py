"""The output of `why` and `watch`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from buildguard.common import paths
from buildguard.common.phrases import counted, files_listed, listed
from buildguard.report.json_format import SCHEMA_VERSION
from buildguard.report.view import View, on_one_line, printable
from buildguard.report.wording import cost_of
from buildguard.results.causes import Cause, CauseKind, Step
from buildguard.results.reports import Answer

_MOST_CAUSES = 8
_CHANGES = {"-": "lost", "+": "gained"}
_REASONS = {
    CauseKind.NEWER: "{} got a newer timestamp",
    CauseKind.CHANGED_SINCE: "probably {}, which changed again afterwards",
    CauseKind.SAME_BYTES: "{} rewritten with the same bytes",
    CauseKind.CHANGED_COMMAND: "the command line changed",
    CauseKind.MISSING_OUTPUT: "{} does not exist",
    CauseKind.NOT_BUILT: "not built before, or the log has lost the earlier build",
    CauseKind.ALWAYS_RUNS: "{} comes from a step that runs on every build",
    CauseKind.UNKNOWN: "no trace of the reason is left",
}


def _cost(steps: Sequence[Step], at_most: bool) -> str:
    return f"at most {cost_of(steps)}" if at_most else cost_of(steps)


def cause_line(cause: Cause, view: View) -> str:
    reason = _REASONS[cause.kind].format(files_listed(cause.files))
    if cause.difference:
        changes = (f"{_CHANGES[line[0]]} {line[2:]}" for line in cause.difference.split("\n"))
        reason += f" ({', '.join(changes)})"
    line = f"{reason}: {_cost(cause.steps, cause.at_most)} ({listed(cause.targets)})"
    if cause.place:
        line += f"; written by {view.where(cause.place)}"
    if cause.finding:
        line += f" [{cause.finding.rule}]"
    return on_one_line(line)


def cause_data(cause: Cause, root: str) -> dict[str, Any]:
    return {
        "kind": cause.kind,
        "files": cause.files,
        "path": paths.relative(cause.place.path, root) if cause.place else None,
        "line": cause.place.line if cause.place else None,
        "rule": cause.finding.rule if cause.finding else None,
        "targets": cause.targets,
        "steps": len(cause.steps),
        "compiles": cause.compiles,
        "seconds": cause.seconds,
        "at_most": cause.at_most,
        "difference": cause.difference,
    }


def _section(title: str, causes: Sequence[Cause], view: View) -> Iterator[str]:
    steps = list(dict.fromkeys(step for cause in causes for step in cause.steps))
    at_most = any(cause.at_most for cause in causes)
    yield f"{title}: {_cost(steps, at_most)}"
    shown = causes[: view.at_most(_MOST_CAUSES)]
    for number, cause in enumerate(shown, 1):
        yield f"{number}. {cause_line(cause, view)}"
    if hidden := len(causes) - len(shown):
        yield f"... and {counted(hidden, 'smaller group')}; see them with --verbose"


def answer_text(answer: Answer, view: View) -> str:
    lines = []
    title, nothing = "About to run", "No step is out of date."
    if answer.cmake_inputs:
        lines.append(printable(f"CMake will run first, because of {listed(answer.cmake_inputs)}."))
        lines.append("That can make any step run; ask again once CMake has run.")
        title, nothing = "Out of date already", "No step is out of date yet."
    lines += _section(title, answer.pending, view) if answer.pending else [nothing]
    if answer.last:
        lines += ["", *_section("The last build (from Ninja's log)", answer.last, view)]
    lines += (printable(f"Not checked: {line}") for line in answer.skipped)
    return "\n".join(lines) + "\n"


def answer_data(answer: Answer) -> dict[str, Any]:
    def data_of(causes: Sequence[Cause]) -> list[dict[str, Any]]:
        return [cause_data(cause, answer.root) for cause in causes]

    return {
        "schema_version": SCHEMA_VERSION,
        "pending": data_of(answer.pending),
        "last_build": None if answer.last is None else data_of(answer.last),
        "cmake_runs_for": answer.cmake_inputs,
        "skipped": answer.skipped,
    }


def watch_summary(reports: int, files: int, compiles: int) -> str:
    if not reports:
        return "In all: no file was needlessly renewed"
    renewed = f"{counted(files, 'file')} renewed"
    cost = f"{counted(compiles, 'needless compile')} (worked out)"
    return f"In all: {counted(reports, 'report')}, {renewed}, {cost}"
