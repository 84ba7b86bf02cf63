"""if() conditions: true, false, or undecided along with what they hinge on."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from buildguard.analysis.interpreter.variables import ABSENT, cached_in
from buildguard.analysis.model.expansion import plan_of
from buildguard.analysis.model.sites import Test
from buildguard.analysis.model.values import HOLE, is_known, split_list
from buildguard.common import paths
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.reader import Command

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"})
_NUMBER = re.compile(r"\s*+[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_UNARY = frozenset(
    "EXISTS IS_DIRECTORY IS_SYMLINK IS_ABSOLUTE IS_READABLE IS_WRITABLE IS_EXECUTABLE COMMAND POLICY TARGET TEST "
    "DEFINED".split()
)
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
_BINARY = frozenset(
    {kind + name for kind in ("", "STR", "VERSION_") for name in _ORDER}
    | {"MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"}
)
_MOST_TESTS = 24
_MOST_WORDS = 2000


@dataclass(slots=True, eq=False)
class Open:
    """An undecided condition."""

    tests: tuple[Test, ...]
    if_true: tuple[Test, ...] = ()
    if_false: tuple[Test, ...] = ()
    opposite: Open | None = None


Verdict: TypeAlias = bool | Open
Word: TypeAlias = tuple[str, bool]  # the text, and whether it was quoted


def is_true(value: str) -> bool:
    return value.upper() not in _FALSE and not value.endswith("-NOTFOUND")


def version(text: str) -> tuple[int, ...]:
    numbers = [int(part[:18]) for part in re.findall(r"\d+", re.split(r"[^\d.]", text)[0])]
    return (*numbers, *[0] * (4 - len(numbers)))


def negate(verdict: Verdict) -> Verdict:
    if isinstance(verdict, bool):
        return not verdict
    if not verdict.opposite:
        verdict.opposite = Open(
            tuple([test.negated() for test in verdict.tests]), verdict.if_false, verdict.if_true
        )
    return verdict.opposite


def both(left: Verdict, right: Verdict) -> Verdict:
    if isinstance(left, bool):
        return left and right
    if isinstance(right, bool):
        return right and left
    return Open(
        (left.tests + right.tests)[-_MOST_TESTS:], (left.if_true + right.if_true)[-_MOST_TESTS:]
    )


def compare(name: str, left: str, right: str) -> bool:
    if name == "IN_LIST":
        return left in split_list(right, keep_empty=True)
    if name == "MATCHES":
        return bool(regex(right, left).search(left))
    if name.startswith(("STR", "PATH_")):
        return _ORDER[name.removeprefix("STR").removeprefix("PATH_")](left, right)
    if name.startswith("VERSION_"):
        return _ORDER[name[8:]](version(left), version(right))
    # CMake ignores what follows a number, such as the line end of a program's output.
    first, second = _NUMBER.match(left), _NUMBER.match(right)
    return bool(first and second and _ORDER[name](float(first[0]), float(second[0])))


@lru_cache(maxsize=4096)
def _undecided(name: str, operands: tuple[str, ...]) -> Open:
    test = Test(name, operands)
    if name in (
        "EXISTS",
        "IS_NEWER_THAN",
    ):  # files change while CMake runs, so these are never assumed
        return Open((test,))
    return Open((test,), (test,), (test.negated(),))


@lru_cache(maxsize=4096)
def _constant(text: str) -> bool | None:
    """None for a word that names a variable."""
    if text.upper() in _TRUE or _NUMBER.fullmatch(text):
        return text.upper() in _TRUE or float(text) != 0
    return None if is_true(text) else False


def decide(evaluator: Evaluator, command: Command) -> Verdict:
    evaluator.command = command
    evaluator.work += 1
    words: list[Word] = []
    for plan in command.plans or plan_of(command):
        for item in plan[0] or evaluator.items(plan):
            words.append((item, not plan[3]))
        if len(words) > _MOST_WORDS:
            return Open((Test("?", ()),))
    evaluator.work += len(words) >> 2
    return Condition(evaluator, words).decide()


class Condition:
    __slots__ = ("at", "depth", "evaluator", "holes", "variables", "words")

    def __init__(self, evaluator: Evaluator, words: list[Word]) -> None:
        self.evaluator, self.variables, self.holes = evaluator, evaluator.variables, evaluator.holes
        self.words, self.at, self.depth = words, 0, 0

    def decide(self) -> Verdict:
        words = self.words
        if len(words) == 1:  # with the next case, most conditions
            return self._truth(words[0])
        if len(words) == 2 and words[0] == ("NOT", False):
            return negate(self._truth(words[1]))
        try:
            verdict = self._expression() if words else False
            if self.at == len(words):
                return verdict
        except (IndexError, Undecided):
            pass
        return Open((Test("?", tuple(text for text, _ in words)),))

    def _keyword(self, offset: int = 0) -> str:
        index = self.at + offset
        return self.words[index][0] if index < len(self.words) and not self.words[index][1] else ""

    def _take(self) -> Word:
        self.at += 1
        return self.words[self.at - 1]

    def _expression(self) -> Verdict:
        terms, joiners = [self._term()], []
        while (joiner := self._keyword()) in ("AND", "OR"):
            self.at += 1
            joiners.append(joiner)
            terms.append(self._term())
        # CMake gives AND and OR the same precedence, and joins neighbours in pairs until one is left.
        while joiners:
            pairs = zip(terms[::2], terms[1::2], joiners[::2], strict=False)
            joined = [
                both(a, b) if how == "AND" else negate(both(negate(a), negate(b)))
                for a, b, how in pairs
            ]
            terms, joiners = joined + terms[2 * len(joined) :], joiners[1::2]
        return terms[0]

    def _term(self) -> Verdict:
        keyword = self._keyword()
        if keyword in ("NOT", "("):
            self.at += 1
            self.depth += 1
            if self.depth > 100:
                raise Undecided
            verdict = negate(self._term()) if keyword == "NOT" else self._expression()
            self.at += keyword == "("
            self.depth -= 1
            return verdict
        if keyword in _UNARY and self.at + 1 < len(self.words):
            self.at += 1
            return self._unary(keyword, self._take()[0])
        if self._keyword(1) in _BINARY:
            return self._binary(self._take(), self._take()[0], self._take())
        return self._truth(self._take())

    def _open(self, name: str, *operands: str) -> Verdict:
        verdict = (
            _undecided(name, operands)
            if len(operands[-1]) < 500
            else _undecided.__wrapped__(name, operands)
        )
        if verdict.if_true:
            assumed = self.evaluator.assumed
            if verdict.if_true[0] in assumed or verdict.if_false[0] in assumed:
                return verdict.if_true[0] in assumed
        return verdict

    def _over_variants(
        self, name: str, check: Callable[[str], bool], value: str, *operands: str
    ) -> Verdict:
        if is_known(value):
            return check(value)
        variants = self.holes.variants(value, exact=True) if len(value) < 200 else [value]
        if all(map(is_known, variants)) and len(results := set(map(check, variants))) == 1:
            return results.pop()
        return self._open(name, *operands)

    def _truth(self, word: Word) -> Verdict:
        text, quoted = word
        if is_known(text):
            constant = _constant(text[:500])
            if constant is not None or quoted:
                return bool(constant)
            text = self.variables.get(text)
            if is_known(text):
                return is_true(text)
        elif not quoted and len(text) > 1:  # a variable whose name is partly unknown
            return self._open("TRUE", self.holes.unset(text))
        if len(text) > 1 and len(HOLE.sub("", text[:500]).replace(";", "")) > len("-NOTFOUND"):
            return is_true(text)
        return self._over_variants("TRUE", is_true, text, text)

    def _unary(self, name: str, operand: str) -> Verdict:
        evaluator = self.evaluator
        if name in ("EXISTS", "IS_DIRECTORY"):
            path = (
                paths.join(evaluator.frame.directory.source, operand)
                if operand[:1].isascii()
                else operand
            )
            tree = evaluator.tree
            if not operand:
                return False
            if paths.is_within(path, tree.root) and not evaluator.model.is_touched(path):
                # What is there now may have been left by a build, so only checked-in CMake and folders settle it.
                if path.endswith(("/CMakeLists.txt", ".cmake")) and tree.is_file(path):
                    return name == "EXISTS"
                if name == "IS_DIRECTORY" and tree.is_file(path):
                    return False
            return self._open("EXISTS", path)
        if name == "DEFINED":
            value = self.variables.get(
                operand.removeprefix("CACHE{").removesuffix("}") if "CACHE{" in operand else operand
            )
            maybe = (
                self.holes.origins(value, through=lambda hole: hole.kind == "choice")
                if len(value) == 1
                else ()
            )
            if any(
                hole.kind == "unset" or (hole.kind == "choice" and "" in hole.options)
                for hole in maybe
            ):
                return self._open(name, value)
            return value is not ABSENT
        if name == "IS_ABSOLUTE" and is_known(operand[:1]):
            return paths.is_absolute(operand)
        if name == "COMMAND" and operand.lower() in evaluator.functions:
            return True
        if name == "TARGET" and (target := evaluator.model.targets.get(operand)):
            return evaluator.site().implies(target.site) or self._open(name, operand)
        return self._open(name, operand)

    def _operand(self, word: Word, is_left: bool) -> str:
        text, quoted = word
        if quoted or not is_known(text):
            return text
        value = self.variables.find(text)
        if value is ABSENT:
            return text
        if value is not None:
            return value
        # A bare word on the left nearly always names a variable; on the right it is nearly always a constant.
        command = self.evaluator.command
        if text.isidentifier() and (is_left or text in cached_in(command.source)):
            if any(argument.text == text for argument in command.arguments):
                return self.holes.unset(text)
        return text

    def _is_supported(self, left: str, right: str) -> bool:
        """Whether this compares CMake's version with one that cmake_minimum_required() already asks for."""
        running = self.holes.show(left[:9]).startswith(
            ("${CMAKE_VERSION}", "${CMAKE_MAJOR_VERSION}.")
        )
        return (
            running and is_known(right) and version(right) <= self.evaluator.model.minimum_version
        )

    def _binary(self, left_word: Word, name: str, right_word: Word) -> Verdict:
        if name == "IS_NEWER_THAN":
            return self._open(name, left_word[0], right_word[0])
        left = self._operand(left_word, is_left=True)
        if name == "IN_LIST":
            right = self.variables.get(right_word[0])
        else:
            right = right_word[0] if name == "MATCHES" else self._operand(right_word, is_left=False)
        if name == "MATCHES":
            self.evaluator.record_match(right, left)
        elif name in ("VERSION_LESS", "VERSION_GREATER_EQUAL") and self._is_supported(left, right):
            return name != "VERSION_LESS"
        try:
            if is_known(right):
                return self._over_variants(
                    name, lambda text: compare(name, text, right), left, left, right
                )
            if is_known(left):
                return self._over_variants(
                    name, lambda text: compare(name, left, text), right, left, right
                )
        except Undecided:
            pass
        return self._open(name, left, right)
