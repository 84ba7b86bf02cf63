"""The files in which a work tree differs from a commit."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from buildguard.common import git, paths
from buildguard.measure.impact import offline_git

_SUBMODULE_MODE = "160000"
_DIFF = "diff --raw -z --no-abbrev --no-renames --ignore-submodules=none"
# Or it would count files that were only touched, or save half of the index in .git.
_DIFF_SETTINGS = "'diff.autoRefreshIndex=true' 'core.splitIndex=false'"


class Change(NamedTuple):
    path: str
    is_new: bool
    is_tracked: bool = True


def changes_since(top: str, commit: str) -> Iterator[Change]:
    """Committed or not, and inside submodules too."""
    words = _raw_diff(top, commit).split("\0")
    for details, name in zip(words[::2], words[1::2], strict=False):
        old_mode, _, old_content, _, status = details.removeprefix(":").split()
        path = f"{top}/{name}"
        if old_mode == _SUBMODULE_MODE and _has_commit(path, old_content):
            yield from changes_since(path, old_content)
        else:
            yield Change(path, is_new=status == "A")
    untracked = git.run(top, "ls-files", "-z", "--others", "--exclude-standard")
    for name in filter(None, untracked.split("\0")):
        yield Change(paths.join(top, name), is_new=True, is_tracked=False)


def is_committed(file: str) -> bool | None:
    """None outside git."""
    top = git.top_of(paths.parent(file))
    if not top or not _has_commit(top, "HEAD"):
        return None
    entry = f"HEAD:{paths.relative(file, top)}"
    return git.ask(top, "rev-parse", "--verify", "-q", entry) is not None


def _has_commit(top: str, commit: str) -> bool:
    is_repository = os.path.lexists(f"{top}/.git")
    return is_repository and bool(git.ask(top, "rev-parse", "--verify", "-q", f"{commit}^0"))


def _raw_diff(top: str, commit: str) -> str:
    """`git diff` saves a refreshed index whatever it is told, so it gets a copy."""
    index = paths.join(top, git.run(top, "rev-parse", "--git-path", "index").rstrip("\n"))
    with tempfile.TemporaryDirectory(prefix="buildguard-") as folder:
        copy = f"{folder}/index"
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(index, copy)
        inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
        parameters = f"{inherited} {_DIFF_SETTINGS}".strip()
        settings = {"GIT_INDEX_FILE": copy, "GIT_CONFIG_PARAMETERS": parameters}
        download = f"git diff --stat {commit}"
        return offline_git.run(top, *_DIFF.split(), commit, "--", download=download, env=settings)
