"""Room on Python's own stack for the depth of an evaluation.

CPython keeps frames in chunks of 16 KiB, and hands a chunk back to the system as soon as it is
empty. A loop that happens to run at the edge of one then makes two system calls for each function
call. One oversized frame gets a chunk with as much again to spare, for all the frames above it.
"""

from __future__ import annotations

from collections.abc import Callable

_WORDS = 1 << 16


def with_room(action: Callable[[], None]) -> None:
    action()


with_room.__code__ = with_room.__code__.replace(co_stacksize=_WORDS)
