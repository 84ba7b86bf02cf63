"""Undoes a CMake re-run in the user's folders, and nothing that the user did meanwhile."""

from __future__ import annotations

import os

from buildguard import git
from buildguard.analysis.tools import Tools
from buildguard.errors import BuildguardError
from buildguard.measure.journal import CMAKES_OWN, Journal
from buildguard.measure.layout import Layout
from buildguard.measure.process import uninterrupted
from buildguard.measure.snapshot import Change
from buildguard.measure.trace import Trace
from buildguard.measure.traced import Traced
from buildguard.wording import listed

_GRACE = 300_000_000  # between the last sign of life and a kill


def trace_in(journal: Journal, number: int) -> Trace:
    return Trace(f"{journal.folder}/trace{number}", journal.roots[1], journal.binary, journal.binary)


def _wrote(run: Traced, change: Change) -> bool:
    """Whether the trace shows the configure writing a file of the source tree, and not editing it in place."""
    path = change.path
    if path in run.read and change.before:  # its new bytes may hold an edit of the user's
        return False
    for call, _ in run.done_to(path):
        is_late = call.args[:1] == ["GENERATE"]
        if not change.after or is_late or call.start - 0.02 <= change.after.stamp.ctime / 1e9 <= call.end + 0.001:
            return True
    running = [suspect for suspect in run.suspects if suspect.may_write and suspect.was_running(change)]
    if not change.after or not running:
        return False
    name, folder = os.path.basename(path), os.path.dirname(path)
    is_ignored = "/__pycache__/" in path or git.ask(folder, "check-ignore", "-q", "--", name) is not None
    return is_ignored or any(s.names(name) and path not in s.words for s in running)


def undo(journal: Journal, layout: Layout, repeated: frozenset[str] = frozenset()) -> list[str]:
    """Returns what could not be undone, in words. `repeated` are files that each of two re-runs changed."""
    with uninterrupted():
        changes = journal.changes()
        end = max(journal.last_beat, *(int(trace_in(journal, number).end * 1e9) for number in (0, 1))) + _GRACE
        late = {path for path, change in changes.items() if change.after and change.after.stamp.ctime > end}
        was_built = any(path in changes and changes[path].after for path in journal.products)
        if was_built or any(CMAKES_OWN.search(path) and layout.binary in path for path in late):
            journal.forget()  # old bytes under old timestamps would now hide work from the build
            return ["a build or a configure ran in the folder meanwhile, so the re-run of CMake was not undone"]
        runs: list[Traced] = []

        def is_ours(change: Change) -> bool:
            path = change.path
            if path in late:
                return False
            if change.same_bytes or layout.is_in_build(path) or CMAKES_OWN.search(path):
                return True
            runs[:] = runs or [Traced(trace_in(journal, number), layout, Tools()) for number in (0, 1)]
            is_hidden = path in repeated and not any(path in run.read for run in runs)
            return is_hidden or any(_wrote(run, change) for run in runs)

        try:
            left = journal.restore(changes, is_ours)
        except OSError as error:
            raise BuildguardError(
                f"cannot put {error.filename or 'a file'} back: {error.strerror}. What was there is saved in "
                f"{journal.folder}; the next `audit --build-dir` restores it"
            ) from None
    names = [layout.show(path) for path in left]
    return [f"{listed(names)} changed during the audit, perhaps by your hand, and stayed that way"] if left else []
