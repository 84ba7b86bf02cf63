"""Progress, on stderr."""

from __future__ import annotations

import sys
import time

from buildguard.cli.output import say
from buildguard.common.progress import Progress

_WIDTH = 30


class Printed(Progress):
    """A bar on a terminal. In a log, a line now and then."""

    def __init__(self) -> None:
        self._is_terminal, self._has_bar = sys.stderr.isatty(), False
        self._shown = time.monotonic()

    def __enter__(self) -> Printed:
        return self

    def __exit__(self, *error: object) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if text or self._has_bar:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        self._has_bar = bool(text)

    def say(self, text: str) -> None:
        self._draw("")
        self._shown = time.monotonic()
        say(text)

    def advance(self, share: float) -> None:
        if time.monotonic() - self._shown > (0.1 if self._is_terminal else 30):
            self._shown = time.monotonic()
            bar = f"  [{'#' * round(min(share, 1) * _WIDTH):<{_WIDTH}}] {share:.0%}"
            self._draw(bar) if self._is_terminal else say(bar)
