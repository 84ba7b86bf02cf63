"""Gives a file of the user's its timestamp back, if our run of CMake renewed it for nothing.

Any doubt leaves the file as it is. That may cost a needless rebuild, but never a missed one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence

from buildguard.analysis.model.actions import WRITES
from buildguard.common import git, paths
from buildguard.common.files import CLOCK_TICK, stamp_of
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.evidence.call_index import CallIndex
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.snapshot import Change, state_of
from buildguard.measure.evidence.trace_file import Trace


def _is_written_by(traced: CallIndex, change: Change, layout: Layout) -> bool:
    """Whether the trace shows the write: a command that names the file ran just when it changed."""
    if not change.after:
        return False
    changed_at = change.after.stamp.ctime / 1e9
    real = traced.real[change.path]
    for call, effect in traced.done_to(change.path):
        names_file = effect.action in WRITES and (effect.path == real or bool(effect.source))
        was_running = call.start - 2 * CLOCK_TICK <= changed_at <= call.end + 0.001
        if names_file and was_running and not effect.guessed:
            return True
    return _is_generated(change.path, layout) and _named_by_running_program(change, traced)


def _is_generated(path: str, layout: Layout) -> bool:
    """A program that names one of the user's own files may well be a checker that only reads it."""
    if layout.is_in_build(path):
        return True
    return git.ask(paths.parent(path), "check-ignore", "-q", "--", paths.name(path)) is not None


def _named_by_running_program(change: Change, traced: CallIndex) -> bool:
    running = [each for each in traced.suspects if each.may_write and each.was_running(change)]
    binary = traced.trace.binary
    folders = [folder for folder in paths.parents(change.path) if paths.is_within(folder, binary)]
    for program in running:
        if program.names(paths.name(change.path)):
            return True
        if any(program.names(folder, as_folder=True) for folder in folders):
            return True
    return False


def put_back_renewals(changes: Iterable[Change], traces: Sequence[Trace], blame: Blame) -> set[str]:
    """Of the changes during the traced runs. Returns the files that are as they were before."""
    restored = set()
    for change in changes:
        is_needless = change.same_bytes and change.is_renewal
        runs = map(blame.traced, traces)
        if is_needless and any(_is_written_by(run, change, blame.layout) for run in runs):
            with contextlib.suppress(OSError):
                if _put_back(change):
                    restored.add(change.path)
    return restored


def _put_back(change: Change) -> bool:
    assert change.before and change.after
    path = change.path
    if stamp_of(path) != change.after.stamp:  # a folder, or written again since
        return False
    os.utime(path, ns=(os.stat(path).st_atime_ns, change.before.stamp.mtime))
    now = state_of(path)
    if now and now.digest == change.before.digest:
        return True
    os.utime(path)  # saved in that very moment: the build has to see it
    return False
