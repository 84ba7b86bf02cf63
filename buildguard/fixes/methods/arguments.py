"""Positions among the arguments of a command."""

from __future__ import annotations

from collections.abc import Collection

from buildguard.syntax.keywords import CUSTOM_COMMAND
from buildguard.syntax.reader import Command


def section_end(command: Command, start: int, keywords: Collection[str]) -> int:
    """The position of the first keyword from `start` on, or else the number of arguments."""
    for position in range(start, len(command.arguments)):
        if command.arguments[position].text in keywords:
            return position
    return len(command.arguments)


def offset_after_section(command: Command, start: int) -> int:
    """Where in the file a section of a custom command or target ends."""
    last = section_end(command, start, CUSTOM_COMMAND) - 1
    return command.arguments[last].end
