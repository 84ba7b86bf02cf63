"""Opening a build folder that the user named."""

from __future__ import annotations

import os

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import survey
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import LintKnowledge


def open_folder(path: str) -> BuildFolder:
    if not os.path.isdir(path):
        raise BuildguardError(f"{path}: no such folder")
    return BuildFolder(paths.real(path))


def layout_of(folder: BuildFolder) -> Layout:
    if not os.path.isfile(f"{folder.source}/CMakeLists.txt"):
        raise BuildguardError(f"{folder.path}: its project, {folder.source}, is gone")
    return Layout(paths.real(folder.source), folder.source, folder.path)


def lint_for(folder: BuildFolder) -> LintKnowledge:
    layout = layout_of(folder)
    found = survey(layout.root)
    standing, silenced = diagnose(found)
    return LintKnowledge(found, standing + silenced, layout)
