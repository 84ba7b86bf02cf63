"""One configure's trace, indexed for the questions that blame asks."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from buildguard.analysis.effects.table import TABLE, Context, effects_of
from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.model.actions import RENEWS, WRITES, Action, Effect
from buildguard.common import paths
from buildguard.common.files import RealPaths
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.suspects import Suspect, likeliest, may_write
from buildguard.measure.evidence.trace_file import Call, Trace
from buildguard.syntax.keywords import Keywords, words

_CUSTOM = words(
    "OUTPUT COMMAND DEPENDS BYPRODUCTS MAIN_DEPENDENCY COMMENT WORKING_DIRECTORY VERBATIM APPEND DEPFILE"
)
_RUNS = (Action.RUN, Action.RUN_CMAKE)
Done = tuple[Call, Effect]


class Traced:
    def __init__(self, trace: Trace, layout: Layout, tools: Tools) -> None:
        self.trace, self.layout, self.tools = trace, layout, tools
        self.lines: defaultdict[str, set[int]] = defaultdict(set)
        self.effects: dict[str, list[Done]] = {}
        self.outputs: dict[str, Call] = {}
        self.targets: dict[str, Call] = {}
        self.events: dict[str, list[Call]] = {}  # the commands that are attached to a target
        self.symbolic: set[str] = set()
        self.real = RealPaths()  # effects are known by real paths
        self._processes: list[tuple[Call, list[str], bool]] = []
        for call in trace.calls():
            self.lines[call.file].add(call.line)
            if call.name in TABLE:
                self._add_effects(call)
            elif call.name == "try_run":
                self._processes.append((call, [], True))
            elif call.name == "add_custom_command" and call.args[:1] == ["TARGET"]:
                self.events.setdefault("".join(call.args[1:2]), []).append(call)
            elif call.name == "add_custom_command" and "APPEND" not in call.args:
                for name in Keywords(call.words, _CUSTOM).all("OUTPUT"):
                    self.outputs.setdefault(paths.join(call.binary, name), call)
            elif call.name in ("add_custom_target", "add_library", "add_executable") and call.args:
                self.targets.setdefault(call.args[0].partition(";")[0], call)
            elif (
                call.name in ("set_property", "set_source_files_properties")
                and "SYMBOLIC" in call.args
            ):
                self.symbolic.update(paths.join(call.binary, word) for word in call.words)
        self.suspects = [
            Suspect(call, call.start, call.end, [*scripts, *call.words], writes)
            for call, scripts, writes in self._processes
        ]

    def _arguments(self, call: Call) -> list[str]:
        """The trace does not say which arguments were quoted, but the text does."""
        command = (
            self.layout.command_at(call.file, call.line)
            if any(";" in arg for arg in call.args)
            else None
        )
        if not command or len(command.arguments) != len(call.args):
            return call.words
        pairs = zip(command.arguments, call.args, strict=True)
        return [
            w
            for written, arg in pairs
            for w in (filter(None, arg.split(";")) if written.kind == "plain" else [arg])
        ]

    def _add_effects(self, call: Call) -> None:
        context = Context(call.source, call.binary, self.trace.working, self.tools)
        effects = effects_of(call.name, self._arguments(call), context)
        if call.name in ("execute_process", "exec_program"):
            scripts = [
                effect.path for effect in effects if effect.action in _RUNS and effect.written
            ]
            self._processes.append((call, scripts, may_write(effects)))
        for effect in effects:
            path = effect.path
            if "\0" in path or not path.startswith("/"):
                continue
            own_name = f"{self.real[paths.parent(path)]}/{paths.name(path)}"  # of a link, not of its target
            if effect.action is Action.MIRROR and os.path.islink(path):
                continue  # making a link again renews nothing
            if effect.action in WRITES or effect.action is Action.REMOVE:
                is_into_folder = call.name == "configure_file" and os.path.isdir(path)
                path = f"{path}/{paths.name(effect.source)}" if is_into_folder else path
                path = own_name if effect.action is Action.REMOVE else self.real[path]
                self.effects.setdefault(path, []).append((call, replace(effect, written=path)))

    def done_to(self, path: str) -> list[Done]:
        """Every command whose arguments say that it wrote or removed the file, in order."""
        path = self.real[path]
        found = list(self.effects.get(path, ()))
        for folder in paths.parents(path):
            for call, effect in self.effects.get(folder, ()):
                is_copy_of_other = effect.source and not os.path.lexists(
                    effect.source + path[len(folder) :]
                )
                if (effect.folder or effect.source) and not (
                    is_copy_of_other and os.path.exists(effect.source)
                ):
                    found.append((call, effect))
        if not found and os.path.isdir(path):  # a folder is renewed when a file in it comes or goes
            inside = (done for name, done in self.effects.items() if paths.parent(name) == path)
            found = [each for done in inside for each in done]
        return sorted(found, key=lambda done: done[0].start)

    def writers(self, change: Change) -> tuple[list[Call], list[Call]]:
        """The calls that renewed a file, the one to blame first; and others that may have done it instead."""
        change = replace(change, path=self.real[change.path])
        running = {suspect.subject for suspect in self.suspects if suspect.was_running(change)}
        done = self.done_to(change.path)
        # A program's output folder says only that it may have written there.
        done = [
            (c, e)
            for c, e in done
            if e.path == change.path or e.source or c in running or e.action not in WRITES
        ]
        if not change.after:
            done = [(call, effect) for call, effect in done if effect.action is Action.REMOVE]
        renewing = [call for call, effect in done if effect.action in RENEWS]
        writing = [call for call, effect in done if effect.action in WRITES]
        calls = list(dict.fromkeys([*renewing[:1], *writing[:1], *(call for call, _ in done)]))
        if renewing or not change.after:
            hidden = [] if calls else likeliest(change, self.suspects)
        else:
            is_explained = any(
                call.start - 0.02 <= change.after.stamp.ctime / 1e9 <= call.end for call in writing
            )
            hidden = (
                []
                if is_explained or (writing and not running)
                else likeliest(change, self.suspects)
            )
        if hidden:
            return [hidden[-1].subject, *calls], [suspect.subject for suspect in hidden[:-1]]
        return calls, []

    def step(self, outputs: Sequence[str], target: str, is_always: bool) -> Call | None:
        """The call that made a custom step."""
        if found := next((self.outputs[path] for path in outputs if path in self.outputs), None):
            return found
        if is_always and target in self.targets:
            return self.targets[target]
        names = set(map(paths.name, outputs))  # a generator expression hides the folder
        return next(
            (call for path, call in self.outputs.items() if paths.name(path) in names), None
        )
