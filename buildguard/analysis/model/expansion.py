"""Escapes, variable references and generator expressions inside one argument."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from buildguard.analysis.model.values import UNKNOWN, split_list
from buildguard.common import limits
from buildguard.common.regexes import possessive
from buildguard.syntax.reader import Command

_SPECIAL = re.compile(r"\\(?P<escaped>.)|\$(?P<space>ENV|CACHE|)\{|(?P<closer>\})", re.S)
_ONE_REFERENCE = re.compile(r"([^$\\]*)\$\{([\w.+/-]+)\}([^$\\]*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", ";": "\\;", "\n": ""}
_DEEPEST = 30
_MOST_IN_TEMPLATE = 8  # of references, since a template's result is measured only afterwards
TEMPLATE_REFERENCE = re.compile(r"@([A-Za-z_][\w.+/-]*)@")


class Reference(NamedTuple):
    space: str  # ENV, CACHE or nothing
    name: str | Parts


Parts: TypeAlias = list[str | Reference]
Lookup: TypeAlias = Callable[[str], str]


@dataclass(slots=True, eq=False)
class Plan:
    """How to expand an argument."""

    splits: bool  # at `;`, as an unquoted argument does
    fixed: list[str] | None = None  # its items, if nothing has to be looked up
    parts: Sequence[str | Reference] = ()
    # Short cuts, if the parts are one plain reference, or text with a few.
    variable: str = ""
    template: str = ""  # for the % operator
    variables: Sequence[str] = ()


def plan_of(command: Command) -> list[Plan]:
    """Worked out once, since commands in loops and functions run many times."""
    if not command.plans:
        in_template = command.source.path.endswith(".in")
        words = command.plain_words()
        if words is None:
            command.plans = [_plan(arg.text, arg.kind, in_template) for arg in command.arguments]
        else:
            command.plans = [_plan(word, "plain", in_template) for word in words]
    return command.plans


@lru_cache(maxsize=8192)
def _plan(text: str, kind: str, in_template: bool) -> Plan:
    """In a template, `@NAME@` reads the variable `@NAME`."""
    if in_template:
        text = TEMPLATE_REFERENCE.sub(r"${@\1}", text)
    splits = kind == "plain"
    if kind == "bracket" or ("$" not in text and "\\" not in text):
        return Plan(splits, split_list(text) if splits and ";" in text else [text])
    parts = _parse(text)
    if parts is None:
        return Plan(splits, [UNKNOWN])
    plan = Plan(splits, parts=parts)
    _add_short_cut(plan, parts)
    return plan


def _add_short_cut(plan: Plan, parts: Parts) -> None:
    template = ""
    names: list[str] = []
    for part in parts:
        if isinstance(part, str):
            template += part.replace("%", "%%")
        elif part.space or not isinstance(part.name, str) or len(names) == _MOST_IN_TEMPLATE:
            return
        else:
            template += "%s"
            names.append(part.name)
    if template == "%s":
        plan.variable = names[0]
    else:
        plan.template = template
        plan.variables = names


class _OpenReference(NamedTuple):
    space: str
    parts_before: Parts


def _parse(text: str) -> Parts | None:
    """None if a reference is never closed."""
    if simple := _ONE_REFERENCE.fullmatch(text):
        before, name, after = simple.groups()
        return [part for part in (before, Reference("", name), after) if part]
    parts: Parts = []
    opened: list[_OpenReference] = []
    position = 0
    for match in _SPECIAL.finditer(text):
        escaped, space, closer = match.groups()
        if closer and not opened:
            continue
        if match.start() > position:
            parts.append(text[position : match.start()])
        position = match.end()
        if escaped:
            parts.append(_ESCAPES.get(escaped, escaped))
        elif closer:
            parts = _close(opened.pop(), parts)
        elif len(opened) < _DEEPEST:
            opened.append(_OpenReference(space, parts))
            parts = []
    return None if opened else [*parts, text[position:]]


def _close(reference: _OpenReference, inside: Parts) -> Parts:
    name = inside[0] if len(inside) == 1 and isinstance(inside[0], str) else inside
    reference.parts_before.append(Reference(reference.space, name))
    return reference.parts_before


def substitute(parts: Iterable[str | Reference], lookup: Lookup) -> str:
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
_CONDITION = "\0"  # what a condition gives, so that the expression around it can tell
_PASSES_THROUGH = frozenset(
    {
        "1",
        _CONDITION,
        "BUILD_INTERFACE",
        "BUILD_LOCAL_INTERFACE",
        "LINK_ONLY",
        "SHELL_PATH",
        "TARGET_NAME_IF_EXISTS",
    }
)
_CONDITIONS = re.compile(
    r"BOOL|AND|OR|NOT|STREQUAL|EQUAL|IN_LIST|CONFIG|PLATFORM_ID|VERSION_.*|.*_(ID|LANGUAGE|EXISTS)"
)
TARGET_FILE = "/__target__/"


def _generator_value(match: re.Match[str]) -> str:
    head, colon, rest = match[1].partition(":")
    if colon and (head in _PASSES_THROUGH or head >= UNKNOWN):
        return rest
    if head in ("0", "INSTALL_INTERFACE"):
        return ""
    if head == "TARGET_FILE":
        return TARGET_FILE + rest
    if head == "IF":
        both_values = rest.partition(",")[2]
        return both_values.replace(",", ";")
    return _CONDITION if colon and _CONDITIONS.fullmatch(head) else UNKNOWN


def without_generator_expressions(text: str) -> str:
    """Conditions count as true. `$<TARGET_FILE:x>` becomes a path below TARGET_FILE."""
    for _ in range(_DEEPEST):
        if "$<" not in text:
            break
        text, count = _INNERMOST.subn(_generator_value, text)
        if not count:
            break
    return text.replace(_CONDITION, UNKNOWN)
