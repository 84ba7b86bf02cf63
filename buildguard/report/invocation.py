"""What the user asked for, as far as a command that a report suggests has to repeat it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import NamedTuple

Words = tuple[str, ...]


class Invocation(NamedTuple):
    typed: Words = ()  # for `fix` itself: all that followed `buildguard`
    scope: Words = ()  # with these arguments, `fix` concerns the same findings
    build: Words | None = None  # with these, `fix --verify` builds the same way; None if it cannot


def repeated(option: str, values: Iterable[object]) -> Words:
    """The option before each value that was given."""
    given = (str(value) for value in values if value)
    return tuple(word for value in given for word in (option, value))


def operands(paths: Iterable[str]) -> Words:
    """Paths that no command can take for options."""
    return tuple(f"./{path}" if path.startswith("-") else path for path in paths)


def command_line(*words: str) -> str:
    return shlex.join(["buildguard", *words])
