"""Whether a script, or a command line with one word a line, names a given path."""

from __future__ import annotations

import re

_NOT_A_WORKING_FOLDER = r"(?<!cd )(?<!DIRECTORY\n)"
_END_OF_NAME = r"(?![\w-])"
_END_OF_PATH = r"(?![\w.-]|/[\w.])"


def has_name(text: str, name: str) -> bool:
    return _stands_in(text, name, before="", after=_END_OF_NAME)


def has_folder(text: str, folder: str) -> bool:
    """A folder is not named by a path inside it, nor by being the place where a command runs."""
    return _stands_in(text, folder, before=_NOT_A_WORKING_FOLDER, after=_END_OF_PATH)


def _stands_in(text: str, name: str, before: str, after: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w.-]){before}{re.escape(name)}{after}", text))
