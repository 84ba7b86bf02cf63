"""A careful generator only reads an output that is already right, as if it were an input.

So each file that may be such an output is spoiled, and its reader is run again under the trace.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from buildguard.common import paths
from buildguard.common.files import stamp_of
from buildguard.common.phrases import counted
from buildguard.measure.audit.missed.forced_runs import ForcedRuns, failure_of
from buildguard.measure.audit.missed.project_files import ProjectFiles
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.step_files import StepFiles, is_stamp
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.runner import BuildFailed
from buildguard.results.causes import StepKind


class CarefulWriters:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._graph = lab.graph
        self._files = ProjectFiles(lab.layout, lab.observed)
        self._forced = ForcedRuns(lab)

    def expose(self) -> list[str]:
        """Returns what it could not check."""
        lab = self._lab
        suspects = [] if lab.tracer.problem else list(self._suspects())
        if not suspects:
            return []
        files = {path for path, _ in suspects}
        steps = {step for _, step in suspects}
        lab.observed.probed |= files
        lab.progress.say(f"Running {counted(len(steps), 'step')} again, to see what they write")
        with _spoiled(files):
            is_harmless = self._run_gives_the_same(steps)
        try:
            if not is_harmless:  # a real input was among the files
                self._forced.run(steps)
        except BuildFailed as failure:
            return [f"missed rebuilds of {counted(len(steps), 'step')}, {failure_of(failure)}"]
        return []

    def _run_gives_the_same(self, steps: Collection[Edge]) -> bool:
        try:
            measured = self._forced.run(steps)
        except BuildFailed as failure:
            failure.drop_log()
            return False
        changes = measured.net_changes()
        outputs = {path for step in steps for path in step.outputs}
        return all(changes[path].same_bytes for path in outputs & changes.keys())

    def _suspects(self) -> Iterator[tuple[str, Edge]]:
        for step in self._graph.needed:
            seen = self._lab.observed.of(step)
            if not seen or step.kind != StepKind.CUSTOM:
                continue
            if step.always or self._forced.may_run(step):
                files = filter(self._can_spoil, self._possible_outputs(step, seen))
                yield from ((path, step) for path in files)

    @cached_property
    def _settled(self) -> set[str]:
        observed = self._lab.observed
        written = {path for seen in observed.steps.values() for path in seen.writes}
        return written | observed.probed

    def _unexplained_reads(self, step: Edge, seen: StepFiles) -> set[str]:
        reads = {path for path, program in seen.reads.items() if not program.is_run_from(path)}
        reads -= self._settled | set(step.reads)
        if reads:
            for earlier in self._graph.upstream(step.reads, lambda edge: edge.reads):
                reads.difference_update(earlier.reads)
        return {path for path in reads if not self._graph.is_built(path)}

    def _possible_outputs(self, step: Edge, seen: StepFiles) -> Iterator[str]:
        files = self._files
        reads = self._unexplained_reads(step, seen)
        compiled = set(filter(self._is_compiled, reads))
        yield from filter(files.is_unwritten, filter(self._lab.layout.is_in_build, compiled))
        if step.always:  # it misses no input, and a formatter would pass for a generator
            return
        makes_nothing = all(is_stamp(path) or files.is_bookkeeping(path) for path in seen.writes)
        yield from filter(files.is_source, reads if makes_nothing else compiled)

    def _is_compiled(self, path: str) -> bool:
        return paths.suffix(path) in paths.CODE_SUFFIXES and path in self._graph.read_files

    def _can_spoil(self, path: str) -> bool:
        return self._lab.is_private(path) and os.access(path, os.W_OK)


@contextlib.contextmanager
def _spoiled(files: Iterable[str]) -> Iterator[None]:
    """With a newline added, and the same timestamp, so that no other step runs for it."""
    stamps = {path: os.stat(path) for path in files}
    for path, stamp in stamps.items():
        with open(path, "ab") as file:
            file.write(b"\n")
        os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    try:
        yield
    finally:
        for path, stamp in stamps.items():
            _take_back_newline(path, stamp)


def _take_back_newline(path: str, before: os.stat_result) -> None:
    stamp = stamp_of(path)
    if stamp and stamp.mtime == before.st_mtime_ns:
        os.truncate(path, before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
