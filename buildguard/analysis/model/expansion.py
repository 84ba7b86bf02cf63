"""Escapes, variable references and generator expressions inside one argument."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from buildguard.analysis.model.values import UNKNOWN, split_list
from buildguard.common import limits
from buildguard.common.regexes import possessive
from buildguard.syntax.reader import Command

_SPECIAL = re.compile(r"\\(.)|\$(ENV|CACHE|)\{|(\})", re.S)
_ONE_REFERENCE = re.compile(r"([^$\\]*)\$\{([\w.+/-]+)\}([^$\\]*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", ";": "\\;", "\n": ""}
_DEEPEST = 30
TEMPLATE_REFERENCE = re.compile(r"@([A-Za-z_][\w.+/-]*)@")


class Reference(NamedTuple):
    space: str
    name: str | Parts


Parts: TypeAlias = list[str | Reference]
Lookup: TypeAlias = Callable[[str], str]

# How to expand an argument: its items if they are fixed, or else its one variable or its parts; whether `;` splits it.
Plan: TypeAlias = tuple[list[str] | None, str, Parts, bool]


def plan_of(command: Command) -> list[Plan]:
    """Worked out once, since commands in loops and functions run many times."""
    if not command.plans:
        template = command.source.path.endswith(".in")
        words = command.plain_words()
        if words is None:
            command.plans = [
                _plan(argument.text, argument.kind, template) for argument in command.arguments
            ]
        else:
            command.plans = [_plan(word, "plain", template) for word in words]
    return command.plans


@lru_cache(maxsize=8192)
def _plan(text: str, kind: str, template: bool) -> Plan:
    parts, splits = _compile(text, kind, template), kind == "plain"
    if isinstance(parts, str):
        return split_list(parts) if splits and ";" in parts else [parts], "", [], splits
    only = parts[0]
    if (
        len(parts) == 1
        and isinstance(only, Reference)
        and not only.space
        and isinstance(only.name, str)
    ):
        return None, only.name, parts, splits
    return None, "", parts, splits


def _compile(text: str, kind: str, template: bool) -> str | Parts:
    """In a template, `@NAME@` reads the variable `@NAME`."""
    if template:
        text = TEMPLATE_REFERENCE.sub(r"${@\1}", text)
    if kind == "bracket" or ("$" not in text and "\\" not in text):
        return text
    if simple := _ONE_REFERENCE.fullmatch(text):
        return [part for part in (simple[1], Reference("", simple[2]), simple[3]) if part]
    parts: Parts = []
    outer: list[tuple[Parts, str]] = []
    position = 0
    for match in _SPECIAL.finditer(text):
        if match[3] and not outer:
            continue
        if match.start() > position:
            parts.append(text[position : match.start()])
        position = match.end()
        if match[1]:
            parts.append(_ESCAPES.get(match[1], match[1]))
        elif match[3]:
            name = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parts
            parts, space = outer.pop()
            parts.append(Reference(space, name))
        elif len(outer) < _DEEPEST:
            outer.append((parts, match[2]))
            parts = []
    return UNKNOWN if outer else [*parts, text[position:]]


def substitute(parts: Parts, lookup: Lookup) -> str:
    """Environment variables are looked up as `ENV{NAME}`."""
    text = ""
    for part in parts:
        if isinstance(part, str):
            text += part
        elif len(text) <= limits.VALUE_LENGTH:
            space, name = part
            if not isinstance(name, str):
                name = substitute(name, lookup)
            text += lookup(f"{space}{{{name}}}" if space else name)
    return text


def referenced_names(text: str) -> list[str]:
    return re.findall(r"\$\{([\w.+/-]+)\}", text)


_INNERMOST = possessive(r"\$<((?:[^$>]|\$(?!<))*+)>")
_CONDITION = "\0"
_PASSES_THROUGH = frozenset(
    {"1", _CONDITION, "BUILD_INTERFACE", "BUILD_LOCAL_INTERFACE", "LINK_ONLY", "SHELL_PATH"}
)
_CONDITIONS = re.compile(
    r"BOOL|AND|OR|NOT|STREQUAL|EQUAL|IN_LIST|CONFIG|PLATFORM_ID|VERSION_.*|.*_(ID|LANGUAGE|EXISTS)"
)
TARGET_FILE = "/__target__/"


def without_generator_expressions(text: str) -> str:
    """Conditions count as true. `$<TARGET_FILE:x>` becomes a path below TARGET_FILE."""

    def value(match: re.Match[str]) -> str:
        head, colon, rest = match[1].partition(":")
        if colon and (head in _PASSES_THROUGH or head >= UNKNOWN):
            return rest
        if head in ("0", "INSTALL_INTERFACE"):
            return ""
        if head == "TARGET_FILE":
            return TARGET_FILE + rest
        if head == "IF":
            return rest.partition(",")[2].replace(",", ";")
        return _CONDITION if colon and _CONDITIONS.fullmatch(head) else UNKNOWN

    for _ in range(_DEEPEST):
        if "$<" not in text:
            break
        text, count = _INNERMOST.subn(value, text)
        if not count:
            break
    return text.replace(_CONDITION, UNKNOWN)
