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
from buildguard.measure.buildsystem import ninja_old_commands
from buildguard.measure.buildsystem.build_tool import Reason, Reasons, Run, Span
from buildguard.measure.buildsystem.cmake_cache import read_cache
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.measure.buildsystem.ninja_graph import graph_of
from buildguard.measure.buildsystem.ninja_manifest import RESPONSE_MARK, Manifest
from buildguard.measure.buildsystem.ninja_oracle import Guess, Oracle
from buildguard.measure.buildsystem.ninja_records import (
    Logged,
    SplitLog,
    parse_deps,
    parse_log,
    split_at_last_build,
)
from buildguard.results.causes import CauseKind, StepKind

STEP_CONDITION = "[ -e build.ninja ]"
_CONFIGURATION_MANIFEST = re.compile(r"build-(.+)\.ninja")
_CHANGED_COMMAND = Reason(CauseKind.CHANGED_COMMAND)


def is_installed() -> bool:
    return shutil.which("ninja") is not None


class Ninja:
    plans_ahead = True

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.absolute = Resolver(folder)
        self.manifest = f"{folder}/build.ninja"
        self._log_file = f"{folder}/.ninja_log"
        self._log_before_build: list[Logged] = []
        self._spelling: dict[str, str] = {}

    def read_graph(self, targets: Sequence[str]) -> Graph:
        manifest = Manifest(self.folder)
        manifest.load(self._manifest_in_use())
        graph = graph_of(manifest)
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
        for entry in objects:
            for part in entry.name.split("/"):
                if part in names:
                    return part
        return None

    def _manifest_in_use(self) -> str:
        return f"build-{self._configuration}.ninja" if self._configuration else "build.ninja"

    def _log(self) -> list[Logged]:
        return parse_log(read_text(self._log_file), self.absolute)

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
        return {entry.output: entry.seconds for entry in self._log()}

    def made_at(self, edges: Sequence[Edge]) -> dict[Edge, int]:
        logged = self._latest_entries()
        found = {}
        for edge in edges:
            entry = logged.get(edge.output)
            written = mtime_of(edge.output)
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
        changed = {edge for edge in hashes if _CHANGED_COMMAND in found[edge]}
        if oracle:
            # Ninja compares a command only if it has found no other reason to run it.
            unchecked = {edge: old for edge, old in hashes.items() if edge not in changed}
            changed |= _with_new_commands(unchecked, oracle)
        old_hashes = {edge: old for edge, old in hashes.items() if edge in changed}
        for edge, reason in self._changed_commands(old_hashes).items():
            found[edge].discard(_CHANGED_COMMAND)
            found[edge].add(reason)
        return found

    def _changed_commands(self, old_hashes: Mapping[Edge, str]) -> dict[Edge, Reason]:
        known: dict[Edge, str] = {}
        if oracle := self._oracle():
            settings = read_cache(self.folder)
            known = ninja_old_commands.differences(
                _on_one_line(old_hashes), settings, oracle.confirmed
            )
        return {
            edge: Reason(CauseKind.CHANGED_COMMAND, difference=known.get(edge, ""))
            for edge in old_hashes
        }

    def _stamps_starts(self) -> bool:
        return not read_text(self._log_file).startswith("# ninja log v5")

    def last_build_span(self) -> Span | None:
        stamps_starts = self._stamps_starts()
        entries = split_at_last_build(self._log(), stamps_starts).last_build
        if not entries:
            return None
        newest = max(entries, key=lambda entry: entry.mtime)
        into_build = newest.start if stamps_starts else newest.end
        began = newest.mtime - round(into_build * 1e9)
        length = max(entry.end for entry in entries) + CLOCK_TICK
        return Span(began, began + round(length * 1e9))

    def last_build(self, graph: Graph, during: Span | None = None) -> Reasons | None:
        log = self._log()
        if not log:
            return None
        split = (
            _split_at(during, log) if during else split_at_last_build(log, self._stamps_starts())
        )
        earlier = {entry.output: entry for entry in split.earlier}
        ran = _by_step(graph, split.last_build)
        found = _reasons_by_time(graph, ran, earlier)
        old_hashes = {}
        for edge, entry in ran.items():
            old = earlier.get(entry.output)
            if old and old.command_hash != entry.command_hash:
                old_hashes[edge] = old.command_hash
        for edge, reason in self._changed_commands(old_hashes).items():
            found[edge].add(reason)
        return {edge: _surest(reasons) for edge, reasons in found.items()}

    def before_build(self) -> None:
        self._log_before_build = self._log()

    def saw(self, line: str, when: float) -> None:
        """The log tells more than the output does."""

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        log = self._log()
        added = _added_entries(self._log_before_build, log)
        if not added:
            return {}
        began = (mtime_of(self._log_file) or 0) / 1e9 - log[-1].end
        return {
            edge: Run(began + entry.start, began + entry.end + CLOCK_TICK, entry.seconds)
            for edge, entry in _by_step(graph, added).items()
        }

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


def _by_step(graph: Graph, log: Sequence[Logged]) -> dict[Edge, Logged]:
    return {graph.producer[entry.output]: entry for entry in log if graph.is_built(entry.output)}


def _split_at(span: Span, log: list[Logged]) -> SplitLog:
    return SplitLog(
        earlier=[entry for entry in log if entry.mtime < span.began],
        last_build=[entry for entry in log if span.began <= entry.mtime <= span.ended],
    )


def _added_entries(old_log: list[Logged], log: list[Logged]) -> list[Logged]:
    if log[: len(old_log)] == old_log:
        return log[len(old_log) :]
    # Ninja compacted its log to one line an output before it added to it.
    compacted = {entry.name: entry for entry in old_log}
    return list(Counter(log) - Counter(compacted.values()))


def _on_one_line(hashes: Mapping[Edge, str]) -> dict[Edge, str]:
    """The oracle takes no other commands."""
    return {edge: old for edge, old in hashes.items() if "\n" not in edge.command}


def _with_new_commands(logged_hashes: Mapping[Edge, str], oracle: Oracle) -> set[Edge]:
    hashes = _on_one_line(logged_hashes)
    answers = oracle.confirmed([Guess(edge.command, old) for edge, old in hashes.items()])
    return {edge for edge, is_same in zip(hashes, answers, strict=True) if not is_same}


def _suspects_of(graph: Graph, explained: Mapping[str, Reason] | None) -> Reasons:
    """The steps that Ninja names, and those behind them, into which it does not look."""
    steps = [edge for edge in graph.needed if edge.kind != StepKind.GROUP]
    if explained is None:
        return {edge: set() for edge in steps}
    named = _named_steps(steps, explained)
    outputs = [path for edge in named for path in edge.outputs]
    outdated = dict.fromkeys([*explained, *outputs], True)
    behind = consequences(graph, outdated, passes=lambda edge, label: True)
    return {edge: named.get(edge, set()) for edge in steps if edge in named or edge in behind}


def _named_steps(steps: Sequence[Edge], explained: Mapping[str, Reason]) -> Reasons:
    """Each with the reason for the first of its files that has one."""
    named = {}
    for edge in steps:
        for path in (*edge.outputs, edge.depfile):
            if path in explained:
                named[edge] = {explained[path]}
                break
    return named


def _reasons_by_time(
    graph: Graph, ran: Mapping[Edge, Logged], earlier: Mapping[str, Logged]
) -> Reasons:
    """Of the last build's steps: the files that were newer than their run before it."""
    when = cache(mtime_of)
    finished = max((entry.mtime for entry in ran.values()), default=0)

    def newer_reads(edge: Edge, since: int) -> set[Reason]:
        reasons = set()
        for path in (*graph.real_inputs(edge), *edge.headers):
            producer = graph.producer.get(path)
            follows_step = producer is not None and producer in ran and not producer.always
            changed_at = when(path) or 0
            if changed_at > since and not follows_step:
                # A file renewed again since then may or may not have been the reason.
                kind = CauseKind.NEWER if changed_at <= finished else CauseKind.CHANGED_SINCE
                reasons.add(Reason(kind, path))
        return reasons

    def reasons_of(edge: Edge, entry: Logged) -> set[Reason]:
        if edge.always:
            return set()
        if edge.kind == StepKind.CUSTOM:
            for path in edge.outputs:
                if when(path) is None:
                    return {Reason(CauseKind.MISSING_OUTPUT, path)}
        if entry.output in earlier:
            return newer_reads(edge, earlier[entry.output].mtime)
        return {Reason(CauseKind.NOT_BUILT)}

    return {edge: reasons_of(edge, entry) for edge, entry in ran.items()}


def _surest(reasons: set[Reason]) -> set[Reason]:
    return {reason for reason in reasons if reason.kind != CauseKind.CHANGED_SINCE} or reasons
