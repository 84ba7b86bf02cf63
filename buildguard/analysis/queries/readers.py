"""Which build steps read a file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.project_model import BUILD, Flags, Job, JobKind, Target
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.declared_build import Build
from buildguard.analysis.queries.header_search import (
    EVERY_TARGET,
    NO_TARGET,
    HeaderSearch,
    TargetMask,
)
from buildguard.analysis.queries.includes import Directive
from buildguard.common import limits, paths

_LINKED_SUFFIXES = frozenset({".o", ".obj", ".a", ".lib", ".def", ".res", ".qrc", ".ui"})


class ReaderKind(StrEnum):
    COMPILE = "compile"
    LINK = "link"
    COMMAND = "command"


class Reader(NamedTuple):
    kind: ReaderKind
    target: Target | None
    source: str  # the file that is compiled, or the command's output
    site: Site | None
    include: Directive | None = None  # the #include that names the file
    sure: bool = True  # False where the include path or the source list is partly unknown
    job: Job | None = None


def _compile(target: Target, source: str, include: Directive | None = None) -> Reader:
    return Reader(ReaderKind.COMPILE, target, source, target.site, include)


def _link(target: Target) -> Reader:
    return Reader(ReaderKind.LINK, target, "", target.site)


# A file on the way up from a header, the targets in which the way holds so far, and the #include
# that names the header (None at the header itself). Too many are made to afford a class.
_Step = tuple[str, TargetMask, Directive | None]


class Readers:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.model = build.model
        self.headers = HeaderSearch(build)
        self._known: dict[str, list[Reader]] = {}
        self._depth = 0

    def of(self, path: str) -> list[Reader]:
        if path in self._known:
            return self._known[path]
        if self._depth >= limits.FILE_CHAIN:
            gap = f"only {limits.FILE_CHAIN} steps of a chain of generated files were followed"
            self.model.gaps[gap] = None
            return []
        self._known[path] = []  # ends cycles of copies and commands
        self._depth += 1
        self._known[path] = list(dict.fromkeys(self._find(path)))
        self._depth -= 1
        return self._known[path]

    def of_flags(self, flags: Flags) -> list[Reader]:
        targets = self.build.targets_with(flags)
        if flags.for_linker:
            return [_link(target) for target in targets]
        return [
            _compile(target, source)
            for target in targets
            for source in self.build.sources_with(flags, target)
        ]

    def _find(self, path: str) -> Iterator[Reader]:
        yield from self._compiles_of(path)
        yield from self._by_declaration.get(path, ())
        yield from self._through_includes(path)
        for job in self._dependent_jobs.get(path, ()):
            yield Reader(ReaderKind.COMMAND, None, job.outputs[0], job.site, job=job)
            for output in job.outputs + job.byproducts:
                yield from self.of(output)
        for mirror in self.build.mirrors.get(path, ()):
            yield from self.of(mirror.path)

    def _compiles_of(self, source: str) -> list[Reader]:
        return [_compile(target, source) for target in self.build.compiling.get(source, ())]

    @cached_property
    def _by_declaration(self) -> dict[str, list[Reader]]:
        found = defaultdict(list)
        for target in self.build.targets:
            link = _link(target)
            for path in self._linker_inputs(target):
                found[path].append(link)
        for source, properties in self.model.source_properties.items():
            for path in properties.get("OBJECT_DEPENDS", ()):
                found[path] += self._compiles_of(source)
        return found

    def _linker_inputs(self, target: Target) -> list[str]:
        listed = self.build.listed(target)
        inputs = [path for path in listed if paths.suffix(path) in _LINKED_SUFFIXES]
        if self._imported:
            for library in self.build.linked(target):
                inputs += self._imported.get(library, ())
        inputs += self.build.effective(target, "LINK_DEPENDS")
        inputs += target.properties["LINK_LIBRARIES"]
        return inputs

    @cached_property
    def _imported(self) -> dict[Target, list[str]]:
        """The files behind imported libraries, where the project writes them."""
        found = {}
        for target in self.model.targets.values():
            files = target.properties.get("IMPORTED_LOCATION", [])
            if any(map(self.model.is_written, files)):
                found[target] = files
        return found

    @cached_property
    def _dependent_jobs(self) -> dict[str, list[Job]]:
        found = defaultdict(list)
        for job in self.model.jobs:
            if job.kind != JobKind.COMMAND or job not in self.build.in_use:
                continue
            for path in job.depends:
                found[path].append(job)
                if path in self.model.either_tree:
                    found[self.model.either_tree[path]].append(job)
        return found

    def _through_includes(self, path: str) -> list[Reader]:
        if not self.build.targets:
            return []
        sure = list(self._upwards([(path, EVERY_TARGET, None)]))
        return sure or list(self._probable(path))

    def _upwards(self, steps: list[_Step]) -> Iterator[Reader]:
        compiled = self.build.compiling
        forced = self.build.forced
        reached: dict[str, TargetMask] = {}
        for path, targets, include in steps:  # grows as includers are found
            targets &= ~reached.get(path, NO_TARGET)
            if not targets:
                continue
            reached[path] = reached.get(path, NO_TARGET) | targets
            if path in compiled or path in forced:
                yield from self._compiles_at(path, targets, include)
            for directive, seeing in self.headers.inclusions_of(path):
                onward = targets & seeing & ~reached.get(directive.includer, NO_TARGET)
                if not onward:
                    continue
                if not include:
                    onward = self.headers.unshadowed(path, directive, onward)
                steps.append((directive.includer, onward, include or directive))

    def _compiles_at(
        self, path: str, targets: TargetMask, include: Directive | None
    ) -> Iterator[Reader]:
        """The compiles that start with this file, or have it forced on them."""
        bit = self.headers.bit
        if include:
            for target in self.build.compiling.get(path, ()):
                if targets & bit[target]:
                    yield _compile(target, path, include)
        for target, only in self.build.forced.get(path, ()):
            if targets & bit[target]:
                for source in self.build.sources(target):
                    if not only or source in only:
                        yield _compile(target, source, include)

    def _probable(self, path: str) -> Iterator[Reader]:
        """A source asks for this name, and nothing else can answer.

        A gap in our knowledge may hide the link.
        """
        naming = self.headers.naming(paths.name(path))
        asking = [directive for directive in naming if path.endswith(f"/{directive.spelled}")]
        spellings = {directive.spelled for directive in asking}
        if not asking or any(self.headers.other_answers(path, each) for each in spellings):
            return
        # The original of a copy answers too, even if it comes with a download that we lack.
        originals = [write.source for write in self.build.written.get(path, ())]
        if any(original.endswith(f"/{each}") for original in originals for each in spellings):
            return
        vague = self._with_vague_path if is_known(path[:1]) else EVERY_TARGET
        # A wrapper or a toolchain file must be finding what the project writes for such an include.
        is_only_answer = self.model.is_written(path) and paths.is_within(path, BUILD)
        steps: list[_Step] = [
            (each.includer, EVERY_TARGET if is_only_answer and each.quoted else vague, each)
            for each in asking
        ]
        for reader in self._upwards(steps):
            yield reader._replace(sure=False)
        if self._has_vague_sources:
            yield from self._in_unknown_targets(path, asking)

    def _in_unknown_targets(self, path: str, asking: list[Directive]) -> Iterator[Reader]:
        for directive in asking:
            source = directive.includer
            is_source = paths.suffix(source) in paths.SOURCE_SUFFIXES
            if is_source and self.headers.seeing(path, directive):
                yield Reader(ReaderKind.COMPILE, None, source, None, directive, sure=False)

    @cached_property
    def _with_vague_path(self) -> TargetMask:
        found = NO_TARGET
        for folder, targets in self.headers.searching.items():
            if self._is_gap(folder):
                found |= targets
        return found

    @cached_property
    def _has_vague_sources(self) -> bool:
        return any(
            self._is_gap(source)
            for target in self.build.targets
            for source in target.properties["SOURCES"]
        )

    def _is_gap(self, text: str) -> bool:
        """Unknown because we could not follow it, not because it comes from outside the project."""
        if is_known(text):
            return False
        own_holes = self.model.holes.origins(text, through=lambda _: False)
        return any(hole.kind in ("derived", "file") for hole in own_holes)
