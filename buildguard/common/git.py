"""Questions to the user's repository. Nothing here changes it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from buildguard.common import paths
from buildguard.common.errors import BuildguardError

# Hooks set these, and they would point every git command at the hook's repository and index.
REPOSITORY_VARIABLES = frozenset(
    """
    GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_PREFIX GIT_NAMESPACE GIT_GRAFT_FILE GIT_SHALLOW_FILE
    GIT_IMPLICIT_WORK_TREE GIT_CONFIG
    """.split()
)


class GitError(BuildguardError):
    pass


def top_of(folder: str) -> str | None:
    """The work tree that holds a folder."""
    for candidate in (folder, *paths.parents(folder)):
        if os.path.lexists(f"{candidate}/.git"):
            return candidate
    return None


def run(folder: str, *args: str, env: Mapping[str, str] | None = None) -> str:
    if not shutil.which("git"):
        raise GitError("git is not installed, or not on PATH")
    try:
        from git.cmd import Git  # slow to import, and fails unless git works
        from git.exc import CommandError
    except ImportError:
        raise GitError("the git on PATH does not work") from None

    settings = {"GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    command = ["git", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", *args]
    hidden = {name: os.environ.pop(name) for name in REPOSITORY_VARIABLES if name in os.environ}
    try:
        output = Git(folder).execute(command, env=settings, stdout_as_string=False)
    except CommandError as error:
        # GitPython wraps what git printed in words of its own.
        printed = str(error.stderr).removeprefix("\n  stderr: '").removesuffix("'")
        reason = " ".join(printed.split())
        raise GitError(f"`git {args[0]}` failed in {folder}: {reason}") from None
    finally:
        os.environ.update(hidden)
    assert isinstance(output, bytes)
    return os.fsdecode(output)


def ask(folder: str, *args: str) -> str | None:
    """What git prints, or None if it fails."""
    try:
        return run(folder, *args)
    except GitError:
        return None


def ignored(folder: str) -> set[str]:
    """The ignored files and folders below a folder."""
    if not top_of(folder):
        return set()
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listing = ask(folder, "ls-files", *options) or ""
    names = [name.rstrip("/") for name in listing.split("\0") if name]
    if "." in names:
        return set()  # a folder that is ignored as a whole was asked for by name
    return {f"{folder}/{name}" for name in names if not name.startswith("..")}
