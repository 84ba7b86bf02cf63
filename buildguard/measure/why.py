"""Why steps are about to run, and why they just ran, from timestamps and Ninja's log alone."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import cache

from buildguard.measure import process
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.cache import read_text
from buildguard.measure.graph import Edge, Graph
from buildguard.measure.groups import Reason
from buildguard.measure.linted import Linted
from buildguard.measure.ninja import Logged, Ninja
from buildguard.measure.snapshot import mtime_of

Reached = dict[Edge, set[Reason]]


def _spread(graph: Graph, direct: Reached, within: Callable[[Edge], bool] = lambda edge: True) -> Reached:
    readers, reached = graph.readers(()), {edge: set(reasons) for edge, reasons in direct.items()}
    pending = list(reached)
    while pending:
        edge = pending.pop()
        for reader in (reader for output in edge.outputs for reader in readers.get(output, ())):
            if (reader.kind == "group" or within(reader)) and not reached[edge] <= reached.setdefault(reader, set()):
                reached[reader] |= reached[edge]
                pending.append(reader)
    return reached


def _changed_commands(folder: BuildFolder) -> set[str]:
    """Only Ninja can compare a command with its hash. Given a copy of the manifest, it does not stop at CMake."""
    ninja = shutil.which(folder.setting("CMAKE_MAKE_PROGRAM")) or shutil.which("ninja")
    if not ninja or not isinstance(folder.tool, Ninja):
        return set()
    manifest = folder.tool.manifest_in_use()
    logs = (f"{folder.path}/.ninja_log", f"{folder.path}/.ninja_deps")
    with tempfile.TemporaryDirectory(prefix="buildguard-") as scratch:
        for log in filter(os.path.exists, logs):  # even a dry run may repair or delete its logs
            shutil.copyfile(log, f"{scratch}/{os.path.basename(log)}")
        with open(f"{scratch}/copy.ninja", "wb") as file:
            file.write(os.fsencode(f"builddir = {scratch.replace('$', '$$')}\ninclude {manifest}\n"))
        said = process.output_of([ninja, "-f", f"{scratch}/copy.ninja", "-n", "-d", "explain"], folder.path)
    return {folder.tool.absolute[name] for name in re.findall(r"explain: command line changed for (.*)", said)}


def cmake_is_due(folder: BuildFolder) -> list[str]:
    """The files that will make the build run CMake first."""
    stamp = folder.tool.manifest if isinstance(folder.tool, Ninja) else f"{folder.path}/CMakeFiles/cmake.check_cache"
    last = max(mtime_of(stamp) or 0, mtime_of(folder.tool.manifest) or 0)
    return sorted(path for path in folder.graph.configure_inputs if (mtime_of(path) or 0) > last)


def pending(folder: BuildFolder, linted: Linted) -> Reached:
    graph, when = folder.graph, cache(mtime_of)
    logged = {entry.output: entry.mtime for entry in folder.tool.log()} if isinstance(folder.tool, Ninja) else {}
    commands = _changed_commands(folder)
    own = (path for path in graph.read_files if linted.layout.in_model(path) != path or linted.layout.original(path))
    renewed = {path for path in own if (found := linted.finding_about(path)) and found.rule == "always-run-target"}
    direct: Reached = {}
    for edge in graph.needed:
        if edge.kind == "group" or edge.always:
            continue
        reads = [*graph.real_inputs(edge), *edge.headers]
        missing = [path for path in (edge.outputs if edge.kind == "custom" else edge.outputs[:1]) if when(path) is None]
        if missing:
            has_run = edge.kind == "custom" and (edge.output in logged or _has_built_reader(graph, edge))
            reasons = {Reason("missing-output", missing[0]) if has_run else Reason("not-built")}
        else:
            # Ninja remembers when a command ran and left its output alone.
            made = max(when(edge.output) or 0, logged.get(edge.output, 0) if edge.kind == "custom" else 0)
            reasons = {Reason("newer", path) for path in reads if (when(path) or 0) > made}
            reasons |= {
                Reason("missing-output", path) for path in reads if not when(path) and path not in graph.producer
            }
            if edge.output in commands or any((when(path) or 0) > made for path in edge.recipes):
                reasons.add(Reason("changed-command"))
        reasons |= {Reason("always-runs", path) for path in renewed.intersection(reads)}
        if reasons:
            direct[edge] = reasons
    return _spread(graph, direct)


def _has_built_reader(graph: Graph, edge: Edge) -> bool:
    users = (other for other in graph.needed if other.target == edge.target and other.kind != "group")
    return any(mtime_of(path) is not None for other in users for path in other.outputs)


def _last_build(log: list[Logged], stamps_starts: bool) -> tuple[list[Logged], list[Logged]]:
    """The log's entries from before the last build, and from it. Its times start at zero with each build."""
    timed = [entry for entry in log if entry.mtime and not entry.name.endswith(".ninja")]
    if not timed:
        return log, []
    newest = max(timed, key=lambda entry: entry.mtime)
    began = newest.mtime / 1e9 - (newest.start if stamps_starts else newest.end) - 0.05
    cut = len(log)
    while cut and log[cut - 1].mtime and log[cut - 1].name.endswith(".ninja"):
        cut -= 1
    # What was appended in one build ends ever later. A compacted log is in no order, so there the timestamps decide.
    end, seen = cut, set[str]()
    while cut and log[cut - 1].name not in seen and (cut == end or log[cut - 1].end <= log[cut].end):
        cut -= 1
        seen.add(log[cut].name)
    if newest in log[cut:end]:
        first = next(index for index in range(cut, end) if log[index].mtime / 1e9 >= began or not log[index].mtime)
        return log[:first], log[first:end]
    return [e for e in timed if e.mtime / 1e9 < began], [e for e in timed if e.mtime / 1e9 >= began]


def last_build(folder: BuildFolder) -> Reached | None:
    """None where there is no log to tell."""
    if not isinstance(folder.tool, Ninja) or not (log := folder.tool.log()):
        return None
    graph, when = folder.graph, cache(mtime_of)
    before, entries = _last_build(log, not read_text(f"{folder.path}/.ninja_log").startswith("# ninja log v5"))
    earlier = {entry.output: entry for entry in before}
    ran = {graph.producer[e.output]: e for e in entries if graph.is_built(e.output)}
    finished = max((entry.mtime for entry in entries), default=0)
    direct: Reached = {}
    for edge, entry in ran.items():
        old, reasons = earlier.get(entry.output), set[Reason]()
        if edge.always:
            continue
        if edge.kind == "custom" and (missing := [path for path in edge.outputs if when(path) is None]):
            reasons.add(Reason("missing-output", missing[0]))
        elif not old:
            reasons.add(Reason("not-built"))
        else:
            for path in (*graph.real_inputs(edge), *edge.headers):
                producer = graph.producer.get(path)
                is_root = producer not in ran or (producer is not None and producer.always)
                if is_root and old.mtime < (when(path) or 0):
                    # A file renewed again since then may or may not have been the reason.
                    reasons.add(Reason("newer" if (when(path) or 0) <= finished else "changed-since", path))
            if old.command_hash != entry.command_hash:
                reasons.add(Reason("changed-command"))
        direct[edge] = {reason for reason in reasons if reason.kind != "changed-since"} or reasons
    reached = _spread(graph, direct, ran.__contains__)
    return {edge: reasons or {Reason("unknown")} for edge, reasons in reached.items() if edge in ran}
