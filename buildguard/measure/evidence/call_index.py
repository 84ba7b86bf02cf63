"""One configure's trace, indexed for the questions that blame asks."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from buildguard.analysis.effects.table import TABLE, Context, effects_of
from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.model.actions import RENEWS, WRITES, Action, Effect
from buildguard.common import paths
from buildguard.common.files import RealPaths
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Program, Write
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.suspects import Suspect, likeliest, may_write
from buildguard.measure.evidence.trace_file import Call, Trace
from buildguard.results.findings import Place
from buildguard.syntax.keywords import Keywords, words

_CUSTOM_COMMAND_KEYWORDS = words(
    "OUTPUT COMMAND DEPENDS BYPRODUCTS MAIN_DEPENDENCY COMMENT WORKING_DIRECTORY VERBATIM APPEND"
    " DEPFILE"
)
_DECLARES_TARGET = ("add_custom_target", "add_library", "add_executable")
_SETS_PROPERTY = ("set_property", "set_source_files_properties")
_RUNS_PROGRAM = ("execute_process", "exec_program")
_STREAMS = ("OUTPUT_FILE", "ERROR_FILE")
_RUNS = (Action.RUN, Action.RUN_CMAKE)
_STAMP_LAG = 0.02  # seconds by which a file's time may precede the call that wrote it


class Done(NamedTuple):
    call: Call
    effect: Effect


class Writers(NamedTuple):
    calls: list[Call]  # those that renewed a file, the one to blame first
    alternatives: list[Call]  # those that may have done it instead


class _Process(NamedTuple):
    call: Call
    scripts: list[str]
    may_write: bool

    def as_suspect(self) -> Suspect[Call]:
        """Only once the trace has been read on, since that tells when the call ended."""
        call = self.call
        return Suspect(call, call.start, call.end, [*self.scripts, *call.words], self.may_write)


class CallIndex:
    def __init__(self, trace: Trace, layout: Layout, tools: Tools) -> None:
        self.trace = trace
        self.lines: defaultdict[str, set[int]] = defaultdict(set)  # those that ran, by file
        self.targets: dict[str, Call] = {}
        self.attached_commands: dict[str, list[Call]] = {}  # by target
        self.symbolic: set[str] = set()
        self.globs: dict[str, Call] = {}  # those that each build checks, by pattern
        self.reads: dict[str, list[Call]] = {}  # by CMake itself, by file
        self.real = RealPaths()  # effects are known by real paths
        self._layout = layout
        self._tools = tools
        self._effects: dict[str, list[Done]] = {}
        self._custom_commands: dict[str, Call] = {}  # by output
        self._processes: list[_Process] = []
        for call in trace.calls():
            self.lines[call.file].add(call.line)
            if call.name in TABLE:
                self._add_effects(call)
            elif call.name == "try_run":
                self._processes.append(_Process(call, scripts=[], may_write=True))
            elif call.name == "add_custom_command":
                self._add_custom_command(call)
            elif call.name in _DECLARES_TARGET and call.args:
                self.targets.setdefault(call.args[0].partition(";")[0], call)
            elif call.name in _SETS_PROPERTY and "SYMBOLIC" in call.args:
                self.symbolic.update(paths.join(call.binary, word) for word in call.words)
        self.suspects = [process.as_suspect() for process in self._processes]

    def _add_custom_command(self, call: Call) -> None:
        if call.args[:1] == ["TARGET"]:
            target = call.args[1] if len(call.args) > 1 else ""
            self.attached_commands.setdefault(target, []).append(call)
        elif "APPEND" not in call.args:
            for name in Keywords(call.words, _CUSTOM_COMMAND_KEYWORDS).all("OUTPUT"):
                self._custom_commands.setdefault(paths.join(call.binary, name), call)

    def _arguments(self, call: Call) -> list[str]:
        """The trace does not say which arguments were quoted, but the text does."""
        if not any(";" in arg for arg in call.args):
            return call.words
        command = self._layout.command_at(call.file, call.line)
        if not command or len(command.arguments) != len(call.args):
            return call.words
        arguments: list[str] = []
        for written, value in zip(command.arguments, call.args, strict=True):
            if written.kind == "plain":
                arguments += filter(None, value.split(";"))
            else:
                arguments.append(value)
        return arguments

    def _add_effects(self, call: Call) -> None:
        context = Context(call.source, call.binary, self.trace.working, self._tools)
        effects = effects_of(call.name, self._arguments(call), context)
        if call.name in _RUNS_PROGRAM:
            scripts = [each.path for each in effects if each.action in _RUNS and each.written]
            self._processes.append(_Process(call, scripts, may_write(effects)))
        if call.name == "file" and "CONFIGURE_DEPENDS" in call.args:
            self.globs |= {paths.join(call.source, word): call for word in call.words}
        for effect in effects:
            if effect.action is Action.READ and "\0" not in effect.path:
                self.reads.setdefault(self.real[effect.path], []).append(call)
            elif path := self._changed_file(call, effect):
                done = Done(call, replace(effect, written=path))
                self._effects.setdefault(path, []).append(done)

    def _changed_file(self, call: Call, effect: Effect) -> str | None:
        """The real path of what an effect writes or removes."""
        path = effect.path
        if "\0" in path or not path.startswith("/"):
            return None
        if effect.action is Action.REMOVE:  # of a link, not of its target
            return f"{self.real[paths.parent(path)]}/{paths.name(path)}"
        if effect.action is Action.MIRROR and os.path.islink(path):
            return None  # making a link again renews nothing
        if effect.action not in WRITES:
            return None
        if call.name == "configure_file" and os.path.isdir(path):
            return self.real[f"{path}/{paths.name(effect.source)}"]
        return self.real[path]

    def done_to(self, path: str) -> list[Done]:
        """Every command whose arguments say that it wrote or removed the file, in order."""
        path = self.real[path]
        found = list(self._effects.get(path, ()))
        for folder in paths.parents(path):
            for done in self._effects.get(folder, ()):
                if _reaches_inside(done.effect, path[len(folder) :]):
                    found.append(done)
        if not found and os.path.isdir(path):  # a folder is renewed when a file in it comes or goes
            for name, done_inside in self._effects.items():
                if paths.parent(name) == path:
                    found += done_inside
        return sorted(found, key=lambda done: done.call.start)

    def call_behind(self, program: Program) -> Call | None:
        """The command that started a program, or the one that led to it. One runs at a time."""
        started = program.left_configure_at
        if started is None:
            return None
        before = bisect_right(self._processes, started, key=lambda process: process.call.start)
        call = self._processes[before - 1].call if before else None
        return call if call and started <= call.end else None

    def writers(self, change: Change, writes: Sequence[Write]) -> Writers:
        """`writes` are those that strace saw. Without any, it takes a guess."""
        change = replace(change, path=self.real[change.path])
        if writes:
            return Writers(self._observed_writers(change, writes), alternatives=[])
        return self._likeliest_writers(change)

    def _observed_writers(self, change: Change, writes: Sequence[Write]) -> list[Call]:
        programs = [write.program for write in writes]
        seen = dict.fromkeys(filter(None, map(self.call_behind, programs)))
        is_also_by_cmake = any(program.is_configure for program in programs)
        declared = [
            done
            for done in self.done_to(change.path)
            if _fits(done, change, running=seen)
            and (done.call in seen or (is_also_by_cmake and is_cmakes_own(done)))
        ]
        named = {done.call for done in declared}
        write = Effect(Action.WRITE, change.path, base="/")
        hidden = [Done(call, write) for call in seen if call not in named]
        return _first_writer_first(sorted(declared + hidden, key=lambda done: done.call.start))

    def _likeliest_writers(self, change: Change) -> Writers:
        running = {suspect.subject for suspect in self.suspects if suspect.was_running(change)}
        declared = [done for done in self.done_to(change.path) if _fits(done, change, running)]
        calls = _first_writer_first(declared)
        if _is_explained(change, declared, running):
            return Writers(calls, alternatives=[])
        hidden = [suspect.subject for suspect in likeliest(change, self.suspects)]
        return Writers([*hidden[-1:], *calls], alternatives=hidden[:-1])

    def declaration_of(self, edge: Edge) -> Call | None:
        """The call that made a custom step."""
        for output in edge.outputs:
            if output in self._custom_commands:
                return self._custom_commands[output]
        if edge.always and edge.target in self.targets:
            return self.targets[edge.target]
        names = set(map(paths.name, edge.outputs))  # a generator expression hides the folder
        for output, call in self._custom_commands.items():
            if paths.name(output) in names:
                return call
        return None


def _reaches_inside(effect: Effect, rest: str) -> bool:
    """Whether an effect on a folder covers a file in it. A copy covers only what its source has."""
    if not effect.source:
        return bool(effect.folder)
    return os.path.lexists(effect.source + rest) or not os.path.exists(effect.source)


def is_cmakes_own(done: Done) -> bool:
    """And not what the arguments of a program suggest."""
    return done.call.name not in _RUNS_PROGRAM or done.effect.tool in _STREAMS


def _fits(done: Done, change: Change, running: Collection[Call]) -> bool:
    call, effect = done
    if not change.after:
        return effect.action is Action.REMOVE
    if effect.action not in WRITES or effect.path == change.path or effect.source:
        return True
    # A program's output folder says only that it may have written there.
    return call in running


def _first_writer_first(declared: list[Done]) -> list[Call]:
    renewing = [call for call, effect in declared if effect.action in RENEWS]
    writing = [call for call, effect in declared if effect.action in WRITES]
    every = [done.call for done in declared]
    return list(dict.fromkeys([*renewing[:1], *writing[:1], *every]))


def _is_explained(change: Change, declared: list[Done], running: set[Call]) -> bool:
    """Whether the calls that name the file account for its change, with no help from a program."""
    if not change.after:
        return bool(declared)
    if any(effect.action in RENEWS for _, effect in declared):
        return True
    writing = [call for call, effect in declared if effect.action in WRITES]
    if writing and not running:
        return True
    changed_at = change.after.stamp.ctime / 1e9
    return any(call.start - _STAMP_LAG <= changed_at <= call.end for call in writing)


class TraceIndexes:
    """Indexes each trace once, and only when asked."""

    def __init__(self, layout: Layout, tools: Tools) -> None:
        self._layout = layout
        self._tools = tools
        self._indexes: dict[Trace, CallIndex] = {}

    def of(self, trace: Trace) -> CallIndex:
        if trace not in self._indexes:
            self._indexes[trace] = CallIndex(trace, self._layout, self._tools)
        return self._indexes[trace]

    def has_run(self, place: Place, traces: Sequence[Trace]) -> bool:
        """The first configure counts too: a line that a guard later skips has run."""
        file = self._layout.measured(place.path)
        last_and_first = (*traces[-1:], *traces[:1])
        return any(place.line in self.of(trace).lines.get(file, ()) for trace in last_and_first)
