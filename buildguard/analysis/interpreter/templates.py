"""What configure_file() makes of a template."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.variables import Variables
from buildguard.analysis.model.values import Holes, is_known
from buildguard.common import limits

_REFERENCE = re.compile(r"@([\w.+/-]+)@|\$\{([\w.+/-]+)\}|(?<=cmakedefine)(?:01)?[ \t]+(\w+)")


def _switch(value: str, holes: Holes) -> str:
    """#cmakedefine looks only at whether a value is true."""
    if is_known(value):
        return "1" * is_true(value)
    hole = holes.lone(value)
    return value if hole and hole.kind in ("unset", "cache", "choice", "derived") else "1"


def configure(template: str, variables: Variables, at_only: bool) -> tuple[str, dict[str, str]]:
    """The text with values in place, and the variables that it used. `#cmakedefine X` keeps X and gains its value."""
    used: dict[str, str] = {}
    size, holes = 0, variables.holes

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if (match[2] and at_only) or size > limits.VALUE_LENGTH:
            return match[0]
        name = match[1] or match[2] or match[3]
        used[name] = variables.get(name)
        size += len(used[name])
        return f"{match[0]} {_switch(used[name], holes)}" if match[3] else used[name]

    return _REFERENCE.sub(value, template), used
