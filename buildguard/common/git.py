"""Questions to the user's repository. Nothing here changes it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from buildguard.common import lookups, paths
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
        if lookups.is_taken(f"{candidate}/.git"):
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


@lookups.noted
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


@lookups.noted
def inner_repositories(top: str) -> list[str]:
    """The submodules that are checked out, and the clones that are not ignored, at any depth."""
    # git does not look into another repository, and lists its folder as one entry.
    names = run(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    entries = (f"{top}/{name.rstrip('/')}" for name in names if name)
    folders = (path for path in entries if not os.path.islink(path))
    inner = [path for path in folders if os.path.lexists(f"{path}/.git")]
    return [found for path in inner for found in (path, *_inner_if_readable(path))]


@lookups.noted
def skips_files(repository: str) -> bool:
    """Whether a checkout leaves some files as they are, as a sparse one does."""
    entries = (ask(repository, "ls-files", "-z", "-v") or "").split("\0")
    return any(entry.startswith(("S ", "s ", "h ")) for entry in entries)


def _inner_if_readable(repository: str) -> list[str]:
    try:
        return inner_repositories(repository)
    except GitError:
        return []


@lookups.noted
def merge_base(folder: str, ref: str) -> str:
    top = top_of(folder)
    if not top:
        raise BuildguardError(f"--base needs a git repository, and {folder} is in none")
    is_shallow = run(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    commit = ask(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    base = commit and ask(top, "merge-base", "HEAD", commit.strip())
    if base:
        return base.strip()
    if ask(top, "rev-parse", "--verify", "-q", "HEAD") is None:
        raise BuildguardError("--base needs a commit, and this branch has none yet; leave it out")

    problem = f"has no commit in common with {ref}" if commit else f"does not have {ref}"
    if is_shallow:
        raise BuildguardError(
            f"this shallow clone {problem}; run `git fetch --unshallow {_refspec(ref)}`"
            " (on GitHub, check out with `fetch-depth: 0`)"
        )
    if commit:
        raise BuildguardError(f"this repository {problem}")
    if not run(top, "remote").strip():
        raise BuildguardError(f"this repository {problem}, and no remote; name a local branch")
    raise BuildguardError(f"this repository {problem}; run `git fetch {_refspec(ref)}`")


def _refspec(ref: str) -> str:
    """With its remote, as `git fetch` takes them."""
    remote, slash, branch = ref.partition("/")
    return f"{remote} {branch}:refs/remotes/{ref}" if slash else f"origin {ref}:{ref}"


def renames_since(top: str, commit: str) -> dict[str, str]:
    """The old path of each file that the index has under a new one."""
    options = ("--cached", "-M", "-z", "--name-status", "--diff-filter=R")
    words = run(top, "diff-index", *options, commit, "--").split("\0")
    old_names, new_names = words[1::3], words[2::3]
    return {f"{top}/{new}": f"{top}/{old}" for old, new in zip(old_names, new_names, strict=False)}


@lookups.noted
def earlier_name(top: str, folder: str, commit: str) -> str:
    """Of a project's folder, which may have been renamed since."""
    old = renames_since(top, commit).get(f"{folder}/CMakeLists.txt")
    return paths.parent(old) if old else folder
