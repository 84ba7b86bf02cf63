"""Recognises `if(EXISTS name.cu) list(APPEND sources name.cu)`, asked of one name after another.

Whether a file exists is usually left open, since a run of CMake may make it. Here that would give
each target every optional source, and all code that looks at sources would run for each of them.
"""

from __future__ import annotations

from collections import defaultdict

from buildguard.analysis.model.project_model import Model
from buildguard.analysis.model.values import is_known
from buildguard.syntax.blocks import Block, walk
from buildguard.syntax.reader import Command

_MOST_LEFT_OPEN = 8  # of the paths that one condition asks about


class OptionalSources:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._asked: defaultdict[Block, set[str]] = defaultdict(set)
        self._collects: dict[Block, bool] = {}

    def is_probe(self, block: Block, path: str) -> bool:
        """Whether the source tree, as it is, may answer this if(EXISTS)."""
        if not is_known(path) or path in self._model.by_path:
            return False
        asked = self._asked[block]
        if len(asked) < _MOST_LEFT_OPEN:
            asked.add(path)
        if path in asked:
            return False
        if block not in self._collects:
            self._collects[block] = _collects(block)
        return self._collects[block]


def _collects(block: Block) -> bool:
    """Whether the block adds to a list if the file is there, and does nothing if it is not."""
    clause, *others = block.clauses
    words = [argument.text for argument in clause.head.arguments]
    if others or "NOT" in words or "OR" in words:
        return False
    return any(map(_adds_to_list, walk(clause.body)))


def _adds_to_list(command: Command) -> bool:
    if command.name == "list":
        return "APPEND" in command.text
    return command.name == "target_sources"
