"""Which files include a header of a given name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from buildguard import paths
from buildguard.tree import Tree

_C = re.compile(r'#[ \t]*(?:include|import)[ \t]*([<"])([^>"\n]+)[>"]')
_OTHER = re.compile(r"""(?im)^[ \t]*[#%.]?include[ \t]*(["'<])([^"'>\n]+)""")  # Fortran and assemblers
_OTHER_SUFFIXES = frozenset({".f", ".for", ".f90", ".f95", ".f03", ".fi", ".asm", ".s"})


class Directive(NamedTuple):
    includer: str
    spelled: str
    quoted: bool
    offset: int | None  # None in a file that does not exist yet


Index = defaultdict[str, list[Directive]]
_INDEXES: WeakKeyDictionary[Tree, Index] = WeakKeyDictionary()


def directives(path: str, text: str, on_disk: bool = True) -> Iterator[Directive]:
    for match in (_OTHER if paths.suffix(path) in _OTHER_SUFFIXES else _C).finditer(text):
        start = match.start()
        if text[start - 1 : start] in ("", "\n") or not text[text.rfind("\n", 0, start) + 1 : start].strip(" \t\ufeff"):
            yield Directive(path, match[2], match[1] != "<", start if on_disk else None)


def index_of(tree: Tree) -> Index:
    """The directives of every source and header in the tree, by the name of the file that they include."""
    if tree not in _INDEXES:
        index = _INDEXES[tree] = defaultdict(list)
        for path in tree.code_files:
            for directive in directives(path, tree.text(path)):
                index[directive.spelled.rpartition("/")[2]].append(directive)
    return _INDEXES[tree]
