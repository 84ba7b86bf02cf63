"""Look-ups into a project's code and its evaluation, which every kind of rewrite shares."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import cached_property, lru_cache, update_wrapper
from typing import Any, Concatenate, ParamSpec, TypeVar

from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Frame, Site
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.fixes.rewrite import Refusal
from buildguard.syntax.blocks import Block, Clause, Script, Statement, walk
from buildguard.syntax.reader import Command

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_FILE_TESTS = frozenset({"EXISTS", "IS_READABLE", "IS_WRITABLE", "IS_SYMLINK", "IS_NEWER_THAN"})
_ONLY_READ = frozenset({"if", "elseif", "else", "while", "message"})


class Index:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.model = project.model
        self.tree = project.model.tree
        self._owners: dict[str, Command] = {}  # of the names that rewrites have taken
        self.answers: dict[Hashable, Any] = {}  # see `once_per_index`

    @cached_property
    def by_command(self) -> defaultdict[Command, list[Event]]:
        found = defaultdict(list)
        for event in self.model.events:
            found[event.site.command].append(event)
        return found

    @cached_property
    def by_process(self) -> dict[Command, list[Event]]:
        """With those of the child script that a command runs."""
        found = defaultdict(list)
        for event in self.model.events:
            command, _ = process_of(event.site)
            found[command].append(event)
        return found

    @cached_property
    def by_source(self) -> defaultdict[str, list[Event]]:
        found = defaultdict(list)
        for event in self.model.events:
            if event.source:
                found[event.source].append(event)
        return found

    @cached_property
    def scripts(self) -> list[Script]:
        """The files that were evaluated."""
        parsed = self.tree.scripts
        return [parsed[path] for path in sorted(self.model.files) if path in parsed]

    @cached_property
    def file_tests(self) -> list[Command]:
        commands = (command for script in self.scripts for command in script.commands)
        return list(filter(tests_a_file, commands))

    @cached_property
    def definitions(self) -> dict[str, Clause]:
        """The project's functions and macros, whether their definitions were reached or not."""
        found = {}
        for script in self.scripts:
            for block in blocks_in(script.body):
                clause = block.clauses[0]
                if block.name in ("function", "macro") and clause.head.arguments:
                    found[clause.head.arguments[0].text.lower()] = clause
        return found

    @cached_property
    def files_named(self) -> dict[str, list[str]]:
        """The project's own files, and those that it writes at configure time."""
        files = list(filter(self.tree.is_checked_in, self.tree.files))
        for path, writes in self.project.build.written.items():
            if not any(event.job for event, _ in writes):
                files.append(path)
        found = defaultdict(list)
        for path in dict.fromkeys(files):
            found[paths.name(path)].append(path)
        return found

    def supports(self, site: Site, *wanted: int) -> bool:
        """A subdirectory with a lower minimum of its own is also built by itself."""
        files = {f"{folder.source}/CMakeLists.txt" for folder in site.frame.directory.lineage()}
        files.add(site.command.source.path)
        minimums = [self.model.minimum_version]
        for path in files:
            if script := self.tree.scripts.get(path):
                minimums += _stated_minimums(script)
        return min(minimums) >= wanted

    def copies_of(self, path: str) -> list[Event]:
        """The copies of a file, or of a folder that holds it."""
        sources = (path, *paths.parents(path))
        return [event for source in sources for event in self.by_source.get(source, ())]

    def listings_of(self, path: str) -> Iterator[Event]:
        """The globs and install rules that would pick a file up."""
        for folder in paths.parents(path):
            for event in self.model.by_path.get(folder, ()):
                if event.action is not Action.LIST:
                    continue
                pattern = paths.glob_pattern(event.effect.content)
                if pattern.match(path, len(folder) + 1):
                    yield event

    def claim(self, name: str, owner: Command) -> str:
        """A name under CMakeFiles that neither the project nor another rewrite uses."""
        stem, dot, suffix = name.rpartition(".")
        return self._first_free(stem, dot + suffix, owner, self._internal_names)

    @cached_property
    def _internal_names(self) -> set[str]:
        return {paths.name(path) for path in self.model.by_path if "/CMakeFiles/" in path}

    def free_file_name(self, name: str, owner: Command) -> str:
        """One that no file of the project, and no other rewrite, has. Nor does its template."""
        stem, dot, suffix = name.rpartition(".")
        taken = {other.removesuffix(".in") for other in self.files_named}
        return self._first_free(stem, dot + suffix, owner, taken)

    def fresh_name(self, wanted: str, owner: Command | None = None) -> str:
        """A name that the project does not use. One with an owner is kept from other rewrites."""
        stem = re.sub(r"\W+", "_", wanted, flags=re.A).strip("_").lower()
        return self._first_free(stem, "", owner, self._words)

    def _first_free(
        self, stem: str, suffix: str, owner: Command | None, taken: Container[str]
    ) -> str:
        name = stem + suffix
        number = 1
        while name in taken or (owner and self._owners.get(name, owner) is not owner):
            number += 1
            name = f"{stem}_{number}{suffix}"
        if owner:
            self._owners[name] = owner
        return name

    @cached_property
    def _words(self) -> set[str]:
        texts = (script.source.text.lower() for script in self.scripts)
        return {word for text in texts for word in re.findall(r"\w+", text)}


@lru_cache(maxsize=1)
def index_of(project: Project) -> Index:
    return Index(project)


def once_per_index(
    function: Callable[Concatenate[Index, _Arguments], _Answer],
) -> Callable[Concatenate[Index, _Arguments], _Answer]:
    """The index keeps the answers, since a global cache would keep a whole analysis alive."""

    def ask(index: Index, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Answer:
        question = function, arguments, tuple(options.items())
        if question not in index.answers:
            index.answers[question] = function(index, *arguments, **options)
        answer: _Answer = index.answers[question]
        return answer

    return update_wrapper(ask, function)


def _stated_minimums(script: Script) -> Iterator[tuple[int, ...]]:
    for command in script.commands:
        if command.name == "cmake_minimum_required" and len(command.arguments) > 1:
            lowest = command.arguments[1].text.partition("...")[0]
            if lowest[:1].isdigit():
                yield version(lowest)


def blocks_in(body: list[Statement]) -> Iterator[Block]:
    for statement in body:
        if isinstance(statement, Block):
            yield statement
            for clause in statement.clauses:
                yield from blocks_in(clause.body)


def words_of(command: Command) -> list[str]:
    return [argument.text for argument in command.arguments]


def tests_a_file(command: Command) -> bool:
    is_condition = command.name in ("if", "elseif", "while")
    return is_condition and not _FILE_TESTS.isdisjoint(words_of(command))


def frames_below(frame: Frame, site: Site) -> list[Frame]:
    """The frames between a site and a frame around it, innermost first."""
    lineage = list(site.frame.lineage())
    return lineage[: lineage.index(frame)]


def statement_of(frame: Frame, site: Site) -> Statement | None:
    """The statement of a frame's body during which something happened."""
    if site.frame is frame:
        return site.command
    for inner in site.frame.lineage():
        if inner.parent is frame:
            return inner.opener
    return None


def position_in(frame: Frame, statement: Statement | None) -> int:
    if statement is None or statement not in frame.body:
        raise Refusal("the code is reached in a way that cannot be followed")
    return frame.body.index(statement)


def common_frame(sites: Iterable[Site]) -> Frame:
    """The innermost frame around all the sites."""
    first, *others = dict.fromkeys(site.frame for site in sites)
    shared = list(first.lineage())
    for frame in others:
        around = set(frame.lineage())
        shared = [outer for outer in shared if outer in around]
    return shared[0]


def process_of(site: Site) -> tuple[Command, Frame]:
    """The command that starts the program, which for a write in a child script is not the write."""
    process = (site.command, site.frame)
    for outer in site.frame.lineage():
        if outer.kind == "script" and outer.parent and isinstance(outer.opener, Command):
            process = (outer.opener, outer.parent)
    return process


def in_script(frame: Frame) -> bool:
    return any(outer.kind == "script" for outer in frame.lineage())


def assigning(names: Iterable[str], statements: list[Statement]) -> list[Command]:
    """The commands that may set one of these variables: those that name it without `${}`."""
    wanted = set(names)
    if not wanted:
        return []
    return [command for command in walk(statements) if not wanted.isdisjoint(may_set(command))]


def may_set(command: Command) -> list[str]:
    if command.name in _ONLY_READ:
        return []
    words = words_of(command)
    return words[:1] if command.name in ("set", "foreach") else words
