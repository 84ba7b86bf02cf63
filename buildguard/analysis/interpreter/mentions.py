"""The variables that a command may read, and those that it sets, judged from its text."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import lru_cache

from buildguard.syntax.keywords import words
from buildguard.syntax.reader import Command

ANY = "*"  # in the name of a variable, a part that is computed
MATCHES = "CMAKE_MATCH_"  # stands for all variables that a regular expression sets

_INNERMOST = re.compile(r"\$\{([^${}]*)\}")
_NAME = re.compile(r"[\w*]+")
_DEEPEST = 4

_SET_FIRST = words(
    "set unset get_filename_component get_property get_target_property get_directory_property "
    "get_source_file_property get_cmake_property"
)
# By command and mode, where the output is among the arguments.
_OUTPUTS = {
    **{("list", mode): 1 for mode in words("APPEND PREPEND INSERT REMOVE_ITEM REMOVE_AT")},
    **{("list", mode): 1 for mode in words("REMOVE_DUPLICATES FILTER SORT REVERSE")},
    **{("list", mode): -1 for mode in words("LENGTH GET FIND SUBLIST JOIN")},
    **{("string", mode): 1 for mode in words("APPEND PREPEND CONCAT")},
    **{("string", mode): 3 for mode in words("REPLACE FIND REGEX")},
    **{("string", mode): -1 for mode in words("TOUPPER TOLOWER LENGTH STRIP SUBSTRING COMPARE")},
    ("math", "EXPR"): 1,
    ("file", "RELATIVE_PATH"): 1,
    ("file", "TO_CMAKE_PATH"): -1,
    ("file", "TO_NATIVE_PATH"): -1,
}


def names_read(command: Command, parameters: Container[str]) -> set[str]:
    """Any word may name a variable. One that a parameter names is the caller's to mention."""
    text = " ".join(argument.text for argument in command.arguments)
    if any(name not in parameters for name in re.findall(r"\$\{\$\{(\w+)\}\}", text)):
        return {ANY}
    names: set[str] = set()
    for _ in range(_DEEPEST):
        names.update(name for name in _INNERMOST.findall(text) if name != ANY)
        text = _INNERMOST.sub(ANY, text)
    if "${" in text:
        return {ANY}
    names.update(word for word in _NAME.findall(text) if word[0] != ANY or word[-1] != ANY)
    if any(name.startswith(MATCHES) for name in names):
        names.add(MATCHES)
    return names


@lru_cache(maxsize=1024)
def output_of(command: Command) -> str:
    """The one variable that a built-in command sets, as it is written. Empty if we cannot tell."""
    texts = [argument.text for argument in command.arguments]
    if not texts:
        return ""
    if command.name in _SET_FIRST:
        return texts[0]
    index = 4 if texts[:2] == ["REGEX", "REPLACE"] else _OUTPUTS.get((command.name, texts[0]))
    return texts[index] if index is not None and index < len(texts) else ""
