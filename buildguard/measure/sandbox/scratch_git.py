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
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "buildguard"), ("EMAIL", "buildguard@localhost"))
}


def _copy(source: str, destination: str) -> None:
    if os.path.isdir(source):
        shutil.copytree(source, destination, dirs_exist_ok=True, copy_function=shutil.copyfile)
    elif os.path.isfile(source):
        os.makedirs(paths.parent(destination), exist_ok=True)
        shutil.copyfile(source, destination)


def mirror_repository(original: str, copy: str) -> None:
    """Raises GitError, before it has made anything, if git cannot read the original."""
    asked = git.run(original, "rev-parse", "--git-dir", "--git-common-dir").split("\n")
    own, shared = (paths.real(paths.join(original, name)) for name in asked[:2])
    has_commit = git.ask(original, "rev-parse", "--verify", "-q", "HEAD")
    new = f"{copy}/.git"
    shutil.rmtree(new, ignore_errors=True)
    for folder in ("objects/info", "refs/heads", "hooks"):
        os.makedirs(f"{new}/{folder}")
    with open(f"{new}/objects/info/alternates", "wb") as file:
        file.write(os.fsencode(f"{shared}/objects\n"))
    for name in _SHARED:
        _copy(f"{shared}/{name}", f"{new}/{name}")
    for name in (*_OWN, *(name for name in os.listdir(own) if name.startswith("sharedindex."))):
        _copy(f"{own}/{name}", f"{new}/{name}")
    for name in _DROPPED:
        git.ask(
            copy, "--git-dir", os.devnull, "config", "--file", f"{new}/config", "--unset-all", name
        )
    if (
        has_commit and own != shared and os.path.isdir(f"{new}/reftable")
    ):  # there, HEAD is not in the file HEAD
        git.run(copy, "update-ref", "--no-deref", "HEAD", has_commit.strip(), env=_IDENTITY)


def refresh(copy: str) -> None:
    """Otherwise `git diff-index` takes every copied file for a changed one."""
    git.ask(copy, "update-index", "-q", "--ignore-submodules", "--refresh")


def commit_nothing(copy: str) -> None:
    """Plumbing runs no hook, signs nothing, and leaves what is staged out of the commit."""
    commit = git.run(
        copy,
        "commit-tree",
        "--no-gpg-sign",
        "-p",
        "HEAD",
        "-m",
        "Nothing",
        "HEAD^{tree}",
        env=_IDENTITY,
    )
    git.run(copy, "update-ref", "-m", "commit: Nothing", "HEAD", commit.strip(), env=_IDENTITY)
    if os.path.exists(f"{copy}/.git/index"):
        os.utime(f"{copy}/.git/index")  # as a real commit does; projects watch it


def go_back(copy: str, commit: str) -> None:
    """Makes a copy show another commit. A submodule that lacks its commit stays as it is."""
    git.run(
        copy,
        "-c",
        "submodule.recurse=false",
        "reset",
        "-q",
        "--hard",
        commit,
        env={"GIT_LFS_SKIP_SMUDGE": "1"},
    )
    git.run(copy, "clean", "-qfd")
    for entry in git.run(copy, "ls-tree", "-rz", commit).split("\0"):
        facts, _, name = entry.partition("\t")
        inner = f"{copy}/{name}"
        if (
            facts.startswith("160000")
            and os.path.isdir(f"{inner}/.git")
            and paths.real(inner) == inner
        ):
            if git.ask(inner, "cat-file", "-e", facts.split()[2]) is not None:
                go_back(inner, facts.split()[2])
