"""The one account of what is out of date in a build folder.

The build tool says which steps are in question. Timestamps add every input that is newer, where
the tool stops at the first, and `consequences` follows those steps through the graph."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import NamedTuple

from buildguard.common.files import mtime_of, read_text
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Reason, Reasons
from buildguard.measure.buildsystem.consequences import Consequences, consequences
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.sandbox import process
from buildguard.results.causes import CauseKind, StepKind

Clock = Callable[[str], int | None]
_GLOB_CHECK = re.compile(r'^file\(GLOB.* "(.*)"\)\n(?s:.*?)^if\(NOT "\$\{NEW_GLOB\}".*\n', re.M)


class NextBuild(NamedTuple):
    folders: list[BuildFolder]  # the one asked about, and the external builds that it enters
    steps: Consequences[Reason]

    def enters(self, folder: BuildFolder) -> bool:
        return any(folder.path == each.path for each in self.folders)


def next_build(folder: BuildFolder, renewed_by_builds: Collection[str] = ()) -> NextBuild:
    """What it runs, unless it runs CMake first.

    `renewed_by_builds` are files that a step writes on every build without declaring them."""
    found = NextBuild([folder], _pending_in(folder, renewed_by_builds))
    for inner in folder.entered_builds(lambda step: step.always or step in found.steps):
        found.folders.append(inner)
        found.steps.update(_pending_in(inner, renewed_by_builds))
    return found


def left_outdated(folders: Iterable[BuildFolder]) -> Consequences[Reason]:
    """What would have to run in external builds that no step enters."""
    found = Consequences[Reason]()
    for folder in folders:
        found.update(consequences(folder.graph, steps=own_reasons(folder)))
    return found


def own_work(folder: BuildFolder) -> list[Edge]:
    """The steps that are sure to run, not counting what follows a step that runs on every build."""
    return list(consequences(folder.graph, steps=own_reasons(folder)).certain)


def configure_triggers(folder: BuildFolder) -> list[str]:
    """The files, and the patterns of globs, that will make the next build run CMake first."""
    configured_at = folder.tool.configured_at()
    times = {path: mtime_of(path) for path in folder.graph.configure_inputs}
    files = [path for path, when in times.items() if when is None or when > configured_at]
    return sorted(files) + _changed_globs(folder)


def _changed_globs(folder: BuildFolder) -> list[str]:
    """CMake's own check, which prints each pattern here instead of touching a file."""
    checks = _GLOB_CHECK.finditer(read_text(f"{folder.path}/CMakeFiles/VerifyGlobs.cmake"))
    script = "".join(f'{check[0]}message("changed: {check[1]}")\nendif()\n' for check in checks)
    if not script:
        return []
    with tempfile.NamedTemporaryFile(
        "w", suffix=".cmake", encoding="utf-8", errors="surrogateescape"
    ) as file:
        file.write(f"cmake_policy(SET CMP0009 NEW)\n{script}")
        file.flush()
        said = process.output_of([folder.cmake, "-P", file.name])
    return re.findall("^changed: (.*)", said, re.M)


def _pending_in(folder: BuildFolder, renewed_by_builds: Collection[str]) -> Consequences[Reason]:
    graph = folder.graph
    forced: dict[str, Reason] = {}
    doubtful = {path: Reason(CauseKind.ALWAYS_RUNS, path) for path in renewed_by_builds}
    for edge in graph.needed:
        if edge.always:
            renewed = forced if edge.forces else doubtful
            for path in (*edge.outputs, *edge.byproducts):
                renewed[path] = Reason(CauseKind.ALWAYS_RUNS, path)
    return consequences(graph, forced, own_reasons(folder), doubtful=doubtful)


def own_reasons(folder: BuildFolder) -> Reasons:
    """The steps that are out of date whatever else runs."""
    graph = folder.graph
    when = cache(mtime_of)
    suspects = folder.tool.suspects(graph)
    made_at = folder.tool.made_at(list(suspects))
    built_targets = {
        edge.target for edge in graph.needed if edge.kind != StepKind.GROUP and when(edge.output)
    }
    found: Reasons = {}
    for edge, tools_reasons in suspects.items():
        if edge.always:
            continue
        has_run = edge in made_at or edge.target in built_targets
        if missing := _missing_output(edge, has_run, when):
            found[edge] = {missing}
        elif reads := _changed_reads(graph, edge, made_at[edge], when):
            others = {reason for reason in tools_reasons if reason.kind != CauseKind.NEWER}
            found[edge] = reads | others
        elif tools_reasons:
            found[edge] = tools_reasons
    return found


def _missing_output(edge: Edge, has_run: bool, when: Clock) -> Reason | None:
    is_custom = edge.kind == StepKind.CUSTOM
    outputs = edge.outputs if is_custom else edge.outputs[:1]
    missing = [path for path in outputs if when(path) is None]
    if not missing:
        return None
    if is_custom and has_run:
        return Reason(CauseKind.MISSING_OUTPUT, missing[0])
    return Reason(CauseKind.NOT_BUILT)


def _changed_reads(graph: Graph, edge: Edge, made_at: int, when: Clock) -> set[Reason]:
    reasons = set()
    for path in (*graph.real_inputs(edge), *edge.headers):
        changed_at = when(path)
        if changed_at is None and not graph.is_built(path):
            reasons.add(Reason(CauseKind.MISSING_OUTPUT, path))
        elif changed_at is not None and changed_at > made_at:
            reasons.add(Reason(CauseKind.NEWER, path))
    return reasons
