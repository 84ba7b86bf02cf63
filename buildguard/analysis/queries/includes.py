"""Which files include a header of a given name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from buildguard.analysis.model.source_tree import Tree
from buildguard.common import paths
from buildguard.common.regexes import possessive
from buildguard.syntax import preprocessor
from buildguard.syntax.preprocessor import BLANKS, GAP, HASH, LINE_START

_C_DIRECTIVE = re.compile(
    rf"{LINE_START}(?P<start>{HASH}){GAP}(?:include(?P<next>_next)?|import){GAP}"
    r'(?:(?P<quote>[<"])(?P<name>[^>"\n]+)|(?P<macro>[A-Z]\w*+)(?!\())',
    re.M,
)
_OTHER_DIRECTIVE = re.compile(  # Fortran and assemblers
    rf"{LINE_START}(?P<start>[#%.]?){GAP}include{GAP}"
    r"""(?P<quote>["'<])(?P<name>[^"'>\n]+)""",
    re.I | re.M,
)
_REST_OF_LINE = possessive(r"(?:[^/\n]++|/\*.*?(?:\*/|\Z)|/)*+", re.S)
_LOOK_BEHIND = 40
_SYSTEM_HEADER_STEMS = """
    assert complex ctype dirent dlfcn errno fcntl fenv float immintrin intrin inttypes io limits
    locale malloc math memory omp pthread setjmp signal stdalign stdarg stdatomic stdbool stddef
    stdint stdio stdlib string strings threads time unistd wchar wctype windows
"""
# Projects sometimes include these in quotes.
SYSTEM_HEADERS = frozenset(f"{stem}.h" for stem in _SYSTEM_HEADER_STEMS.split())
_OTHER_SUFFIXES = frozenset({".f", ".for", ".f90", ".f95", ".f03", ".fi", ".asm", ".s"})


class Directive(NamedTuple):
    includer: str
    spelled: str
    quoted: bool  # so that the search starts beside the includer
    offset: int | None  # None in a file that does not exist yet


Includers = defaultdict[str, list[Directive]]
_INDEXES: WeakKeyDictionary[Tree, Includers] = WeakKeyDictionary()


def _last_keyword(text: str, keyword: str) -> int:
    """Where it last stands as the name of a directive, judged by what comes just before."""
    position = len(text)
    while (position := text.rfind(keyword, 0, position)) >= 0:
        before = text[max(position - _LOOK_BEHIND, 0) : position].rstrip(BLANKS)
        if not before or before.endswith(("#", "%:", "*/")):
            break
    return position


def _head(text: str) -> str:
    """Up to the last #include. That is mostly near the top, and to read the rest takes long."""
    last = max(_last_keyword(text, "include"), _last_keyword(text, "import"))
    line = _REST_OF_LINE.match(text, last) if last >= 0 else None
    return text[: line.end()] if line else ""


def _c_directives(path: str, text: str) -> Iterator[Directive]:
    joined = preprocessor.Joined(text)
    code = preprocessor.blank_comments(_head(joined.text))
    for match in _C_DIRECTIVE.finditer(preprocessor.blank_disabled(code)):
        looks_beside = match["quote"] == '"' and not match["next"]
        offset = joined.written_offset(match.start("start"))
        yield Directive(path, match["name"] or match["macro"], looks_beside, offset)


def _other_directives(path: str, text: str) -> Iterator[Directive]:
    code = preprocessor.with_plain_lines(text)
    if paths.suffix(path) == ".s":  # the GNU assembler has the comments of C
        code = preprocessor.blank_comments(code)
    for match in _OTHER_DIRECTIVE.finditer(preprocessor.blank_disabled(code)):
        looks_beside = match["quote"] != "<"
        yield Directive(path, match["name"], looks_beside, match.start("start"))


def directives(path: str, text: str, on_disk: bool = True) -> Iterator[Directive]:
    read = _other_directives if paths.suffix(path) in _OTHER_SUFFIXES else _c_directives
    found = read(path, text)
    return found if on_disk else (directive._replace(offset=None) for directive in found)


def includers_in(tree: Tree) -> Includers:
    """The directives of the tree's sources and headers, by the name of the included file."""
    if tree not in _INDEXES:
        index: Includers = defaultdict(list)
        _scan(tree, tree.code_files, index)
        _scan(tree, included_tables(tree, index), index)
        _INDEXES[tree] = index
    return _INDEXES[tree]


def _directives_of_file(tree: Tree, path: str) -> list[Directive]:
    return list(directives(path, tree.text(path)))


def _scan(tree: Tree, files: list[str], index: Includers) -> None:
    for path in files:
        for directive in tree.once_for(path, _directives_of_file):
            index[paths.name(directive.spelled)].append(directive)


def included_tables(tree: Tree, index: Includers) -> list[str]:
    """The files that code includes although their suffix is not that of code."""
    names = {name for name in index if "." in name}
    included = (path for path in tree.files if paths.name(path) in names)
    return [path for path in included if paths.suffix(path) not in paths.CODE_SUFFIXES]
