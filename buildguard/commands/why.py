"""`buildguard why`. It only ever reads the user's folders."""

from __future__ import annotations

from buildguard.commands.build_folders import lint_for, open_folder
from buildguard.measure.blame.pending_causes import CauseFinder
from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.results.reports import Answer


def _renewed_by_builds(graph: Graph, linted: LintKnowledge) -> list[str]:
    """No graph shows what a target writes without declaring it, but the linter may know."""
    layout = linted.layout
    renewed = []
    for path in graph.read_files:
        is_own = layout.is_in_build(path) or layout.original(path)
        finding = linted.finding_about(path) if is_own else None
        if finding and finding.rule == "always-run-target":
            renewed.append(path)
    return renewed


def run_why(path: str) -> Answer:
    folder = open_folder(path)
    linted = lint_for(folder)
    folders = folder.with_external_builds()
    linted.inner = {inner.path: inner.source for inner in folders[1:]}
    durations: dict[str, float] = {}
    for each in folders:
        durations |= each.tool.durations()
    finder = CauseFinder(Graph.joined([each.graph for each in folders]), linted, durations)
    pending = outdated.pending(folder, _renewed_by_builds(folder.graph, linted))
    last = outdated.last_build(folder)
    skipped = []
    if last is None:
        skipped.append("the last build, since only Ninja keeps a log")
    elif folders[1:]:
        skipped.append("the last build inside external projects")
    return Answer(
        root=linted.layout.root,
        pending=finder.causes(pending),
        last=None if last is None else finder.causes(last),
        cmake_inputs=[linted.layout.show(name) for name in outdated.configure_triggers(folder)],
        skipped=skipped,
    )
