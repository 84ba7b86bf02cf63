"""Which of its arguments a script opens for writing, going by its text.

To take an input for an output hides a missing dependency, so this errs towards too few.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_WRITES_ARGUMENT = re.compile(
    r"""argv\[(\d)\]\s*(?:,\s*(?:mode\s*=\s*)?["']w|\)\.write_(?:text|bytes))"""  # Python
    r"""|[^-=>&\d]>[ \t]*"?\$\{?(\d)\}?(?![\w/.])"""  # shell
)
_ARGUMENT = r"(?:sys\.)?argv\[(\d)\]"
_ASSIGNS_ARGUMENT = re.compile(rf"^[ \t]*(\w+) ?= ?{_ARGUMENT}[ \t]*$", re.M)
_CALL = re.compile(r"\b(\w+) ?\(([^()]{1,300})\)")
_FUNCTION = re.compile(
    r"^def (?P<name>\w+) ?\((?P<parameters>[^()]{0,300})\).*\n(?P<body>(?:[ \t].*\n?|\n)*)", re.M
)
_MOST_NAMES = 20


def written_arguments(text: str) -> list[int]:
    """Their positions, where the script itself has position 0."""
    found = [int(python or shell) for python, shell in _WRITES_ARGUMENT.findall(text)]
    if "argv[" in text:
        found += _written_through_variables(text)
        found += _written_through_functions(text)
    return found


def _written_through_variables(text: str) -> Iterator[int]:
    for name, position in _ASSIGNS_ARGUMENT.findall(text)[:_MOST_NAMES]:
        if _bindings(name, text) == 1 and _is_only_written(name, text):
            yield int(position)


def _written_through_functions(text: str) -> Iterator[int]:
    functions = {function["name"]: function for function in _FUNCTION.finditer(text)}
    calls = [call for call in _CALL.finditer(text) if "argv[" in call[2] and call[1] in functions]
    for call in calls[:_MOST_NAMES]:
        function = functions[call[1]]
        body = function["body"]
        parameters = function["parameters"].split(",")
        for value, parameter in zip(call[2].split(","), parameters, strict=False):
            argument = re.fullmatch(_ARGUMENT, value.strip())
            name = re.match(r"\s*(\w+)", parameter)
            if not argument or not name:
                continue
            if not _bindings(name[1], body) and _is_only_written(name[1], body):
                yield int(argument[1])


def _bindings(name: str, text: str) -> int:
    """How often the name is given a value: by assignment, by a loop or as a parameter."""
    return len(re.findall(rf"\b{name} ?=(?!=)|\b(?:for|def) [^\n:]{{0,200}}\b{name}\b", text))


def _is_only_written(name: str, text: str) -> bool:
    """A file that the script also reads is an input too."""
    modes = re.findall(rf"""\bopen ?\( ?{name} ?(?:\)|, ?(?:mode ?= ?)?["']?(\w))""", text)
    return set(modes) == {"w"}
