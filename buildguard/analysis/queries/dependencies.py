"""What a custom command depends on, directly or through the steps that make its inputs."""

from __future__ import annotations

from collections.abc import Iterable

from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Job, JobKind, Target
from buildguard.analysis.queries.declared_build import Build
from buildguard.common import paths


class Dependencies:
    def __init__(self, build: Build, job: Job) -> None:
        self._build = build
        self._job = job
        self._items = _reached_from(build, job.depends)

    def has_file(self, path: str) -> bool:
        """To depend on a template is as good as to depend on what CMake makes of it."""
        templates = (event.source for event in self._build.model.writes(path) if not event.job)
        return path in self._items or not self._items.isdisjoint(templates)

    def has_tool(self, tool: Target) -> bool:
        """By its name, or by the path of its file."""
        return tool.name in self._items or tool in map(self._build.programs.get, self._items)

    @property
    def are_never_met(self) -> bool:
        """The command then runs in every build, and misses nothing."""
        makers = filter(None, map(self._build.declared.get, self._items))
        phony = any(not maker.events or maker.kind == JobKind.TARGET for maker in makers)
        return phony or any(map(self._build.is_symbolic, (*self._job.outputs, *self._items)))


def _reached_from(build: Build, direct: Iterable[str]) -> set[str]:
    """Paths and the names of targets."""
    model = build.model
    found: set[str] = set()
    pending = list(direct)
    while pending:
        item = pending.pop().removeprefix(TARGET_FILE)
        if item in found:
            continue
        found.add(item)
        pending.append(model.aliases.get(item, item))
        pending.append(model.either_tree.get(item, item))
        if maker := build.declared.get(item):
            pending += maker.depends + maker.outputs + maker.byproducts
        elif (target := model.target(item)) and target.compiled:
            pending += build.sources(target)
    return found


def needs_itself(build: Build, path: str) -> bool:
    """Whether the step that makes a file depends on it, perhaps through other steps."""
    maker = build.declared.get(path)
    return maker is not None and path in _reached_from(build, maker.depends)


def is_own_source(build: Build, path: str) -> bool:
    """A checked-in file of the project."""
    tree = build.model.tree
    inside = paths.is_within(path, tree.root) and "/.git/" not in path
    return inside and tree.is_checked_in(path)


def belongs_to_project(build: Build, path: str) -> bool:
    """A custom command or CMake makes the file, or it is checked in."""
    if path in build.declared or any(not event.job for event in build.model.writes(path)):
        return True
    return is_own_source(build, path)
