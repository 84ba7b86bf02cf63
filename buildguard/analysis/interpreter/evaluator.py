"""Runs a project's CMake on paper: arguments, commands, calls and files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.interpreter.control import BLOCKS, CATCHES, Exit, Function
from buildguard.analysis.interpreter.variables import UNSET, Changes, Table, Variables
from buildguard.analysis.model.expansion import Plan, plan_of, substitute
from buildguard.analysis.model.project_model import BUILD, Job, Model
from buildguard.analysis.model.sites import Directory, Frame, FrameKind, Guard, Site, Test
from buildguard.analysis.model.values import is_known, split_list
from buildguard.common import limits, paths
from buildguard.config.tool_entry import Tool
from buildguard.syntax.blocks import Statement
from buildguard.syntax.cmake_regex import Undecided, cost, regex
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

Handler: TypeAlias = Callable[["Evaluator", list[str]], Exit | None]
_NUMBERED = tuple(f"ARGV{index}" for index in range(50))
_MATCHES = tuple(f"CMAKE_MATCH_{index}" for index in range(10))
_NOT_A_NAME = frozenset({"executable", "exe", "exec", "program", "command", "cmd", "bin", "path"})


class Evaluator:
    def __init__(
        self,
        model: Model,
        handler_for: Callable[[str, bool, bool], Handler | None],
        tools: Sequence[Tool],
    ) -> None:
        self.model, self.tree, self.holes = model, model.tree, model.holes
        self.handler_for = handler_for
        self.tools = Tools(tools, self._likely_program)
        self.variables = Variables(self.holes)
        self.functions: dict[str, Function] = {}
        self.frame = Frame("directory", [], Directory(model.root, BUILD))
        self.command = Command(Source(f"{model.root}/CMakeLists.txt", "()"), "", 0, 0, 2)
        self.job: Job | None = None
        self.working = BUILD
        self.deferred: dict[Directory, list[tuple[Command, Frame, str, list[str]]]] = {}
        self.guessed: set[str] = set()  # folders whose subfolders stand in for an unknown list
        self.done: set[str] = set()  # folders whose project has been evaluated on its own
        self.assumed = frozenset[Test]()
        self.included: Counter[str] = Counter()  # files that are being evaluated now
        self.replaced: dict[
            str, tuple[Site, ...]
        ] = {}  # results of string(REPLACE), with the calls that made them
        self.work, self.allowance, self.earned = 0, limits.WORK, 0
        self.forks = 0
        self.order = 0
        self.abandoned: dict[
            Frame, list[tuple[Changes, tuple[Test, ...]]]
        ] = {}  # what early exits had set
        self._macro_arguments: dict[str, str] = {}

    def site(self) -> Site:
        self.order += 1
        return Site(self.command, self.frame, self.order)

    def gap(self, what: str) -> None:
        if len(self.model.gaps) < 50:
            self.model.gaps[
                f"{self.model.show(self.command.source.path)}:{self.command.line}: {what}"
            ] = None

    def exhausted(self) -> bool:
        if self.work <= self.allowance:
            return False
        self.model.gaps[
            "the limit on evaluation work was reached, so later loops and calls were left out"
        ] = None
        return True

    def _likely_program(self, text: str) -> str:
        """`${GIT_EXECUTABLE}` is git, whoever sets it."""
        text = self.holes.variants(text)[0]
        hole = self.holes.lone(text)
        if not hole or hole.kind not in ("unset", "cache"):
            return text
        parts = hole.name.lower().split("_")
        if parts[-1] == "compiler":
            return "cc"
        parts = [p for p in parts if p not in _NOT_A_NAME]
        return (
            parts[-1]
            if parts and len(parts) < len(hole.name.split("_")) + (len(parts) == 1)
            else text
        )

    # Arguments

    def lookup(self, name: str) -> str:
        if name in self._macro_arguments:
            return self._macro_arguments[name]
        value = self.variables.scope.find(name)
        if value is not None:
            return value
        if name.startswith("CACHE{"):
            cached = self.variables.cache.find(name[6:-1])
            return self.holes.unset(name[6:-1]) if cached is None else cached
        if (
            not is_known(name)
            and len(names := self.holes.variants(name)) < 8
            and all(map(is_known, names))
        ):
            return self.holes.choice(map(self.variables.get, names))
        return self.variables.get(name)

    def items(self, plan: Plan) -> list[str]:
        """What one argument gives."""
        fixed, name, parts, splits = plan
        if fixed is not None:
            return fixed
        text = self.lookup(name) if name else substitute(parts, self.lookup)
        if len(text) > 500:
            self.work += len(text) >> 11
            if (
                len(text) > limits.VALUE_LENGTH
                or self.work > self.allowance + limits.WORK_TO_FINISH
            ):
                self.variables.overflowed |= not self.exhausted()
                return [self.holes.derived()]
        if splits and (";" in text or not text):
            items = split_list(text)
            self.work += len(items) >> 5
            return items
        return [text]

    def arguments(self, command: Command) -> list[str]:
        args: list[str] = []
        before = self.work
        for plan in command.plans or plan_of(command):
            args += plan[0] or self.items(plan)
            if self.work - before > limits.WORK_PER_CALL:
                self.variables.overflowed = True
                return [*args[:1], self.holes.derived()]
        self.work += len(args) >> 4
        return args

    def record_match(self, pattern: str, subject: str) -> None:
        groups: Sequence[str | None]
        try:
            if not is_known(pattern) or not is_known(subject):
                raise Undecided
            self.work += cost(pattern, subject)
            match = regex(pattern, subject).search(subject)
            groups = (match[0], *match.groups()) if match else [""] * (pattern.count("(") + 1)
        except Undecided:
            groups = [self.holes.derived(subject) for _ in range(min(pattern.count("("), 9) + 1)]
        for name, group in zip(_MATCHES, groups, strict=False):
            self.variables.set(name, group or "")

    # Bodies

    def run(
        self,
        kind: FrameKind,
        body: list[Statement],
        opener: Statement | None,
        guard: Guard | None = None,
        directory: Directory | None = None,
    ) -> Exit | None:
        outer = self.frame
        if outer.depth >= limits.EVALUATION_DEPTH:
            self.gap(f"calls and blocks are nested deeper than {limits.EVALUATION_DEPTH}")
            return None
        frame = self.frame = Frame(
            kind, body, directory or outer.directory, outer, opener, guard, (), outer.depth + 1
        )
        result = None
        for statement in body:
            if isinstance(statement, Command):
                result = self.execute(statement)
            else:
                self.command = statement.clauses[0].head
                result = BLOCKS[statement.name](self, statement)
            # Our knowledge is partial, so a fatal error only ends the arm of an undecided condition.
            if result and (result is not Exit.FATAL or guard):
                break
            result = None
        self.frame = outer
        if frame.exits:
            for changes, tests in reversed(self.abandoned.pop(frame, ())):
                self.work += self.variables.merge([{}, changes], tests)
        return None if result and result is Exit.RETURN and kind in CATCHES[result] else result

    def execute(
        self, command: Command, name: str = "", args: list[str] | None = None
    ) -> Exit | None:
        self.command = command
        self.work += 1
        name = name or command.name
        function = self.functions.get(name)
        handler = self.handler_for(
            name, function is not None, function is not None and function.running > 0
        )
        if function and not handler:
            return self.call(function, self.arguments(command) if args is None else args)
        if handler:
            try:
                return handler(self, self.arguments(command) if args is None else args)
            except (
                IndexError,
                ValueError,
                Undecided,
            ):  # arguments that CMake would refuse, or that we misjudged
                pass
        return None

    @contextmanager
    def scope(self, table: Table, **values: str) -> Iterator[None]:
        saved = self.variables.scope, self._macro_arguments
        self.variables.scope, self._macro_arguments = table, {}
        table.values.update(values)
        try:
            yield
        finally:
            self.variables.scope, self._macro_arguments = saved

    def call(self, function: Function, args: list[str]) -> Exit | None:
        if function.running and (
            self.forks > function.forks_at_entry + 1 or function.running >= limits.RECURSION
        ):
            if function.running >= limits.RECURSION:
                self.gap(f"recursion is deeper than {limits.RECURSION}")
            return None
        if self.exhausted():
            return None
        if not function.running:
            function.forks_at_entry = self.forks
        parameters, head = function.parameters, function.clause.head
        values = dict(zip(_NUMBERED, args, strict=False))
        values.update(zip(parameters, args + [""] * len(parameters), strict=False))
        values.update(
            ARGC=str(len(args)), ARGV=";".join(args), ARGN=";".join(args[len(parameters) :])
        )
        self.work += 1 + len(parameters) // 8
        function.called = True
        function.running += 1
        if head.name == "macro":
            saved, self._macro_arguments = self._macro_arguments, values
            result = self.run("macro", function.clause.body, self.command)
            self._macro_arguments = saved
        else:
            values["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = head.source.path.rpartition("/")[0]
            variables = self.variables
            outer, saved = variables.scope, self._macro_arguments
            variables.scope, self._macro_arguments = variables.new_table(outer), {}
            variables.scope.values = values
            self.run("function", function.clause.body, self.command)
            variables.scope, self._macro_arguments = outer, saved
            result = None
        function.running -= 1
        return result

    def include(
        self, path: str, kind: FrameKind = "file", directory: Directory | None = None
    ) -> None:
        script = self.tree.script(path)
        self.work += 2
        if path not in self.model.files:
            self.model.files.add(path)
            if script and self.model.reached:
                more = min(
                    limits.WORK_PER_COMMAND * len(script.commands), limits.WORK_EARNED - self.earned
                )
                self.earned += more
                self.allowance += more
        elif self.exhausted():
            return
        if self.included[path] > 1 and not self.forks:
            self.gap("this file includes itself")
        if not script or self.included[path] > 1:
            return
        names = ("CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR")
        saved = [self.variables.find(name) or UNSET for name in names]
        command, macro_arguments, self._macro_arguments = self.command, self._macro_arguments, {}
        for name, value in zip(names, (path, paths.parent(path)), strict=True):
            self.variables.set(name, value)
        self.included[path] += 1
        self.run(kind, script.body, command if command.name else None, directory=directory)
        self.included[path] -= 1
        for name, value in zip(names, saved, strict=True):
            self.variables.set(name, value)
        self.command, self._macro_arguments = command, macro_arguments
