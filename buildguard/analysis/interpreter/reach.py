"""How far a piece of code can have consequences, judged from its text.

Code that reaches nothing, such as a function that formats and prints a message, is not evaluated.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache

from buildguard.analysis.interpreter.control import Function
from buildguard.syntax.blocks import Block, Clause, Statement
from buildguard.syntax.keywords import words
from buildguard.syntax.reader import Command


class Reach(IntEnum):
    NOTHING = 0
    OWN_SCOPE = 1  # its variables, or which of its commands run
    PARENT_SCOPE = 2
    ANYWHERE = 3


_SET_VARIABLES = words(
    "set unset list string math get_filename_component cmake_path cmake_parse_arguments "
    "separate_arguments get_property get_target_property get_directory_property "
    "get_source_file_property get_cmake_property"
)
_PATH_MODES = re.compile(r"\(\s*(?:RELATIVE_PATH|REAL_PATH|TO_CMAKE_PATH|TO_NATIVE_PATH)\s")
# Flags, the cache and the environment count in any scope. A wrapper may be handed any keyword.
_MAY_BE_GLOBAL = re.compile(r"_FLAGS|(?i:cache|scope\})|ENV\{|\(\s*\$\{\w+\}\s+\$\{ARG[NV]\}\s*\)")
_DEEPEST = 50
_STATEMENTS_PER_WORK = 2


class Reaches:
    """The reach of blocks and calls, with the functions that are defined so far."""

    def __init__(self, functions: dict[str, Function], is_built_in: Callable[[str], bool]) -> None:
        self.functions = functions
        self.is_built_in = is_built_in
        self._of_block: dict[Block, Reach] = {}
        self._of_body: dict[Clause, Reach] = {}
        self._names_used: set[str] = set()
        self._depth = 0
        self._judged = 0  # statements, since the work was last asked for

    def take_work(self) -> int:
        """For a caller that makes us judge the same code again."""
        judged, self._judged = self._judged, 0
        return judged // _STATEMENTS_PER_WORK

    def note_definition(self, name: str) -> None:
        if name in self._names_used:
            self._of_block.clear()
            self._of_body.clear()
            self._names_used.clear()

    def of_block(self, block: Block) -> Reach:
        reach = self._of_block.get(block)
        if reach is None:
            reach = self._of_block[block] = self._judge_block(block)
        return reach

    def of_call(self, function: Function) -> Reach:
        clause = function.clause
        reach = self._of_body.get(clause)
        if reach is None:
            self._of_body[clause] = Reach.ANYWHERE  # which is what recursion finds
            reach = self._of_body[clause] = self._judge_call(clause)
        return reach

    def _judge_call(self, clause: Clause) -> Reach:
        reach = self._of_statements(clause.body)
        if clause.head.name == "macro" or reach in (Reach.NOTHING, Reach.ANYWHERE):
            return reach
        return Reach(reach - 1)

    def _judge_block(self, block: Block) -> Reach:
        if block.name in ("function", "macro", "block"):
            return Reach.ANYWHERE
        reach = Reach.NOTHING
        for clause in block.clauses:
            if _has_own_effect(clause.head):
                reach = max(reach, Reach.OWN_SCOPE)
            reach = max(reach, self._of_statements(clause.body))
            if reach is Reach.ANYWHERE:
                break
        return reach

    def _of_statements(self, body: list[Statement]) -> Reach:
        if self._depth >= _DEEPEST:
            return Reach.ANYWHERE
        self._depth += 1
        reach = Reach.NOTHING
        for statement in body:
            self._judged += 1
            if isinstance(statement, Command):
                reach = max(reach, self.of_command(statement))
            else:
                reach = max(reach, self.of_block(statement))
            if reach is Reach.ANYWHERE:
                break
        self._depth -= 1
        return reach

    def of_command(self, command: Command) -> Reach:
        name = command.name
        self._names_used.add(name)
        if function := self.functions.get(name):
            return Reach.ANYWHERE if self.is_built_in(name) else self.of_call(function)
        if name == "message" or not self.is_built_in(name):
            return Reach.NOTHING
        if name == "return":
            return Reach.ANYWHERE if command.arguments else Reach.OWN_SCOPE
        if name in ("break", "continue"):
            return Reach.OWN_SCOPE
        return _of_built_in(command) if name in _SET_VARIABLES or name == "file" else Reach.ANYWHERE


@lru_cache(maxsize=1024)  # a child script is judged anew for each of its runs
def _of_built_in(command: Command) -> Reach:
    text = command.text
    if _MAY_BE_GLOBAL.search(text) or (command.name == "file" and not _PATH_MODES.search(text)):
        return Reach.ANYWHERE
    return Reach.PARENT_SCOPE if "PARENT_SCOPE" in text else Reach.OWN_SCOPE


def _has_own_effect(head: Command) -> bool:
    """A match sets variables, and a loop that is not over a list may never end."""
    text = head.text
    return head.name == "while" or "MATCHES" in text or "RANGE" in text
