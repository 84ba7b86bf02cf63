"""Which files include a header of a given name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from buildguard import paths
from buildguard.tree import Tree

_C = re.compile(r'#[ \t]*(?:include|import)[ \t]*([<"]|(?=[A-Z]\w+\s))((?<=[<"])[^>"\n]+|\w+)')  # or a macro's name
_OTHER = re.compile(r"""(?im)^[ \t]*[#%.]?include[ \t]*(["'<])([^"'>\n]+)""")  # Fortran and assemblers
_COMMENT_OR_STRING = re.compile(r'//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?', re.S)
_DISABLED = re.compile(r"#if 0[ \t\r]*+\n(?:[^#]++|#[ \t]*+(?!if|el|endif))*+")
_FARTHEST = 2000  # how far back a comment's start is looked for
# Projects sometimes include these in quotes.
SYSTEM_HEADERS = frozenset(
    f"{name}.h"
    for name in "assert complex ctype dirent dlfcn errno fcntl fenv float immintrin intrin inttypes io limits locale "
    "malloc math memory omp pthread setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string "
    "strings threads time unistd wchar wctype windows".split()
)
_OTHER_SUFFIXES = frozenset({".f", ".for", ".f90", ".f95", ".f03", ".fi", ".asm", ".s"})


class Directive(NamedTuple):
    includer: str
    spelled: str
    quoted: bool
    offset: int | None  # None in a file that does not exist yet


Index = defaultdict[str, list[Directive]]
_INDEXES: WeakKeyDictionary[Tree, Index] = WeakKeyDictionary()


def without_comments(text: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda match: match[0] if match[0][0] == '"' else " ", text)


def _is_commented_out(text: str, position: int) -> bool:
    opened = text.rfind("/*", max(position - _FARTHEST, 0), position)
    if opened < 0 or text.find("*/", opened, position) >= 0:
        return False
    before = text[text.rfind("\n", 0, opened) + 1 : opened]
    return "//" not in before and '"' not in before


def directives(path: str, text: str, on_disk: bool = True) -> Iterator[Directive]:
    if "#if 0" in text:
        text = _DISABLED.sub(lambda match: " " * len(match[0]), text)
    for match in (_OTHER if paths.suffix(path) in _OTHER_SUFFIXES else _C).finditer(text):
        start = match.start()
        before = text[max(start - 80, 0) : start].rpartition("\n")[2] if text[start - 1 : start] != "\n" else ""
        if not before.strip(" \t\ufeff") and not _is_commented_out(text, start):
            yield Directive(path, match[2], match[1] in ('"', "'"), start if on_disk else None)


def _scan(tree: Tree, files: list[str], index: Index) -> None:
    for path in files:
        for directive in directives(path, tree.text(path)):
            index[directive.spelled.rpartition("/")[2]].append(directive)


def index_of(tree: Tree) -> Index:
    """The directives of every source and header in the tree, by the name of the file that they include."""
    if tree not in _INDEXES:
        index = _INDEXES[tree] = defaultdict(list)
        _scan(tree, tree.code_files, index)
        tables = (path for path in tree.files if "." in (name := paths.name(path)) and name in index)
        _scan(tree, [path for path in tables if paths.suffix(path) not in paths.CODE_SUFFIXES], index)
    return _INDEXES[tree]
