"""Gives a copied work tree a git directory of its own, which borrows the objects of the user's."""

from __future__ import annotations

import os
import shutil

from buildguard.common import git, paths

_SHARED = ("config", "packed-refs", "refs", "reftable", "shallow", "info")
_OWN = ("HEAD", "index", "logs/HEAD", "info/sparse-checkout")
# These could lead git, or a project that installs hooks, back to the user's files.
_DROPPED = (
    "core.worktree",
    "core.bare",
    "core.hooksPath",
    "core.fsmonitor",
    "extensions.worktreeConfig",
)
_IDENTITY = {
    "GIT_AUTHOR_NAME": "buildguard",
    "GIT_AUTHOR_EMAIL": "buildguard@localhost",
    "GIT_COMMITTER_NAME": "buildguard",
    "GIT_COMMITTER_EMAIL": "buildguard@localhost",
}
_SUBMODULE_MODE = "160000"


def _copy(source: str, destination: str) -> None:
    if os.path.isdir(source):
        shutil.copytree(source, destination, dirs_exist_ok=True, copy_function=shutil.copyfile)
    elif os.path.isfile(source):
        os.makedirs(paths.parent(destination), exist_ok=True)
        shutil.copyfile(source, destination)


def mirror_repository(original: str, copy: str) -> None:
    """Raises GitError, before it has made anything, if git cannot read the original."""
    asked = git.run(original, "rev-parse", "--git-dir", "--git-common-dir").split("\n")
    # These differ in a linked worktree.
    own, shared = (paths.real(paths.join(original, name)) for name in asked[:2])
    head = git.ask(original, "rev-parse", "--verify", "-q", "HEAD")
    new = f"{copy}/.git"
    _start_git_folder(new, borrowed_objects=f"{shared}/objects")
    for name in _SHARED:
        _copy(f"{shared}/{name}", f"{new}/{name}")
    index_parts = [name for name in os.listdir(own) if name.startswith("sharedindex.")]
    for name in (*_OWN, *index_parts):
        _copy(f"{own}/{name}", f"{new}/{name}")
    unset = ("--git-dir", os.devnull, "config", "--file", f"{new}/config", "--unset-all")
    for name in _DROPPED:
        git.ask(copy, *unset, name)
    # With a reftable, HEAD is not in the file HEAD.
    if head and own != shared and os.path.isdir(f"{new}/reftable"):
        git.run(copy, "update-ref", "--no-deref", "HEAD", head.strip(), env=_IDENTITY)


def _start_git_folder(path: str, borrowed_objects: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    for folder in ("objects/info", "refs/heads", "hooks"):
        os.makedirs(f"{path}/{folder}")
    with open(f"{path}/objects/info/alternates", "wb") as file:
        file.write(os.fsencode(f"{borrowed_objects}\n"))


def refresh(copy: str) -> None:
    """Otherwise `git diff-index` takes every copied file for a changed one."""
    git.ask(copy, "update-index", "-q", "--ignore-submodules", "--refresh")


def commit_nothing(copy: str) -> None:
    """Plumbing runs no hook, signs nothing, and leaves what is staged out of the commit."""
    options = ("--no-gpg-sign", "-p", "HEAD", "-m", "Nothing")
    commit = git.run(copy, "commit-tree", *options, "HEAD^{tree}", env=_IDENTITY).strip()
    git.run(copy, "update-ref", "-m", "commit: Nothing", "HEAD", commit, env=_IDENTITY)
    if os.path.exists(f"{copy}/.git/index"):
        os.utime(f"{copy}/.git/index")  # as a real commit does; projects watch it


def go_back(copy: str, commit: str) -> set[str]:
    """Makes a copy show another commit, and returns the repositories in it that now do.

    A submodule that lacks its commit stays as it is.
    """
    reset = ("-c", "submodule.recurse=false", "reset", "-q", "--hard", commit)
    git.run(copy, *reset, env={"GIT_LFS_SKIP_SMUDGE": "1"})
    git.run(copy, "clean", "-qfd")
    moved = {copy}
    for name, its_commit in _submodule_commits(copy, commit).items():
        inner = f"{copy}/{name}"
        is_mirrored = os.path.isdir(f"{inner}/.git") and paths.real(inner) == inner
        if is_mirrored and git.ask(inner, "cat-file", "-e", its_commit) is not None:
            moved |= go_back(inner, its_commit)
    return moved


def _submodule_commits(repository: str, commit: str) -> dict[str, str]:
    """By the submodule's path."""
    found = {}
    for entry in git.run(repository, "ls-tree", "-rz", commit).split("\0"):
        facts, _, name = entry.partition("\t")
        if facts.startswith(_SUBMODULE_MODE):
            _mode, _type, its_commit = facts.split()
            found[name] = its_commit
    return found
