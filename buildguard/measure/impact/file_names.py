"""A file's names. Through symbolic links, a build graph may know one file by several."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache

from buildguard.common import paths
from buildguard.common.files import RealPaths
from buildguard.measure.buildsystem.build_folder import CMAKES_OWN_FILES
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.layout import Layout


class FileNames:
    """In this package a `file` is a real path, and a `path` is any name that the graph uses."""

    def __init__(self, graph: Graph, layout: Layout) -> None:
        self._graph = graph
        self._as_configured = layout
        self.layout = Layout(layout.root, layout.root, paths.real(layout.binary))
        self.real = RealPaths()
        self.show = cache(self._show)
        self._in_graph: dict[str, list[str]] = {}
        for path in sorted(graph.named_files):
            self._in_graph.setdefault(self.real[path], []).append(path)

    def in_graph(self, file: str) -> list[str]:
        return self._in_graph.get(file, [])

    def is_built(self, file: str) -> bool:
        return any(map(self._graph.is_built, self.in_graph(file)))

    def links_to_outputs(self) -> dict[str, str]:
        """The graph's other names for built files, each with the name that is built."""
        is_built = self._graph.is_built
        found = {}
        for spellings in self._in_graph.values():
            if output := next(filter(is_built, spellings), None):
                found.update({path: output for path in spellings if not is_built(path)})
        return found

    def is_deleted(self, file: str) -> bool:
        return not os.path.lexists(file) and not self.is_built(file)

    def is_configure_input(self, file: str) -> bool:
        return not self._graph.configure_inputs.isdisjoint(self.in_graph(file))

    def is_users(self, file: str) -> bool:
        """Not so the system's files, nor what CMake or the build makes."""
        if self.layout.is_in_build(file) or self.is_built(file) or self.is_cmakes_own(file):
            return False
        return bool(self.layout.original(file) or self._link_in_project(file))

    def is_cmakes_own(self, file: str) -> bool:
        binary = self.layout.binary
        return paths.is_within(file, binary) and bool(CMAKES_OWN_FILES.search(file, len(binary)))

    def is_in_project_or_build(self, file: str) -> bool:
        return self.layout.is_in_build(file) or self.is_users(file)

    def files(self) -> Iterator[str]:
        return iter(self._in_graph)

    def users_files(self) -> Iterator[str]:
        return filter(self.is_users, self._in_graph)

    def _show(self, path: str) -> str:
        file = self.real[path]
        if not self.in_graph(file) and os.path.islink(path):
            file = path  # where it leads is nothing to the build
        name = self.layout.show(file)
        if paths.is_absolute(name) and (link := self._link_in_project(file)):
            return self._as_configured.show(link)
        return name

    def _link_in_project(self, file: str) -> str | None:
        return next(filter(self._as_configured.original, self.in_graph(file)), None)
