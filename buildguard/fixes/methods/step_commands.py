"""Further COMMANDs for a custom command or target."""

from __future__ import annotations

from buildguard.fixes.index import words_of
from buildguard.fixes.methods.arguments import offset_after_section, section_end
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.syntax.keywords import CUSTOM_COMMAND
from buildguard.syntax.reader import Command


def has_commands(command: Command) -> bool:
    return "COMMAND" in words_of(command) or _bare_start(command) is not None


def changes_folder(command: Command) -> bool:
    """Under Ninja, a `cd` in one command holds for those after it."""
    return not {"WORKING_DIRECTORY", "cd"}.isdisjoint(words_of(command))


def before_commands(command: Command, line: str) -> Edit:
    bare = _bare_start(command)
    first = words_of(command).index("COMMAND") if bare is None else bare
    start = command.arguments[first].start
    gap = edits.own_line(command, start)
    code = f"COMMAND {line}{gap}" + ("" if bare is None else "COMMAND ")
    space_start = command.arguments[first - 1].end
    if command.source.text[space_start:start].strip(" \t"):  # it starts a line already
        return Edit(command, start, start, code)
    return Edit(command, space_start, start, gap + code)


def after_commands(command: Command, line: str) -> Edit:
    words = words_of(command)
    starts = [position + 1 for position, word in enumerate(words) if word in ("COMMAND", "ARGS")]
    end = offset_after_section(command, max(starts, default=1))
    return Edit(command, end, end, f"{edits.own_line(command, end)}COMMAND {line}")


def _bare_start(command: Command) -> int | None:
    """Where the first command line of a custom target begins, if no keyword introduces it."""
    if command.name != "add_custom_target":
        return None
    start = 2 if words_of(command)[1:2] == ["ALL"] else 1
    return start if section_end(command, start, CUSTOM_COMMAND) > start else None
