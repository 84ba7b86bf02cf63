"""`buildguard why`. It only ever reads the user's folders."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.commands.build_folders import lint_for, open_folder
from buildguard.measure.blame.lines_that_ran import LinesThatRan
from buildguard.measure.blame.pending_causes import CauseFinder
from buildguard.measure.buildsystem import last_build, outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.git_writes import written_by_git
from buildguard.results.causes import CauseKind
from buildguard.results.reports import Answer

_ALWAYS_RUN_RULE = "always-run-target"


def run_why(path: str, targets: Sequence[str] = ()) -> Answer:
    folder = BuildFolder(open_folder(path).path, targets)
    folder.check_targets()
    linted = lint_for(folder)
    layout = linted.layout
    folders = folder.with_external_builds()
    linted.inner = {inner.path: inner.source for inner in folders[1:]}
    lines = LinesThatRan(linted, folders, Graph.joined([each.graph for each in folders]))
    finder = CauseFinder(lines, _durations(folders))

    upcoming = outdated.next_build(folder, _renewed_by_builds(lines))
    triggers = [name for each in upcoming.folders for name in outdated.configure_triggers(each)]
    passed_by = outdated.left_outdated(each for each in folders if not upcoming.enters(each))
    last = last_build.of(folder)
    skipped = [] if last else ["the last build, since only Ninja keeps a log"]
    for inner in last.without_log if last else ():
        skipped.append(f"the last build of {layout.show(inner.path)}, since only Ninja keeps a log")
    return Answer(
        root=layout.root,
        targets=list(targets),
        pending=finder.causes(upcoming.steps),
        not_entered=[each for each in finder.causes(passed_by) if each.kind == CauseKind.NEWER],
        last=finder.causes(last.steps) if last else None,
        cmake_inputs=list(map(layout.show, triggers)),
        cmake_inputs_writer=_git_command_behind(triggers),
        skipped=skipped,
    )


def _durations(folders: Sequence[BuildFolder]) -> dict[str, float]:
    durations: dict[str, float] = {}
    for folder in folders:
        durations |= folder.tool.durations()
    return durations


def _git_command_behind(files: Sequence[str]) -> str:
    """Empty unless one command wrote them all."""
    runs = written_by_git(files)
    commands = {runs[path].command if path in runs else "" for path in files}
    return commands.pop() if len(commands) == 1 else ""


def _renewed_by_builds(lines: LinesThatRan) -> list[str]:
    """No graph shows what a target writes without declaring it, but the linter may know."""
    graph = lines.graph
    linted = lines.linted
    layout = linted.layout
    running = {edge.target for edge in graph.needed if edge.always}

    def is_renewed(path: str) -> bool:
        if all(finding.rule != _ALWAYS_RUN_RULE for finding in linted.findings_about(path)):
            return False
        writers = linted.targets_that_write(path)
        if writers and running.isdisjoint(writers):
            return False
        finding = lines.writer(path).finding
        return finding is not None and finding.rule == _ALWAYS_RUN_RULE

    own = (path for path in graph.read_files if layout.is_in_build(path) or layout.original(path))
    return list(filter(is_renewed, own))
