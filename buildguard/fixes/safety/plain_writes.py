"""Recognises a write by its text, for code that the evaluation may not have reached."""

from __future__ import annotations

from typing import NamedTuple

from buildguard.fixes.index import words_of
from buildguard.fixes.text.path_code import Slot
from buildguard.syntax.reader import Command


class PlainWrite(NamedTuple):
    slot: Slot
    appends: bool


def plain_write(command: Command) -> PlainWrite | None:
    if command.name == "file":
        words = words_of(command)
        if len(words) > 1 and words[0] in ("WRITE", "APPEND"):
            slot = Slot.whole(command, command.arguments[1])
            return PlainWrite(slot, appends=words[0] == "APPEND")
    elif command.name == "write_file" and command.arguments:
        slot = Slot.whole(command, command.arguments[0])
        return PlainWrite(slot, appends="APPEND" in words_of(command))
    return None
