"""Shared by the rules about files that only a link, or the steps around it, take in."""

from __future__ import annotations

from buildguard.analysis.model.project_model import Target
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import Project
from buildguard.common import paths


def relinks_after(project: Project, target: Target, path: str) -> bool:
    """Whether a change to the file makes the target link again, by any way."""
    build = project.build
    # CMake depends on a library that is given by its full path, whatever the file holds.
    if path in build.effective(target, "LINK_LIBRARIES"):
        return True
    renewing = {target, *build.linked(target)}
    templates = [event.source for event in project.model.writes(path) if event.source]
    readers = (reader for file in (path, *templates) for reader in project.readers.of(file))
    return any(reader.target in renewing for reader in readers)


def may_be_link_dependency(project: Project, target: Target, path: str) -> bool:
    """Whether an item of LINK_DEPENDS that we cannot place may be this file."""
    items = project.build.effective(target, "LINK_DEPENDS") + project.model.unowned_link_depends
    names = map(paths.name, items)
    return any(name == paths.name(path) or not is_known(name) for name in names)
