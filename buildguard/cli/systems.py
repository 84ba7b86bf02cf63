"""Which commands run on which systems.

Builds are run with process groups and signals, and build files are read with POSIX paths. What
needs Linux, the overlay and strace, is optional, and a report says where it was missing."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps

from buildguard.common.errors import BuildguardError

Command = Callable[..., None]


def is_posix() -> bool:
    return os.name == "posix"


def only_on_posix(command: Command, with_flag: str | None = None) -> Command:
    """Refuses before the command imports anything. Its --help works everywhere."""
    name = f"{command.__name__} --{with_flag}" if with_flag else command.__name__

    @wraps(command)
    def checked(**options: object) -> None:
        needs_posix = with_flag is None or options[with_flag]
        if needs_posix and not is_posix():
            raise BuildguardError(
                f"`{name}` needs a POSIX system, such as Linux, macOS or WSL;"
                " `lint` and plain `fix` run here"
            )
        command(**options)

    return checked
