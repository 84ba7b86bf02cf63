"""What the keywords of an execute_process() ask for, beyond running its program."""

from __future__ import annotations

from collections.abc import Collection

from buildguard.fixes.index import words_of
from buildguard.syntax.keywords import EXECUTE_PROCESS, Keywords, words
from buildguard.syntax.reader import Command

_WITHOUT_VALUE = words(
    "OUTPUT_QUIET ERROR_QUIET ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE "
    "OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE"
)
_HARMLESS = words("WORKING_DIRECTORY OUTPUT_QUIET ERROR_QUIET COMMAND_ERROR_IS_FATAL")


def has_stray_words(command: Command) -> bool:
    """Words that belong to no keyword that we know, such as a variable that holds further ones."""
    for section in Keywords(words_of(command), EXECUTE_PROCESS).sections:
        takes_none = not section.keyword or section.keyword in _WITHOUT_VALUE
        expected = 0 if takes_none else 1
        if section.keyword != "COMMAND" and len(section.values) != expected:
            return True
    return False


def is_bare(command: Command, handled: Collection[str] = ()) -> bool:
    """Nothing depends on this being a process."""
    if command.name != "execute_process" or has_stray_words(command):
        return False
    significant = EXECUTE_PROCESS.difference(_HARMLESS, handled)
    return [word for word in words_of(command) if word in significant] == ["COMMAND"]


def command_line(command: Command) -> list[str]:
    """The words of a process that runs one program."""
    return Keywords(words_of(command), EXECUTE_PROCESS).all("COMMAND")
