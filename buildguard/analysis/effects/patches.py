"""Command lines that apply a patch or take one back, and the files that a patch names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from buildguard.analysis.model.actions import Effect, resolve
from buildguard.syntax.keywords import words

PATCH_PROGRAMS = ("git apply", "patch")
_CHANGES_NO_FILE = words("--check --dry-run --stat --numstat --summary --cached")
_CHANGES_OTHER_FILES = re.compile(r"-o|--(output|include|exclude)\b")
_REVERSES = re.compile(r"--reverse|-[a-zA-Z]*R\w*")
_STRIPS = re.compile(r"(?:-[a-zA-Z]*p ?|--strip[= ])([0-9]{1,3})\b")
_CHANGED_FILE = re.compile(r"^--- .*\n\+\+\+ ([^\t\r\n]+)", re.M)


def applies_patch(run: Effect) -> bool:
    return _changes_files(run) and not _is_reversed(run)


def _changes_files(run: Effect) -> bool:
    if run.tool not in PATCH_PROGRAMS or not _CHANGES_NO_FILE.isdisjoint(run.argv):
        return False
    return not any(map(_CHANGES_OTHER_FILES.match, run.argv))


def _is_reversed(run: Effect) -> bool:
    return any(map(_REVERSES.fullmatch, run.argv))


def patched_files(run: Effect, patch: str) -> list[str]:
    names = [name for name in _CHANGED_FILE.findall(patch) if name != "/dev/null"]
    folder = resolve(run.base, _directory(run.argv))
    return [resolve(folder, _stripped(name, run)) for name in dict.fromkeys(names)]


def _directory(argv: Sequence[str]) -> str:
    for arg, following in pairwise([*argv, "."]):
        if arg in ("-d", "--directory"):
            return following
        if arg.startswith("--directory="):
            return arg.partition("=")[2]
    return "."


def _stripped(name: str, run: Effect) -> str:
    """Without -p, git drops the first folder, and patch drops them all."""
    if option := _STRIPS.search(" ".join(run.argv)):
        count = int(option[1])
    else:
        count = 1 if run.tool == "git apply" else -1
    return "/".join(name.split("/")[count:])


def takes_patch_back(run: Effect) -> bool:
    return _changes_files(run) and _is_reversed(run)


def restored_by_git(run: Effect) -> list[str]:
    """The files and folders whose changes the command discards."""
    if run.tool != "git":
        return []
    args = run.argv[1:]
    match args:
        case ("reset", *options) if "--hard" in options:
            return [run.base]
        case ("stash",) | ("stash", "push" | "save"):
            return [run.base]
        case ("checkout", *options) if "-f" in options or "--force" in options:
            return [run.base]
        case ("checkout" | "restore", *options) if "--staged" not in options:
            # A branch's name is harmless here, as no patched file lies below it.
            return [resolve(run.base, word) for word in options if not word.startswith("-")]
    return []
