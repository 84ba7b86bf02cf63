"""git, kept from downloading into a partial clone the objects that a question needs."""

from __future__ import annotations

from collections.abc import Mapping

from buildguard.common import git

# The first is for git 2.45 and later. The second leaves an older one no way to the remote.
_NO_DOWNLOADS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_PARTIAL_CLONE_SETTINGS = r"^(remote\..*\.promisor|extensions\.partialclone)$"


def run(top: str, *args: str, download: str, env: Mapping[str, str] | None = None) -> str:
    """`download` is a command by which the user can get what is missing."""
    try:
        return git.run(top, *args, env={**(env or {}), **_NO_DOWNLOADS})
    except git.GitError:
        if not git.ask(top, "config", "--get-regexp", _PARTIAL_CLONE_SETTINGS):
            raise
    raise git.GitError(
        f"the partial clone {top} lacks earlier versions of its files; `{download}` gets them"
    )
