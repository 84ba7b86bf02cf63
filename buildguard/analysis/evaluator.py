"""Control flow: runs a project's CMake on paper, taking both arms of every condition that it cannot decide."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from buildguard import limits, paths
from buildguard.analysis.conditions import Condition, Open, Verdict, both, negate
from buildguard.analysis.expand import compile_argument, substitute
from buildguard.analysis.loops import foreach_rounds
from buildguard.analysis.model import BUILD, Job, Model
from buildguard.analysis.patterns import Undecided, regex
from buildguard.analysis.sites import Directory, Frame, FrameKind, Guard, Site, Test
from buildguard.analysis.tools import Tool, Tools
from buildguard.analysis.values import is_known, split_list
from buildguard.analysis.variables import UNSET, Changes, Table, Variables
from buildguard.syntax.blocks import Block, Clause, Statement, walk
from buildguard.syntax.reader import Argument, Command
from buildguard.syntax.source import Source


class Exit(Enum):
    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()
    FATAL = auto()


Handler: TypeAlias = Callable[["Evaluator", list[str]], Exit | None]
_CATCHES = {Exit.RETURN: ("function", "file", "directory", "script"), Exit.BREAK: ("round",), Exit.CONTINUE: ("round",)}


@dataclass(eq=False)
class Function:
    clause: Clause
    parameters: list[str]
    running: int = 0
    forks_at_entry: int = 0
    called: bool = False


class Evaluator:
    def __init__(
        self, model: Model, handler_for: Callable[[str, bool, bool], Handler | None], tools: Sequence[Tool]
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
        self.assumed: set[Test] = set()
        self.included: Counter[str] = Counter()  # files that are being evaluated now
        self.replaced: dict[str, tuple[Site, ...]] = {}  # results of string(REPLACE), with the calls that made them
        self.work, self.allowance = 0, limits.WORK
        self.forks = 0
        self._order = 0
        self._macro_arguments: dict[str, str] = {}
        self._abandoned: list[tuple[Frame, Changes, tuple[Test, ...]]] = []

    def site(self) -> Site:
        self._order += 1
        return Site(self.command, self.frame, self._order)

    def gap(self, what: str) -> None:
        if len(self.model.gaps) < 50:
            self.model.gaps[f"{self.model.show(self.command.source.path)}:{self.command.line}: {what}"] = None

    def exhausted(self) -> bool:
        if self.work <= self.allowance:
            return False
        self.model.gaps["the limit on evaluation work was reached, so later loops and calls were left out"] = None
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
        parts = [p for p in parts if p not in ("executable", "exe", "exec", "program", "command", "cmd", "bin", "path")]
        return parts[-1] if parts and len(parts) < len(hole.name.split("_")) + (len(parts) == 1) else text

    # Arguments

    def lookup(self, name: str) -> str:
        value = self._macro_arguments.get(name)
        if value is None:
            value = self.variables.scope.find(name)
        if value is not None:
            return value
        if name.startswith("CACHE{"):
            cached = self.variables.cache.find(name[6:-1])
            return self.holes.unset(name[6:-1]) if cached is None else cached
        if not is_known(name) and len(names := self.holes.variants(name)) < 8 and all(map(is_known, names)):
            return self.holes.choice(map(self.variables.get, names))
        return self.variables.get(name)

    def expand(self, argument: Argument) -> str:
        compiled = argument.compiled
        if compiled is None:
            compiled = argument.compiled = compile_argument(argument, self.command.source.path.endswith(".in"))
        if type(compiled) is str:
            return compiled
        if len(compiled) > 20 and sum(len(substitute([part], self.lookup)) for part in compiled) > limits.VALUE_LENGTH:
            self.variables.overflowed = True
            return self.holes.derived()
        text = substitute(compiled, self.lookup)
        self.work += len(text) >> 9
        return text

    def items(self, argument: Argument) -> list[str]:
        text = self.expand(argument)
        if argument.kind != "plain":
            return [text]
        if ";" not in text:
            return [text] if text else []
        self.work += len(text) >> 8
        return split_list(text) if self.work <= 2 * self.allowance else [self.holes.derived()]

    def arguments(self, command: Command) -> list[str]:
        args: list[str] = []
        for argument in command.arguments:
            if self.work > 2 * self.allowance and argument.compiled is not argument.text:
                args.append(argument.text if "$" not in argument.text else self.holes.derived())
            else:
                args += self.items(argument)
        return args

    def decide(self, command: Command) -> Verdict:
        self.command = command
        self.work += 1
        words = [(item, argument.kind != "plain") for argument in command.arguments for item in self.items(argument)]
        return Condition(self, words).decide()

    def record_match(self, pattern: str, subject: str) -> None:
        groups: Sequence[str | None]
        try:
            if not is_known(pattern) or not is_known(subject):
                raise Undecided
            match = regex(pattern, subject).search(subject)
            groups = (match[0], *match.groups()) if match else [""] * (pattern.count("(") + 1)
        except Undecided:
            groups = [self.holes.derived(subject) for _ in range(min(pattern.count("("), 9) + 1)]
        for number, group in enumerate(groups):
            self.variables.set(f"CMAKE_MATCH_{number}", group or "")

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
        frame = self.frame = Frame(kind, body, directory or outer.directory, outer, opener, guard, (), outer.depth + 1)
        result = None
        for statement in body:
            result = self.execute(statement) if isinstance(statement, Command) else self._block(statement)
            # Our knowledge is partial, so a fatal error only ends the arm of an undecided condition.
            if result and (result is not Exit.FATAL or guard):
                break
            result = None
        self.frame = outer
        while self._abandoned and self._abandoned[-1][0] is frame:
            _, changes, tests = self._abandoned.pop()
            self.variables.merge([{}, changes], tests)
        return None if result is Exit.RETURN and kind in _CATCHES[result] else result

    def execute(self, command: Command, name: str = "", args: list[str] | None = None) -> Exit | None:
        self.command = command
        self.work += 1
        name = name or command.name
        function = self.functions.get(name)
        handler = self.handler_for(name, bool(function), bool(function and function.running))
        if function and not handler:
            return self.call(function, self.arguments(command) if args is None else args)
        if handler:
            try:
                return handler(self, self.arguments(command) if args is None else args)
            except (IndexError, ValueError, Undecided):  # arguments that CMake would refuse, or that we misjudged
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
        if function.running and (self.forks > function.forks_at_entry + 1 or function.running >= limits.RECURSION):
            if function.running >= limits.RECURSION:
                self.gap(f"recursion is deeper than {limits.RECURSION}")
            return None
        if self.exhausted():
            return None
        if not function.running:
            function.forks_at_entry = self.forks
        parameters, head = function.parameters, function.clause.head
        values = {f"ARGV{index}": arg for index, arg in enumerate(args[:50])}
        values.update(zip(parameters, args + [""] * len(parameters), strict=False))
        values.update(ARGC=str(len(args)), ARGV=";".join(args), ARGN=";".join(args[len(parameters) :]))
        self.work += 1 + len(args) // 8
        function.called = True
        function.running += 1
        if head.name == "macro":
            saved, self._macro_arguments = self._macro_arguments, values
            result = self.run("macro", function.clause.body, self.command)
            self._macro_arguments = saved
        else:
            values["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = paths.parent(head.source.path)
            table = self.variables.new_table(self.variables.scope)
            table.values.update(values)
            with self.scope(table):
                self.run("function", function.clause.body, self.command)
            result = None
        function.running -= 1
        return result

    def include(self, path: str, kind: FrameKind = "file", directory: Directory | None = None) -> None:
        script = self.tree.script(path)
        if path not in self.model.files:
            self.model.files.add(path)
            self.allowance += limits.WORK_PER_COMMAND * len(script.commands) if script else 0
        elif self.exhausted():
            return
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

    def _block(self, block: Block) -> Exit | None:
        clause = block.clauses[0]
        self.command = clause.head
        if block.name == "if":
            return self._if(block)
        if block.name == "while":
            return self._while(block)
        args = self.arguments(clause.head)
        if block.name == "foreach":
            return self._foreach(block, args)
        if block.name == "block":
            return self._scoped_block(block, args)
        if args:
            name = args[0].lower()
            if name in self.functions:
                self.functions[f"_{name}"] = self.functions[name]
            self.functions[name] = Function(clause, args[1:])
        return None

    def _scoped_block(self, block: Block, args: list[str]) -> Exit | None:
        variables = self.variables
        outer = variables.scope
        if "SCOPE_FOR" not in args or "VARIABLES" in args:
            variables.scope = variables.new_table(outer)
        result = self.run("block", block.clauses[0].body, block)
        for name in args[args.index("PROPAGATE") + 1 :] if "PROPAGATE" in args else ():
            variables.put(outer, name, variables.get(name))
        variables.scope = outer
        return result

    def _if(self, block: Block) -> Exit | None:
        arms: list[tuple[Clause | None, Open]] = []
        so_far: Verdict = True
        for clause in block.clauses:
            verdict = clause.head.name == "else" or self.decide(clause.head)
            taken = both(so_far, verdict)
            if taken is True:
                return self.run("arm", clause.body, block)
            if taken is not False:
                arms.append((clause, taken))
            so_far = both(so_far, negate(verdict))
            if so_far is False:
                break
        if isinstance(so_far, Open):
            arms.append((None, so_far))
        return self._fork(block, arms) if arms else None

    def _fork(self, block: Block, arms: list[tuple[Clause | None, Open]], kind: FrameKind = "arm") -> Exit | None:
        order = self.site().order
        outcomes: list[tuple[Exit | None, Changes, Guard | None]] = []
        for clause, condition in arms:
            if not clause:
                outcomes.append((None, {}, None))
                continue
            guard = Guard(condition.tests, condition.if_true, clause.head, order)
            self.variables.begin_arm()
            self.forks += 1
            fresh = [test for test in condition.if_true if test not in self.assumed]
            self.assumed.update(fresh)
            result = self.run(kind, clause.body, block, guard)
            self.assumed.difference_update(fresh)
            self.forks -= 1
            outcomes.append((result, self.variables.end_arm(), guard))
        tests = arms[0][1].tests if len(arms) == 2 else tuple(dict.fromkeys(t for _, arm in arms for t in arm.tests))
        going_on = [changes for result, changes, _ in outcomes if not result]
        if not going_on:
            exits = [result for result, _, _ in outcomes if result is not Exit.FATAL]
            self.variables.merge([changes for _, changes, _ in outcomes], tests)
            return (exits[0] if len(set(exits)) == 1 else None) if exits else Exit.FATAL
        self.variables.merge(going_on, tests)
        for result, changes, guard_left in outcomes:
            if result and result is not Exit.FATAL and guard_left:
                self._leave_early(result, changes, guard_left)
        return None

    def _leave_early(self, how: Exit, changes: Changes, guard: Guard) -> None:
        """What follows is guarded by the opposite condition, and the arm's values return when the body ends."""
        tests, alone = guard.tests, True
        for frame in self.frame.lineage():
            if frame.kind in _CATCHES[how]:
                opposite = tuple(test.negated() for test in tests)
                certain = opposite if alone and len(tests) == 1 else ()
                frame.exits = (*frame.exits[-50:], Guard(opposite, certain, guard.command, self.site().order))
                self._abandoned.append((frame, changes, guard.tests))
                self._abandoned.sort(key=lambda entry: entry[0].depth)
                return
            if frame.guard:
                tests, alone = tests + frame.guard.tests, False

    def _foreach(self, block: Block, args: list[str]) -> Exit | None:
        names, rounds = foreach_rounds(args, self.variables)
        saved = [self.variables.scope.find(name) for name in names]
        result = None
        for count, values in enumerate(rounds):
            if count >= limits.LOOP_ROUNDS:
                self.gap(f"only the first {limits.LOOP_ROUNDS} rounds of this loop were followed")
            if count >= limits.LOOP_ROUNDS or (count and self.exhausted()):
                break
            self.work += 1
            for name, value in zip(names, values, strict=True):
                self.variables.set(name, value)
            result = self.run("round", block.clauses[0].body, block)
            if result in (Exit.BREAK, Exit.RETURN):
                break
        for name, old in zip(names, saved, strict=True):
            self.variables.set(name, UNSET if old is None else old)
        return result if result is Exit.RETURN else None

    def _while(self, block: Block) -> Exit | None:
        clause = block.clauses[0]
        unsure = 0
        for count in range(limits.LOOP_ROUNDS):
            verdict = self.decide(clause.head)
            if verdict is False or unsure > 1 or (count and self.exhausted()):
                return None
            if verdict is not True:
                self._fork(block, [(clause, verdict), (None, Open(()))], "round")
                return None
            before = self._order
            result = self.run("round", clause.body, block)
            if result in (Exit.BREAK, Exit.RETURN):
                return result if result is Exit.RETURN else None
            # `while(TRUE)` with a break that we cannot decide would never end.
            unsure += self._order > before and any(c.name in ("break", "return") for c in walk(clause.body))
        self.command = clause.head
        self.gap(f"only the first {limits.LOOP_ROUNDS} rounds of this loop were followed")
        return None
