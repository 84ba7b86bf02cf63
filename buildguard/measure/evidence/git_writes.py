"""Which files got their timestamps from git.

A file counts only if a command had to write it, it is stamped with the time of that command, and
it still holds the bytes that the command left.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache

from buildguard.common import git, paths
from buildguard.common.files import RealPaths, mtime_of, stamp_of
from buildguard.measure.evidence.git_runs import GitRun, runs_in

_LONGEST_WRITE = 0.5  # seconds, from making a file to its last byte
_HASHES_BY_LENGTH = {40: "sha1", 64: "sha256"}


def written_by_git(files: Iterable[str]) -> dict[str, GitRun]:
    """Each file is asked of its own repository, which may be a submodule."""
    real = RealPaths()
    top_of = cache(git.top_of)
    by_repository: dict[str, list[str]] = {}
    asked = {path: real[path] for path in files}
    for path in asked.values():
        if top := top_of(paths.parent(path)):
            by_repository.setdefault(top, []).append(path)
    found: dict[str, GitRun] = {}
    for top, own_files in by_repository.items():
        found.update(_written_in(top, own_files))
    return {path: found[real_path] for path, real_path in asked.items() if real_path in found}


def _written_in(top: str, files: list[str]) -> Iterator[tuple[str, GitRun]]:
    missing = {path for path in files if not os.path.lexists(path)}
    times = _times_of_replaced(files)
    for run in runs_in(top) if times else ():
        in_time = [path for path, time in times.items() if run.earliest <= time <= run.latest]
        blobs = _blobs_left_by(run, top) if in_time else {}
        for path in in_time:
            if path in blobs and _holds(path, blobs[path]):
                del times[path]
                yield path, run
        for path in missing & blobs.keys():
            missing.remove(path)
            if not blobs[path].strip("0"):
                yield path, run


def _times_of_replaced(files: Iterable[str]) -> dict[str, float]:
    """git makes each file anew, which stamps its folder too. `touch` does not."""
    times = {}
    for path in files:
        stamp = stamp_of(path)
        folder_time = (mtime_of(paths.parent(path)) or 0) / 1e9
        if stamp and stamp.mtime / 1e9 <= folder_time + _LONGEST_WRITE:
            times[path] = stamp.mtime / 1e9
    return times


def _blobs_left_by(run: GitRun, top: str) -> dict[str, str]:
    """The hash of each file that it may have written; all zeros for one that it removed."""
    if run.old is None:
        listing = git.ask(top, "ls-tree", "-rz", run.new) or ""
        entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
        return {f"{top}/{name}": facts.split()[-1] for facts, _, name in entries}
    listing = git.ask(top, "diff-tree", "-r", "-z", "--no-renames", run.old, run.new, "--") or ""
    words = listing.split("\0")
    changes = zip(words[0::2], words[1::2], strict=False)
    return {f"{top}/{name}": facts.split()[-2] for facts, name in changes}


def _holds(path: str, blob: str) -> bool:
    """Hashed here, since git would run the repository's filters, and those may write."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError:
        return False
    algorithm = _HASHES_BY_LENGTH[len(blob)]
    for stored in (content, content.replace(b"\r\n", b"\n")):
        data = b"blob %d\0%s" % (len(stored), stored)
        if hashlib.new(algorithm, data, usedforsecurity=False).hexdigest() == blob:
            return True
    return False
