"""How CMake cuts text into words. Python's idea of white space is wider than CMake's."""

from __future__ import annotations

import re

from buildguard.common.regexes import possessive

SPACE = " \t\n\v\f\r"

_IN_DOUBLE = r'(?:[^"\\]|\\.?)*+'
_IN_SINGLE = r"(?:[^'\\]|\\.?)*+"
_UNIX_WORD = possessive(rf"""(?:\\.|"{_IN_DOUBLE}"?|'{_IN_SINGLE}'?|[^{SPACE}\\])++""", re.S)
_UNIX_PIECE = possessive(rf"""\\.?|"({_IN_DOUBLE})"?|'({_IN_SINGLE})'?""", re.S)
_ESCAPE = re.compile(r"\\(.?)", re.S)
# On Windows, backslashes escape only before a quote.
_BACKSLASHES = r'(?:\\\\)*+\\"|\\++'
_WINDOWS_WORD = possessive(rf'(?:{_BACKSLASHES}|"(?:{_BACKSLASHES}|[^"])*+"?|[^{SPACE}])++')
_WINDOWS_PIECE = re.compile(r'(\\*+)"|\\++')


def unix_words(line: str) -> list[str]:
    """Unlike a shell, CMake knows no operators, and a backslash escapes in single quotes too."""

    def unquoted(piece: re.Match[str]) -> str:
        inside = piece[piece.lastindex or 0]
        return _ESCAPE.sub(r"\1", inside)

    return [_UNIX_PIECE.sub(unquoted, word) for word in _UNIX_WORD.findall(line)]


def windows_words(line: str) -> list[str]:
    def unquoted(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return piece[0]
        pairs, odd = divmod(len(piece[1]), 2)
        backslashes = "\\" * pairs
        return backslashes + '"' if odd else backslashes

    return [_WINDOWS_PIECE.sub(unquoted, word) for word in _WINDOWS_WORD.findall(line)]
