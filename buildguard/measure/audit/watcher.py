"""Notices build inputs that get a new timestamp and keep their bytes.

Stat and hash decide; events only wake the watcher.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import Stamp, mtime_of, stamp_of
from buildguard.common.progress import Progress
from buildguard.measure.blame.lines_that_ran import LinesThatRan
from buildguard.measure.blame.pending_causes import CauseFinder
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.measure.evidence.snapshot import State, state_of
from buildguard.results.causes import Cause, CauseKind

# In seconds.
_QUIET = 0.15  # ends a burst of events
_LONGEST_BURST = 0.5
_POLL = 0.5
_SHORTEST_REST, _LONGEST_REST = 2, 60  # between scans that no event asked for

_IDLE_SHARE = 0.002  # of a core, for those scans
_MOST_READERS = 50


class _Edit(NamedTuple):
    digest: bytes
    mtime: int


@dataclass(slots=True)
class _File:
    stamp: Stamp | None
    built: bytes  # the digest of what the build last read
    edit: _Edit | None = None  # a real change that no build is known to have read

    @classmethod
    def as_found(cls, path: str) -> _File:
        state = state_of(path)
        return cls(state.stamp, state.digest) if state else cls(None, b"")

    def take(self, state: State, made: list[int]) -> bool:
        """Whether the new state is a needless renewal. `made` are the times of its readers."""
        old = self.stamp
        self.stamp = state.stamp
        # Outputs later than this very change have read its bytes, not the edit's.
        if old and self.edit and any(self.edit.mtime < when <= state.stamp.mtime for when in made):
            self.built = self.edit.digest
            self.edit = None
        if state.digest != self.built:
            if not self.edit or self.edit.digest != state.digest:
                self.edit = _Edit(state.digest, state.stamp.mtime)
            return False
        self.edit = None
        is_newer = not old or state.stamp.mtime > old.mtime
        return bool(made) and is_newer


class _Waker(FileSystemEventHandler):
    def __init__(self, matters: Callable[[str], bool]) -> None:
        self.matters = matters
        self.woken = threading.Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if self._is_news(event):
            self.woken.set()

    def _is_news(self, event: FileSystemEvent) -> bool:
        if event.event_type in ("opened", "closed_no_write"):
            return False
        if event.is_directory:
            return event.event_type != "modified"
        return self.matters(str(event.src_path)) or self.matters(str(event.dest_path))

    def wait_out_burst(self) -> None:
        deadline = time.monotonic() + _LONGEST_BURST
        while self.woken.is_set() and time.monotonic() < deadline:
            self.woken.clear()
            time.sleep(_QUIET)


class Watcher:
    def __init__(
        self, folder: BuildFolder, lint: Callable[[BuildFolder], LintKnowledge], progress: Progress
    ) -> None:
        self.folder = folder
        self.lint = lint
        self.progress = progress
        self.linted = lint(folder)
        self.graph = folder.graph
        self.files: dict[str, _File] = {}
        self._readers: dict[str, list[Edge]] = {}
        self._graph_files: set[str] = set()
        self._linted_at = mtime_of(folder.tool.manifest)
        self._waker = _Waker(lambda path: path in self.files or path in self._graph_files)
        self._observer: BaseObserver | None = None
        self._watched: list[int | None] = []
        self._birth = folder.birth
        self._adopt_graph()

    def _adopt_graph(self) -> None:
        inputs = filter(self._is_input, self.graph.read_files)
        files = {path: self.files.get(path) or _File.as_found(path) for path in inputs}
        self._readers = self.graph.readers(files)
        self.files = files
        self._graph_files = set(self.graph.described_by)

    def _is_input(self, path: str) -> bool:
        layout = self.linted.layout
        if not (layout.is_in_build(path) or layout.original(path)):
            return False
        # What a custom command makes is the build's own output, unless a target makes it again on
        # every build.
        return not self.graph.is_built(path) or self.graph.producer[path].always

    def _refresh(self) -> None:
        """A folder that is gone or half written keeps its last graph."""
        try:
            if self.folder.is_outdated and (manifest := mtime_of(self.folder.tool.manifest)):
                self.folder = BuildFolder(self.folder.path)
                self.graph = self.folder.graph
                if manifest != self._linted_at:
                    self.linted = self.lint(self.folder)
                    self._linted_at = manifest
                self._adopt_graph()
        except (BuildguardError, OSError):
            return

    def _is_renewed(self, path: str, file: _File) -> bool:
        state = state_of(path)
        if not state:
            file.stamp = None
            return False
        readers = self._readers.get(path, [])[:_MOST_READERS]
        made = [when for edge in readers if (when := mtime_of(edge.output))]
        return file.take(state, made)

    def scan(self) -> list[Cause]:
        # Asked first: a configure that ends during this scan writes files that only the next sees.
        birth = self.folder.birth
        is_configured = bool(mtime_of(self.folder.tool.manifest))
        changed = [path for path, file in self.files.items() if stamp_of(path) != file.stamp]
        renewed = {
            path: Reason(CauseKind.SAME_BYTES, path)
            for path in changed
            if self._is_renewed(path, self.files[path])
        }
        # In a folder that was configured from scratch, everything had to be built anyway.
        is_new = self.folder.birth != self._birth
        if is_configured:
            self._birth = birth
        if is_new or not renewed:
            return []
        lines = LinesThatRan(self.linted, [self.folder], self.graph)
        finder = CauseFinder(lines, self.folder.tool.durations())
        return finder.causes(consequences(self.graph, renewed), by_file=False)

    def _observe(self) -> None:
        """Starts again whenever a watched folder is deleted or replaced."""
        layout = self.linted.layout
        roots = {layout.top, layout.binary}
        roots = {root for root in roots if roots.isdisjoint(paths.parents(root))}
        identities = [_identity(root) for root in sorted(roots)]
        emitters = self._observer.emitters if self._observer else ()
        is_alive = all(emitter.is_alive() for emitter in emitters)
        if identities == self._watched and is_alive:
            return
        self.stop()
        self._watched = identities
        try:
            self._observer = Observer()
            for root in roots:
                self._observer.schedule(self._waker, root, recursive=True)
            self._observer.start()
        except OSError as error:
            self.stop()
            if None not in identities:
                self.progress.say(f"No file events ({error.strerror or error}); polling instead")

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None

    def run(self) -> Iterator[list[Cause]]:
        woken = self._waker.woken
        self._observe()
        self.progress.say(
            f"Watching {len(self.files):,} build inputs of {self.folder.path}; Ctrl-C ends"
        )
        due = 0.0
        try:
            while True:
                if woken.wait(_POLL):
                    self._waker.wait_out_burst()
                elif self._observer and time.monotonic() < due:
                    self._observe()
                    continue
                self._observe()
                began = time.process_time()
                if causes := self.scan():
                    yield causes
                due = time.monotonic() + _rest_after(cpu_seconds=time.process_time() - began)
                if not woken.is_set():
                    self._refresh()
        finally:
            self.stop()


def _rest_after(cpu_seconds: float) -> float:
    """Events get lost when the kernel's queue overflows, so look now and then without one."""
    return min(max(cpu_seconds / _IDLE_SHARE, _SHORTEST_REST), _LONGEST_REST)


def _identity(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None
