"""The build that a project declares: what each target compiles and sees, and what the default build runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from buildguard.analysis.effects.table import is_copied
from buildguard.analysis.model.actions import WRITES, Action, resolve
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Event, Flags, Job, Model, Target
from buildguard.analysis.model.sites import Directory
from buildguard.analysis.model.values import is_known
from buildguard.common import paths

_PATH = r'(?:"([^"]+)"|((?a:[^\s";>])+))'  # a no-break or ideographic space is part of a name
_FORCED = re.compile(rf"(?:-include|-imacros|--pre-include|[-/]FI)[\s;=]*{_PATH}")
_SEARCHED = re.compile(rf"(?<![\w/.-])(?:[-/]I(?![A-Z])|-isystem|-iquote)[\s;]*{_PATH}")
_NAMES_HEADER = re.compile(r"""-D(\w+)=[\\'"<]+([^\s\\'">]+\.h\w*)""", re.ASCII)
_LANGUAGES = {
    "C": {".c"},
    "CXX": {".cc", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".mm"},
    "CUDA": {".cu"},
    "NVCC": {".cu"},
    "HIP": {".hip"},
    "RC": {".rc"},
    "ASM": {".s", ".asm"},
    "OBJC": {".m"},
    "OBJCXX": {".mm"},
    "Swift": {".swift"},
    "ISPC": {".ispc"},
    "Fortran": {".f", ".for", ".f90", ".f95", ".f03"},
}


class Build:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.targets = [target for target in model.targets.values() if target.compiled]
        self._linked: dict[Target, list[Target]] = {}
        self._libraries: dict[tuple[Target, str], list[Target]] = {}
        self._sources: dict[Target, list[str]] = {}

    def linked(self, target: Target) -> list[Target]:
        """The targets whose usage requirements this one takes on."""
        if target not in self._linked:
            found = self._named(target, "LINK_LIBRARIES")[:]
            seen = set(found)
            for other in found:  # grows as libraries are found
                fresh = [
                    library
                    for library in self._named(other, "INTERFACE_LINK_LIBRARIES")
                    if library not in seen
                ]
                seen.update(fresh)
                found += fresh
            self._linked[target] = found
        return self._linked[target]

    def _named(self, target: Target, name: str) -> list[Target]:
        if (target, name) not in self._libraries:
            named = map(self.model.target, dict.fromkeys(target.properties[name]))
            self._libraries[target, name] = list(dict.fromkeys(filter(None, named)))
        return self._libraries[target, name]

    def effective(self, target: Target, name: str) -> list[str]:
        values, key = list(target.properties[name]), f"INTERFACE_{name}"
        if key in self._passed_on:
            for other in self.linked(target):
                values += other.properties.get(key, ())
        return list(dict.fromkeys(values))

    @cached_property
    def _passed_on(self) -> set[str]:
        return {
            key
            for target in self.model.targets.values()
            for key, values in target.properties.items()
            if values
        }

    def include_path(self, target: Target) -> list[str]:
        directory = target.directory
        current = [directory.binary, directory.source] if directory.include_current else []
        first = target.properties["FIRST_INCLUDE_DIRECTORIES"]
        declared = [
            *current,
            *first,
            *directory.includes,
            *self.effective(target, "INCLUDE_DIRECTORIES"),
        ]
        return declared + self._searched_by_flags.get(target, [])

    def named_by_macros(self) -> Iterator[tuple[str, str]]:
        """Each definition whose value is the name of a header, for `#include NAME`."""
        texts = (
            text
            for flags in self.model.flags
            if ".h" in flags.text
            for text in self.flag_texts(flags)
        )
        return (pair for text in texts for pair in _NAMES_HEADER.findall(text))

    def _flags_matching(self, pattern: re.Pattern[str]) -> Iterator[tuple[Flags, list[str]]]:
        for flags in self.model.flags:
            texts = () if flags.for_linker else self.flag_texts(flags)
            if found := [
                quoted or bare for text in texts for quoted, bare in pattern.findall(text)
            ]:
                yield flags, list(dict.fromkeys(found))

    @cached_property
    def _searched_by_flags(self) -> dict[Target, list[str]]:
        found: dict[Target, list[str]] = {}
        for flags, written in self._flags_matching(_SEARCHED):
            folders = [resolve(flags.site.frame.directory.binary, folder) for folder in written]
            self.model.note_include(folders, flags.site)
            for target in self.targets_with(flags):
                found.setdefault(target, []).extend(folders)
        return found

    def _is_compiled(self, path: str) -> bool:
        properties = self.model.source_properties.get(path, {})
        suffix = paths.suffix(path)
        compiled = suffix in paths.SOURCE_SUFFIXES or "LANGUAGE" in properties
        return compiled and "HEADER_FILE_ONLY" not in properties

    def listed(self, target: Target) -> list[str]:
        """A relative source that turned out to be generated into the source tree is found there."""
        either, touched = self.model.either_tree, self.model.by_path
        listed = self.effective(target, "SOURCES")
        return [
            either[p] if p in either and either[p] in touched and p not in self.declared else p
            for p in listed
        ]

    def sources(self, target: Target) -> list[str]:
        if target not in self._sources:
            self._sources[target] = [
                path for path in self.listed(target) if self._is_compiled(path)
            ]
        return self._sources[target]

    @cached_property
    def compiling(self) -> dict[str, list[Target]]:
        found: dict[str, list[Target]] = {}
        for target in self.targets:
            for source in self.sources(target):
                found.setdefault(source, []).append(target)
        return found

    def targets_with(self, flags: Flags) -> list[Target]:
        if flags.target:
            owner = self.model.target(flags.target)
            if flags.public:
                return self._linking.get(owner, [])
            return [owner] if owner and owner.compiled else []
        if flags.sources:
            return [target for source in flags.sources for target in self.compiling.get(source, ())]
        return self.targets if flags.cached else self._below.get(flags.site.frame.directory, [])

    @cached_property
    def _linking(self) -> dict[Target | None, list[Target]]:
        found: dict[Target | None, list[Target]] = {}
        for target in self.targets:
            for library in self.linked(target):
                found.setdefault(library, []).append(target)
        return found

    @cached_property
    def _below(self) -> dict[Directory, list[Target]]:
        found: dict[Directory, list[Target]] = {}
        for target in self.targets:
            for directory in target.directory.lineage():
                found.setdefault(directory, []).append(target)
        return found

    def compiled_with(self, flags: Flags) -> list[tuple[Target, str]]:
        suffixes = _LANGUAGES.get(flags.variable.split("_")[1]) if flags.variable else None
        return [
            (target, source)
            for target in (() if flags.for_linker else self.targets_with(flags))
            for source in self.sources(target)
            if (not flags.sources or source in flags.sources)
            and (not suffixes or paths.suffix(source) in suffixes)
        ]

    def flag_texts(self, flags: Flags) -> list[str]:
        return self.model.holes.variants(flags.text)

    @cached_property
    def forced(self) -> dict[str, list[Target]]:
        """Headers that a flag or a precompiled header puts into every source of a target."""
        found: dict[str, list[Target]] = {}
        for flags, headers in self._flags_matching(_FORCED):
            for target in self.targets_with(flags):
                for folder in self.include_path(target) or [target.directory.binary]:
                    for header in headers:
                        found.setdefault(resolve(folder, header), []).append(target)
        for target in self.targets:
            for header in self.effective(target, "PRECOMPILE_HEADERS"):
                by_name = [resolve(folder, header[1:-1]) for folder in self.include_path(target)]
                for path in by_name if header[0] in '<"' else [header]:
                    found.setdefault(path, []).append(target)
        return {path: list(dict.fromkeys(targets)) for path, targets in found.items()}

    @cached_property
    def declared(self) -> dict[str, Job]:
        """The files that build steps say they make."""
        own = (job for job in self.model.jobs if job.kind != "fetch")
        return {
            path: job
            for job in own
            for path in (job.outputs if job.kind == "command" else []) + job.byproducts
        }

    def is_symbolic(self, path: str) -> bool:
        return "SYMBOLIC" in self.model.source_properties.get(path, ())

    def always_runs(self, job: Job) -> bool:
        """By declaration, as opposed to a command that fails to make its output."""
        forced = job.kind == "command" and any(map(self.is_symbolic, job.outputs + job.depends))
        return (job.kind == "target" or forced) and job in self.by_default

    def tools_of(self, job: Job) -> list[Target]:
        """The programs of this project that a job runs."""
        names = (line[0].removeprefix(TARGET_FILE) for line in job.lines)
        return [
            target for name in names if (target := self.model.target(name)) and target.executable
        ]

    def _closure(self, roots: list[Target]) -> set[Target | Job]:
        jobs_of: dict[str, list[Job]] = {}
        for job in self.model.jobs:
            jobs_of.setdefault(job.name, []).append(job)
        seen: set[Target | Job] = set()
        pending: list[Target | Job] = list(roots)
        while pending:
            item = pending.pop()
            if item in seen:
                continue
            seen.add(item)
            if isinstance(item, Target):
                pending += jobs_of.get(item.name, ())
                listed = self.listed(item)
                needs = [
                    p
                    for s in listed
                    for p in self.model.source_properties.get(s, {}).get("OBJECT_DEPENDS", ())
                ]
                needs += listed + [
                    n
                    for k in ("DEPENDENCIES", "LINK_LIBRARIES", "LINK_DEPENDS")
                    for n in item.properties[k]
                ]
                needs += (
                    item.properties["INTERFACE_DEPENDENCIES"]
                    + item.properties["INTERFACE_LINK_LIBRARIES"]
                )
            else:
                needs = item.depends + [tool.name for tool in self.tools_of(item)]
            pending += filter(
                None, (self.declared.get(need) or self.model.target(need) for need in needs)
            )
        return seen

    @cached_property
    def by_default(self) -> set[Target | Job]:
        return self._closure(
            [target for target in self.model.targets.values() if target.in_default_build]
        )

    @cached_property
    def in_use(self) -> set[Target | Job]:
        """What the default build or any compiled target needs."""
        return self.by_default | self._closure(self.targets)

    def files_of(self, event: Event) -> Iterator[tuple[str, str]]:
        """Each file that a write makes, with the file that it is copied from. A folder counts as its files."""
        model, source = self.model, event.source
        inside = list(model.written_under.get(source, ())) if event.effect.folder else []
        if (
            source
            and is_known(source)
            and model.tree.is_folder(source)
            and paths.is_within(source, model.tree.root)
        ):
            inside += model.tree.walk(source)
        if not inside:
            yield event.path, source
        for path in inside:
            if not event.effect.argv or is_copied(event.effect, path):
                yield event.path + path[len(source) :], path

    @cached_property
    def written(self) -> dict[str, list[tuple[Event, str]]]:
        """Every file that the project is seen to write, with the writes and what they copy from."""
        found: dict[str, list[tuple[Event, str]]] = {}
        for event in self.model.events:
            if event.action in WRITES:
                for path, source in self.files_of(event):
                    found.setdefault(path, []).append((event, source))
        return found

    @cached_property
    def mirrors(self) -> dict[str, list[tuple[str, Event]]]:
        """Copies and links that carry a file's timestamp elsewhere."""
        found: dict[str, list[tuple[str, Event]]] = {}
        for path, writes in self.written.items():
            for event, source in writes:
                if event.action is Action.MIRROR:
                    found.setdefault(source, []).append((path, event))
        return found
