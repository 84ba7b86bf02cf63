"""What configure_file() makes of a template."""

from __future__ import annotations

import re
from typing import NamedTuple

from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.variables import Variables
from buildguard.analysis.model.values import Holes, is_known
from buildguard.common import limits

_REFERENCE = re.compile(
    r"@(?P<in_ats>[\w.+/-]+)@"
    r"|\$\{(?P<in_braces>[\w.+/-]+)\}"
    r"|(?<=cmakedefine)(?:01)?[ \t]+(?P<switch>\w+)"
)


class Configured(NamedTuple):
    text: str
    bindings: dict[str, str]  # the variables that the template used


def _switch(value: str, holes: Holes) -> str:
    """#cmakedefine looks only at whether a value is true."""
    if is_known(value):
        return "1" if is_true(value) else ""
    hole = holes.lone(value)
    may_be_false = hole and hole.kind in ("unset", "cache", "choice", "derived")
    return value if may_be_false else "1"


def configure(template: str, variables: Variables, at_only: bool) -> Configured:
    """Puts the values in place. `#cmakedefine X` keeps X and gains its value."""
    bindings: dict[str, str] = {}
    size = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal size
        in_ats, in_braces, switch = match.groups()
        if (in_braces and at_only) or size > limits.VALUE_LENGTH:
            return match[0]
        name = in_ats or in_braces or switch
        value = bindings[name] = variables.get(name)
        size += len(value)
        if switch:
            return f"{match[0]} {_switch(value, variables.holes)}"
        return value

    return Configured(_REFERENCE.sub(replacement, template), bindings)
