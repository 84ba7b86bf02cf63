"""The output of `why` and `watch`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from buildguard import paths
from buildguard.report.json_format import SCHEMA_VERSION
from buildguard.report.view import View, cost_of, printable
from buildguard.results import Answer, Chain, Group
from buildguard.wording import counted, files_listed, listed

_MOST_GROUPS = 8
_REASONS = {
    "newer": "{} got a newer timestamp",
    "changed-since": "probably {}, which changed again afterwards",
    "same-bytes": "{} rewritten with the same bytes",
    "changed-command": "the command line changed",
    "missing-output": "{} does not exist",
    "not-built": "not built before, or the log has lost the earlier build",
    "always-runs": "{} is renewed by every build",
    "unknown": "no trace of the reason is left",
}


def group_line(group: Group, view: View) -> str:
    line = f"{_REASONS[group.kind].format(files_listed(group.files))}: {cost_of(group)} ({listed(group.targets)})"
    if group.place:
        line += f"; written by {view.where(group.place)}" + f" [{group.rule}]" * bool(group.rule)
    return printable(line).replace("\n", "\ufffd")


def group_data(group: Group, root: str) -> dict[str, Any]:
    return {
        "kind": group.kind,
        "files": group.files,
        "path": paths.relative(group.place.path, root) if group.place else None,
        "line": group.place.line if group.place else None,
        "rule": group.rule,
        "targets": group.targets,
        "steps": len(group.steps),
        "compiles": group.compiles,
        "seconds": group.seconds,
    }


def _section(title: str, groups: Sequence[Group], view: View) -> Iterator[str]:
    yield f"{title}: {cost_of(Chain(steps=list({step: None for group in groups for step in group.steps})))}"
    shown = groups if view.verbose else groups[:_MOST_GROUPS]
    yield from (f"{number}. {group_line(group, view)}" for number, group in enumerate(shown, 1))
    if len(groups) > len(shown):
        yield f"... and {counted(len(groups) - len(shown), 'smaller group')}; see them with --verbose"


def answer_text(answer: Answer, view: View) -> str:
    title = "About to run (worked out from timestamps; a step that changes nothing spares those after it)"
    lines = list(_section(title, answer.pending, view)) if answer.pending else ["No step is out of date."]
    if answer.cmake_inputs:
        lines.append(
            printable(f"CMake will run first, because of {listed(answer.cmake_inputs)}. ")
            + "What that renews is not counted here; `buildguard audit --build-dir` works it out."
        )
    if answer.last:
        lines += ["", *_section("The last build (from Ninja's log)", answer.last, view)]
    lines += (printable(f"Not checked: {line}") for line in answer.skipped)
    return "\n".join(lines) + "\n"


def answer_data(answer: Answer) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "pending": [group_data(group, answer.root) for group in answer.pending],
        "last_build": None if answer.last is None else [group_data(group, answer.root) for group in answer.last],
        "cmake_runs_for": answer.cmake_inputs,
        "skipped": answer.skipped,
    }
