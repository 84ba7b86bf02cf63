"""Which compiles and links make something that the build itself goes on to use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.results.causes import StepKind

_CMAKE = r"@?(?:\S*cmake\"?|\$\(CMAKE_COMMAND\))"
_HARMLESS = re.compile(rf"\s*(?:@?cd |:|{_CMAKE} (?:-E (?!env|chdir|time)|-P \S*cmake_clean)|$)")
_BETWEEN_WORDS = re.compile(r"[\s\"'=;,]+")
_LIBRARY = re.compile(r"\.(?:a|so(?:\.[\w.-]+)?)$")
_INSTALLS = re.compile(r" --install |cmake_install\.cmake| install(?:/\w+)?(?: &&|$)")


def _through_groups(edge: Edge) -> Iterable[str]:
    return edge.prerequisites if edge.kind == StepKind.GROUP else ()


def with_ingredients(graph: Graph, files: Iterable[str]) -> set[Edge]:
    """The steps that make these files, and all that goes into them."""
    return graph.upstream(files, lambda edge: edge.inputs)


def read_by_compilers(graph: Graph) -> list[str]:
    """Precompiled headers, and the objects that come with the interface of a module."""
    compiles = (edge for edge in graph.edges if edge.kind == StepKind.COMPILE)
    return [edge.output for edge in compiles if edge.is_precompiled_header or len(edge.outputs) > 1]


class ProgramUse:
    def __init__(self, graph: Graph, private_folders: Sequence[str]) -> None:
        """A copy within `private_folders` is no use, since nobody else sees it."""
        self.graph = graph
        private = "|".join(map(re.escape, private_folders))
        self._outside_path = re.compile(rf"\S\s+\"?(?!{private})/")
        products = (
            path for edge in graph.edges if edge.kind != StepKind.CUSTOM for path in edge.outputs
        )
        self._by_name = {paths.name(path): path for path in products}

    def by_custom_commands(self) -> list[str]:
        used: list[str] = []
        for edge in self.graph.needed:
            if edge.kind == StepKind.CUSTOM and (line := self._real_work_in(edge.command)):
                used += [*self.graph.real_inputs(edge), *self._named_in(line)]
        return used

    def by_scripts(self) -> list[str]:
        """The programs that are built before a custom step, whose script may run them unnamed."""
        awaited: list[str] = []
        for edge in self.graph.needed:
            if edge.kind == StepKind.CUSTOM and self._real_work_in(edge.command):
                awaited += edge.after
        earlier = self.graph.upstream(awaited, _through_groups)
        links = (edge.output for edge in earlier if edge.kind == StepKind.LINK)
        return [path for path in links if not _LIBRARY.search(path)]

    def handed_on(self) -> set[Edge]:
        """The steps whose outputs a custom target or a link's own commands may copy anywhere."""
        steps = [edge for edge in self.graph.needed if edge.link_commands or edge.always]
        if any(_INSTALLS.search(step.link_commands or step.command) for step in steps):
            return set(self.graph.needed)
        outputs = [
            step.output for step in steps if step.link_commands or self._real_work_in(step.command)
        ]
        return self.graph.upstream(outputs, lambda edge: edge.prerequisites)

    def by_link_commands(self) -> list[str]:
        """By PRE_LINK and POST_BUILD commands."""
        used: list[str] = []
        for edge in self.graph.needed:
            if line := self._real_work_in(edge.link_commands):
                used += [*edge.outputs, *self._named_in(line)]
        return used

    def _real_work_in(self, command: str) -> str:
        """A command line without its parts that only CMake runs."""
        return " ".join(filter(self._is_real_work, command.split("&&")))

    def _is_real_work(self, part: str) -> bool:
        return not _HARMLESS.match(part) or bool(self._outside_path.search(part))

    def _named_in(self, line: str) -> list[str]:
        names = map(paths.name, _BETWEEN_WORDS.split(line))
        return [self._by_name[name] for name in names if name in self._by_name]
