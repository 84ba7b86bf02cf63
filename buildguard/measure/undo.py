"""Undoes a CMake re-run in the user's folders, and nothing that the user did meanwhile."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Collection
from functools import cached_property

from buildguard import git, paths
from buildguard.analysis.effect import Action
from buildguard.analysis.tools import Tools
from buildguard.errors import BuildguardError
from buildguard.measure.journal import CMAKES_OWN, Journal
from buildguard.measure.layout import Layout
from buildguard.measure.process import uninterrupted
from buildguard.measure.snapshot import Change
from buildguard.measure.suspects import Suspect
from buildguard.measure.trace import Call, Trace
from buildguard.measure.traced import Traced
from buildguard.wording import listed

_GRACE = 300_000_000  # between the last sign of life and a kill


def trace_in(journal: Journal, number: int) -> Trace:
    return Trace(f"{journal.folder}/trace{number}", journal.source, journal.binary, journal.binary)


def _open_files() -> set[str]:
    """CMake has ended, so a file that is still open, such as the log of this very audit, is someone else's."""
    found = set()
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.lstat(link).st_mode & os.W_OK << 6:
                found.add(os.readlink(link))
    return found


class _Evidence:
    """Whether the configure made a change. Where that is not sure, the change stays."""

    def __init__(self, journal: Journal, layout: Layout, repeated: Collection[str]) -> None:
        self.journal, self.layout, self.repeated = journal, layout, repeated
        self.end = max(journal.last_beat, *(int(trace_in(journal, n).end * 1e9) for n in (0, 1))) + _GRACE

    @cached_property
    def runs(self) -> list[Traced]:
        return [Traced(trace_in(self.journal, number), self.layout, Tools()) for number in (0, 1)]

    def is_late(self, change: Change) -> bool:
        return bool(change.after and change.after.stamp.ctime > self.end)

    def made_link(self, path: str) -> bool:
        return self.journal.is_in_build(path) or any(path in run.links for run in self.runs)

    def running(self, change: Change) -> list[Suspect[Call]]:
        suspects = (suspect for run in self.runs for suspect in run.suspects if suspect.may_write)
        return [suspect for suspect in suspects if change.after and suspect.was_running(change)]

    def is_named(self, change: Change, by_cmake: bool = False) -> bool:
        """By a command that writes exactly this file, and ran just when it changed."""
        for call, effect in (done for run in self.runs for done in run.done_to(change.path)):
            if by_cmake and effect.tool:
                continue
            if not change.after:
                if effect.action is Action.REMOVE:
                    return True
            elif effect.path == change.path or effect.source:
                when = change.after.stamp.ctime / 1e9
                if call.args[:1] == ["GENERATE"] or call.start - 0.02 <= when <= call.end + 0.001:
                    return True
        return False

    def is_ours(self, change: Change) -> bool:
        path, journal = change.path, self.journal
        if self.is_late(change):
            return False
        if change.same_bytes or (CMAKES_OWN.search(path) and paths.is_within(path, journal.roots[0])):
            return True
        is_in_build, name = journal.is_in_build(path), paths.name(path)
        if is_in_build and (path in journal.needed or paths.parent(path) != journal.roots[0]):
            return True
        if not is_in_build and change.before and any(path in run.read for run in self.runs):
            return False  # edited in place, so its new bytes may hold an edit of the user's
        if self.is_named(change):
            return True
        running = self.running(change)
        is_hinted = any(
            (suspect.names(name) and path not in suspect.words[1:]) or suspect.names(paths.parent(path), as_folder=True)
            for suspect in running
        )
        if is_in_build:  # its top folder is where people keep logs and results
            return any(suspect.names(name) for suspect in running)
        if not running or "/__pycache__/" in path:
            return bool(running)
        is_ignored = git.ask(paths.parent(path), "check-ignore", "-q", "--", name) is not None
        return is_hinted + is_ignored + (path in self.repeated and path in journal.needed) >= 2

    def bound_to(self, left: Collection[Change], changes: Collection[Change]) -> set[Change]:
        """What must stay because these do. A patch without its stamp would be applied twice, and a stamp without
        its output would make the next run skip the work."""
        edited = {change for change in changes if not change.same_bytes} if left else set()
        if any(c.path in self.journal.needed and (self.running(c) or self.is_named(c)) for c in left):
            return edited
        programs = {suspect for change in left for suspect in self.running(change)}
        return {c for c in edited if not programs.isdisjoint(self.running(c)) and not self.is_named(c, by_cmake=True)}


def undo(journal: Journal, layout: Layout, repeated: Collection[str] = ()) -> list[str]:
    """Returns what could not be undone, in words. `repeated` are files that each of two re-runs changed."""
    with uninterrupted():
        evidence, changes = _Evidence(journal, layout, repeated), journal.changes()
        was_built = any(path in changes and changes[path].after for path in journal.products)
        own = (change for path, change in changes.items() if paths.is_within(path, journal.roots[0]))
        if was_built or any(CMAKES_OWN.search(change.path) and evidence.is_late(change) for change in own):
            journal.forget()  # old bytes under old timestamps would now hide work from the build
            return ["a build or a configure ran in the folder meanwhile, so the re-run of CMake was not undone"]
        try:
            if journal.restore_links(evidence.made_link):
                changes = journal.changes()
            in_use = _open_files()
            changed = [change for path, change in changes.items() if path not in in_use]
            left = {change for change in changed if not evidence.is_ours(change)}
            left |= evidence.bound_to(left, changed)
            stuck = journal.restore([change for change in changed if change not in left])
        except OSError as error:
            raise BuildguardError(
                f"cannot put {error.filename or 'a file'} back: {error.strerror}. What was there is saved in "
                f"{journal.folder}; the next `audit --build-dir` restores it"
            ) from None
    names = sorted(layout.show(change.path) for change in (*left, *stuck))
    return (
        [f"{listed(names)} changed during the audit and stayed that way, since that may be your work or belong to it"]
        if names
        else []
    )
