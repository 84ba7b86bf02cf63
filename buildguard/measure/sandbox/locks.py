"""One audit at a time in a folder that outlasts it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from buildguard.common.errors import BuildguardError


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """The lock ends with the process, so a kill leaves none behind."""
    import fcntl  # lint and fix import this package on systems that lack it

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BuildguardError(
                f"{folder}: another audit is at work here; try again when it has ended"
            ) from None
        yield
    finally:
        os.close(descriptor)
