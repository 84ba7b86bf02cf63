"""What configure_file() makes of a template."""

from __future__ import annotations

import re
from collections.abc import Callable

from buildguard import limits

_REFERENCE = re.compile(r"@([\w.+/-]+)@|\$\{([\w.+/-]+)\}|(?<=cmakedefine)(?:01)?[ \t]+(\w+)")


def configure(template: str, lookup: Callable[[str], str], at_only: bool) -> tuple[str, dict[str, str]]:
    """The text with values in place, and the variables that it used. `#cmakedefine X` keeps X and gains its value."""
    used: dict[str, str] = {}
    size = 0

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if (match[2] and at_only) or size > limits.VALUE_LENGTH:
            return match[0]
        name = match[1] or match[2] or match[3]
        used[name] = lookup(name)
        size += len(used[name])
        return f"{match[0]} {used[name]}" if match[3] else used[name]

    return _REFERENCE.sub(value, template), used
