"""Changes as a patch that `git apply` takes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard import git, paths
from buildguard.syntax.source import decode


class Change(NamedTuple):
    path: str  # with no link in it
    old: bytes | None  # None for a new file
    new: bytes


def _lines(data: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", decode(data or b""))


def _name(text: str) -> str:
    escaped = re.sub(r'["\\\0-\x1f]', lambda match: f"\\{ord(match[0]):03o}", text)
    return text if escaped == text else f'"{escaped}"'


def _diff(change: Change, base: str) -> Iterator[str]:
    old, new = (_name(f"{side}/{paths.relative(change.path, base)}") for side in "ab")
    tab = "\t" * (" " in new)
    yield f"diff --git {old} {new}\n"
    yield "new file mode 100644\n--- /dev/null\n" if change.old is None else f"--- {old}{tab}\n"
    yield f"+++ {new}{tab}\n"
    for line in list(difflib.unified_diff(_lines(change.old), _lines(change.new)))[2:]:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def unified(changes: Sequence[Change], folder: str) -> str:
    """Paths start at the top of the repository, as git wants them, or else at the folder."""
    base = git.top_of(folder) or folder
    while not all(paths.is_within(change.path, base) for change in changes) and base != paths.parent(base):
        base = paths.parent(base)
    return "".join(line for change in sorted(changes) for line in _diff(change, base))
