"""Whether a source can see a changed macro.

An object that differs does not prove that it does: link-time optimisation, coverage and macro debug information all
change the object of a source that never uses the macro.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from buildguard.measure.cache import read_text
from buildguard.measure.roots import Root

_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(.*)", re.S)


def changed_macros(roots: Iterable[Root]) -> set[str] | None:
    """None if more than the values of macros has changed."""
    found: list[re.Match[str] | None] = []
    for root in roots:
        if root.kind == "changed-command":
            found += (re.match(r"""["']?-D(\w+)""", word) for word in (*root.added, *root.removed))
        elif root.kind == "changed-bytes":
            change = root.change
            if not (change and change.before and change.after and change.before.text and change.after.text):
                return None
            old, new = (set(os.fsdecode(text).splitlines()) for text in (change.before.text, change.after.text))
            found += map(_DEFINE.match, old ^ new)
    return {match[1] for match in found if match} if found and all(found) else None


@lru_cache(maxsize=20_000)
def _mentions(path: str, names: frozenset[str], version: int) -> frozenset[str]:
    """The macros that a file defines from these; "" stands for any other use."""
    text = read_text(path)
    if not any(name in text for name in names):
        return frozenset()
    pattern, found = re.compile(rf"\b(?:{'|'.join(names)})\b"), set()
    for line in filter(pattern.search, text.replace("\\\n", " ").split("\n")):
        if definition := _DEFINE.match(line):
            found.add(definition[1])
        elif not re.match(r"\s*(?:#\s*(?:ifn?def|undef)\b|//|/?\*)", line):
            found.add("")
    return frozenset(found)


def is_used(macros: set[str], files: Iterable[str]) -> bool:
    versions = {path: os.stat(path).st_mtime_ns for path in files if os.path.isfile(path)}
    names = frozenset(macros)
    while True:
        more = names.union(*(_mentions(path, names, version) for path, version in versions.items()))
        if "" in more or more == names:
            return "" in more
        names = more
