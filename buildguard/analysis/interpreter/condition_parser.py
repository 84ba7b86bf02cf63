"""The grammar of if() and while(): single tests, joined by NOT, AND, OR and parentheses.

A condition is parsed once for each *shape*: its keywords, and which other words are quoted.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from buildguard.analysis.interpreter.predicates import (
    BINARY,
    UNARY,
    Comparison,
    binary,
    truth,
    unary,
)
from buildguard.analysis.interpreter.verdicts import Open, Verdict, both, either, negate
from buildguard.analysis.model.expansion import plan_of
from buildguard.analysis.model.sites import Test
from buildguard.syntax.cmake_regex import Undecided
from buildguard.syntax.reader import Command

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_MOST_WORDS = 2000
_DEEPEST = 100
_JOINERS = ("AND", "OR")
_KEYWORDS = UNARY | BINARY | {"NOT", "(", ")", *_JOINERS}
# In a shape, the words that are no keywords.
_BARE = ""
_QUOTED = '"'

Shape: TypeAlias = tuple[str, ...]
Check: TypeAlias = Callable[["Evaluator", list[str]], Verdict]  # takes the condition's words


def decide(ev: Evaluator, command: Command) -> Verdict:
    ev.command = command
    if fixed := ev.fixed_conditions.get(command):
        check, words = fixed
    else:
        check, words = _read(ev, command)
    ev.work += 1 + len(words) // 4
    try:
        return check(ev, words)
    except (IndexError, Undecided):
        return _unreadable(ev, words)


def _read(ev: Evaluator, command: Command) -> tuple[Check, list[str]]:
    words: list[str] = []
    shape: list[str] = []
    is_fixed = True
    for plan in command.plans or plan_of(command):
        items = plan.fixed
        if items is None:
            items = ev.items(plan)
            is_fixed = False
        words += items
        if len(words) > _MOST_WORDS:
            return _unreadable, []
        if plan.splits:
            for item in items:
                shape.append(item if item in _KEYWORDS else _BARE)
        else:
            shape.append(_QUOTED)
    condition = _parse(tuple(shape)), words
    if is_fixed:
        ev.fixed_conditions[command] = condition
    return condition


def _unreadable(ev: Evaluator, words: list[str]) -> Verdict:
    return Open((Test("?", tuple(words)),))


@lru_cache(maxsize=1024)
def _parse(shape: Shape) -> Check:
    if not shape:
        return lambda ev, words: False
    parser = _Parser(shape)
    try:
        check = parser.expression()
    except (IndexError, Undecided):
        return _unreadable
    return check if parser.at == len(shape) else _unreadable


class _Parser:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.at = 0
        self.depth = 0

    def _peek(self) -> str:
        return self.shape[self.at] if self.at < len(self.shape) else _BARE

    def _take(self) -> str:
        self.at += 1
        return self.shape[self.at - 1]

    def expression(self) -> Check:
        terms = [self._term()]
        joiners = []
        while self._peek() in _JOINERS:
            joiners.append(self._take())
            terms.append(self._term())
        # CMake gives AND and OR the same precedence, and joins neighbours in pairs until one is
        # left.
        while joiners:
            pairs = zip(terms[::2], joiners[::2], terms[1::2], strict=False)
            joined = [self._join(*pair) for pair in pairs]
            terms = joined + terms[2 * len(joined) :]
            joiners = joiners[1::2]
        return terms[0]

    def _join(self, left: Check, joiner: str, right: Check) -> Check:
        join = both if joiner == "AND" else either
        if "MATCHES" in self.shape:  # CMake runs every match, and each sets variables
            return lambda ev, words: join(left(ev, words), right(ev, words))
        decisive = joiner == "OR"

        def check(ev: Evaluator, words: list[str]) -> Verdict:
            first = left(ev, words)
            return first if first is decisive else join(first, right(ev, words))

        return check

    def _term(self) -> Check:
        at = self.at
        first = self._take()
        if first in ("NOT", "("):
            return self._nested(first)
        if first in UNARY and self.at < len(self.shape):
            self._take()
            return lambda ev, words: unary(ev, first, words[at + 1])
        is_quoted = first == _QUOTED
        if self._peek() in BINARY:
            name = self._take()
            comparison = Comparison(name, is_quoted, right_is_quoted=self._take() == _QUOTED)
            return lambda ev, words: binary(ev, comparison, words[at], words[at + 2])
        return lambda ev, words: truth(ev, words[at], is_quoted)

    def _nested(self, opener: str) -> Check:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise Undecided
        if opener == "NOT":
            check = _negated(self._term())
        else:
            check = self.expression()
            self.at += 1  # the closing parenthesis
        self.depth -= 1
        return check


def _negated(check: Check) -> Check:
    return lambda ev, words: negate(check(ev, words))
