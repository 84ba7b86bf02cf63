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
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event, Flags, Job, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.model.values import Hole, marks
from buildguard.analysis.queries.declared_build import Build
from buildguard.analysis.queries.generated_files import Generators
from buildguard.analysis.queries.guards import Guards
from buildguard.analysis.queries.readers import Reader, Readers
from buildguard.analysis.queries.renewals import Renewals
from buildguard.common import limits, paths
from buildguard.config.tool_entry import Tool
from buildguard.syntax.blocks import walk
from buildguard.syntax.reader import Command

_DECLARES = re.compile(r"(?:\w+_)?add_(?:\w+_)?(?:library|executable)|target_sources")
_COMPILES_NOTHING = re.compile(r"\(\s*\S+\s+(?:\w+\s+)?(?:IMPORTED|INTERFACE|ALIAS)\b")
_NOTEWORTHY = {
    "file": re.compile(r"\(\s*(?:WRITE|TOUCH)"),
    "execute_process": re.compile(r"OUTPUT_FILE"),
    "set": re.compile(r"FLAGS\w*+\}[^()]{0,200}?\sFORCE"),
    **dict.fromkeys(("externalproject_add", "write_file", "add_custom_command"), re.compile("")),
}


def may_have_faults(commands: Iterable[Command]) -> bool:
    """Whether code that no project reaches is worth evaluating. Without a target, few rules have anything to say."""
    for command in commands:
        if pattern := _NOTEWORTHY.get(command.name):
            if pattern.search(command.source.text, command.open, command.end):
                return True
        elif command.name.endswith(("library", "executable", "sources")) and _DECLARES.fullmatch(
            command.name
        ):
            if not _COMPILES_NOTHING.match(command.source.text, command.open):
                return True
    return False


class Sink(NamedTuple):
    """Text that the build depends on: flags, what is written to a file, or a custom command's line."""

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
        self.guards = Guards(model)
        self.generators = Generators(self.readers)
        self.renewals = Renewals(self.generators, self.guards)
        self._inputs: dict[str, list[Input]] = {}

    @cached_property
    def sinks(self) -> list[Sink]:
        written = (
            event for pairs in self.build.written.values() for event, _ in pairs if event.content
        )
        lines = (
            (job, " ".join(map(" ".join, job.lines)))
            for job in self.model.jobs
            if job.kind == "command"
        )
        return [
            *(Sink(flags.text, flags.site, flags=flags) for flags in self.model.flags),
            *(Sink(event.content, event.site, event=event) for event in dict.fromkeys(written)),
            *(Sink(text, job.site, job=job) for job, text in lines if not text.isascii()),
        ]

    def sinks_of(self, hole: Hole) -> list[Sink]:
        """The sinks whose text was made from this value."""
        return [
            self.sinks[i]
            for i in sorted(user for user in self._made_from([hole]) if isinstance(user, int))
        ]

    def _made_from(self, holes: list[Hole]) -> set[str | int]:
        found: set[str | int] = {hole.mark for hole in holes}
        pending = list(found)
        while pending:
            fresh = [user for user in self._users.get(pending.pop(), ()) if user not in found]
            found.update(fresh)
            pending += fresh
        return found

    @cached_property
    def _from_files(self) -> set[str | int]:
        return self._made_from(self.model.holes.of_kind("file"))

    @cached_property
    def _users(self) -> dict[str | int, list[str | int]]:
        """For each mark that reaches a sink, the marks and the numbers of the sinks that hold it."""
        found: dict[str | int, list[str | int]] = {}
        pending: list[tuple[str | int, str]] = list(enumerate(sink.text for sink in self.sinks))
        while pending:
            user, text = pending.pop()
            for char in set(marks(text)):
                if char not in found:
                    found[char] = []
                    hole = self.model.holes[char]
                    pending += [(char, "".join(self.model.holes.parts_of(hole)))] * (
                        hole.kind != "cache"
                    )
                found[char].append(user)
        return found

    @cached_property
    def copied(self) -> set[str]:
        return {source for pairs in self.build.written.values() for _, source in pairs}

    def readers_of(self, sink: Sink) -> list[Reader]:
        if sink.event:
            return [r for path, _ in self.build.files_of(sink.event) for r in self.readers.of(path)]
        if sink.job:
            return [
                r for path in sink.job.outputs + sink.job.byproducts for r in self.readers.of(path)
            ]
        assert sink.flags
        if sink.flags.for_linker:
            return [
                Reader("link", target, "", target.site)
                for target in self.build.targets_with(sink.flags)
            ]
        return [
            Reader("compile", t, source, t.site)
            for t, source in self.build.compiled_with(sink.flags)
        ]

    def inputs_in(self, text: str) -> Iterator[Input]:
        holes = self.model.holes

        def may_lead_to_file(hole: Hole) -> bool:
            return hole.kind != "cache" and (
                hole.mark in self._from_files or hole.mark not in self._users
            )

        direct = set(
            holes.origins(
                text, through=lambda hole: hole.kind != "process" and may_lead_to_file(hole)
            )
        )
        for hole in holes.origins(text, through=may_lead_to_file):
            if hole.kind == "file" and hole.site:
                run = any(
                    event.action is Action.RUN for event in self.model.by_path.get(hole.name, ())
                )
                run |= paths.suffix(hole.name) in paths.SCRIPT_SUFFIXES
                yield Input(hole.name, hole.site, run and hole not in direct)

    def inputs_of(self, path: str) -> Iterator[Input]:
        """What a file that is generated at configure time is made from, through any intermediate files."""
        seen, level = {path}, [path]
        for _ in range(limits.FILE_CHAIN):
            for made in level:
                if made not in self._inputs:
                    self._inputs[made] = [
                        item
                        for item in dict.fromkeys(self._direct_inputs(made))
                        if item.path != made
                    ]
            found = [item for made in level for item in self._inputs[made]]
            yield from found
            level = [
                name for name in dict.fromkeys(item.path for item in found) if name not in seen
            ]
            seen.update(level)
            if not level:
                return

    def _direct_inputs(self, path: str) -> Iterator[Input]:
        writes = list(self.build.written.get(path, ()))
        if generator := self.generators.outputs.get(path):
            writes.append((generator, ""))
        looked_at: set[str] = set()  # a file that is appended to a thousand times repeats itself
        for event, source in writes:
            if event.job:
                continue
            found = [Input(source, event.site)] if source else []
            if event.effect.tool and not source:
                used = (Action.READ, Action.MENTION, Action.RUN, Action.RUN_CMAKE)
                found += [
                    Input(e.path, e.site)
                    for e in self.model.by_site[event.site]
                    if e.action in used and e.path
                ]
            else:
                fresh = [char for char in marks(event.content) if char not in looked_at]
                looked_at.update(fresh)
                found += self.inputs_in("".join(fresh))
            scripts = (
                frame
                for frame in event.site.frame.lineage()
                if frame.kind == "script" and frame.body
            )
            found += [Input(event.site.command.source.path, event.site) for _ in scripts][:1]
            yield from found


def _start(
    tree: Tree, root: str, tools: Sequence[Tool], reached: bool, allowance: int
) -> Evaluator:
    # Each level of CMake nesting takes a few Python frames.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * limits.EVALUATION_DEPTH + 1000))
    evaluator = Evaluator(Model(tree, root, reached), handler_for, tools)
    evaluator.allowance = allowance
    evaluator.variables.scope.values.update(
        {f"{owner}_SOURCE_DIR": root for owner in ("CMAKE", "CMAKE_CURRENT", "PROJECT")},
        **{f"{owner}_BINARY_DIR": BUILD for owner in ("CMAKE", "CMAKE_CURRENT", "PROJECT")},
        CMAKE_COMMAND="cmake",
        CMAKE_FILES_DIRECTORY="/CMakeFiles",
        CMAKE_CFG_INTDIR=".",
        CMAKE_EXECUTABLE_SUFFIX="",
    )
    return evaluator


def _finish(evaluator: Evaluator) -> Project:
    if evaluator.variables.overflowed:
        evaluator.model.gaps[
            f"a value grew past {limits.VALUE_LENGTH:,} characters and was treated as unknown"
        ] = None
    evaluator.model.work = max(evaluator.work - evaluator.earned, 0)
    return Project(evaluator.model)


def evaluate_project(
    tree: Tree,
    root: str,
    tools: Sequence[Tool] = (),
    reached: bool = True,
    earlier: Sequence[Project] = (),
) -> Project:
    """The earlier projects of the same tree are not entered again, and have used up part of the allowance."""
    left = limits.WORK - sum(project.model.work for project in earlier) if reached else 0
    evaluator = _start(tree, root, tools, reached, max(left, limits.WORK_PER_PROJECT))
    evaluator.done = {project.model.root for project in earlier[:1]}
    enter_directory(evaluator, evaluator.frame.directory)
    return _finish(evaluator)


def evaluate_stray(tree: Tree, path: str, tools: Sequence[Tool] = ()) -> Project:
    """A file that no project includes. Its functions are called once, with unknown arguments."""
    evaluator = _start(tree, paths.parent(path), tools, False, limits.WORK_PER_PROJECT)
    evaluator.include(path)
    evaluator.allowance = max(evaluator.allowance, evaluator.work + limits.WORK_PER_PROJECT // 2)
    for function in list(evaluator.functions.values()):
        head = function.clause.head
        if (
            head.source.path == path
            and not function.called
            and may_have_faults(walk(function.clause.body))
        ):
            evaluator.command = head
            evaluator.call(function, [evaluator.holes.unset(name) for name in function.parameters])
    return _finish(evaluator)
