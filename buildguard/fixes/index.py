"""Look-ups into a project's code and its evaluation, which every kind of rewrite shares."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import count

from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Frame, Site
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.fixes.rewrite import Refusal
from buildguard.syntax.blocks import Block, Clause, Script, Statement, walk
from buildguard.syntax.reader import Command

USES = frozenset({Action.READ, Action.MENTION, Action.RUN, Action.RUN_CMAKE})
_FILE_TESTS = frozenset({"EXISTS", "IS_READABLE", "IS_WRITABLE", "IS_SYMLINK", "IS_NEWER_THAN"})
_ONLY_READ = frozenset({"if", "elseif", "else", "while", "message"})


class Index:
    def __init__(self, project: Project) -> None:
        self.project, self.model, self.tree = project, project.model, project.model.tree
        self._claims: dict[str, Command] = {}

    @cached_property
    def by_command(self) -> defaultdict[Command, list[Event]]:
        found = defaultdict(list)
        for event in self.model.events:
            found[event.site.command].append(event)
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
        return [
            self.tree.scripts[path]
            for path in sorted(self.model.files)
            if path in self.tree.scripts
        ]

    @cached_property
    def file_tests(self) -> list[Command]:
        return [
            command
            for script in self.scripts
            for command in script.commands
            if tests_a_file(command)
        ]

    @cached_property
    def definitions(self) -> dict[str, Clause]:
        """The project's functions and macros."""
        heads = (
            b.clauses[0]
            for script in self.scripts
            for b in blocks_in(script.body)
            if b.name in ("function", "macro")
        )
        return {
            clause.head.arguments[0].text.lower(): clause
            for clause in heads
            if clause.head.arguments
        }

    @cached_property
    def files_named(self) -> dict[str, list[str]]:
        """The project's own files, and those that it writes at configure time."""
        found = defaultdict(list)
        made = (
            path
            for path, writes in self.project.build.written.items()
            if not any(e.job for e, _ in writes)
        )
        for path in dict.fromkeys([*filter(self.tree.is_checked_in, self.tree.files), *made]):
            found[paths.name(path)].append(path)
        return found

    @cached_property
    def made_from(self) -> dict[str, list[str]]:
        """For each input of the configure, the files that it goes into."""
        found, project = defaultdict(list), self.project
        for path in (*project.build.written, *project.generators.outputs):
            for name in {item.path for item in project.inputs_of(path)}:
                found[name].append(path)
        return found

    def supports(self, site: Site, *wanted: int) -> bool:
        """A subdirectory with a lower minimum of its own is also built by itself."""
        files = {
            site.command.source.path,
            *(f"{d.source}/CMakeLists.txt" for d in site.frame.directory.lineage()),
        }
        commands = (
            c
            for path in files
            if path in self.tree.scripts
            for c in self.tree.scripts[path].commands
        )
        stated = (words_of(c)[1:2] for c in commands if c.name == "cmake_minimum_required")
        own = [
            version(text.partition("...")[0])
            for texts in stated
            for text in texts
            if text[:1].isdigit()
        ]
        return min([self.model.minimum_version, *own]) >= wanted

    def copies_of(self, path: str) -> list[Event]:
        """The copies of a file, or of a folder that holds it."""
        return [
            event
            for source in (path, *paths.parents(path))
            for event in self.by_source.get(source, ())
        ]

    def listings_of(self, path: str) -> Iterator[Event]:
        """The globs and install rules that would pick a file up."""
        for folder in paths.parents(path):
            for event in self.model.by_path.get(folder, ()):
                if event.action is Action.LIST and paths.glob_pattern(event.effect.content).match(
                    path, len(folder) + 1
                ):
                    yield event

    def _free(
        self, stem: str, suffix: str, owner: Command | None, is_taken: Callable[[str], bool]
    ) -> str:
        for name in (
            f"{stem}_{number}{suffix}" if number > 1 else stem + suffix for number in count(1)
        ):
            if not is_taken(name) and (not owner or self._claims.setdefault(name, owner) is owner):
                break
        return name

    def claim(self, name: str, owner: Command) -> str:
        """A name under CMakeFiles that neither the project nor another rewrite uses."""
        taken = {paths.name(path) for path in self.model.by_path if "/CMakeFiles/" in path}
        stem, dot, suffix = name.rpartition(".")
        return self._free(stem, dot + suffix, owner, taken.__contains__)

    def fresh_name(self, wanted: str, owner: Command | None = None) -> str:
        """A name that the project does not use. One with an owner is kept from other rewrites too."""
        stem = re.sub(r"\W+", "_", wanted, flags=re.A).strip("_").lower()
        return self._free(stem, "", owner, self._words.__contains__)

    @cached_property
    def _words(self) -> set[str]:
        return {
            word
            for script in self.scripts
            for word in re.findall(r"\w+", script.source.text.lower())
        }


@lru_cache(maxsize=1)
def index_of(project: Project) -> Index:
    return Index(project)


def blocks_in(body: list[Statement]) -> Iterator[Block]:
    for statement in body:
        if isinstance(statement, Block):
            yield statement
            for clause in statement.clauses:
                yield from blocks_in(clause.body)


def words_of(command: Command) -> list[str]:
    return [argument.text for argument in command.arguments]


def tests_a_file(command: Command) -> bool:
    return command.name in ("if", "elseif", "while") and not _FILE_TESTS.isdisjoint(
        words_of(command)
    )


def frames_below(frame: Frame, site: Site) -> list[Frame]:
    """The frames between a site and a frame around it, innermost first."""
    lineage = list(site.frame.lineage())
    return lineage[: lineage.index(frame)]


def statement_of(frame: Frame, site: Site) -> Statement | None:
    """The statement of a frame's body during which something happened."""
    if site.frame is frame:
        return site.command
    return next((inner.opener for inner in site.frame.lineage() if inner.parent is frame), None)


def position_in(frame: Frame, statement: Statement | None) -> int:
    if statement is None or statement not in frame.body:
        raise Refusal("the code is reached in a way that cannot be followed")
    return frame.body.index(statement)


def common_frame(sites: Iterable[Site]) -> Frame:
    first, *others = dict.fromkeys(site.frame for site in sites)
    lineage = list(first.lineage())
    for frame in others:
        around = set(frame.lineage())
        lineage = [outer for outer in lineage if outer in around]
    return lineage[0]


def in_script(frame: Frame) -> bool:
    return any(outer.kind == "script" for outer in frame.lineage())


def assigning(names: Iterable[str], statements: list[Statement]) -> list[Command]:
    """The commands that may set one of these variables: those that name it without `${}`."""
    wanted = set(names)
    commands = (
        (command for command in walk(statements) if command.name not in _ONLY_READ)
        if wanted
        else ()
    )
    return [
        c
        for c in commands
        if not wanted.isdisjoint(words_of(c)[: 1 if c.name in ("set", "foreach") else None])
    ]
