"""Evaluating a project, and the questions that checks and fixes ask of the result."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.interpreter.commands.dispatch import handler_for
from buildguard.analysis.interpreter.commands.flow import enter_directory
from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.model.actions import USES, Action
from buildguard.analysis.model.facts import Fact
from buildguard.analysis.model.project_model import BUILD, Event, Flags, Job, JobKind, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.model.values import Hole, marks
from buildguard.analysis.queries.changing_macros import ChangingMacros
from buildguard.analysis.queries.declared_build import Build, Write
from buildguard.analysis.queries.generated_files import Generators
from buildguard.analysis.queries.guards import Guards
from buildguard.analysis.queries.readers import Reader, Readers
from buildguard.analysis.queries.renewals import Renewals
from buildguard.analysis.queries.value_flow import ValueFlow
from buildguard.common import limits, paths
from buildguard.config.tool_entry import Tool
from buildguard.syntax.blocks import walk
from buildguard.syntax.reader import Command

_DECLARES = re.compile(r"(?:\w+_)?add_(?:\w+_)?(?:library|executable)|target_sources")
_COMPILES_NOTHING = re.compile(r"\(\s*\S+\s+(?:\w+\s+)?(?:IMPORTED|INTERFACE|ALIAS)\b")
_ANYTHING = re.compile("")
_NOTEWORTHY = {
    "file": re.compile(r"\(\s*(?:WRITE|TOUCH)"),
    "execute_process": re.compile(r"OUTPUT_FILE"),
    "set": re.compile(r"FLAGS\w*+\}[^()]{0,200}?\sFORCE"),
    "externalproject_add": _ANYTHING,
    "write_file": _ANYTHING,
    "add_custom_command": _ANYTHING,
}


def may_have_faults(commands: Iterable[Command]) -> bool:
    """Whether code that no project reaches is worth evaluating.

    Without a target, few rules have anything to say.
    """
    for command in commands:
        if pattern := _NOTEWORTHY.get(command.name):
            if pattern.search(command.source.text, command.open, command.end):
                return True
        elif command.name.endswith(("library", "executable", "sources")) and _compiles(command):
            return True
    return False


def _compiles(command: Command) -> bool:
    if not _DECLARES.fullmatch(command.name):
        return False
    return not _COMPILES_NOTHING.match(command.source.text, command.open)


class Sink(NamedTuple):
    """Text that the build depends on: flags, a written file's content, or a command's line."""

    text: str
    site: Site
    flags: Flags | None = None
    event: Event | None = None
    job: Job | None = None


class Input(NamedTuple):
    """A file that goes into another at configure time."""

    path: str
    site: Site
    printed: bool = False  # a script that matters only by way of what it printed


class Project:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.build = Build(model)
        self.readers = Readers(self.build)
        self.macros = ChangingMacros(self.readers)
        self.guards = Guards(model)
        self.generators = Generators(self.readers)
        self.observed = self.generators.observed
        self.renewals = Renewals(self.generators, self.guards)
        self._inputs: dict[str, list[Input]] = {}
        self._inputs_behind: dict[str, list[Input]] = {}

    @cached_property
    def sinks(self) -> list[Sink]:
        sinks = [Sink(flags.text, flags.site, flags=flags) for flags in self.model.flags]
        writers = (write.event for writes in self.build.written.values() for write in writes)
        for event in dict.fromkeys(writers):
            if event.content:
                sinks.append(Sink(event.content, event.site, event=event))
        for job in self.model.jobs:
            if job.kind == JobKind.COMMAND:
                text = " ".join(" ".join(line) for line in job.lines)
                if not text.isascii():  # only then can it have an unknown part
                    sinks.append(Sink(text, job.site, job=job))
        return sinks

    @cached_property
    def _flow(self) -> ValueFlow:
        return ValueFlow(self.model.holes, [sink.text for sink in self.sinks])

    def sinks_of(self, *holes: Hole) -> list[Sink]:
        """The sinks whose text was made from one of these values."""
        return [self.sinks[position] for position in self._flow.texts_made_from(holes)]

    def readers_of(self, sink: Sink) -> list[Reader]:
        if sink.event:
            files = [file.path for file in self.build.files_of(sink.event)]
        elif sink.job:
            files = sink.job.outputs + sink.job.byproducts
        else:
            assert sink.flags
            return self.readers.of_flags(sink.flags)
        return [reader for path in files for reader in self.readers.of(path)]

    @cached_property
    def copied(self) -> set[str]:
        return {write.source for writes in self.build.written.values() for write in writes}

    def inputs_in(self, text: str) -> list[Input]:
        """The files that a text was made from."""
        # A file that is appended to a thousand times repeats itself, and so do its siblings.
        unknowns = "".join(dict.fromkeys(marks(text)))
        if unknowns not in self._inputs_behind:
            self._inputs_behind[unknowns] = list(self._find_inputs(unknowns))
        return self._inputs_behind[unknowns]

    def _find_inputs(self, text: str) -> Iterator[Input]:
        def may_lead_to_file(hole: Hole) -> bool:
            return hole.kind != "cache" and self._flow.may_come_from_file(hole)

        def may_lead_straight_to_file(hole: Hole) -> bool:
            return hole.kind != "process" and may_lead_to_file(hole)

        holes = self.model.holes
        direct = set(holes.origins(text, through=may_lead_straight_to_file))
        for hole in holes.origins(text, through=may_lead_to_file):
            if hole.kind == "file" and hole.site:
                printed = hole not in direct and self._is_script(hole.name)
                yield Input(hole.name, hole.site, printed)

    def _is_script(self, path: str) -> bool:
        if paths.suffix(path) in paths.SCRIPT_SUFFIXES:
            return True
        return any(event.action is Action.RUN for event in self.model.by_path.get(path, ()))

    def inputs_of(self, path: str) -> Iterator[Input]:
        """What a file is made from at configure time, through any intermediate files."""
        seen = {path}
        level = [path]
        for _ in range(limits.FILE_CHAIN):
            inputs = [item for made in level for item in self._direct_inputs(made)]
            yield from inputs
            files = dict.fromkeys(item.path for item in inputs)
            level = [file for file in files if file not in seen]
            if not level:
                return
            seen.update(level)

    @cached_property
    def made_from(self) -> dict[str, list[str]]:
        """For each input of the configure, the files that it goes into."""
        found: dict[str, list[str]] = {}
        for output in dict.fromkeys((*self.build.written, *self.generators.outputs)):
            for source in {item.path for item in self.inputs_of(output)}:
                found.setdefault(source, []).append(output)
        return found

    def _direct_inputs(self, path: str) -> list[Input]:
        if path not in self._inputs:
            writes = self._configure_time_writes(path)
            found = [item for write in writes for item in self._inputs_named_by(write)]
            contents = (write.event.content for write in writes if not _is_by_program(write))
            found += self.inputs_in("".join(contents))
            self._inputs[path] = [item for item in dict.fromkeys(found) if item.path != path]
        return self._inputs[path]

    def _configure_time_writes(self, path: str) -> list[Write]:
        writes = list(self.build.written.get(path, ()))
        if generator := self.generators.outputs.get(path):
            writes.append(Write(generator, source=""))
        return [write for write in writes if not write.event.job]

    def _inputs_named_by(self, write: Write) -> Iterator[Input]:
        event = write.event
        site = event.site
        if write.source:
            yield Input(write.source, site)
        if _is_by_program(write):
            for argument in self.model.by_site[site]:
                if argument.action in USES and argument.path:
                    yield Input(argument.path, argument.site)
        if _is_in_script(site):
            yield Input(site.command.source.path, site)


def _is_by_program(write: Write) -> bool:
    return bool(write.event.effect.tool) and not write.source


def _is_in_script(site: Site) -> bool:
    return any(frame.kind == "script" and frame.body for frame in site.frame.lineage())


def evaluate_project(
    tree: Tree,
    root: str,
    tools: Sequence[Tool] = (),
    reached: bool = True,
    earlier: Sequence[Project] = (),
    facts: Sequence[Fact] = (),
) -> Project:
    """Earlier projects of the tree are not entered again, and have used part of the allowance."""
    used = sum(project.model.work for project in earlier)
    left = limits.WORK - used if reached else 0
    model = Model(tree, root, reached, facts)
    evaluator = new_evaluator(model, tools, max(left, limits.WORK_PER_PROJECT))
    evaluator.done = {earlier[0].model.root} if earlier else set()
    enter_directory(evaluator, evaluator.frame.directory)
    return _finish(evaluator)


def evaluate_stray(tree: Tree, path: str, tools: Sequence[Tool] = ()) -> Project:
    """A file that no project includes. Its functions are called once, with unknown arguments."""
    model = Model(tree, paths.parent(path), reached=False)
    evaluator = new_evaluator(model, tools, limits.WORK_PER_PROJECT)
    evaluator.include(path)
    evaluator.allowance = max(evaluator.allowance, evaluator.work + limits.WORK_PER_PROJECT // 2)
    for function in list(evaluator.functions.values()):
        head = function.clause.head
        if head.source.path != path or function.called:
            continue
        if may_have_faults(walk(function.clause.body)):
            evaluator.command = head
            evaluator.call(function, [evaluator.holes.unset(name) for name in function.parameters])
    return _finish(evaluator)


def new_evaluator(model: Model, tools: Sequence[Tool], allowance: int) -> Evaluator:
    # Each level of CMake nesting takes a few Python frames.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * limits.EVALUATION_DEPTH + 1000))
    evaluator = Evaluator(model, handler_for, tools)
    evaluator.allowance = allowance
    evaluator.variables.scope.values.update(
        CMAKE_SOURCE_DIR=model.root,
        CMAKE_CURRENT_SOURCE_DIR=model.root,
        PROJECT_SOURCE_DIR=model.root,
        CMAKE_BINARY_DIR=BUILD,
        CMAKE_CURRENT_BINARY_DIR=BUILD,
        PROJECT_BINARY_DIR=BUILD,
        CMAKE_COMMAND="cmake",
        CMAKE_FILES_DIRECTORY="/CMakeFiles",
        CMAKE_CFG_INTDIR=".",
        CMAKE_EXECUTABLE_SUFFIX="",
    )
    return evaluator


def _finish(evaluator: Evaluator) -> Project:
    model = evaluator.model
    model.work = max(evaluator.work - evaluator.earned, 0)
    return Project(model)
