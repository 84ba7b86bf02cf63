"""Changes as a patch that `git apply` takes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.common import git, paths
from buildguard.syntax.source import decode

_CONTEXT = 3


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
    for line in _hunks(_lines(change.old), _lines(change.new)):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _alike(old: list[str], new: list[str]) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """difflib's own format shows common lines such as `endif()` as changed, and is slow on long files."""
    head = max(_alike(old, new) - _CONTEXT, 0)
    tail = max(_alike(old[head:][::-1], new[head:][::-1]) - 2 * _CONTEXT, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for group in difflib.SequenceMatcher(
        None, old, new, autojunk=len(new) > 5000
    ).get_grouped_opcodes(_CONTEXT):
        ranges = (group[0][1], group[-1][2]), (group[0][3], group[-1][4])
        yield "@@ -{} +{} @@\n".format(
            *(f"{head + start + (end > start)},{end - start}" for start, end in ranges)
        )
        for kind, old_start, old_end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[old_start:old_end])
            yield from ("+" + line for line in new[new_start:new_end] if kind != "equal")


def unified(changes: Sequence[Change], folder: str) -> str:
    """Paths start at the top of the repository, as git wants them, or else at the folder."""
    base = git.top_of(folder) or folder
    while not all(
        paths.is_within(change.path, base) for change in changes
    ) and base != paths.parent(base):
        base = paths.parent(base)
    return "".join(line for change in sorted(changes) for line in _diff(change, base))
