"""Runs a project's CMake on paper: arguments, commands, calls and files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeAlias

from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.interpreter.batches import Batches
from buildguard.analysis.interpreter.branches import EarlyExit, run_if
from buildguard.analysis.interpreter.condition_parser import Check
from buildguard.analysis.interpreter.control import CATCHES, Exit, Function, define, run_block
from buildguard.analysis.interpreter.likely_program import likely_program
from buildguard.analysis.interpreter.liveness import Liveness
from buildguard.analysis.interpreter.loops import run_foreach, run_while
from buildguard.analysis.interpreter.optional_sources import OptionalSources
from buildguard.analysis.interpreter.parsing_loops import ParsingLoop
from buildguard.analysis.interpreter.policy_scopes import PolicyScope
from buildguard.analysis.interpreter.reach import Reaches
from buildguard.analysis.interpreter.stack import with_room
from buildguard.analysis.interpreter.variables import UNSET, Table, Variables, reads_matches
from buildguard.analysis.model.expansion import Plan, plan_of, substitute
from buildguard.analysis.model.project_model import BUILD, CacheWrite, Glob, Job, Model
from buildguard.analysis.model.sites import Directory, Frame, FrameKind, Guard, Site, Test
from buildguard.analysis.model.values import is_known, is_plain_list, split_list
from buildguard.common import limits, paths
from buildguard.config.tool_entry import Tool
from buildguard.syntax.blocks import Block, Script, Statement
from buildguard.syntax.cmake_regex import Undecided, cost, regex
from buildguard.syntax.reader import Command
from buildguard.syntax.source import Source

Handler: TypeAlias = Callable[["Evaluator", list[str]], Exit | None]


class Deferred(NamedTuple):
    """A call for the end of a directory."""

    command: Command
    frame: Frame
    name: str
    plans: Sequence[Plan]  # its arguments are expanded only then
    identifier: str = ""  # by which it can be cancelled


class Listed(NamedTuple):
    """A partly unknown list, and all that it may hold."""

    text: str
    items: list[str]


_BLOCKS: dict[str, Callable[[Evaluator, Block], Exit | None]] = {
    "if": run_if,
    "foreach": run_foreach,
    "while": run_while,
    "block": run_block,
    "function": define,
    "macro": define,
}
_MATCHES = tuple(f"CMAKE_MATCH_{index}" for index in range(10))
_MOST_GAPS = 50
_MOST_NAMES = 7  # that one partly unknown name of a variable is looked up as
_LONGEST_FREE_VALUE = 500
_KEYWORDS_AT_END = 4  # as in `CACHE type help FORCE`
_CHARACTERS_PER_WORK = 8192
_ITEMS_PER_WORK = 32
_ARGUMENTS_PER_WORK = 16
_PARAMETERS_PER_WORK = 8
_OUT_OF_WORK = "the limit on evaluation work was reached, so later loops and calls were left out"
_TOO_LONG = f"a value grew past {limits.VALUE_LENGTH:,} characters and was treated as unknown"
_OUT_OF_HOLES = "the limit on unknown values was reached, so later ones were not traced"


def _is_only_printed(message: Command) -> bool:
    plans = plan_of(message)
    return not plans or plans[0].fixed not in (None, ["FATAL_ERROR"])


class Evaluator:
    def __init__(
        self,
        model: Model,
        handler_for: Callable[[str, bool, bool], Handler | None],
        tools: Sequence[Tool],
    ) -> None:
        self.model = model
        self.tree = model.tree
        self.holes = model.holes
        self.handler_for = handler_for
        self.tools = Tools(tools, partial(likely_program, self.holes))

        # What the code has defined.
        self.variables = Variables(self.holes)
        self.policies = PolicyScope()
        self.functions: dict[str, Function] = {}
        self.deferred: dict[Directory, list[Deferred]] = {}
        self.replaced: dict[str, tuple[Site, ...]] = {}  # by result, the string(REPLACE) calls
        self.globbed: dict[str, Glob] = {}  # by each result, the latest glob that gave it
        self.flag_variables: set[str] = set()  # the names of those that were ever set
        self.eval_calls: dict[Source, Command] = {}  # by the code that each one ran
        self.last_cache_writes: dict[str, CacheWrite] = {}
        self._macro_arguments: dict[str, str] = {}

        # What we have learnt about the code.
        self.reaches = Reaches(self.functions, self.is_built_in)
        self.liveness = Liveness(self.reaches)
        self.optional_sources = OptionalSources(model)
        self.batches = Batches()
        self.parsing_loops: dict[Block, ParsingLoop | None] = {}
        self.last_listed = Listed("", [])
        self.walked: dict[str, dict[str, list[str]]] = {}  # by folder and name, the files below
        self.fixed_conditions: dict[Command, tuple[Check, list[str]]] = {}  # with their words

        # Where we are.
        self.frame = Frame("directory", [], Directory(model.root, BUILD))
        self.command = Command(Source(f"{model.root}/CMakeLists.txt", "()"), "", 0, 0, 2)
        self._handled = ""  # the name by which the latest built-in command was called
        self.block: Block | None = None  # the latest that was entered
        self.job: Job | None = None
        self.working = BUILD  # the working folder
        self.order = 0  # of the latest site or guard
        self.included: Counter[str] = Counter()  # files that are being evaluated now
        self.find_modules = 0  # how many of those are find modules
        self.guessed: set[str] = set()  # folders whose subfolders stand in for an unknown list
        self.done: set[str] = set()  # folders whose project has been evaluated on its own

        # The undecided arms that we are in, and those that left a frame early.
        self.forks = 0
        self.assumed = frozenset[Test]()
        self.abandoned: dict[Frame, list[EarlyExit]] = {}

        # The limit on work.
        self.work = 0
        self.allowance = limits.WORK
        self.earned = 0  # the part of the allowance that the project's size has added
        self._earned_by_commands = 0
        self._has_counted_sources = False  # few projects need to
        self._has_reported_holes = False
        self._spent_allowance = -1  # the latest that was reported as used up

    def site(self) -> Site:
        self.order += 1
        return Site(self.command, self.frame, self.order)

    @property
    def built_in(self) -> str:
        """The command being handled. The text may say `_name` or `cmake_language(CALL name)`."""
        return self._handled.removeprefix("_")

    def is_built_in(self, name: str) -> bool:
        return self.handler_for(name, False, False) is not None

    def gap(self, what: str) -> None:
        if len(self.model.gaps) < _MOST_GAPS:
            path = self.model.show(self.command.source.path)
            self.model.gaps[f"{path}:{self.command.line}: {what}"] = None

    def exhausted(self) -> bool:
        if self.work <= self.allowance:
            return False
        if self.model.reached and not self._has_counted_sources:
            self._earn_for_sources()
            return self.exhausted()
        if self.allowance != self._spent_allowance:
            self._spent_allowance = self.allowance
            self.gap(_OUT_OF_WORK)
        return True

    # Arguments

    def lookup(self, name: str) -> str:
        if name in self._macro_arguments:
            return self._macro_arguments[name]
        scope = self.variables.scope
        value = scope.values.get(name, UNSET)
        if value is not UNSET:
            return value
        if (outer_value := scope.find(name)) is not None:
            return outer_value
        if name.startswith("CACHE{"):
            entry = name[len("CACHE{") : -1]
            cached = self.variables.cache.find(entry)
            return self.holes.unset(entry) if cached is None else cached
        if not is_known(name):
            names = self.holes.variants(name)
            if len(names) <= _MOST_NAMES and all(map(is_known, names)):
                return self.holes.choice(map(self.variables.get, names))
        cached = self.variables.cache.find(name)
        return self.holes.unset(name) if cached is None else cached

    def items(self, plan: Plan, in_bulk: bool = False) -> list[str]:
        """What one argument gives. `in_bulk` is for a caller that joins the items again."""
        if plan.fixed is not None:
            return plan.fixed
        if plan.variable:
            text = self.lookup(plan.variable)
        elif plan.template:
            text = plan.template % tuple([self.lookup(name) for name in plan.variables])
        else:
            text = substitute(plan.parts, self.lookup)
        if len(text) > _LONGEST_FREE_VALUE:
            self.work += len(text) // _CHARACTERS_PER_WORK
            is_overdue = self.work > self.allowance + limits.WORK_TO_FINISH and self.exhausted()
            if is_overdue or len(text) > limits.VALUE_LENGTH:
                if not self.exhausted():
                    self.variables.overflowed = True
                return [self.holes.derived()]
            if in_bulk and plan.splits and is_plain_list(text):
                return text.rsplit(";", _KEYWORDS_AT_END)
        if plan.splits and (";" in text or not text):
            items = split_list(text)
            self.work += len(items) // _ITEMS_PER_WORK
            return items
        return [text]

    def arguments(self, command: Command, in_bulk: bool = False) -> list[str]:
        args: list[str] = []
        most_work = self.work + limits.WORK_PER_CALL
        for plan in command.plans or plan_of(command):
            if plan.fixed:
                args += plan.fixed
                continue
            args += self.items(plan, in_bulk and bool(args))
            if self.work > most_work:
                self.variables.overflowed = True
                return [*args[:1], self.holes.derived()]
        self.work += len(args) // _ARGUMENTS_PER_WORK
        return args

    @property
    def are_matches_read(self) -> bool:
        """Whether this file names a CMAKE_MATCH variable, or one that called this macro does."""
        if reads_matches(self.command.source):
            return True
        if self._macro_arguments:
            return any(
                reads_matches(call.source) for call in Site(self.command, self.frame, 0).callers
            )
        return False

    def record_match(self, pattern: str, subject: str) -> None:
        """Sets CMAKE_MATCH_0 and the variables of the groups."""
        if not self.are_matches_read:
            return
        try:
            groups = self._match_groups(pattern, subject)
        except Undecided:
            count = min(pattern.count("(") + 1, len(_MATCHES))
            groups = [self.holes.derived(subject) for _ in range(count)]
        for name, group in zip(_MATCHES, groups, strict=False):
            self.variables.set(name, group)
        for name in _MATCHES[len(groups) :]:  # left by an earlier pattern with more groups
            if self.variables.scope.find(name):
                self.variables.set(name, "")

    def _match_groups(self, pattern: str, subject: str) -> list[str]:
        if not is_known(pattern) or not is_known(subject):
            raise Undecided
        self.work += cost(pattern, subject)
        match = regex(pattern, subject).search(subject)
        if not match:
            return [""] * (pattern.count("(") + 1)
        return [match[0], *match.groups(default="")]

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
        directory = directory or outer.directory
        frame = Frame(kind, body, directory, outer, opener, guard, (), outer.depth + 1)
        self.frame = frame
        result = None
        self.work += len(body) >> 4  # even a statement that is passed over takes some time
        idle = self.liveness.idle
        for statement in body:
            if statement in idle:
                continue
            if isinstance(statement, Command):
                how = self.execute(statement)
            elif self.reaches.of_block(statement):
                self.block = statement
                self.command = statement.clauses[0].head
                how = _BLOCKS[statement.name](self, statement)
            else:
                self.work += 1
                continue
            if self.variables.overflowed:
                self.variables.overflowed = False
                self.gap(_TOO_LONG)
            # Our knowledge is partial, so a fatal error only ends an undecided arm.
            if how and (guard or how is not Exit.FATAL):
                is_caught = how is Exit.RETURN and kind in CATCHES[how]
                result = None if is_caught else how
                break
        self.frame = outer
        if frame.exits:
            self._rejoin_early_exits(frame)
        return result

    def _rejoin_early_exits(self, frame: Frame) -> None:
        leaving = self.variables.scope if frame.kind == "function" else None
        for early in reversed(self.abandoned.pop(frame, ())):
            self.work += self.variables.merge([{}, early.changes], early.guard.tests, leaving)

    def execute(
        self, command: Command, name: str = "", args: list[str] | None = None
    ) -> Exit | None:
        """A name and arguments, if given, stand in for the command's own."""
        # Evaluated code has no place of its own, and takes that of its call.
        self.command = self.eval_calls.get(command.source, command) if self.eval_calls else command
        self.work += 1
        name = name or command.name
        function = self.functions.get(name)
        if function:
            handler = self.handler_for(name, True, function.running > 0)
        else:
            handler = self.handler_for(name, False, False)
        if handler:
            try:
                if args is None:
                    if name == "message" and _is_only_printed(command):
                        return None
                    args = self.arguments(command, name == "set")
                self._handled = name
                return handler(self, args)
            except (IndexError, ValueError, Undecided):
                return None  # arguments that CMake would refuse, or that we misjudged
        if function and self.reaches.of_call(function):
            return self.call(function, self.arguments(command) if args is None else args)
        return None

    @contextmanager
    def scope(self, table: Table, **values: str) -> Iterator[None]:
        outer = self.variables.scope
        macro_arguments = self._macro_arguments
        self.variables.scope = table
        self._macro_arguments = {}
        table.values.update(values)
        try:
            yield
        finally:
            self.variables.scope = outer
            self._macro_arguments = macro_arguments

    @contextmanager
    def policy_scope(self) -> Iterator[None]:
        outer = self.policies
        self.policies = outer.nested()
        try:
            yield
        finally:
            self.policies = outer

    # Calls

    def call(self, function: Function, args: list[str]) -> Exit | None:
        if function.running >= limits.RECURSION:
            self.gap(f"recursion is deeper than {limits.RECURSION}")
            return None
        # Recursion under conditions that we cannot decide would never end.
        if function.running and self.forks > function.forks_at_entry + 1:
            return None
        if self.exhausted():
            return None
        if not function.running:
            function.forks_at_entry = self.forks
        self.work += 1 + len(function.parameters) // _PARAMETERS_PER_WORK
        function.called = True
        function.running += 1
        macro_arguments = self._macro_arguments
        policies = self.policies
        self.policies = PolicyScope(function.policies, policies, is_call=True)
        result = None
        if function.is_macro:
            self._macro_arguments = function.bind(args)
            del self._macro_arguments["ARGNC"]  # only a function has it
            result = self.run("macro", function.clause.body, self.command)
        else:
            self._macro_arguments = {}
            self._run_function(function, args)
        self._macro_arguments = macro_arguments
        self.policies = policies
        function.running -= 1
        return result

    def _run_function(self, function: Function, args: list[str]) -> None:
        """Calls are too frequent for the cost of `scope`."""
        outer = self.variables.scope
        self.work += self.liveness.note_call(function)
        table = self.variables.new_table(outer)
        table.values = function.bind(args)
        defined_in = function.clause.head.source.path
        table.values["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = defined_in.rpartition("/")[0]
        self.variables.scope = table
        self.run("function", function.clause.body, self.command)
        self.variables.scope = outer

    # Files

    def include(
        self, path: str, kind: FrameKind = "file", directory: Directory | None = None
    ) -> None:
        script = self.tree.script(path)
        self.work += 2
        if path not in self.model.files:
            self.model.files.add(path)
            if script and self.model.reached:
                self._earn_allowance(script)
        elif self.exhausted():
            return
        if self.included[path] > 1:
            if not self.forks:
                self.gap("this file includes itself")
        elif script and not self.frame.depth:
            with_room(partial(self._run_script, path, script, kind, directory))
        elif script:
            self._run_script(path, script, kind, directory)

    def _earn_allowance(self, script: Script) -> None:
        for_size = limits.WORK_PER_COMMAND * len(script.commands)
        more = min(for_size, limits.WORK_EARNED - self._earned_by_commands)
        self._earned_by_commands += more
        self.earned += more
        self.allowance += more

    def _earn_for_sources(self) -> None:
        """A few lines of CMake may have work to do for each of thousands of files."""
        self._has_counted_sources = True
        count = sum(paths.is_within(path, self.model.root) for path in self.tree.code_files)
        more = min(limits.WORK_PER_SOURCE * count, limits.WORK_FOR_SOURCES)
        self.earned += more
        self.allowance += more

    def _run_script(
        self, path: str, script: Script, kind: FrameKind, directory: Directory | None
    ) -> None:
        current = {"CMAKE_CURRENT_LIST_FILE": path, "CMAKE_CURRENT_LIST_DIR": paths.parent(path)}
        saved = {name: self.variables.find(name) or UNSET for name in current}
        command = self.command
        opener = command if command.name else None  # no command opens the first file
        macro_arguments = self._macro_arguments
        self._macro_arguments = {}
        self.variables.update(current)
        self.included[path] += 1
        self.run(kind, script.body, opener, directory=directory)
        self.included[path] -= 1
        if self.holes.is_full and not self._has_reported_holes:
            self._has_reported_holes = True
            self.gap(_OUT_OF_HOLES)
        self.variables.update(saved)
        self.command = command
        self._macro_arguments = macro_arguments
