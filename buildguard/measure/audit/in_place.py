"""`audit --build-dir` with no overlay: runs CMake as the user would, and works out what follows."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from functools import cache

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import Stamp, read_text, stamp_of, walk
from buildguard.common.phrases import counted, listed
from buildguard.measure.audit import drift
from buildguard.measure.blame.causes import fold, step_of
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.blame.inquiry import Blamed
from buildguard.measure.blame.roots import Root, changed_command, changed_recipe, root_of
from buildguard.measure.buildsystem.build_folder import CMAKES_OWN_FILES, TOOL_PROGRAMS, BuildFolder
from buildguard.measure.buildsystem.consequences import consequences, passes_on
from buildguard.measure.buildsystem.graph import STEP_KINDS, Edge, Graph
from buildguard.measure.evidence.input_monitor import InputMonitor
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.labs import timestamps
from buildguard.measure.labs.reruns import Reruns
from buildguard.measure.labs.runner import Runner
from buildguard.measure.sandbox import environment, process
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.reports import Basis, Scenario, ScenarioKind

# If the audit is killed, this takes CMake's output, so that CMake can finish what it has begun.
_OUTLIVING = (
    "/bin/sh",
    "-c",
    'said=$("$@" 2>&1); status=$?; printf "%s\\n" "$said"; exit $status',
    "sh",
)
_OVER_A_SECOND = 1.1


@dataclass
class Rerun:
    """What one run of CMake has put out of date."""

    roots: dict[Edge, set[Root]]
    blame: Callable[[Root], Blamed]


def check_idle(folder: BuildFolder) -> None:
    """CMake rewrites Ninja's log and the makefiles, which a running build still needs."""
    ours = _ancestors()
    for process_folder in glob.glob("/proc/[0-9]*"):
        if _is_build_in(folder, process_folder) and paths.name(process_folder) not in ours:
            problem = "a build is running here; try again when it has ended"
            raise BuildguardError(f"{folder.path}: {problem}")


def _is_build_in(folder: BuildFolder, process_folder: str) -> bool:
    try:
        is_here = os.path.samefile(f"{process_folder}/cwd", folder.path)
        return is_here and read_text(f"{process_folder}/comm").strip() in TOOL_PROGRAMS
    except OSError:
        return False


def _ancestors() -> set[str]:
    """A target of the build may well start the audit."""
    found = set()
    number = str(os.getppid())
    while status := read_text(f"/proc/{number}/stat"):
        found.add(number)
        number = status.rpartition(")")[2].split()[1]  # the parent
    return found


def _renews_outputs(edge: Edge, root: Root) -> bool:
    """The guess where nothing may run: a step does, unless it plainly compares first."""
    compares = "_if_different" in edge.command and not edge.link_commands
    if compares and root.kind == CauseKind.SAME_BYTES:
        return False
    return passes_on(edge, root)


def _roots_by_step(old: Graph, graph: Graph, changes: dict[str, Change]) -> dict[Edge, set[Root]]:
    renewed = (path for path, change in changes.items() if change.is_renewal)
    files = {path: root_of(changes[path]) for path in renewed if path in graph.read_files}
    steps = {edge: [root] for edge in graph.needed if (root := _own_root(edge, old, changes))}
    reached = consequences(graph, files, steps, passes=_renews_outputs).possible
    return {edge: reached[edge] for edge in graph.needed if edge in reached and _is_counted(edge)}


def _is_counted(edge: Edge) -> bool:
    return edge.kind in STEP_KINDS and not edge.always


def _own_root(edge: Edge, old: Graph, changes: dict[str, Change]) -> Root | None:
    if edge.kind == StepKind.GROUP or edge.always:
        return None
    before = old.producer.get(edge.output)
    if not before or before.command != edge.command:
        return changed_command(before.command if before else "", edge.command, edge)
    for path in edge.recipes:
        if path in changes:
            return changed_recipe(changes[path], edge)
    for path in edge.outputs:
        if path in changes and not changes[path].after:
            return root_of(changes[path])
    return None


class InPlace:
    def __init__(self, folder: BuildFolder, blame: Blame, runner: Runner) -> None:
        self.folder = folder
        self.blame = blame
        self.layout = blame.layout
        self.progress = runner.progress
        self.reruns = Reruns(folder, runner, environment.users_environment(), _OUTLIVING)
        self.monitor = InputMonitor()
        self.drift: list[str] = []
        self.changed: list[str] = []  # the files that are no longer as the user left them
        self.skipped: list[str] = []
        self._restored: set[str] = set()
        self._left: set[str] = set()

    def measure(self) -> Scenario:
        self._monitor_files(self.folder.graph)
        durations = self.folder.tool.durations()
        before = self._stamps()

        self.progress.say("Running CMake again, in place")
        first = self._rerun()
        scenario = self._scenario(first, durations)
        if drift.doubtful_roots(first.roots, first.blame):
            self.progress.say("Running CMake once more, to see which changes happen every time")
            second = self._rerun()
            drifted = drift.drift_in(first.roots, second.roots, first.blame)
            self.drift = drift.describe(drifted, first.roots, self.layout)
            without_drift = self._scenario(first, durations, left_out=drifted)
            scenario = drift.worse(without_drift, self._scenario(second, durations))

        self.changed = self._changed_since(before)
        self.skipped = list(self._blind_spots(scenario))
        return scenario

    def _monitor_files(self, graph: Graph) -> None:
        builds_code = (StepKind.COMPILE, StepKind.LINK)
        self.monitor.unread.update(edge.output for edge in graph.edges if edge.kind in builds_code)
        # Generated files first, since there is only so much room for text.
        self.monitor.add(filter(self.layout.is_in_build, graph.named_files))
        self.monitor.add(graph.named_files)

    def _blind_spots(self, scenario: Scenario) -> Iterator[str]:
        compiles = (edge for edge in self.folder.graph.needed if edge.kind == StepKind.COMPILE)
        if unbuilt := sum(not os.path.exists(edge.output) for edge in compiles):
            yield f"the headers of {counted(unbuilt, 'source')} that this folder has not built yet"
        if external := [self.layout.show(inner.path) for inner in self.folder.external_builds()]:
            yield f"the steps inside external projects ({listed(external)})"
        if any(step.kind == StepKind.CUSTOM for step in scenario.steps):
            yield (
                "whether a custom command leaves an unchanged output alone,"
                " so the counts are at most these"
            )

    def _rerun(self) -> Rerun:
        old = self.folder.graph
        # A value that counts in seconds must get the chance to change.
        since = time.time() - self.folder.tool.configured_at() / 1e9
        time.sleep(min(max(_OVER_A_SECOND - since, 0), _OVER_A_SECOND))
        try:
            self.reruns.configure()
        finally:
            with process.uninterrupted():
                changes = self.monitor.update()
                self._put_back(changes)
        graph = self.folder.graph
        traces = list(self.reruns.traces)
        self.monitor.add(graph.named_files)
        blame = cache(lambda root: self.blame.of(root, graph, traces))
        return Rerun(_roots_by_step(old, graph, changes), blame)

    def _put_back(self, changes: dict[str, Change]) -> None:
        last_trace = self.reruns.traces[-1:]
        restored = timestamps.put_back_renewals(changes.values(), last_trace, self.blame)
        self.monitor.update()
        self._restored.update(map(paths.real, restored))
        self._left.update(changes.keys() - restored)

    def _scenario(
        self, rerun: Rerun, durations: dict[str, float], left_out: Set[Root] = frozenset()
    ) -> Scenario:
        waste = {}
        for edge, roots in rerun.roots.items():
            if remaining := roots - left_out:
                step = step_of(edge, self.layout, durations.get(edge.output), wasted=True)
                waste[step] = remaining
        causes = fold(waste, rerun.blame, self.layout)
        return Scenario(ScenarioKind.RECONFIGURE, list(waste), causes, basis=Basis.WORKED_OUT)

    def _stamps(self) -> dict[str, Stamp | None]:
        tops = {self.layout.source, self.layout.binary}
        entries = (entry for top in tops for entry in walk(top, self._is_ours))
        return {entry.path: stamp_of(entry.path) for entry in entries}

    def _is_ours(self, folder: str) -> bool:
        if folder.endswith("/CMakeFiles"):
            return False
        if folder == self.layout.binary or self.layout.is_in_build(folder):
            return True
        is_other_build = os.path.isfile(f"{folder}/CMakeCache.txt")
        return not is_other_build

    def _changed_since(self, before: dict[str, Stamp | None]) -> list[str]:
        after = self._stamps()
        known = before.keys() | after.keys()
        differing = (path for path in known if before.get(path) != after.get(path))
        left = self._left | {path for path in differing if paths.real(path) not in self._restored}
        return sorted(self.layout.show(path) for path in left if not self._is_cmakes_own(path))

    def _is_cmakes_own(self, path: str) -> bool:
        return paths.is_within(path, self.layout.binary) and bool(CMAKES_OWN_FILES.search(path))
