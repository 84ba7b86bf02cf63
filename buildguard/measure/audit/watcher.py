"""Notices build inputs that get a new timestamp and keep their bytes. Stat and hash decide; events only wake it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import Stamp, mtime_of, stamp_of
from buildguard.common.progress import Progress
from buildguard.measure.blame.pending_causes import Grouper
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.lint_knowledge import Linted
from buildguard.measure.evidence.snapshot import state_of
from buildguard.results.causes import Cause, CauseKind

_QUIET, _LONGEST_WAIT, _POLL = 0.15, 0.5, 0.5
_IDLE_SHARE = 0.002  # of a core, for scans that no event asked for


@dataclass(slots=True)
class _File:
    stamp: Stamp | None
    built: bytes  # the digest of what the build last read
    edit: tuple[bytes, int] | None = (
        None  # a real change, and its time, that no build is known to have read
    )


class _Waker(FileSystemEventHandler):
    def __init__(self, matters: Callable[[str], bool]) -> None:
        self.matters, self.woken = matters, threading.Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type in ("opened", "closed_no_write") or (
            event.is_directory and event.event_type == "modified"
        ):
            return
        if (
            event.is_directory
            or self.matters(str(event.src_path))
            or self.matters(str(event.dest_path))
        ):
            self.woken.set()


class Watcher:
    def __init__(
        self, folder: BuildFolder, lint: Callable[[BuildFolder], Linted], progress: Progress
    ) -> None:
        self.folder, self.lint, self.progress = folder, lint, progress
        self.linted, self.graph = lint(folder), folder.graph
        self.files: dict[str, _File] = {}
        self._readers: dict[str, list[Edge]] = {}
        self._describing: set[str] = set()
        self._linted_at = mtime_of(folder.tool.manifest)
        self._waker = _Waker(lambda path: path in self.files or path in self._describing)
        self._observer: BaseObserver | None = None
        self._watched: list[int | None] = []
        self._birth = folder.birth
        self._adopt()

    def _adopt(self) -> None:
        graph, layout = self.graph, self.linted.layout
        own = (
            path for path in graph.read_files if layout.is_in_build(path) or layout.original(path)
        )
        # What a custom command makes is the build's own output, unless a target makes it again on every build.
        names = [path for path in own if not graph.is_built(path) or graph.producer[path].always]
        files = {}
        for path in names:
            state = None if path in self.files else state_of(path)
            files[path] = self.files.get(path) or _File(
                state and state.stamp, state.digest if state else b""
            )
        self.files, self._readers, self._describing = (
            files,
            graph.readers(files),
            set(graph.described_by),
        )

    def _refresh(self) -> None:
        """A folder that is gone or half written keeps its last graph."""
        try:
            if self.folder.is_outdated and (manifest := mtime_of(self.folder.tool.manifest)):
                self.folder = BuildFolder(self.folder.path)
                self.graph = self.folder.graph
                if manifest != self._linted_at:
                    self.linted, self._linted_at = self.lint(self.folder), manifest
                self._adopt()
        except (BuildguardError, OSError):
            return

    def _is_renewed(self, path: str, file: _File) -> bool:
        old, state = file.stamp, state_of(path)
        file.stamp = state and state.stamp
        if not state:
            return False
        made = [mtime_of(edge.output) for edge in self._readers.get(path, ())[:50]]
        if file.edit and any(when and when > file.edit[1] for when in made) and old:
            # Outputs later than this very change have read its bytes, not the edit's.
            if any(when and file.edit[1] < when <= state.stamp.mtime for when in made):
                file.built, file.edit = file.edit[0], None
        if state.digest != file.built:
            is_same_edit = file.edit and file.edit[0] == state.digest
            file.edit = file.edit if is_same_edit else (state.digest, state.stamp.mtime)
            return False
        file.edit = None
        return any(made) and (not old or state.stamp.mtime > old.mtime)

    def scan(self) -> list[Cause]:
        changed = [
            (path, file) for path, file in self.files.items() if stamp_of(path) != file.stamp
        ]
        renewed = {
            path: Reason(CauseKind.SAME_BYTES, path)
            for path, file in changed
            if self._is_renewed(path, file)
        }
        # In a folder that was configured from scratch, everything had to be built anyway.
        is_new = self.folder.birth != self._birth
        if is_new and mtime_of(self.folder.tool.manifest):
            self._birth = self.folder.birth
        if is_new or not renewed:
            return []
        grouper = Grouper(self.graph, self.linted, self.folder.tool.durations())
        return grouper.groups(consequences(self.graph, renewed), by_file=False)

    def _observe(self) -> None:
        """Starts again whenever a watched folder is deleted or replaced."""
        layout = self.linted.layout
        roots = {layout.top, layout.binary}
        roots = {root for root in roots if roots.isdisjoint(paths.parents(root))}
        identities = [_identity(root) for root in sorted(roots)]
        is_alive = self._observer is None or all(
            emitter.is_alive() for emitter in self._observer.emitters
        )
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
                    deadline = time.monotonic() + _LONGEST_WAIT
                    while woken.is_set() and time.monotonic() < deadline:  # until a burst has ended
                        woken.clear()
                        time.sleep(_QUIET)
                elif self._observer and time.monotonic() < due:
                    self._observe()
                    continue
                self._observe()
                began = time.process_time()
                if groups := self.scan():
                    yield groups
                # Events get lost when the kernel's queue overflows, so look now and then without one.
                due = time.monotonic() + min(
                    max((time.process_time() - began) / _IDLE_SHARE, 2), 60
                )
                if not woken.is_set():
                    self._refresh()
        finally:
            self.stop()


def _identity(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None
