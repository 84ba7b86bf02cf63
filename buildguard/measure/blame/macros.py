"""Whether a source can see a changed macro.

An object that differs does not prove that it does: link-time optimisation, coverage and macro debug
information all change the object of a source that never uses the macro.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from buildguard.common.files import read_text
from buildguard.measure.blame.roots import Root
from buildguard.measure.evidence.snapshot import text_of
from buildguard.results.causes import CauseKind
from buildguard.syntax.preprocessor import BLANKS, GAP, HASH, LINE_START, without_comments

_DEFINE = re.compile(rf"{LINE_START}{HASH}{GAP}define{GAP}(\w+)")
_ASKS_IF_DEFINED = re.compile(rf"{LINE_START}{HASH}{GAP}(?:ifn?def|undef)\b")
_DEFINITION_FLAG = re.compile(r"""["']?-D(\w+)""")
_ANY_OTHER_USE = ""


@dataclass(frozen=True)
class ChangedMacros:
    names: frozenset[str]
    only_values: bool  # none has come or gone, so #ifdef sees no change

    def reach(self, files: Iterable[str]) -> bool:
        """Whether one of the files uses one of the macros, or a macro that is defined from one."""
        versions = {path: os.stat(path).st_mtime_ns for path in files if os.path.isfile(path)}
        names = self.names
        while names:
            more = set(names)
            for path, version in versions.items():
                more |= _uses(path, version, names, self.only_values)
            if _ANY_OTHER_USE in more:
                return True
            if more == names:
                break
            names = frozenset(more)
        return False


def changed_macros(roots: Iterable[Root]) -> ChangedMacros | None:
    """None if more than macros has changed."""
    removed: list[re.Match[str] | None] = []
    added: list[re.Match[str] | None] = []
    for root in roots:
        if root.kind == CauseKind.CHANGED_COMMAND:
            removed += map(_DEFINITION_FLAG.match, root.removed)
            added += map(_DEFINITION_FLAG.match, root.added)
        elif root.kind == CauseKind.CHANGED_BYTES:
            texts = _both_texts(root)
            if not texts:
                return None
            old, new = map(_code_lines, texts)
            removed += map(_DEFINE.match, old - new)
            added += map(_DEFINE.match, new - old)
    old_names = _macro_names(removed)
    new_names = _macro_names(added)
    if old_names is None or new_names is None or not (old_names or new_names):
        return None
    return ChangedMacros(old_names | new_names, only_values=old_names == new_names)


def _both_texts(root: Root) -> tuple[bytes, bytes] | None:
    if not root.change:
        return None
    old = text_of(root.change.before)
    new = text_of(root.change.after)
    return (old, new) if old and new else None


def _macro_names(definitions: list[re.Match[str] | None]) -> frozenset[str] | None:
    """None if one of the words or lines is no definition."""
    if None in definitions:
        return None
    return frozenset(match[1] for match in definitions if match)


@lru_cache(maxsize=64)
def _code_lines(data: bytes) -> frozenset[str]:
    lines = without_comments(os.fsdecode(data)).split("\n")
    return frozenset(line.strip(BLANKS) for line in lines)


@lru_cache(maxsize=50_000)
def _uses(path: str, version: int, names: frozenset[str], only_values: bool) -> frozenset[str]:
    """The macros that a file defines from these, and `_ANY_OTHER_USE` if it has one."""
    text = read_text(path)
    if not any(name in text for name in names):
        return frozenset()
    mention = re.compile(rf"\b(?:{'|'.join(names)})\b")
    found = set()
    for line in filter(mention.search, without_comments(text).split("\n")):
        if definition := _DEFINE.match(line):
            found.add(definition[1])
        elif not (only_values and _ASKS_IF_DEFINED.match(line)):
            found.add(_ANY_OTHER_USE)
    return frozenset(found)
