"""The single tests that a condition is made of, on values that may be partly unknown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.conditions import (
    COMPARISONS,
    compare,
    constant_truth,
    is_true,
    version,
)
from buildguard.analysis.interpreter.variables import ABSENT, cached_in
from buildguard.analysis.interpreter.verdicts import Open, Verdict
from buildguard.analysis.model.sites import Test
from buildguard.analysis.model.values import HOLE, Hole, is_known
from buildguard.common import paths
from buildguard.syntax.cmake_regex import Undecided
from buildguard.syntax.keywords import words
from buildguard.syntax.reader import Command

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

UNARY = words(
    "EXISTS IS_DIRECTORY IS_SYMLINK IS_ABSOLUTE IS_READABLE IS_WRITABLE IS_EXECUTABLE "
    "COMMAND POLICY TARGET TEST DEFINED"
)
BINARY = COMPARISONS | {"IS_NEWER_THAN"}

_LONG_TEXT = 500  # from here on, a text is neither remembered nor read to its end
_LONGEST_VARIED = 200
_LONGEST_FALSE = len("-NOTFOUND")
_CMAKE_VERSION = ("${CMAKE_VERSION}", "${CMAKE_MAJOR_VERSION}.")


@dataclass(slots=True, eq=False)
class Comparison:
    name: str
    left_is_quoted: bool
    right_is_quoted: bool


def _new_open(name: str, operands: tuple[str, ...]) -> Open:
    test = Test(name, operands)
    # Files change while CMake runs, so these are never assumed.
    if name in ("EXISTS", "IS_NEWER_THAN"):
        return Open((test,))
    return Open((test,), if_true=(test,), if_false=(test.negated(),))


_shared_open = lru_cache(maxsize=4096)(_new_open)


def _undecided(ev: Evaluator, name: str, *operands: str) -> Verdict:
    """Open, unless an arm that we are in has assumed the outcome."""
    make = _shared_open if len(operands[-1]) < _LONG_TEXT else _new_open
    verdict = make(name, operands)
    if verdict.if_true:
        if verdict.if_true[0] in ev.assumed:
            return True
        if verdict.if_false[0] in ev.assumed:
            return False
    return verdict


def _unanimous(ev: Evaluator, check: Callable[[str], bool], value: str) -> bool | None:
    """The outcome, if it is the same for all that the value can be."""
    if is_known(value):
        return check(value)
    if len(value) >= _LONGEST_VARIED or ev.holes.is_opaque(value):
        return None
    variants = ev.holes.variants(value, exact=True)
    if not all(map(is_known, variants)):
        return None
    outcomes = set(map(check, variants))
    return outcomes.pop() if len(outcomes) == 1 else None


def truth(ev: Evaluator, text: str, is_quoted: bool) -> Verdict:
    """`if(text)`."""
    if is_known(text):
        constant = constant_truth(text[:_LONG_TEXT])
        if constant is not None or is_quoted:
            return bool(constant)
        text = ev.variables.get(text)
        if is_known(text):
            return is_true(text)
    elif not is_quoted and len(text) > 1:  # a variable whose name is partly unknown
        return _undecided(ev, "TRUE", ev.holes.unset(text))
    if len(text) > 1:
        known_part = HOLE.sub("", text[:_LONG_TEXT]).replace(";", "")
        if len(known_part) > _LONGEST_FALSE:
            return is_true(text)
    outcome = _unanimous(ev, is_true, text)
    return _undecided(ev, "TRUE", text) if outcome is None else outcome


def unary(ev: Evaluator, name: str, operand: str) -> Verdict:
    """`if(NAME operand)`."""
    if name in ("EXISTS", "IS_DIRECTORY"):
        return _exists(ev, operand, as_folder=name == "IS_DIRECTORY")
    if name == "DEFINED":
        return _defined(ev, operand)
    if name == "IS_ABSOLUTE" and is_known(operand[:1]):
        return paths.is_absolute(operand) or operand.startswith("~")
    if name == "COMMAND" and operand.lower() in ev.functions:
        return True
    if name == "TARGET":
        target = ev.model.targets.get(operand)
        if target and ev.site().implies(target.site):
            return True
    return _undecided(ev, name, operand)


def _exists(ev: Evaluator, written: str, as_folder: bool) -> Verdict:
    if not written:
        return False
    path = paths.join(ev.frame.directory.source, written) if written[0].isascii() else written
    if paths.is_within(path, ev.tree.root) and not ev.model.is_touched(path):
        # What is there now may have been left by a build, so only checked-in CMake code settles
        # it, or a file where a folder is asked for.
        is_cmake = path.endswith(("/CMakeLists.txt", ".cmake"))
        if (is_cmake or as_folder) and ev.tree.is_file(path):
            return not as_folder
        if not as_folder and ev.block and ev.optional_sources.is_probe(ev.block, path):
            return ev.tree.is_checked_in(path)
    return _undecided(ev, "EXISTS", path)


def _is_choice(hole: Hole) -> bool:
    return hole.kind == "choice"


def _defined(ev: Evaluator, name: str) -> Verdict:
    value = ev.lookup(name) if name.startswith("CACHE{") else ev.variables.get(name)
    if len(value) == 1:
        for hole in ev.holes.origins(value, through=_is_choice):
            if hole.kind == "unset" or (_is_choice(hole) and "" in hole.options):
                return _undecided(ev, "DEFINED", value)
    return value is not ABSENT


def binary(ev: Evaluator, comparison: Comparison, left: str, right: str) -> Verdict:
    """`if(left NAME right)`."""
    name = comparison.name
    if name == "IS_NEWER_THAN":
        return _undecided(ev, name, left, right)
    if not comparison.left_is_quoted:
        left = _operand(ev, left, is_left=True)
    if name == "IN_LIST":
        right = ev.variables.get(right)
    elif name == "MATCHES":
        ev.record_match(right, left)
    elif not comparison.right_is_quoted:
        right = _operand(ev, right, is_left=False)
    if name in ("VERSION_LESS", "VERSION_GREATER_EQUAL") and _is_required(ev, left, right):
        return name == "VERSION_GREATER_EQUAL"
    outcome = _compare_variants(ev, name, left, right)
    return _undecided(ev, name, left, right) if outcome is None else outcome


def _operand(ev: Evaluator, text: str, is_left: bool) -> str:
    """What a word without quotes stands for."""
    if not is_known(text):
        return text
    value = ev.variables.find(text)
    if value is ABSENT:
        return text
    if value is not None:
        return value
    # A bare word on the left nearly always names a variable.
    # On the right it is nearly always a constant.
    if text.isidentifier() and (is_left or text in cached_in(ev.command.source)):
        if text in _words_as_written(ev.command):
            return ev.holes.unset(text)
    return text


@lru_cache(maxsize=256)
def _words_as_written(command: Command) -> frozenset[str]:
    return frozenset([argument.text for argument in command.arguments])


def is_cmakes_version(ev: Evaluator, text: str) -> bool:
    return ev.holes.show(text[:9]).startswith(_CMAKE_VERSION)


def _is_required(ev: Evaluator, left: str, right: str) -> bool:
    """Whether left is CMake's version, and cmake_minimum_required() already asks for right."""
    if not is_cmakes_version(ev, left):
        return False
    return is_known(right) and version(right) <= ev.model.minimum_version


def _compare_variants(ev: Evaluator, name: str, left: str, right: str) -> bool | None:
    try:
        if is_known(right):
            if is_known(left):
                return compare(name, left, right)
            return _unanimous(ev, lambda variant: compare(name, variant, right), left)
        if is_known(left):
            return _unanimous(ev, lambda variant: compare(name, left, variant), right)
    except Undecided:
        pass
    return None
