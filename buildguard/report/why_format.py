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
_REASONS_FOR_SEVERAL = _REASONS | {
    CauseKind.MISSING_OUTPUT: "{} do not exist",
    CauseKind.ALWAYS_RUNS: "{} come from a step that runs on every build",
}
_REASONS_WITH_GIT = {
    CauseKind.NEWER: "{git} wrote {files}",
    CauseKind.CHANGED_SINCE: "probably {files}, which {git} wrote again afterwards",
    CauseKind.MISSING_OUTPUT: "{git} removed {files}",
}


def _cost(steps: Sequence[Step], at_most: bool) -> str:
    return f"at most {cost_of(steps)}" if at_most else cost_of(steps)


def _reason(cause: Cause) -> str:
    files = files_listed(cause.files)
    if cause.writer:
        git = f"`{cause.writer}` ({cause.remark})" if cause.remark else f"`{cause.writer}`"
        return _REASONS_WITH_GIT[cause.kind].format(git=git, files=files)
    reasons = _REASONS_FOR_SEVERAL if len(cause.files) > 1 else _REASONS
    reason = reasons[cause.kind].format(files)
    if cause.difference:
        changes = (f"{_CHANGES[line[0]]} {line[2:]}" for line in cause.difference.split("\n"))
        reason += f" ({', '.join(changes)})"
    return reason


def cause_line(cause: Cause, view: View) -> str:
    line = f"{_reason(cause)}: {_cost(cause.steps, cause.at_most)} ({listed(cause.targets)})"
    if cause.place:
        line += f"; written by {view.where(cause.place)}"
    if cause.candidates:
        line += f" (or by {listed([view.where(place) for place in cause.candidates])})"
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
        "candidates": [
            {"path": paths.relative(place.path, root), "line": place.line}
            for place in cause.candidates
        ],
        "writer": cause.writer,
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


def _next_build(answer: Answer, view: View) -> Iterator[str]:
    scope = printable(f" for {listed(answer.targets)}") if answer.targets else ""
    title, nothing = f"About to run{scope}", f"No step is out of date{scope}."
    if answer.cmake_inputs:
        writer = (
            f", which `{answer.cmake_inputs_writer}` wrote" if answer.cmake_inputs_writer else ""
        )
        yield on_one_line(
            f"CMake will run first, because of {listed(answer.cmake_inputs)}{writer}."
        )
        yield "That can make any step run; ask again once CMake has run."
        title, nothing = f"Out of date already{scope}", f"No step is out of date yet{scope}."
    elif answer.not_entered:
        nothing = f"No step will run{scope}, though an external project is out of date."
    yield from _section(title, answer.pending, view) if answer.pending else [nothing]


def _advice(answer: Answer) -> Iterator[str]:
    causes = [*answer.pending, *(answer.last or ())]
    if finding := next((cause.finding for cause in causes if cause.finding), None):
        yield f"Next: `buildguard lint --select {finding.rule}` shows the fault and its fix."


def answer_text(answer: Answer, view: View) -> str:
    lines = list(_next_build(answer, view))
    if answer.not_entered:
        title = "Will not run, since the external project is not built again (see BUILD_ALWAYS)"
        lines += ["", *_section(title, answer.not_entered, view)]
    if answer.last:
        lines += ["", *_section("The last build (from Ninja's log)", answer.last, view)]
    lines += _advice(answer)
    lines += (printable(f"Not checked: {line}") for line in answer.skipped)
    return "\n".join(lines) + "\n"


def answer_data(answer: Answer) -> dict[str, Any]:
    def data_of(causes: Sequence[Cause]) -> list[dict[str, Any]]:
        return [cause_data(cause, answer.root) for cause in causes]

    return {
        "schema_version": SCHEMA_VERSION,
        "pending": data_of(answer.pending),
        "not_entered": data_of(answer.not_entered),
        "last_build": None if answer.last is None else data_of(answer.last),
        "cmake_runs_for": answer.cmake_inputs,
        "skipped": answer.skipped,
    }


def watch_summary(reports: int, files: int, compiles: int) -> str:
    if not reports:
        return "In all: no file was needlessly rewritten"
    rewritten = f"{counted(files, 'file')} rewritten"
    cost = f"{counted(compiles, 'needless compile')} (predicted)"
    return f"In all: {counted(reports, 'report')}, {rewritten}, {cost}"
