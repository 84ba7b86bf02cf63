"""The statements of a function whose results nothing uses, such as the paths for an add_test().

A body is read from its end, gathering the names that the statements which must run may read. One
that only sets other variables is idle, and is not evaluated.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from buildguard.analysis.interpreter.control import Function
from buildguard.analysis.interpreter.mentions import ANY, MATCHES, names_read, output_of
from buildguard.analysis.interpreter.reach import Reach, Reaches
from buildguard.syntax.blocks import Block, Clause, Statement, walk
from buildguard.syntax.reader import Command

_CALLS_BEFORE_STUDY = 5  # fewer do not repay it
_MOST_STEPS = 10_000
_DEEPEST = 60
_MOST_COMPUTED_PARTS = 3
# The built-in commands that read no variable but those that they name, and CMake's own.
_READS_ONLY_ARGUMENTS = re.compile(
    r"(?:set|get|target)_\w+|add_(?!subdirectory)\w+|(?:include|link)_(?:directories|libraries)"
    r"|(?:un)?set|list|string|math|file|install|option|message|return|break|continue"
    r"|execute_process|cmake_path|cmake_parse_arguments|separate_arguments"
)
_TEMPLATE = "\0template"  # among the needed names: whatever a configure_file() may read
_READ_BY_CMAKE = ("CMAKE_", "EXECUTABLE_", "LIBRARY_", "BUILD_", "ARG")


class _TooInvolved(Exception):
    pass


class Liveness:
    def __init__(self, reaches: Reaches) -> None:
        self.reaches = reaches
        self.idle: set[Statement] = set()
        self.steps = 0  # of the study under way
        self.depth = 0
        self.in_templates: set[str] = set()  # the variables that templates have used so far
        self._calls: Counter[Clause] = Counter()
        self._needs: dict[Clause, set[str]] = {}

    def forget(self) -> None:
        """A new definition or template may read what seemed unused."""
        self.idle.clear()
        self._calls.clear()
        self._needs.clear()

    def note_template(self, names: Iterable[str]) -> None:
        count = len(self.in_templates)
        self.in_templates.update(names)
        if len(self.in_templates) > count:
            self.forget()

    def note_call(self, function: Function) -> int:
        """Returns the work that it took."""
        if function.clause in self._needs:
            return 0
        self._calls[function.clause] += 1
        if self._calls[function.clause] < _CALLS_BEFORE_STUDY:
            return 0
        self.steps = self.depth = 0
        with suppress(_TooInvolved):
            self.needs_of(function)
        return self.steps

    def needs_of(self, function: Function) -> set[str]:
        """The caller's variables that a call may read."""
        clause = function.clause
        if clause not in self._needs:
            self._needs[clause] = {ANY}  # which is what recursion finds
            study = _Study(self, function)
            needed: set[str] = set()
            study.read_body(clause.body, needed)
            self.idle |= study.seen - study.live
            self._needs[clause] = needed.difference(function.parameters)
        return self._needs[clause]


class _Study:
    """Of one function. A macro's variables are its caller's, so all that it sets counts."""

    def __init__(self, liveness: Liveness, function: Function) -> None:
        self.liveness = liveness
        self.reaches = liveness.reaches
        self.parameters = function.parameters
        self.is_macro = function.is_macro
        self.seen: set[Statement] = set()
        self.live: set[Statement] = set()
        self.used_in_vain: set[str] = set()  # the names that idle statements read

    def read_body(self, body: list[Statement], needed: set[str]) -> bool:
        """Adds to the needed names, and says whether any statement must run."""
        liveness = self.liveness
        liveness.steps += len(body) + len(needed) // 100
        liveness.depth += 1
        if liveness.steps > _MOST_STEPS or liveness.depth > _DEEPEST:
            raise _TooInvolved
        for statement in reversed(body):
            if isinstance(statement, Block):
                is_live = self._read_block(statement, needed)
            elif self.reaches.of_command(statement):
                is_live = self._read_command(statement, needed)
            else:
                if statement.name == "add_test":
                    self.used_in_vain |= names_read(statement, self.parameters)
                continue
            self.seen.add(statement)
            if is_live:
                self.live.add(statement)
        liveness.depth -= 1
        return not self.live.isdisjoint(body)

    def _read_block(self, block: Block, needed: set[str]) -> bool:
        if block.name == "if":
            return self._read_clauses(block, needed)
        if block.name not in ("foreach", "while"):
            needed.add(ANY)
            return True
        while True:  # a round may need what an earlier one sets
            count = len(needed)
            is_live = self._read_clauses(block, needed)
            if len(needed) == count:
                return is_live

    def _read_clauses(self, block: Block, needed: set[str]) -> bool:
        after = set(needed)
        is_live = self.is_macro or MATCHES in after
        for clause in block.clauses:
            in_clause = set(after)
            is_live |= self.read_body(clause.body, in_clause)
            needed |= in_clause
        if is_live:
            for clause in block.clauses:
                needed |= names_read(clause.head, self.parameters)
        return is_live

    def _read_command(self, command: Command, needed: set[str]) -> bool:
        self.liveness.steps += (len(command.arguments) + len(needed) // 10) // 10
        if self.liveness.steps > _MOST_STEPS:
            raise _TooInvolved
        function = self.reaches.functions.get(command.name)
        if not self.is_macro and self.reaches.of_command(command) is Reach.OWN_SCOPE:
            outputs = self._outputs(function, command) if function else [output_of(command)]
            sets_matches = MATCHES in needed and "REGEX" in command.text
            if not sets_matches and not any(self._is_needed(name, needed) for name in outputs):
                self.used_in_vain |= names_read(command, self.parameters)
                return False
        needed |= names_read(command, self.parameters)
        if function:
            needed |= self.liveness.needs_of(function)
        if command.name == "configure_file" and not function:
            needed.add(_TEMPLATE)
        elif _may_read_anything(command, function, self.reaches):
            needed.add(ANY)
        return True

    def _is_needed(self, name: str, needed: set[str]) -> bool:
        """A variable with no other purpose is taken to be meant for a template."""
        may_fill_template = name in self.liveness.in_templates or name not in self.used_in_vain
        return (may_fill_template and _TEMPLATE in needed) or _is_among(name, needed)

    def _outputs(self, function: Function, call: Command) -> list[str]:
        """What a call sets in the caller's scope. An empty name is one that we cannot tell."""
        if function.is_macro:
            return [""]
        given = dict(zip(function.parameters, _leading_words(call), strict=False))
        by_reference = {f"${{{name}}}": word for name, word in given.items()}
        outputs = []
        for command in walk(function.clause.body):
            self.liveness.steps += 1
            name = "" if command.name in self.reaches.functions else output_of(command)
            if name in given:  # the parameter no longer holds what it was given
                by_reference.pop(f"${{{name}}}", None)
            if self.reaches.of_command(command) is Reach.PARENT_SCOPE:
                outputs.append(name)
        return [by_reference.get(name, name) for name in outputs]


def _leading_words(call: Command) -> list[str]:
    """The arguments up to the first that may be any number of items."""
    texts = []
    for argument in call.arguments:
        if argument.kind == "plain" and not argument.text.isidentifier():
            break
        texts.append(argument.text)
    return texts


def _may_read_anything(command: Command, function: Function | None, reaches: Reaches) -> bool:
    if function and not reaches.is_built_in(command.name):
        return False
    return not _READS_ONLY_ARGUMENTS.fullmatch(command.name) or "CONFIGURE" in command.text


def _is_among(name: str, needed: set[str]) -> bool:
    if name in needed or not name.isidentifier() or name.startswith(_READ_BY_CMAKE):
        return True
    computed = (pattern for pattern in needed if ANY in pattern)
    return any(
        pattern.count(ANY) > _MOST_COMPUTED_PARTS or fnmatchcase(name, pattern)
        for pattern in computed
    )
