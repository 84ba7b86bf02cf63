"""The edit scenario's trivial change, and the choice of a file for it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable

from buildguard.common import paths
from buildguard.measure.buildsystem.graph import Graph
from buildguard.results.causes import StepKind

_COMMENTS = {
    "/* edited */": ".c .cc .cpp .cxx .c++ .cu .hip .m .mm .s .ispc .cl .cppm .ixx .h .hh .hpp .hxx .h++ .cuh .inl "
    ".ipp .tcc .tpp .proto .glsl .hlsl .td",
    "// edited": ".fbs .swift .rs .java .js",
    "! edited": ".f .for .f90 .f95 .f03 .f08",
    "# edited": ".cmake .py .sh .pl .rb .yaml .yml .toml",
    "-- edited": ".lua",
}


def edited(path: str, data: bytes) -> bytes:
    """With a comment added; where the language is not known, with the same bytes, which any reader can take."""
    name = path.removesuffix(".in")
    suffix = ".cmake" if paths.name(name) == "CMakeLists.txt" else paths.suffix(name)
    comment = next(
        (text for text, suffixes in _COMMENTS.items() if suffix in suffixes.split()), None
    )
    if not comment or b"\0" in data:
        return data
    return data + b"\n" * (not data.endswith(b"\n")) + comment.encode() + b"\n"


def ordinary_source(graph: Graph, source: str, is_as_found: Callable[[str], bool]) -> str | None:
    """A source of middle size that the project does not generate, and that as little as possible depends on."""
    compiles = [edge for edge in graph.needed if edge.kind == StepKind.COMPILE]
    uses = Counter(
        path
        for edge in graph.needed
        if edge.kind != StepKind.GROUP
        for path in {*edge.inputs[:1], *edge.headers}
    )
    tools = graph.upstream(
        (path for edge in graph.needed if edge.kind == StepKind.CUSTOM for path in edge.inputs),
        lambda edge: edge.inputs,
    )
    found: dict[str, tuple[bool, bool, bool]] = {}
    for edge in compiles:
        first = graph.producer.get(edge.inputs[0]) if edge.inputs else None
        # A scan stands between a Fortran source and its compile, and a unity source includes the real ones.
        for path in (
            *(first.inputs[:1] if first and first.kind == StepKind.HELPER else edge.inputs[:1]),
            *edge.headers,
        ):
            is_source = path in edge.inputs or paths.suffix(path) in paths.SOURCE_SUFFIXES
            if is_source and is_as_found(path):
                if (
                    paths.is_within(path, source)
                    and not graph.is_built(path)
                    and path not in graph.configure_inputs
                ):
                    found[path] = (edited(path, b"") == b"", edge in tools, uses[path] > 1)
    best = min(found.values(), default=None)
    ranked = sorted(
        (path for path in found if found[path] == best),
        key=lambda path: (os.path.getsize(path), path),
    )
    return ranked[len(ranked) // 2] if ranked else None
