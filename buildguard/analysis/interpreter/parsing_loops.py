"""Stands in for a while() that takes the text of one file after another apart.

Such a text is unknown, and so is all that the loop makes of it. A few runs show which variables it
sets. After those, it is enough to know what their values come from.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from buildguard.analysis.interpreter.reach import Reach
from buildguard.analysis.model.values import is_known
from buildguard.syntax.blocks import Block, walk

if TYPE_CHECKING:
    from buildguard.analysis.interpreter.evaluator import Evaluator

_RUNS_TO_LEARN = 4
_MOST_ORIGINS = 200
_NAME = re.compile(r"[A-Za-z_]\w*")


@dataclass(eq=False)
class ParsingLoop:
    names: list[str]  # every word of its text, and so the variables that it may read
    outputs: dict[str, None] = field(default_factory=dict)
    runs: int = 0

    @property
    def is_learnt(self) -> bool:
        return self.runs >= _RUNS_TO_LEARN

    def inputs(self, ev: Evaluator) -> list[str]:
        ev.work += len(self.names) >> 4
        values = map(ev.variables.find, self.names)
        return [value for value in values if value and not is_known(value)]

    @contextmanager
    def learning(self, ev: Evaluator) -> Iterator[None]:
        values = ev.variables.scope.values
        before = dict(values)
        forks_before = ev.order
        yield
        ev.work += len(values) >> 4
        changed = [name for name, value in values.items() if before.get(name) != value]
        self.outputs |= dict.fromkeys(changed)
        if ev.order > forks_before:
            self.runs += 1

    def stand_in(self, ev: Evaluator) -> None:
        result = ev.holes.derived(*self.inputs(ev))
        for name in self.outputs:
            ev.variables.set(name, ev.holes.derived(result))


def parsing_loop(ev: Evaluator, block: Block) -> ParsingLoop | None:
    """None unless the loop only sets variables, and works on the content of a file."""
    if ev.reaches.of_block(block) > Reach.OWN_SCOPE:
        return None
    if block not in ev.parsing_loops:
        text = " ".join(command.text for command in walk([block]))
        names = list(dict.fromkeys(_NAME.findall(text)))
        ev.parsing_loops[block] = None if "return" in map(str.lower, names) else ParsingLoop(names)
    loop = ev.parsing_loops[block]
    if not loop:
        return None
    origins = islice(ev.holes.origins(*loop.inputs(ev)), _MOST_ORIGINS)
    return loop if any(hole.kind == "file" for hole in origins) else None
