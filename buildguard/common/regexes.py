"""Regular expressions with possessive groups, which keep a scan linear on any input."""

from __future__ import annotations

import re

_END_OF_POSSESSIVE_GROUP = re.compile(r"(?<!\\)(?=\)[*+]\+)")


def possessive(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiles a pattern that has `(...)*+` or `(...)++` in it.

    Before 3.11.5, and so on Debian 12, Python keeps what the last, failed round of such a group
    has consumed. A last alternative that fails at once puts the position right."""
    return re.compile(_END_OF_POSSESSIVE_GROUP.sub("|(?!)", pattern), flags)
