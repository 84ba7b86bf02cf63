"""The git commands that may have written to a work tree, from the records that git keeps."""

from __future__ import annotations

import os
import re
from itertools import pairwise
from typing import NamedTuple

from buildguard.common import git, paths
from buildguard.common.files import CLOCK_TICK, mtime_of

_MOST_ENTRIES = 500
# In seconds. The reflog has one whole second for a command, which may be its start or its end.
_SHORT_RUN = 3
_LONGEST_RUN = 600
_WRITING_COMMAND = re.compile(r"(checkout|pull|merge|rebase|reset|cherry-pick|revert|am)[ :]")
_SWITCH = re.compile(r"checkout: moving (from \S+ to \S+)")
_HASH = re.compile(r"\b([0-9a-f]{10})[0-9a-f]{30,54}\b")
# What shows that a merge into the work tree was no `git stash pop`.
_UNFINISHED = {
    "rebase-merge": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "MERGE_HEAD": "merge",
    "SQUASH_MSG": "merge",
    "MERGE_MSG": "cherry-pick",
}


class GitRun(NamedTuple):
    command: str  # such as `git checkout`
    detail: str  # such as `from main to topic`
    old: str | None  # what the work tree showed before; None if that is not on record
    new: str
    earliest: float  # it wrote its files between these times
    latest: float


class _Entry(NamedTuple):
    commit: str
    time: int
    message: str


def runs_in(top: str) -> list[GitRun]:
    """Those with the best record first, and of those the latest."""
    git_folder = git.ask(top, "rev-parse", "--git-dir")
    if git_folder is None:
        return []
    folder = paths.join(top, git_folder)
    moves = _moves_of_head(top, folder)
    stashes = _stashes(top)
    logged = sorted([*moves, *stashes], key=lambda run: run.latest, reverse=True)
    # `reset --hard` also undoes edits, of which git keeps nothing.
    resets = [
        run._replace(old=None, earliest=max(run.earliest, run.latest - _SHORT_RUN - 1))
        for run in moves
        if run.command == "git reset" and not _is_part_of_stash(run, stashes)
    ]
    return [*_uncommitted_merge(folder), *logged, *resets]


def _is_part_of_stash(reset: GitRun, stashes: list[GitRun]) -> bool:
    """A stash logs a reset of its own, and has a better record of what that wrote."""
    return any(stash.earliest <= reset.latest <= stash.latest + _SHORT_RUN for stash in stashes)


def _reflog(top: str, ref: str) -> list[_Entry]:
    """The latest first."""
    options = ("-g", f"-{_MOST_ENTRIES}", "--no-show-signature", "--date=unix")
    listing = git.ask(top, "log", *options, "--format=%H %gd %gs", ref, "--") or ""
    found = re.findall(r"^(\w+) \S*@\{(\d+)\} (.*)", listing, re.M)
    return [_Entry(commit, int(time), message) for commit, time, message in found]


def _moves_of_head(top: str, git_folder: str) -> list[GitRun]:
    # An entry is added after its files are written.
    last_added = _seconds(f"{git_folder}/logs/HEAD") or float("inf")
    runs = []
    for entry, before in pairwise(_reflog(top, "HEAD")):
        command = _WRITING_COMMAND.match(entry.message)
        # What a rebase continues with, the user has edited.
        if command and "(continue):" not in entry.message:
            run = GitRun(
                command=f"git {command[1]}",
                detail=_detail(entry.message),
                old=before.commit,
                new=entry.commit,
                earliest=max(before.time, entry.time - _LONGEST_RUN) - CLOCK_TICK,
                latest=min(entry.time + _SHORT_RUN, last_added),
            )
            runs.append(run)
    return runs


def _detail(message: str) -> str:
    switch = _SWITCH.fullmatch(message)
    return _HASH.sub(r"\1", switch[1]) if switch else ""


def _stashes(top: str) -> list[GitRun]:
    """Each is logged first, and then its files are put back as they were committed."""
    return [
        GitRun("git stash", "", commit, f"{commit}^", time - CLOCK_TICK, time + _SHORT_RUN)
        for commit, time, _ in _reflog(top, "refs/stash")
    ]


def _uncommitted_merge(git_folder: str) -> list[GitRun]:
    """No reflog has it, but a recent git keeps its result as AUTO_MERGE until the next commit."""
    ended = _seconds(f"{git_folder}/AUTO_MERGE")
    if ended is None:
        return []
    unfinished = (
        name for mark, name in _UNFINISHED.items() if os.path.exists(f"{git_folder}/{mark}")
    )
    name = next(unfinished, None)
    detail = "" if name else "pop or apply"
    return [
        GitRun(f"git {name or 'stash'}", detail, "HEAD", "AUTO_MERGE", ended - _LONGEST_RUN, ended)
    ]


def _seconds(path: str) -> float | None:
    written = mtime_of(path)
    return None if written is None else written / 1e9
