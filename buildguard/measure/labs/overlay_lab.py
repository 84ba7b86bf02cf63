"""The lab of `audit --build-dir`: the user's own build, on an overlay."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from buildguard.common import git
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import counted, listed
from buildguard.common.progress import Progress
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.input_monitor import InputMonitor
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.labs import timestamps
from buildguard.measure.labs.covered_folders import folders_at_risk, folders_to_cover
from buildguard.measure.labs.kept_outputs import KeptOutputs
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.reruns import Reruns
from buildguard.measure.labs.runner import DOES_NOT_BUILD, BuildFailed, Runner, build_commands
from buildguard.measure.labs.spared_build import Policy, SparedBuild, Treatment
from buildguard.measure.labs.step_shell import StepShell
from buildguard.measure.labs.tracer import Tracer
from buildguard.measure.sandbox import environment, process, scratch_git
from buildguard.measure.sandbox.namespace import Namespace
from buildguard.measure.sandbox.overlay import Overlay
from buildguard.measure.sandbox.scratch import remove
from buildguard.results.causes import StepKind


def _suspicion(log: str) -> str:
    if "cross-device link" in log:
        return "a folder cannot be renamed on an overlay (try --no-overlay)"
    if "too large for defined data type" in log:
        return "another owner's files cannot be written on an overlay (try --no-overlay)"
    return ""


class OverlayLab(Lab):
    def __init__(
        self,
        folder: BuildFolder,
        blame: Blame,
        options: BuildOptions,
        namespace: Namespace,
        progress: Progress,
    ) -> None:
        """Raises NoOverlay before anything has run."""
        layout = blame.layout
        env = environment.private_environment(namespace.folder, options.jobs)
        super().__init__(layout, env, Tracer(namespace.folder, wanted=options.trace), progress)
        self.blame = blame
        self.namespace = namespace
        self.folders = folder.with_external_builds()
        needed = folders_to_cover(layout.source, layout.binary, self.graph)
        self.overlay = Overlay(needed, folders_at_risk(self.folders, needed), namespace.folder)
        self.overlay.check_writable([f"{folder.path}/CMakeFiles", f"{layout.top}/.git/objects"])
        self.shell = StepShell(namespace.shell_folder)
        self.monitor = InputMonitor(self.overlay.original_of)
        self.outputs = KeptOutputs(self.overlay, self.monitor)
        self.policy = Policy([*self.overlay.folders, layout.source, layout.binary])
        self.runner = Runner(namespace.folder, progress, options.timeout, _suspicion, self.tracer)
        self.reruns = Reruns(folder, self.runner, self.env, namespace.as_user)
        # Files that no overlay covers: those that we leave changed, and the last configure's work.
        self.changed_outside: set[str] = set()
        self._configured_outside: list[Change] = []
        self._durations: dict[str, float] = {}
        for each in self.folders:
            self._durations |= each.tool.durations()
        self._spared: set[str] = set()
        self._compared_stale_objects = False
        self._unedited: dict[str, bytes] = {}
        self._first_graph = self.graph
        self._configured_at = min(folder.tool.configured_at() / 1e9, time.time())

    @property
    def traces(self) -> list[Trace]:
        return self.reruns.traces

    @property
    def called_git(self) -> bool:
        return environment.has_called_git(self.namespace.folder)

    def commit_problem(self) -> str:
        if problem := self._repository_problem():
            return problem
        outside = self._uncovered(self.graph.read_files)
        if not self.traces:
            return ""
        traced = self.blame.traced(self.traces[-1])
        if written := sorted(filter(traced.done_to, outside)):
            return (
                f"CMake writes {listed(written)} past the overlay, "
                "where a made-up commit must not get"
            )
        return ""

    def _uncovered(self, files: Iterable[str]) -> Iterator[str]:
        return (path for path in files if not self.monitor.has_original(path))

    def _repository_problem(self) -> str:
        top = git.top_of(self.layout.root)
        if not top:
            return "the project is in no git repository"
        try:
            git.run(top, "rev-parse", "--git-dir")
        except git.GitError as error:
            return str(error)
        return ""

    def is_as_found(self, path: str) -> bool:
        return self.monitor.is_as_found(path)

    def change(self, texts: Mapping[str, bytes]) -> None:
        """As the user would, and so before `catch_up`."""
        for path, data in texts.items():
            self._check_covered(path)
            self._save(path, data)

    def _check_covered(self, path: str) -> None:
        if not self.overlay.original_of(path):
            raise BuildguardError(f"{path}: lies outside the folders that the overlay covers")

    def edit(self, original: str, data: bytes) -> None:
        self._check_covered(original)
        with open(original, "rb") as file:
            self._unedited.setdefault(original, file.read())
        self._save(original, data)
        self.policy.edited.add(self.layout.measured(original))

    def is_private(self, path: str) -> bool:
        return self.overlay.original_of(path) is not None

    def insist_on(self, steps: Collection[Edge]) -> None:
        self.policy.insisted.update(edge.output for edge in steps)

    def round(self, configure: bool = False, *, trace_all: bool = False) -> Round:
        measured = super().round(configure, trace_all=trace_all)
        self._put_back_outside()
        return measured

    def finish(self) -> None:
        """Also after a failure."""
        with process.uninterrupted():
            self._put_back_outside()
        # The rewrites in a report must fit the user's files.
        for path, data in self._unedited.items():
            self._save(path, data)

    def _put_back_outside(self) -> None:
        changes = self._configured_outside
        self._configured_outside = []
        restored = timestamps.put_back_renewals(changes, self.traces[-1:], self.blame)
        if restored:
            self.monitor.update()
        self.changed_outside -= restored

    def _save(self, path: str, data: bytes) -> None:
        with open(path, "wb") as file:
            file.write(data)

    def compare_objects(self, wanted: bool) -> None:
        self.policy.compares_objects = wanted

    @property
    def compared_stale_objects(self) -> bool:
        return self._compared_stale_objects

    def catch_up(self, *, configure: bool = False) -> Round:
        """Does what the user's next build would do, so that no scenario is charged with it."""
        if not self._repository_problem():
            scratch_git.refresh(git.top_of(self.layout.root) or self.layout.root)
        self._changes()
        if configure or outdated.configure_triggers(self.folders[0]):
            self.progress.say("Running CMake on the overlay, as the next build would")
            self.configure()
        pending = [edge for folder in self.folders for edge in outdated.own_reasons(folder)]
        self.policy.pending = {edge.output for edge in pending}
        if compiles := sum(edge.kind == StepKind.COMPILE for edge in pending):
            self.progress.say(
                f"Catching up with {counted(compiles, 'pending compile')} on the overlay"
            )
        try:
            return self._catch_up_build()
        finally:
            self.policy.pending = None

    def _catch_up_build(self) -> Round:
        try:
            return self.round()
        except BuildFailed as failure:
            if not self._spared:
                raise
            failure.drop_log()
        self.progress.say(
            "The build fails with spared steps, so it starts again and runs all that have changed"
        )
        self.policy.runs_every_change = True
        self.outputs.never_leave_empty(self.graph.producer)
        for path in self._spared:
            remove(path)
        return self.round()

    def _configure(self) -> None:
        try:
            self.reruns.configure()
        finally:
            outside = self._uncovered(self.monitor.stamps)
            self._configured_outside = list(filter(None, map(self.monitor.change_of, outside)))
        self._configured_at = time.time()

    def _build(
        self, env: dict[str, str], configured: dict[str, Change], on_line: Callable[[str], None]
    ) -> None:
        folder = self.folders[0]
        old_graph = self.last.graph if self.last else self._first_graph
        build = SparedBuild(self.folders, old_graph, configured, self.policy, self.outputs)
        options = [folder.path, *folder.tool.build_options()]
        jobs = self.env["CMAKE_BUILD_PARALLEL_LEVEL"]
        commands = build_commands(folder.cmake, self.reruns.version, options, folder.targets, jobs)
        try:
            with self.shell.asking(build.answer):
                for command in commands:
                    as_user = [*self.namespace.as_user, *command]
                    self.runner.run(DOES_NOT_BUILD, as_user, folder.path, self.env | env, on_line)
        finally:
            self._spared = {
                path for path, how in build.treatments.items() if how is not Treatment.RUN
            }
        self._compared_stale_objects = build.compared_stale_objects

    def _times(self) -> dict[str, int]:
        return {path: stamp.mtime for path, stamp in self.monitor.stamps.items() if stamp}

    def _changes(self) -> dict[str, Change]:
        self.folders = self.folders[0].with_external_builds()
        self.monitor.add(self.graph.named_files)
        self.monitor.add([f"{self.layout.binary}/CMakeFiles/cmake.check_cache"])
        changes = self.monitor.update()
        self.changed_outside.update(self._uncovered(changes))
        return changes

    def _corrected(self, runs: dict[Edge, Run]) -> dict[Edge, Run]:
        users_work = self._steps_behind_users_changes(self.graph)
        return {
            edge: self._timed(edge, run) for edge, run in runs.items() if edge not in users_work
        }

    def _steps_behind_users_changes(self, graph: Graph) -> set[Edge]:
        changed = self.monitor.changed_by_user
        if not changed:
            return set()
        return set(consequences(graph, dict.fromkeys(changed, True)).possible)

    def _timed(self, edge: Edge, run: Run) -> Run:
        if edge.output in self._spared:
            return run._replace(seconds=self._durations.get(edge.output))
        return run
