"""The output of `why` and `watch`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from buildguard.common import paths
from buildguard.common.phrases import counted, files_listed, listed
from buildguard.report.json_format import SCHEMA_VERSION
from buildguard.report.view import View, cost_of, printable
from buildguard.results.causes import Cause, CauseKind, Chain
from buildguard.results.reports import Answer

_MOST_GROUPS = 8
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


def _cost(chain: Chain, at_most: bool) -> str:
    return f"at most {cost_of(chain)}" if at_most else cost_of(chain)


def group_line(group: Cause, view: View) -> str:
    reason = _REASONS[group.kind].format(files_listed(group.files))
    if group.difference:
        changes = (f"{_CHANGES[line[0]]} {line[2:]}" for line in group.difference.split("\n"))
        reason += f" ({', '.join(changes)})"
    line = f"{reason}: {_cost(group, group.at_most)} ({listed(group.targets)})"
    if group.place:
        line += f"; written by {view.where(group.place)}" + (
            f" [{group.finding.rule}]" if group.finding else ""
        )
    return printable(line).replace("\n", "\ufffd")


def group_data(group: Cause, root: str) -> dict[str, Any]:
    return {
        "kind": group.kind,
        "files": group.files,
        "path": paths.relative(group.place.path, root) if group.place else None,
        "line": group.place.line if group.place else None,
        "rule": group.finding.rule if group.finding else None,
        "targets": group.targets,
        "steps": len(group.steps),
        "compiles": group.compiles,
        "seconds": group.seconds,
        "at_most": group.at_most,
        "difference": group.difference,
    }


def _section(title: str, groups: Sequence[Cause], view: View) -> Iterator[str]:
    steps = dict.fromkeys(step for group in groups for step in group.steps)
    at_most = any(group.at_most for group in groups)
    yield f"{title}: {_cost(Chain(steps=list(steps)), at_most)}"
    shown = groups if view.verbose else groups[:_MOST_GROUPS]
    yield from (f"{number}. {group_line(group, view)}" for number, group in enumerate(shown, 1))
    if len(groups) > len(shown):
        yield f"... and {counted(len(groups) - len(shown), 'smaller group')}; see them with --verbose"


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
    return {
        "schema_version": SCHEMA_VERSION,
        "pending": [group_data(group, answer.root) for group in answer.pending],
        "last_build": None
        if answer.last is None
        else [group_data(group, answer.root) for group in answer.last],
        "cmake_runs_for": answer.cmake_inputs,
        "skipped": answer.skipped,
    }
