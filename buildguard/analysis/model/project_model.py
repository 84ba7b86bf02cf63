"""What an evaluation learns about a project."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from buildguard.analysis.model.actions import WRITES, Action, Effect
from buildguard.analysis.model.facts import Fact
from buildguard.analysis.model.sites import Directory, Site
from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.model.values import Holes
from buildguard.common import paths
from buildguard.syntax.reader import Argument, Command

BUILD = "/__build__"  # stands for the build folder, wherever it will be
KEEP_UNCHANGED = "KeepUnchanged.cmake"  # a script that `fix` puts around the commands of a step
_MOST_INCLUDE_SITES = 4


@dataclass(slots=True, eq=False)
class Event:
    """An effect, at the place where it happens, on one of the paths that it may have."""

    effect: Effect
    action: Action
    path: str
    site: Site
    job: Job | None  # None at configure time
    source: str = ""
    content: str = ""
    argument: Argument | None = None  # the argument that holds the path and no other item
    replacements: tuple[Site, ...] = ()  # the string(REPLACE) calls that made the content
    bindings: Mapping[str, str] = field(default_factory=dict)  # the variables that a template used
    expands_references: bool = False


class JobKind(Enum):
    COMMAND = auto()  # add_custom_command(OUTPUT)
    EVENT = auto()  # add_custom_command(TARGET)
    TARGET = auto()  # add_custom_target()
    EXTERNAL = auto()  # ExternalProject_Add(), or one of its steps
    FETCH = auto()  # FetchContent_Declare()


@dataclass(eq=False)
class Job:
    """Commands that run at build time, or as a step of an external project."""

    kind: JobKind
    site: Site
    name: str = ""
    outputs: list[str] = field(default_factory=list)
    byproducts: list[str] = field(default_factory=list)
    depends: list[str] = field(default_factory=list)  # paths and target names
    scanned: list[str] = field(default_factory=list)  # IMPLICIT_DEPENDS; also in `depends`
    lines: list[list[str]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    has_depfile: bool = False
    kept: list[str] = field(default_factory=list)  # patterns of files that KEEP_UNCHANGED guards
    repeats: str = ""  # why the steps of an external project run again
    # Its update step then stashes and restores what was changed in the checkout.
    follows_branch: bool = False
    triggers: list[Site] = field(default_factory=list)  # where a declared dependency is populated


@dataclass(eq=False)
class ExternalProject:
    """What ExternalProject_Add() says beyond its commands."""

    job: Job
    source_folder: str
    is_downloaded: bool  # else the source folder is used as it is
    has_build_step: bool
    # Other targets, and the files that ExternalProject_Add_StepDependencies() gives.
    depends: list[str]


class TargetKind(Enum):
    """The values are CMake's words, as in CMAKE_EXE_LINKER_FLAGS and add_library(SHARED)."""

    EXECUTABLE = "EXE"
    SHARED = "SHARED"
    MODULE = "MODULE"
    STATIC = "STATIC"
    OBJECT = "OBJECT"
    OTHER = ""  # also a library whose kind the user chooses


@dataclass(eq=False)
class Target:
    name: str
    site: Site
    compiled: bool = True
    in_default_build: bool = True
    kind: TargetKind = TargetKind.OTHER
    type_name: str | None = None  # the TYPE property; empty if not the same in all configurations
    # Where a program is built. Either may be partly unknown, or empty for CMake's default.
    output_folder: str = ""
    output_name: str = ""
    # Keyed by CMake's property names, such as SOURCES and INTERFACE_INCLUDE_DIRECTORIES.
    properties: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def directory(self) -> Directory:
        return self.site.frame.directory

    @property
    def executable(self) -> bool:
        return self.kind is TargetKind.EXECUTABLE


@dataclass(slots=True, eq=False)
class Glob:
    """One pattern of file(GLOB) or aux_source_directory()."""

    pattern: str
    site: Site
    is_watched: bool  # by CONFIGURE_DEPENDS
    folder: str  # where the search starts


class GlobbedSource(NamedTuple):
    """A source that a target lists just as a glob gave it."""

    glob: Glob
    path: str
    target: Target


@dataclass(slots=True, eq=False)
class Flags:
    """Text that goes into compile or link commands."""

    text: str
    site: Site
    target: str = ""  # else the sources, else every target in and below the site's directory
    sources: tuple[str, ...] = ()
    variable: str = ""
    public: bool = False
    deduplicated: bool = True
    for_linker: bool = False
    cached: bool = False  # a cache entry reaches every directory


@dataclass(slots=True, eq=False)
class CacheWrite:
    name: str
    value: str
    forced: bool
    site: Site
    internal: bool = False
    probed: bool = False  # the result of a search or a test compile


class Installed(NamedTuple):
    """A file that an install rule names, or that a target lists as one of its public headers."""

    name: str  # as given, so perhaps relative
    command: Command

    def may_be(self, path: str) -> bool:
        return paths.name(self.name) == paths.name(path)


@dataclass(eq=False)
class Model:
    tree: Tree
    root: str
    reached: bool = True  # False for files that no project includes
    facts: Sequence[Fact] = ()  # from real builds, where there were any
    holes: Holes = field(default_factory=Holes)
    minimum_version: tuple[int, ...] = ()
    work: int = 0  # what the evaluation used of the fixed allowance
    gaps: dict[str, None] = field(default_factory=dict)  # what could not be analysed, in words

    # The CMake code.
    files: set[str] = field(default_factory=set)  # the CMake files that were evaluated
    ran: set[Command] = field(default_factory=set)  # the commands with effects that were evaluated
    script_texts: dict[str, str] = field(default_factory=dict)
    configure_depends: set[str] = field(default_factory=set)
    cache_writes: list[CacheWrite] = field(default_factory=list)

    # What happens to files. `add` keeps these in step.
    events: list[Event] = field(default_factory=list)
    by_path: dict[str, list[Event]] = field(default_factory=dict)
    by_site: dict[Site, list[Event]] = field(default_factory=dict)
    made_folders: set[str] = field(default_factory=set)
    # By folder, the paths below it that are written at configure time.
    written_under: dict[str, dict[str, None]] = field(default_factory=dict)
    _writes: dict[str, list[Event]] = field(default_factory=dict)
    _removed: set[str] = field(default_factory=set)

    # What is built.
    targets: dict[str, Target] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    external_projects: dict[str, ExternalProject] = field(default_factory=dict)
    installs: list[Installed] = field(default_factory=list)
    globbed_sources: list[GlobbedSource] = field(default_factory=list)
    flags: list[Flags] = field(default_factory=list)
    # By target or source, and property: the last command that replaces its value.
    replacers: dict[tuple[str, str], Site] = field(default_factory=dict)
    # Linker options that stand among libraries, or hold for one build type.
    other_link_flags: list[Flags] = field(default_factory=list)
    # What LINK_DEPENDS gives to targets that we cannot name.
    unowned_link_depends: list[str] = field(default_factory=list)
    # Include folders, libraries and sources behind a condition.
    switched: list[Flags] = field(default_factory=list)
    # A relative source's build path, and its source path.
    either_tree: dict[str, str] = field(default_factory=dict)
    # Where a folder is put on an include path.
    include_sites: dict[str, list[Site]] = field(default_factory=dict)
    source_properties: defaultdict[str, dict[str, list[str]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add(self, event: Event) -> None:
        self.events.append(event)
        self.by_path.setdefault(event.path, []).append(event)
        self.by_site.setdefault(event.site, []).append(event)
        if event.action in WRITES:
            self._writes.setdefault(event.path, []).append(event)
        elif event.action is Action.REMOVE:
            self._removed.add(event.path)
        elif event.action is Action.MAKE_FOLDER:
            self.made_folders.add(event.path)
        if event.job:
            event.job.events.append(event)
        elif event.action in WRITES:
            self._note_written(event.path)

    def _note_written(self, path: str) -> None:
        for folder in paths.parents(path):
            below = self.written_under.setdefault(folder, {})
            if path in below:
                return
            below[path] = None

    def note_include(self, folders: list[str], site: Site) -> None:
        for folder in folders:
            sites = self.include_sites.setdefault(folder, [])
            if len(sites) < _MOST_INCLUDE_SITES:
                sites.append(site)

    def is_touched(self, path: str) -> bool:
        return path in self._writes or path in self._removed

    def is_written(self, path: str) -> bool:
        return path in self._writes

    def writes(self, path: str) -> list[Event]:
        return list(self._writes.get(path, ()))

    def last_writes(self, path: str, count: int) -> list[Event]:
        """The latest first."""
        return self._writes.get(path, [])[: -count - 1 : -1]

    def target(self, name: str) -> Target | None:
        return self.targets.get(self.aliases.get(name, name))

    def show(self, path: str) -> str:
        """A path for users: relative to the project, or below `<build>`."""
        if paths.is_within(path, self.tree.root):
            path = paths.relative(path, self.root)
        return self.holes.show(path).replace(BUILD, "<build>")
