"""Ninja, behind the protocol of a build tool."""

from __future__ import annotations

import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from buildguard.common import paths
from buildguard.common.files import CLOCK_TICK, mtime_of, read_text
from buildguard.measure.buildsystem import old_commands
from buildguard.measure.buildsystem.build_tool import Reason, Reasons, Run
from buildguard.measure.buildsystem.cmake_cache import read_cache
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.measure.buildsystem.ninja_manifest import RESPONSE_MARK, Manifest
from buildguard.measure.buildsystem.ninja_oracle import Guess, Oracle
from buildguard.measure.buildsystem.ninja_records import (
    Logged,
    parse_deps,
    parse_log,
    split_at_last_build,
)
from buildguard.results.causes import CauseKind, StepKind

_CONFIGURATION_MANIFEST = re.compile(r"build-(.+)\.ninja")


class Ninja:
    def __init__(self, folder: str) -> None:
        self.folder, self.absolute = folder, Resolver(folder)
        self.manifest = f"{folder}/build.ninja"
        self._earlier: list[Logged] = []
        self._spelling: dict[str, str] = {}

    def read_graph(self, targets: Sequence[str]) -> Graph:
        manifest = Manifest(self.folder)
        manifest.load(self._manifest_in_use())
        graph = manifest.graph()
        graph.goals = [self.absolute[target] for target in targets] or graph.goals
        deps = f"{self.folder}/.ninja_deps"
        graph.described_by.append(deps)
        if os.path.exists(deps):
            with open(deps, "rb") as file:
                recorded = parse_deps(file.read(), manifest.absolute)
            self._spelling = recorded.spelling
            for edge in graph.edges:
                edge.headers = recorded.by_output.get(edge.output, edge.headers)
        return graph

    @cached_property
    def _configuration(self) -> str | None:
        """Of several, the one that was last compiled. A compacted log is in no order."""
        manifests = map(_CONFIGURATION_MANIFEST.fullmatch, os.listdir(self.folder))
        names = {match[1] for match in manifests if match}
        if not names:
            return None
        objects = [entry for entry in self._log() if entry.name.endswith((".o", ".obj"))]
        objects.sort(key=lambda entry: entry.mtime, reverse=True)
        return next(
            (part for entry in objects for part in entry.name.split("/") if part in names), None
        )

    def _manifest_in_use(self) -> str:
        return f"build-{self._configuration}.ninja" if self._configuration else "build.ninja"

    def _log(self) -> list[Logged]:
        return parse_log(read_text(f"{self.folder}/.ninja_log"), self.absolute)

    def _latest_entries(self) -> dict[str, Logged]:
        return {entry.output: entry for entry in self._log()}

    def _oracle(self) -> Oracle | None:
        own = read_cache(self.folder).get("CMAKE_MAKE_PROGRAM")
        program = (own and shutil.which(own.value)) or shutil.which("ninja")
        return Oracle(program, self.absolute) if program else None

    def configured_at(self) -> int:
        return mtime_of(self.manifest) or 0

    def build_options(self) -> list[str]:
        return ["--config", self._configuration] if self._configuration else []

    def durations(self) -> dict[str, float]:
        return {entry.output: round(entry.end - entry.start, 3) for entry in self._log()}

    def made_at(self, edges: Sequence[Edge]) -> dict[Edge, int]:
        logged = self._latest_entries()
        found = {}
        for edge in edges:
            entry, written = logged.get(edge.output), mtime_of(edge.output)
            if entry and (edge.restat or written is None):
                found[edge] = entry.mtime  # Ninja remembers a run that left the output alone
            elif written is not None:
                found[edge] = min(written, entry.mtime) if entry else written
        return found

    def suspects(self, graph: Graph) -> Reasons:
        oracle = self._oracle()
        explained = oracle.explain(self._manifest_in_use(), graph.goals) if oracle else None
        found = _suspects_of(graph, explained)
        logged = self._latest_entries()
        hashes = {edge: logged[edge.output].command_hash for edge in found if edge.output in logged}
        changed = {
            edge for edge, reasons in found.items() if Reason(CauseKind.CHANGED_COMMAND) in reasons
        }
        if oracle:
            # Ninja compares a command only if it has found no other reason to run it.
            unchecked = [
                edge for edge in hashes if edge not in changed and "\n" not in edge.command
            ]
            answers = oracle.confirmed([Guess(edge.command, hashes[edge]) for edge in unchecked])
            changed.update(
                edge for edge, is_same in zip(unchecked, answers, strict=True) if not is_same
            )
        for edge, reason in self._changed_commands(
            {e: hashes[e] for e in hashes if e in changed}
        ).items():
            found[edge] = found[edge] - {Reason(CauseKind.CHANGED_COMMAND)} | {reason}
        return found

    def _changed_commands(self, old_hashes: Mapping[Edge, str]) -> dict[Edge, Reason]:
        oracle = self._oracle()
        on_one_line = {edge: old for edge, old in old_hashes.items() if "\n" not in edge.command}
        known = (
            old_commands.differences(on_one_line, read_cache(self.folder), oracle.confirmed)
            if oracle
            else {}
        )
        return {
            edge: Reason(CauseKind.CHANGED_COMMAND, difference=known.get(edge, ""))
            for edge in old_hashes
        }

    def last_build(self, graph: Graph) -> Reasons | None:
        log = self._log()
        if not log:
            return None
        stamps_starts = not read_text(f"{self.folder}/.ninja_log").startswith("# ninja log v5")
        before, entries = split_at_last_build(log, stamps_starts)
        earlier = {entry.output: entry for entry in before}
        ran = {
            graph.producer[entry.output]: entry for entry in entries if graph.is_built(entry.output)
        }
        found = _reasons_by_time(graph, ran, earlier)
        old_hashes = {
            edge: earlier[entry.output].command_hash
            for edge, entry in ran.items()
            if entry.output in earlier and earlier[entry.output].command_hash != entry.command_hash
        }
        for edge, reason in self._changed_commands(old_hashes).items():
            found[edge].add(reason)
        return {edge: _surest(reasons) for edge, reasons in found.items()}

    def before_build(self) -> None:
        self._earlier = self._log()

    def saw(self, line: str, when: float) -> None:
        """The log tells more than the output does."""

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        log, earlier = self._log(), self._earlier
        if log[: len(earlier)] == earlier:
            fresh = log[len(earlier) :]
        else:  # Ninja compacted its log to one line an output before it added to it
            fresh = list(Counter(log) - Counter({entry.name: entry for entry in earlier}.values()))
        if not fresh:
            return {}
        began = (mtime_of(f"{self.folder}/.ninja_log") or 0) / 1e9 - log[-1].end
        runs = {}
        for entry in fresh:
            if graph.is_built(entry.output):
                seconds = round(entry.end - entry.start, 3)
                runs[graph.producer[entry.output]] = Run(
                    began + entry.start, began + entry.end + CLOCK_TICK, seconds
                )
        return runs

    def step_name(self, edge: Edge) -> str:
        return edge.command.partition(RESPONSE_MARK)[0]

    def repeat_headers(self, edge: Edge) -> None:
        if not edge.depfile:
            return
        names = (self._spelling.get(path, path) for path in edge.headers)
        listed = " ".join(map(_for_depfile, names))
        output = _for_depfile(paths.relative(edge.output, self.folder))
        with open(edge.depfile, "wb") as file:
            file.write(os.fsencode(f"{output}: {listed}\n"))


def _for_depfile(name: str) -> str:
    return name.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")


def _suspects_of(graph: Graph, explained: Mapping[str, Reason] | None) -> Reasons:
    """The steps that Ninja names, and those behind them, into which it does not look."""
    steps = [edge for edge in graph.needed if edge.kind != StepKind.GROUP]
    if explained is None:
        return {edge: set() for edge in steps}
    named = {
        edge: {explained[path]}
        for edge in steps
        for path in (edge.depfile, *reversed(edge.outputs))
        if path in explained
    }
    outdated = dict.fromkeys([*explained, *(path for edge in named for path in edge.outputs)], True)
    behind = consequences(graph, outdated, passes=lambda edge, label: True)
    return {edge: named.get(edge, set()) for edge in steps if edge in named or edge in behind}


def _reasons_by_time(
    graph: Graph, ran: Mapping[Edge, Logged], earlier: Mapping[str, Logged]
) -> Reasons:
    """Of the last build's steps: the files that were newer than their run before it."""
    when = cache(mtime_of)
    finished = max((entry.mtime for entry in ran.values()), default=0)

    def newer_reads(edge: Edge, since: int) -> set[Reason]:
        reasons = set()
        for path in (*graph.real_inputs(edge), *edge.headers):
            producer, changed_at = graph.producer.get(path), when(path) or 0
            follows_step = producer is not None and producer in ran and not producer.always
            if changed_at > since and not follows_step:
                # A file renewed again since then may or may not have been the reason.
                reasons.add(
                    Reason(
                        CauseKind.NEWER if changed_at <= finished else CauseKind.CHANGED_SINCE, path
                    )
                )
        return reasons

    found: Reasons = {}
    for edge, entry in ran.items():
        missing = [
            path for path in edge.outputs if edge.kind == StepKind.CUSTOM and when(path) is None
        ]
        if edge.always:
            found[edge] = set()
        elif missing:
            found[edge] = {Reason(CauseKind.MISSING_OUTPUT, missing[0])}
        elif entry.output in earlier:
            found[edge] = newer_reads(edge, earlier[entry.output].mtime)
        else:
            found[edge] = {Reason(CauseKind.NOT_BUILT)}
    return found


def _surest(reasons: set[Reason]) -> set[Reason]:
    return {reason for reason in reasons if reason.kind != CauseKind.CHANGED_SINCE} or reasons
