"""Recognises a loop that builds much of the project once more for each variant, such as each CPU.

No configuration has all the variants that the options may list. Once a few very long rounds in a
row have reached no new file and no new command with an effect, the other optional items are taken
to be alike. An item that is in the list in every configuration always gets its round.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_LONG_ROUND = 20_000  # in work; a function that declares a target takes a few hundred
_ROUNDS_ALIKE = 2


class AlikeRounds:
    def __init__(self, ev: Evaluator) -> None:
        self._ev = ev
        self._work = ev.work
        self._code_reached = self._count_code()
        self._in_a_row = 0

    @property
    def are_enough(self) -> bool:
        return self._in_a_row >= _ROUNDS_ALIKE

    def note_round(self) -> None:
        code_reached = self._count_code()
        is_long = self._ev.work - self._work >= _LONG_ROUND
        is_alike = is_long and code_reached == self._code_reached
        self._in_a_row = self._in_a_row + 1 if is_alike else 0
        self._work = self._ev.work
        self._code_reached = code_reached

    def _count_code(self) -> int:
        return len(self._ev.model.ran) + len(self._ev.model.files)
