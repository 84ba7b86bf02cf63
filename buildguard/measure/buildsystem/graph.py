"""The build graph, whichever tool runs it. Every path is absolute."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from buildguard.common import paths
from buildguard.results.causes import StepKind

STEP_KINDS = (StepKind.COMPILE, StepKind.LINK, StepKind.CUSTOM, StepKind.CONFIGURE)


@dataclass(slots=True, eq=False)
class Edge:
    kind: StepKind
    target: str
    outputs: list[str]
    inputs: list[str] = field(default_factory=list)  # a compile's source comes first
    headers: Sequence[str] = ()  # what the last run recorded
    after: list[str] = field(default_factory=list)  # built first, but no reason to run again
    stage: str = ""  # under Make: a group whose members are all built before it, or beside it
    # Make keeps flags in files, and compares their timestamps.
    recipes: list[str] = field(default_factory=list)
    byproducts: Sequence[str] = ()  # under Make: those of any command of the target
    command: str = ""
    link_commands: str = ""  # PRE_LINK and POST_BUILD
    always: bool = False  # meant to run on every build
    forces: bool = False  # its readers run after it, even if it left its outputs alone
    restat: bool = False  # its readers run only if it really renewed what they read
    depfile: str = ""  # under Ninja: where each run lists its headers

    @property
    def output(self) -> str:
        return self.outputs[0]

    @property
    def is_precompiled_header(self) -> bool:
        return self.output.endswith((".gch", ".pch"))

    @property
    def is_collation(self) -> bool:
        """CMake's step that turns the module scans of a target into dependencies."""
        return self.kind == StepKind.HELPER and " cmake_ninja_dyndep " in self.command

    def surely_renews(self, path: str) -> bool:
        if not self.restat and path not in self.byproducts:
            return True
        return self.kind in (StepKind.COMPILE, StepKind.LINK) and path == self.output

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.inputs, *self.headers)

    @property
    def prerequisites(self) -> tuple[str, ...]:
        """What is built first, even in an empty folder."""
        return (*self.inputs, *self.after)


class Resolver(dict[str, str]):
    """Makes paths absolute. Headers repeat in every compile, so each is resolved and kept once."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def __missing__(self, name: str) -> str:
        path = self[name] = paths.join(self.folder, name)
        return path

    def each(self, names: Iterable[str]) -> list[str]:
        return list(map(self.__getitem__, names))


@dataclass(eq=False)
class Graph:
    edges: list[Edge] = field(default_factory=list)
    goals: list[str] = field(default_factory=list)  # what the build is asked for
    configure_inputs: set[str] = field(default_factory=set)
    described_by: list[str] = field(default_factory=list)  # the files that this was read from

    @classmethod
    def joined(cls, graphs: Sequence[Graph]) -> Graph:
        if len(graphs) == 1:
            return graphs[0]
        return cls(
            edges=[edge for graph in graphs for edge in graph.edges],
            goals=[goal for graph in graphs for goal in graph.goals],
            configure_inputs={path for graph in graphs for path in graph.configure_inputs},
            described_by=[path for graph in graphs for path in graph.described_by],
        )

    @cached_property
    def producer(self) -> dict[str, Edge]:
        groups_first = sorted(self.edges, key=lambda edge: edge.kind != StepKind.GROUP)
        return {output: edge for edge in groups_first for output in edge.outputs}

    @cached_property
    def needed(self) -> list[Edge]:
        """The edges that a build of the goals would run in an empty folder."""
        found = self.upstream(self.goals, lambda edge: edge.prerequisites)
        return [edge for edge in self.edges if edge in found]

    @cached_property
    def read_files(self) -> set[str]:
        files: set[str] = set()
        for edge in self.edges:
            if edge.kind != StepKind.GROUP:
                files.update(self.real_inputs(edge), edge.headers)
        return files

    @cached_property
    def named_files(self) -> set[str]:
        """Every file whose timestamp can decide whether a step or CMake runs."""
        files = self.read_files | self.configure_inputs
        for edge in self.edges:
            if edge.kind != StepKind.GROUP:
                files.update(edge.outputs, edge.recipes)
        return files

    def is_built(self, path: str) -> bool:
        edge = self.producer.get(path)
        return edge is not None and edge.kind != StepKind.GROUP

    def real_inputs(self, edge: Edge) -> Iterator[str]:
        """An edge's inputs, with each group replaced by its members."""
        pending = edge.inputs[::-1]
        seen: set[Edge] = set()
        while pending:
            path = pending.pop()
            group = self.producer.get(path)
            if not group or group.kind != StepKind.GROUP or not (group.inputs or group.after):
                yield path
            elif group not in seen:
                seen.add(group)
                pending += group.inputs

    def upstream(self, files: Iterable[str], links: Callable[[Edge], Iterable[str]]) -> set[Edge]:
        """The edges that make these files, and in turn the files that `links` gives for each."""
        pending = list(files)
        found: set[Edge] = set()
        while pending:
            edge = self.producer.get(pending.pop())
            if edge and edge not in found:
                found.add(edge)
                pending += links(edge)
        return found

    def readers(self, files: Iterable[str]) -> dict[str, list[Edge]]:
        """Who reads these files and the generated ones. An index of all headers would be huge."""
        wanted = {*files, *self.producer}
        wanted.update(path for edge in self.needed for path in edge.byproducts)
        found: dict[str, list[Edge]] = {}
        for edge in self.needed:
            for path in wanted.intersection((*edge.inputs, *edge.headers, *edge.recipes)):
                found.setdefault(path, []).append(edge)
        return found
