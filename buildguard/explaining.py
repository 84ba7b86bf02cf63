"""`buildguard why` and `buildguard watch`: a build folder of the user's, only ever read."""

from __future__ import annotations

import os

from buildguard import paths
from buildguard.diagnosis import diagnose
from buildguard.errors import BuildguardError
from buildguard.measure import why
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.groups import Grouper
from buildguard.measure.layout import Layout
from buildguard.measure.linted import Linted
from buildguard.results import Answer
from buildguard.survey import survey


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


def run_why(path: str) -> Answer:
    folder = open_folder(path)
    linted = lint_for(folder)
    grouper = Grouper(folder.graph, linted, folder.tool.durations())
    last = why.last_build(folder)
    return Answer(
        linted.layout.root,
        grouper.groups(why.pending(folder, linted)),
        None if last is None else grouper.groups(last),
        [linted.layout.show(name) for name in why.cmake_is_due(folder)],
        folder.unread_parts() + ["the last build, since only Ninja keeps a log"] * (last is None),
    )
