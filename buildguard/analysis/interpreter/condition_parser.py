"""The grammar of if() and while(): single tests, joined by NOT, AND, OR and parentheses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.predicates import BINARY, UNARY, Word, binary, truth, unary
from buildguard.analysis.interpreter.verdicts import Open, Verdict, both, either, negate
from buildguard.analysis.model.expansion import plan_of
from buildguard.analysis.model.sites import Test
from buildguard.syntax.cmake_regex import Undecided
from buildguard.syntax.reader import Command

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_MOST_WORDS = 2000
_DEEPEST = 100
_JOINERS = {"AND": both, "OR": either}


def decide(ev: Evaluator, command: Command) -> Verdict:
    ev.command = command
    ev.work += 1
    words: list[Word] = []
    for plan in command.plans or plan_of(command):
        for item in plan.fixed or ev.items(plan):
            words.append(Word(item, not plan.splits))
        if len(words) > _MOST_WORDS:
            return _unreadable([])
    ev.work += len(words) // 4
    if not words:
        return False
    if len(words) == 1:  # with the next case, most conditions
        return truth(ev, words[0])
    if len(words) == 2 and words[0].text == "NOT" and not words[0].quoted:
        return negate(truth(ev, words[1]))
    return _Parser(ev, words).decide()


def _unreadable(words: list[Word]) -> Open:
    texts = tuple(word.text for word in words)
    return Open((Test("?", texts),))


class _Parser:
    __slots__ = ("at", "depth", "ev", "keywords", "words")

    def __init__(self, ev: Evaluator, words: list[Word]) -> None:
        self.ev = ev
        self.words = words
        # A quoted word is no keyword, and nor is what lies past the end.
        self.keywords = {at: word.text for at, word in enumerate(words) if not word.quoted}
        self.at = 0
        self.depth = 0

    def decide(self) -> Verdict:
        try:
            verdict = self._expression()
        except (IndexError, Undecided):
            return _unreadable(self.words)
        return verdict if self.at == len(self.words) else _unreadable(self.words)

    def _take(self) -> Word:
        self.at += 1
        return self.words[self.at - 1]

    def _expression(self) -> Verdict:
        terms = [self._term()]
        joiners = []
        while self.keywords.get(self.at) in _JOINERS:
            joiners.append(_JOINERS[self._take().text])
            terms.append(self._term())
        # CMake gives AND and OR the same precedence, and joins neighbours in pairs until one is
        # left.
        while joiners:
            pairs = zip(terms[::2], joiners[::2], terms[1::2], strict=False)
            joined = [join(left, right) for left, join, right in pairs]
            terms = joined + terms[2 * len(joined) :]
            joiners = joiners[1::2]
        return terms[0]

    def _term(self) -> Verdict:
        keyword = self.keywords.get(self.at, "")
        word = self._take()
        if keyword in ("NOT", "("):
            return self._nested(keyword)
        if keyword in UNARY and self.at < len(self.words):
            return unary(self.ev, keyword, self._take().text)
        if self.keywords.get(self.at) in BINARY:
            name = self._take().text
            return binary(self.ev, word, name, self._take())
        return truth(self.ev, word)

    def _nested(self, opener: str) -> Verdict:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise Undecided
        if opener == "NOT":
            verdict = negate(self._term())
        else:
            verdict = self._expression()
            self.at += 1  # the closing parenthesis
        self.depth -= 1
        return verdict
