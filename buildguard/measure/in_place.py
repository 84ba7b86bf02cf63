"""`audit --build-dir`: re-runs CMake in a folder that is already built, and works out what a build would then do."""

from __future__ import annotations

import contextlib
import os
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from buildguard import paths
from buildguard.errors import BuildguardError
from buildguard.measure import environment, process
from buildguard.measure.blame import Blame, difference_of
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.causes import fold, step_of
from buildguard.measure.driver import failure
from buildguard.measure.graph import STEP_KINDS, Edge, Graph
from buildguard.measure.journal import Journal
from buildguard.measure.layout import Layout
from buildguard.measure.locks import locked
from buildguard.measure.progress import Progress
from buildguard.measure.roots import Root, changed_command, changed_recipe, root_of
from buildguard.measure.scratch import remove
from buildguard.measure.snapshot import Change, RealPaths, mtime_of
from buildguard.measure.trace import TRACE_VERSION, Trace, trace_options
from buildguard.measure.undo import trace_in, undo
from buildguard.results import Scenario
from buildguard.wording import counted

# If the audit is killed, CMake runs on, and this marks when it ended.
_MARKED = 'mark=$1; shift; "$@" > "$mark.log" 2>&1; status=$?; : > "$mark"; exit $status'


@dataclass
class Rerun:
    """What one run of CMake changed for the build."""

    graph: Graph
    files: dict[str, Root] = field(default_factory=dict)
    edges: dict[Edge, Root] = field(default_factory=dict)

    @classmethod
    def of(cls, old: Graph, graph: Graph, changes: dict[str, Change]) -> Rerun:
        rerun = cls(graph)
        for path in graph.read_files & changes.keys():
            change = changes[path]
            if change.after and (not change.before or change.after.stamp.mtime > change.before.stamp.mtime):
                rerun.files[path] = root_of(change)
        for edge in graph.needed:
            before = old.producer.get(edge.output)
            recipes = [changes[path] for path in edge.recipes if path in changes]
            if edge.kind == "group" or edge.always:
                continue
            if not before or before.command != edge.command:
                rerun.edges[edge] = changed_command(before.command if before else "", edge.command, edge)
            elif recipes:
                rerun.edges[edge] = changed_recipe(recipes[0], edge)
            elif gone := [changes[path] for path in edge.outputs if path in changes and not changes[path].after]:
                rerun.edges[edge] = root_of(gone[0])
        return rerun


def follows(edge: Edge, root: Root) -> bool:
    """A step that compares before it writes stops a renewal."""
    return not edge.always and not (root.kind == "same-bytes" and "_if_different" in edge.command and not edge.extra)


@contextlib.contextmanager
def recovered(folder: str, progress: Progress) -> Iterator[int]:
    """Holds the folder's lock, after undoing what a killed audit left."""
    with locked(folder) as lock:
        journal = Journal(folder)
        try:
            if journal.load():
                progress.say("Undoing the CMake re-run of an audit that was killed")
                for line in undo(journal, Layout(paths.real(journal.source), journal.source, journal.binary)):
                    progress.say(f"Note: {line}")
            yield lock
        finally:
            with process.uninterrupted():
                if not os.path.exists(f"{journal.folder}/index"):
                    remove(journal.folder)


class InPlace:
    def __init__(self, folder: BuildFolder, blame: Blame, lock: int, timeout: float | None) -> None:
        self.folder, self.blame, self.layout, self.lock, self.timeout = folder, blame, blame.layout, lock, timeout
        self.cmake = folder.setting("CMAKE_COMMAND")
        self.can_trace = environment.cmake_version(self.cmake) >= TRACE_VERSION
        self.journal = Journal(folder.path, folder.source)
        self.real = RealPaths()
        self.graph = folder.graph
        self.traces: list[Trace] = []
        self.skipped: list[str] = []
        self.drift: list[str] = []

    def measure(self, progress: Progress) -> Scenario:
        self.folder.check_targets()
        self.skipped += self.folder.unread_parts()
        compiles = [edge for edge in self.graph.needed if edge.kind == "compile"]
        unbuilt = sum(mtime_of(edge.output) is None for edge in compiles)
        if compiles and unbuilt == len(compiles):
            raise BuildguardError(f"{self.folder.path}: nothing is built yet, so no header dependency is recorded")
        if unbuilt:
            self.skipped.append(f"the headers of {counted(unbuilt, 'source')} that this folder has not built yet")
        durations = self.folder.tool.durations()
        first, last = self._rerun_and_undo(progress)
        reached = last.graph.follow(last.files, last.edges, follows)
        recurring = {*last.files.values(), *last.edges.values()}
        blame = cache(lambda root: self.blame.of(root, last.graph, self.traces[: None if root in recurring else 1]))
        if first is not last:
            for edge, roots in self._settling(first, last).items():
                reached.setdefault(last.graph.producer.get(edge.output, edge), set()).update(roots)
        ran = [edge for edge in last.graph.needed if edge in reached and edge.kind in STEP_KINDS and not edge.always]
        steps = {step_of(edge, self.layout, durations.get(edge.output), True): reached[edge] for edge in ran}
        if any(edge.kind == "custom" and follows(edge, Root("same-bytes")) for edge in ran):
            self.skipped.append("whether a custom command leaves an unchanged output alone; the counts assume not")
        return Scenario("reconfigure", list(steps), fold(steps, blame, self.layout), "worked out")

    def _rerun_and_undo(self, progress: Progress) -> tuple[Rerun, Rerun]:
        graph, journal = self.graph, self.journal
        products = {self.real[edge.output] for edge in graph.edges if edge.kind in ("compile", "link")}
        files = graph.read_files | graph.configure_inputs | graph.producer.keys()
        needed = {self.real[path] for path in files if self.layout.is_in_build(path) or self.layout.original(path)}
        repeated: frozenset[str] = frozenset()
        progress.say("Saving what a re-run of CMake can disturb")
        try:
            journal.save({p for p in needed if "/.git/" not in p} - products, products)
        except OSError as error:
            raise BuildguardError(f"cannot save to {journal.folder}: {error.strerror}; nothing was changed") from None
        try:
            progress.say("Running CMake again")
            self._configure(0)
            changes = journal.changes()
            first = last = self._rerun_of(graph, changes)
            edited = any(not c.same_bytes and not journal.is_in_build(path) for path, c in changes.items())
            if first.edges or edited or any(root.kind != "same-bytes" for root in first.files.values()):
                progress.say("Running CMake once more, to tell drift from waste")
                self._configure(1)
                again = {
                    path: Change(path, changes[path].after, change.after) if path in changes else change
                    for path, change in journal.changes().items()
                    if changes.get(path) is not change
                }
                repeated = frozenset(p for p, change in again.items() if p in changes and not change.same_bytes)
                last = self._rerun_of(first.graph, again)
        finally:
            self.skipped += undo(journal, self.layout, repeated)
        return first, last

    def _rerun_of(self, old: Graph, changes: dict[str, Change]) -> Rerun:
        """With the changes under the names that the graph uses, which may lead through links."""
        graph = self.folder.graph
        names = graph.read_files.union(graph.producer, *(edge.recipes for edge in graph.edges))
        found = {name: changes[self.real[name]] for name in names if self.real[name] in changes}
        return Rerun.of(old, graph, {name: replace(change, path=name) for name, change in found.items()})

    def _configure(self, number: int) -> None:
        binary, journal = self.folder.path, self.journal
        # A value that counts in seconds must get the chance to change.
        last_run = (mtime_of(f"{binary}/CMakeFiles/cmake.check_cache") or 0) / 1e9
        time.sleep(min(max(last_run + 1.1 - time.time(), 0), 1.1))
        trace = trace_in(journal, number)
        command = [self.cmake, *(trace_options(trace.path) if self.can_trace else []), binary]
        command = ["/bin/sh", "-c", _MARKED, "sh", f"{journal.folder}/alive", *command]
        env = environment.users_environment() | {"CCACHE_DISABLE": "1", "PWD": binary}
        what = "CMake fails in this folder"
        try:
            status = process.run(command, binary, env, process.ignore, self.timeout, journal.beat, [self.lock])
        except process.TimedOut:
            status, what = 1, "CMake did not end within the time limit"
        finally:
            with contextlib.suppress(OSError):
                journal.beat()
        if status:
            log = f"{journal.folder}/alive.log"
            with open(log, errors="replace") as lines:
                raise failure(what, [line.rstrip() for line in deque(lines, 25)], log)
        self.traces += [trace] * self.can_trace

    def _settling(self, first: Rerun, last: Rerun) -> dict[Edge, set[Root]]:
        """What only the first re-run changed is drift, unless it is the project's second configure that differs."""
        again = {edge.output for edge in last.edges} | {p for p, r in last.files.items() if r.kind != "same-bytes"}
        files = {path: root for path, root in first.files.items() if root.kind != "same-bytes" and path not in again}
        edges = {edge: root for edge, root in first.edges.items() if edge.output not in again}
        reached = first.graph.follow(files, edges, follows)
        waste, drift = set[Root](), list[str]()
        for root in dict.fromkeys([*files.values(), *edges.values()]):
            finding = self.blame.of(root, first.graph, self.traces[:1]).finding if len(drift) < 20 else None
            if root.kind == "missing-output" or (finding and finding.rule == "read-before-cached"):
                waste.add(root)
            elif len(drift) < 20:
                compiles = sum(root in roots and edge.kind == "compile" for edge, roots in reached.items())
                what = self.layout.show(root.path) if root.path else "a command line"
                shown = self.layout.show_text(" ".join(difference_of(root)))[:200]
                drift.append(f"{what} differs from the last configure ({shown}), for {counted(compiles, 'compile')}")
        self.drift = drift[:5] + ["and more; the environment or the sources have changed"] * (len(drift) > 5)
        return {edge: roots & waste for edge, roots in reached.items() if roots & waste}
