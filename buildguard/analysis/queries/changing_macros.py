"""The macros that carry a changing value into the build, and the sources that use them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from buildguard.analysis.model.project_model import Flags
from buildguard.analysis.model.values import Hole
from buildguard.analysis.queries.includes import included_tables, includers_in
from buildguard.analysis.queries.readers import Readers
from buildguard.common import paths
from buildguard.syntax.preprocessor import without_comments
from buildguard.syntax.source import decode, encode

_DEFINED = re.compile(
    r"(?:[-/]D[\s;]*|#\s*(?:cmake)?define(?:01)?\s+)(\w+)|(\w+)\s*(?:\[\s*\]\s*)?[={]"
)
_RELEASE_NUMBER = re.compile(
    r"MAJOR|MINOR|MICRO|(?:VERSION_PATCH|PATCH_VERSION|_PATCH|PATCH_?LEVEL)$", re.I
)
_BETWEEN_DEFINITIONS = re.compile(r"[\r\n]|[\s;](?=[-/]D)")
_TEMPLATE_SUFFIXES = (".in", ".cmake", ".cmakein")

Names = frozenset[str]


class Piece(NamedTuple):
    """A part of some flags, or of a file, that defines one name at most."""

    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip().startswith(("/*", "//", "* "))

    @property
    def name(self) -> str:
        defined = None if self.is_comment else _DEFINED.search(self.text)
        return (defined[1] or defined[2]) if defined else ""


def mention_of(names: Names) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(sorted(names))})\b" if names else r"(?!)")


def is_template_of_code(path: str) -> bool:
    stem, dot, suffix = path.rpartition(".")
    return dot + suffix in _TEMPLATE_SUFFIXES and paths.suffix(stem) in paths.CODE_SUFFIXES


class ChangingMacros:
    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._build = readers.build
        self._model = readers.model
        self.files_naming: Callable[[Names], list[str]] = cache(self._find_files_naming)
        self.users: Callable[[Names], set[str]] = cache(self._find_users)

    def pieces(self, text: str, flags: Flags | None) -> list[Piece]:
        texts = self._build.flag_texts(flags) if flags else [text]
        return [Piece(piece) for text in texts for piece in _BETWEEN_DEFINITIONS.split(text)]

    def holding(self, value: Hole, pieces: list[Piece]) -> Names | None:
        """The macros or constants that hold the value, and those defined from them.

        Empty if only a comment holds it, and None where we cannot tell.
        """
        names: Names = frozenset()
        in_comment = False
        for piece in pieces:
            holds_value = value in self._model.holes.origins(piece.text)
            if piece.is_comment:
                in_comment |= holds_value
            elif not piece.name:
                if holds_value:
                    return None
            elif holds_value or mention_of(names).search(piece.text):
                if not _is_release_number(piece, value):
                    names |= {piece.name}
        return names if names or in_comment else None

    def is_confined(self, path: str) -> bool:
        """Whether sources get this header only by asking for it, through a macro that names it."""
        name = paths.name(path)
        is_named = any(paths.name(each.header) == name for each in self._build.header_macros())
        is_forced = any(use.only for use in self._build.forced.get(path, ()))
        spelled_out = includers_in(self._model.tree).get(name)
        return (is_named or is_forced) and not spelled_out

    def may_use(self, source: str, names: Names) -> bool:
        """We cannot look into a generated source."""
        is_generated = not self._model.tree.is_file(source)
        return bool(names) and (is_generated or source in self.users(names))

    def _find_files_naming(self, names: Names) -> list[str]:
        """The project's sources and headers, and the templates of such."""
        tree = self._model.tree
        mention = mention_of(names)
        words = list(map(encode, names))
        found = []
        templates = filter(is_template_of_code, tree.files)
        for path in (*tree.code_files, *included_tables(tree, includers_in(tree)), *templates):
            data = tree.content(path)
            if not any(word in data for word in words) or self._model.is_touched(path):
                continue
            if mention.search(without_comments(decode(data))):
                found.append(path)
        return found

    def _find_users(self, names: Names) -> set[str]:
        """The sources that name one of the macros, or include a header that does."""
        naming = self.files_naming(names)
        return {*naming, *(source for path in naming for source in self._sources_behind(path))}

    def _sources_behind(self, path: str) -> Iterator[str]:
        return (reader.source for reader in self._readers.of(path))


def _is_release_number(piece: Piece, value: Hole) -> bool:
    """The numbers that are cut from `git describe` change only with a tag."""
    is_cut = value.kind == "commit" and value.mark not in piece.text
    return is_cut and bool(_RELEASE_NUMBER.search(piece.name))
