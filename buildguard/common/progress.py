"""How long work tells its caller what it is doing."""

from __future__ import annotations


class Progress:
    """Says nothing. The command line has one that prints."""

    def say(self, text: str) -> None:
        """A new stage, or something to know before it."""

    def advance(self, share: float) -> None:
        """How much of the current build is done, from 0 to 1."""
