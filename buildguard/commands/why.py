"""`buildguard why` and `buildguard watch`: a build folder of the user's, only ever read."""

from __future__ import annotations

import os

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import survey
from buildguard.measure.blame.pending_causes import Grouper
from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import Linted
from buildguard.results.reports import Answer


def open_folder(path: str) -> BuildFolder:
    if not os.path.isdir(path):
        raise BuildguardError(f"{path}: no such folder")
    return BuildFolder(paths.real(path))


def layout_of(folder: BuildFolder) -> Layout:
    if not os.path.isfile(f"{folder.source}/CMakeLists.txt"):
        raise BuildguardError(f"{folder.path}: its project, {folder.source}, is gone")
    return Layout(paths.real(folder.source), folder.source, folder.path)


def lint_for(folder: BuildFolder) -> Linted:
    layout = layout_of(folder)
    found = survey(layout.root)
    standing, silenced = diagnose(found)
    return Linted(found, standing + silenced, layout)


def _renewed_by_builds(graph: Graph, linted: Linted) -> list[str]:
    """A build graph does not show what a target writes without declaring it. The linter may know."""
    layout = linted.layout
    own = (path for path in graph.read_files if layout.is_in_build(path) or layout.original(path))
    findings = {path: linted.finding_about(path) for path in own}
    return [
        path
        for path, finding in findings.items()
        if finding and finding.rule == "always-run-target"
    ]


def run_why(path: str) -> Answer:
    folder = open_folder(path)
    linted = lint_for(folder)
    folders = folder.with_external_builds()
    linted.inner = {inner.path: inner.source for inner in folders[1:]}
    durations = {
        output: seconds for each in folders for output, seconds in each.tool.durations().items()
    }
    grouper = Grouper(Graph.joined([each.graph for each in folders]), linted, durations)
    pending = outdated.pending(folder, _renewed_by_builds(folder.graph, linted))
    last = outdated.last_build(folder)
    skipped = []
    if last is None:
        skipped.append("the last build, since only Ninja keeps a log")
    elif folders[1:]:
        skipped.append("the last build inside external projects")
    return Answer(
        root=linted.layout.root,
        pending=grouper.groups(pending),
        last=None if last is None else grouper.groups(last),
        cmake_inputs=[linted.layout.show(name) for name in outdated.configure_triggers(folder)],
        skipped=skipped,
    )
