"""The edit scenario's trivial change, and the choice of a file for it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.results.causes import StepKind

_COMMENTS = {
    "/* edited */": (
        ".c .cc .cpp .cxx .c++ .cu .hip .m .mm .s .ispc .cl .cppm .ixx"
        " .h .hh .hpp .hxx .h++ .cuh .inl .ipp .tcc .tpp .proto .glsl .hlsl .td"
    ),
    "// edited": ".fbs .swift .rs .java .js",
    "! edited": ".f .for .f90 .f95 .f03 .f08",
    "# edited": ".cmake .py .sh .pl .rb .yaml .yml .toml",
    "-- edited": ".lua",
}
_COMMENT_BY_SUFFIX = {
    suffix: comment for comment, suffixes in _COMMENTS.items() for suffix in suffixes.split()
}


class _Drawbacks(NamedTuple):
    """Of a source as the one to edit; the gravest first."""

    takes_no_comment: bool
    is_part_of_tool: bool
    is_shared: bool


def edited(path: str, data: bytes) -> bytes:
    """With a comment added; in an unknown language the same bytes, which any reader can take."""
    comment = _comment_for(path)
    if not comment or b"\0" in data:
        return data
    if not data.endswith(b"\n"):
        data += b"\n"
    return data + comment.encode() + b"\n"


def _comment_for(path: str) -> str | None:
    name = path.removesuffix(".in")
    suffix = ".cmake" if paths.name(name) == "CMakeLists.txt" else paths.suffix(name)
    return _COMMENT_BY_SUFFIX.get(suffix)


def ordinary_source(graph: Graph, source: str, is_as_found: Callable[[str], bool]) -> str | None:
    """A source of middle size that the project does not generate, and that little depends on."""

    def is_users_source(path: str) -> bool:
        if not is_as_found(path) or not paths.is_within(path, source):
            return False
        return not graph.is_built(path) and path not in graph.configure_inputs

    drawbacks = _drawbacks_by_source(graph, is_users_source)
    if not drawbacks:
        return None
    least = min(drawbacks.values())
    best = [path for path in drawbacks if drawbacks[path] == least]
    best.sort(key=lambda path: (os.path.getsize(path), path))
    return best[len(best) // 2]


def _drawbacks_by_source(graph: Graph, is_wanted: Callable[[str], bool]) -> dict[str, _Drawbacks]:
    uses = _count_uses(graph)
    tool_steps = _steps_behind_custom_commands(graph)
    found = {}
    for edge in graph.needed:
        if edge.kind != StepKind.COMPILE:
            continue
        for path in filter(is_wanted, _sources_of(edge, graph)):
            found[path] = _Drawbacks(
                takes_no_comment=not _comment_for(path),
                is_part_of_tool=edge in tool_steps,
                is_shared=uses[path] > 1,
            )
    return found


def _count_uses(graph: Graph) -> Counter[str]:
    uses = Counter[str]()
    for edge in graph.needed:
        if edge.kind != StepKind.GROUP:
            uses.update({*edge.inputs[:1], *edge.headers})
    return uses


def _steps_behind_custom_commands(graph: Graph) -> set[Edge]:
    custom = (edge for edge in graph.needed if edge.kind == StepKind.CUSTOM)
    inputs = [path for edge in custom for path in edge.inputs]
    return graph.upstream(inputs, lambda edge: edge.inputs)


def _sources_of(edge: Edge, graph: Graph) -> Iterator[str]:
    direct = edge.inputs[:1]
    producer = graph.producer.get(direct[0]) if direct else None
    if producer and producer.kind == StepKind.HELPER:
        direct = producer.inputs[:1]  # a scan stands between a Fortran source and its compile
    for path in (*direct, *edge.headers):  # a unity source includes the real ones
        if path in edge.inputs or paths.suffix(path) in paths.SOURCE_SUFFIXES:
            yield path
