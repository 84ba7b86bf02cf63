"""Which steps of a build are those of external projects, by the names of their stamps."""

from __future__ import annotations

import re

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.results.causes import StepKind

_LAST_STAMP = re.compile(r"/CMakeFiles/(?:[^/]+/)?([^/]+)-complete$")


class ExternalSteps:
    def __init__(self, graph: Graph) -> None:
        commands = [edge for edge in graph.needed if edge.kind == StepKind.CUSTOM]
        stamps = (_LAST_STAMP.search(path) for edge in commands for path in edge.outputs)
        projects = {stamp[1] for stamp in stamps if stamp}
        self._projects: dict[Edge, str] = {}
        self._builds: dict[str, Edge] = {}
        for edge in commands:
            for path in edge.outputs:
                project, _, step = paths.name(path).rpartition("-")
                if project in projects:
                    self._projects[edge] = project
                    if step == "build":
                        self._builds[project] = edge

    def __contains__(self, edge: Edge) -> bool:
        return edge in self._projects

    def is_configure(self, edge: Edge) -> bool:
        return edge in self._projects and edge.output.endswith("-configure")

    def build_step_beside(self, edge: Edge) -> Edge | None:
        return self._builds.get(self._projects.get(edge, ""))
