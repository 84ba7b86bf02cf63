"""Changes as a patch that `git apply` takes."""

from __future__ import annotations

import difflib
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from buildguard.common import git, paths
from buildguard.syntax.source import decode

_CONTEXT = 3
_LONG_FILE = 5000  # lines, above which difflib may pass over very common ones


class FileUpdate(NamedTuple):
    path: str  # with no link in it
    old: bytes | None  # None for a new file
    new: bytes


def _lines(data: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", decode(data))


def _quote_name(name: str) -> str:
    escaped = re.sub(r'["\\\0-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _diff(change: FileUpdate, base: str) -> Iterator[str]:
    path = paths.relative(change.path, base)
    old_name = _quote_name(f"a/{path}")
    new_name = _quote_name(f"b/{path}")
    name_end = "\t" if " " in path else ""
    yield f"diff --git {old_name} {new_name}\n"
    if change.old is None:
        yield "new file mode 100644\n--- /dev/null\n"
    else:
        yield f"--- {old_name}{name_end}\n"
    yield f"+++ {new_name}{name_end}\n"
    for line in _hunks(change.old or b"", change.new):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _equal_at_start(old: bytes, new: bytes) -> int:
    """How many bytes. Slices compare far quicker than a loop over a long file's lines."""
    lengths = range(min(len(old), len(new)))
    return bisect_left(lengths, True, key=lambda last: old[: last + 1] != new[: last + 1])


def _equal_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """The bytes of whole lines at the start and the end that no hunk needs, even as context."""
    equal_head = old[: _equal_at_start(old, new)]
    before, *context = equal_head.rsplit(b"\n", _CONTEXT + 1)
    head = len(before) + 1 if len(context) > _CONTEXT else 0

    equal_tail = old[len(old) - _equal_at_start(old[head:][::-1], new[head:][::-1]) :]
    *context, after = equal_tail.split(b"\n", 2 * _CONTEXT + 1)
    return head, len(after) if len(context) > 2 * _CONTEXT else 0


def _line_range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    first_line = start + 1 if end > start else start
    return f"{first_line},{end - start}"


def _hunks(old_text: bytes, new_text: bytes) -> Iterator[str]:
    """difflib's own format shows lines such as `endif()` as changed, and is slow on long files."""
    start, tail = _equal_ends(old_text, new_text)
    head = old_text.count(b"\n", 0, start)
    old = _lines(old_text[start : len(old_text) - tail])
    new = _lines(new_text[start : len(new_text) - tail])
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(new) > _LONG_FILE)
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        _, old_start, _, new_start, _ = hunk[0]
        _, _, old_end, _, new_end = hunk[-1]
        old_range = _line_range(head + old_start, head + old_end)
        new_range = _line_range(head + new_start, head + new_end)
        yield f"@@ -{old_range} +{new_range} @@\n"
        for kind, old_start, old_end, new_start, new_end in hunk:
            if kind == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


@lru_cache(maxsize=16)  # each finding in a file asks for it
def _alignment(old: bytes, new: bytes) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, _lines(old), _lines(new), autojunk=False).get_opcodes()


def line_before(old: bytes, new: bytes, line: int) -> int:
    """Where a line of the new text was in the old, or else where the change began that made it."""
    if old == new:
        return line
    for _, old_start, old_end, new_start, new_end in _alignment(old, new):
        if new_start < line <= new_end:
            is_line_for_line = old_end - old_start == new_end - new_start
            return old_start + (line - new_start if is_line_for_line else 1)
    return line


def unified(changes: Sequence[FileUpdate], folder: str) -> str:
    """Paths start at the top of the repository, as git wants them, or else at the folder."""
    base = git.top_of(folder) or folder
    for change in changes:
        while not paths.is_within(change.path, base) and base != paths.parent(base):
            base = paths.parent(base)
    return "".join(line for change in sorted(changes) for line in _diff(change, base))
