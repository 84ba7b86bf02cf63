"""The build that a project declares: what each target compiles and sees, and what runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.effects.table import is_copied
from buildguard.analysis.model.actions import WRITES, Action, resolve
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Event, Flags, Job, JobKind, Model, Target
from buildguard.analysis.model.sites import Directory
from buildguard.analysis.model.values import has_known_name, is_known
from buildguard.analysis.queries import compiler_flags
from buildguard.analysis.queries.compiler_flags import HeaderMacro
from buildguard.common import paths

_DEPENDENCY_PROPERTIES = (
    "DEPENDENCIES",
    "LINK_LIBRARIES",
    "LINK_DEPENDS",
    "INTERFACE_DEPENDENCIES",
    "INTERFACE_LINK_LIBRARIES",
)


class WrittenFile(NamedTuple):
    path: str
    source: str  # the file that it is copied from, if any


class Write(NamedTuple):
    event: Event
    source: str  # the file that it copies, if any


class Mirror(NamedTuple):
    """A copy or link that carries a file's timestamp elsewhere."""

    path: str
    event: Event


class Forced(NamedTuple):
    """Who gets a header without an #include."""

    target: Target
    only: tuple[str, ...] = ()  # of its sources; empty for all


class Build:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.targets = [target for target in model.targets.values() if target.compiled]
        self._linked: dict[Target, list[Target]] = {}
        self._libraries: dict[tuple[Target, str], list[Target]] = {}
        self._listed: dict[Target, list[str]] = {}
        self._sources: dict[Target, list[str]] = {}
        self._providers: dict[Target | Job, list[Target | Job]] = {}

    # Properties and sources

    def linked(self, target: Target) -> list[Target]:
        """The targets whose usage requirements this one takes on."""
        if target not in self._linked:
            found = list(self._libraries_in(target, "LINK_LIBRARIES"))
            seen = set(found)
            for other in found:  # grows as libraries are found
                passed_on = self._libraries_in(other, "INTERFACE_LINK_LIBRARIES")
                fresh = [library for library in passed_on if library not in seen]
                seen.update(fresh)
                found += fresh
            self._linked[target] = found
        return self._linked[target]

    def _libraries_in(self, target: Target, name: str) -> list[Target]:
        if (target, name) not in self._libraries:
            named = map(self.model.target, dict.fromkeys(target.properties[name]))
            self._libraries[target, name] = list(dict.fromkeys(filter(None, named)))
        return self._libraries[target, name]

    def effective(self, target: Target, name: str) -> list[str]:
        """A property of the target, with what its libraries add."""
        values = list(target.properties[name])
        interface = f"INTERFACE_{name}"
        if interface in self._properties_in_use:
            for library in self.linked(target):
                values += library.properties.get(interface, ())
        return list(dict.fromkeys(values))

    @cached_property
    def _properties_in_use(self) -> set[str]:
        found: set[str] = set()
        for target in self.model.targets.values():
            found.update(name for name, values in target.properties.items() if values)
        return found

    def listed(self, target: Target) -> list[str]:
        if target not in self._listed:
            relative = self.model.either_tree
            sources = self.effective(target, "SOURCES")
            located = [self._located(path) if path in relative else path for path in sources]
            self._listed[target] = located
        return self._listed[target]

    def _located(self, path: str) -> str:
        """A relative source that turns out to be generated into the source tree is found there."""
        in_source_tree = self.model.either_tree[path]
        if in_source_tree in self.model.by_path and path not in self.declared:
            return in_source_tree
        return path

    def sources(self, target: Target) -> list[str]:
        if target not in self._sources:
            self._sources[target] = list(filter(self._is_compiled, self.listed(target)))
        return self._sources[target]

    def _is_compiled(self, path: str) -> bool:
        properties = self.model.source_properties.get(path, {})
        has_language = paths.suffix(path) in paths.SOURCE_SUFFIXES or "LANGUAGE" in properties
        return has_language and "HEADER_FILE_ONLY" not in properties

    @cached_property
    def compiling(self) -> dict[str, list[Target]]:
        """For each source, the targets that compile it."""
        found: dict[str, list[Target]] = {}
        for target in self.targets:
            for source in self.sources(target):
                found.setdefault(source, []).append(target)
        return found

    # Flags, and the headers that they bring

    def flag_texts(self, flags: Flags) -> list[str]:
        return self.model.holes.variants(flags.text)

    def targets_with(self, flags: Flags) -> list[Target]:
        if flags.target:
            owner = self.model.target(flags.target)
            if flags.public:
                return self._users_of_library.get(owner, [])
            return [owner] if owner and owner.compiled else []
        if flags.sources:
            return [target for source in flags.sources for target in self.compiling.get(source, ())]
        if flags.cached:
            return self.targets
        return self._targets_below.get(flags.site.frame.directory, [])

    @cached_property
    def _users_of_library(self) -> dict[Target | None, list[Target]]:
        found: dict[Target | None, list[Target]] = {}
        for target in self.targets:
            for library in self.linked(target):
                found.setdefault(library, []).append(target)
        return found

    @cached_property
    def _targets_below(self) -> dict[Directory, list[Target]]:
        found: dict[Directory, list[Target]] = {}
        for target in self.targets:
            for directory in target.directory.lineage():
                found.setdefault(directory, []).append(target)
        return found

    def sources_with(self, flags: Flags, target: Target) -> list[str]:
        """Of a target that has these compiler flags, the sources that get them."""
        sources = self.sources(target)
        if flags.sources:
            sources = [source for source in sources if source in flags.sources]
        if suffixes := compiler_flags.suffixes_for(flags.variable):
            sources = [source for source in sources if paths.suffix(source) in suffixes]
        return sources

    def include_path(self, target: Target) -> list[str]:
        directory = target.directory
        current = [directory.binary, directory.source] if directory.include_current else []
        return [
            *current,
            *target.properties["FIRST_INCLUDE_DIRECTORIES"],
            *directory.includes,
            *self.effective(target, "INCLUDE_DIRECTORIES"),
            *self._searched_by_flags.get(target, ()),
        ]

    @cached_property
    def _searched_by_flags(self) -> dict[Target, list[str]]:
        found: dict[Target, list[str]] = {}
        for flags, spelled in self._paths_in_flags(compiler_flags.searched_folders).items():
            folders = [resolve(flags.site.frame.directory.binary, folder) for folder in spelled]
            self.model.note_include(folders, flags.site)
            for target in self.targets_with(flags):
                found.setdefault(target, []).extend(folders)
        return found

    def _paths_in_flags(self, paths_in: Callable[[str], list[str]]) -> dict[Flags, list[str]]:
        found = {}
        for flags in self.model.flags:
            if flags.for_linker:
                continue
            if spelled := [path for text in self.flag_texts(flags) for path in paths_in(text)]:
                found[flags] = list(dict.fromkeys(spelled))
        return found

    def header_macros(self) -> Iterator[HeaderMacro]:
        for flags in self.model.flags:
            if ".h" in flags.text:
                for text in self.flag_texts(flags):
                    yield from compiler_flags.header_macros(text)
        for event in self.model.events:
            if "_HEADER" in event.content:
                yield from compiler_flags.header_macros(event.content)

    @cached_property
    def forced(self) -> dict[str, list[Forced]]:
        """Headers that a flag or a precompiled header puts into sources."""
        found: dict[str, list[Forced]] = {}
        for flags, headers in self._paths_in_flags(compiler_flags.forced_headers).items():
            for target in self.targets_with(flags):
                for path in self._where_forced(target, headers):
                    found.setdefault(path, []).append(Forced(target, flags.sources))
        for target in self.targets:
            for path in self._precompiled(target):
                found.setdefault(path, []).append(Forced(target))
        return {path: list(dict.fromkeys(uses)) for path, uses in found.items()}

    def _where_forced(self, target: Target, headers: list[str]) -> list[str]:
        folders = self.include_path(target) or [target.directory.binary]
        return [resolve(folder, header) for folder in folders for header in headers]

    def _precompiled(self, target: Target) -> Iterator[str]:
        for header in self.effective(target, "PRECOMPILE_HEADERS"):
            if header[0] in '<"':
                yield from (resolve(folder, header[1:-1]) for folder in self.include_path(target))
            else:
                yield header

    # Jobs, and when they run

    @cached_property
    def declared(self) -> dict[str, Job]:
        """The files that build steps say they make."""
        found = {}
        for job in self.model.jobs:
            if job.kind == JobKind.COMMAND:
                found.update(dict.fromkeys(job.outputs, job))
            if job.kind != JobKind.FETCH:
                found.update(dict.fromkeys(job.byproducts, job))
        return found

    @cached_property
    def _in_other_arms(self) -> dict[str, list[Job]]:
        """By file, the commands that make it in other configurations than its last one does."""
        found: dict[str, list[Job]] = {}
        for job in self.model.jobs:
            for path in job.outputs if job.kind == JobKind.COMMAND else ():
                last = self.declared[path]
                if last is not job and last.site.excludes(job.site):
                    found.setdefault(path, []).append(job)
        return found

    def is_symbolic(self, path: str) -> bool:
        return "SYMBOLIC" in self.model.source_properties.get(path, ())

    def always_runs(self, job: Job) -> bool:
        """By declaration, as opposed to a command that fails to make its output."""
        forced = job.kind == JobKind.COMMAND and any(
            map(self.is_symbolic, job.outputs + job.depends)
        )
        return (job.kind == JobKind.TARGET or forced) and job in self.by_default

    def runs_in_every_build(self, job: Job) -> bool:
        repeats = job.kind == JobKind.EXTERNAL and job.repeats and job in self.by_default
        return bool(repeats) or self.always_runs(job)

    def tools_of(self, job: Job) -> list[Target]:
        """The programs of this project that a job runs."""
        named = (self.model.target(line[0].removeprefix(TARGET_FILE)) for line in job.lines)
        return [target for target in named if target and target.executable]

    def tools_by_path(self, job: Job) -> list[Target]:
        """Those that it runs by the path of their file, which CMake takes for any other word."""
        runs = (event for event in job.events if event.action is Action.RUN)
        by_path = (run.path for run in runs if "/" in run.effect.written)
        tools = filter(None, map(self.programs.get, filter(has_known_name, by_path)))
        return [tool for tool in tools if not tool.site.excludes(job.site)]

    @cached_property
    def programs(self) -> dict[str, Target]:
        """The programs that the project builds, by the paths that their files may have."""
        found = {}
        for target in self.targets:
            if not target.executable:
                continue
            found[TARGET_FILE + target.name] = target
            file = f"{target.output_folder or '.'}/{target.output_name or target.name}"
            for variant in self.model.holes.variants(file):
                found[resolve(target.directory.binary, variant)] = target
        return found

    @cached_property
    def by_default(self) -> set[Target | Job]:
        roots = [target for target in self.model.targets.values() if target.in_default_build]
        return self.needed_by(roots)

    @cached_property
    def in_use(self) -> set[Target | Job]:
        """What the default build or any compiled target needs."""
        return self.by_default | self.needed_by(self.targets)

    def needed_by(self, roots: list[Target]) -> set[Target | Job]:
        seen: set[Target | Job] = set()
        pending: list[Target | Job] = list(roots)
        while pending:
            item = pending.pop()
            if item not in seen:
                seen.add(item)
                pending += self._providers_for(item)
        return seen

    def _providers_for(self, item: Target | Job) -> list[Target | Job]:
        if item not in self._providers:
            found: list[Target | Job] = []
            if isinstance(item, Target):
                found += self._jobs_by_name.get(item.name, ())
            for need in set(self._direct_needs(item)):
                if provider := self.declared.get(need) or self.model.target(need):
                    found += [provider, *self._in_other_arms.get(need, ())]
            self._providers[item] = found
        return self._providers[item]

    @cached_property
    def _jobs_by_name(self) -> dict[str, list[Job]]:
        found: dict[str, list[Job]] = {}
        for job in self.model.jobs:
            found.setdefault(job.name, []).append(job)
        return found

    def _direct_needs(self, item: Target | Job) -> list[str]:
        """Paths and the names of targets."""
        if isinstance(item, Job):
            return item.depends + [tool.name for tool in self.tools_of(item)]
        needs: list[str] = []
        listed = self.listed(item)
        for properties in filter(None, map(self.model.source_properties.get, listed)):
            needs += properties.get("OBJECT_DEPENDS", ())
        needs += listed
        for name in _DEPENDENCY_PROPERTIES:
            needs += item.properties[name]
        return needs

    # Written files

    def files_of(self, event: Event) -> Iterator[WrittenFile]:
        """Each file that a write makes. A folder counts as its files."""
        inside = self._inside_source(event)
        if not inside:
            yield WrittenFile(event.path, event.source)
        for source in inside:
            if not event.effect.argv or is_copied(event.effect, source):
                yield WrittenFile(event.path + source[len(event.source) :], source)

    def _inside_source(self, event: Event) -> list[str]:
        """The files of the folder that an event copies."""
        tree = self.model.tree
        folder = event.source
        inside = list(self.model.written_under.get(folder, ())) if event.effect.folder else []
        exists = folder and is_known(folder) and tree.is_folder(folder)
        if exists and paths.is_within(folder, tree.root):
            inside += tree.walk(folder)
        return inside

    @cached_property
    def written(self) -> dict[str, list[Write]]:
        """Every file that the project is seen to write."""
        found: dict[str, list[Write]] = {}
        for event in self.model.events:
            if event.action in WRITES:
                for path, source in self.files_of(event):
                    found.setdefault(path, []).append(Write(event, source))
        return found

    @cached_property
    def mirrors(self) -> dict[str, list[Mirror]]:
        """By the file whose timestamp they carry."""
        found: dict[str, list[Mirror]] = {}
        for path, writes in self.written.items():
            for event, source in writes:
                if event.action is Action.MIRROR:
                    found.setdefault(source, []).append(Mirror(path, event))
        return found
