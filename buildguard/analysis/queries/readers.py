"""Which build steps read a file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_
from typing import Literal, NamedTuple

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Job, Target
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.declared_build import Build
from buildguard.analysis.queries.includes import Directive, directives, index_of
from buildguard.common import limits, paths

_LINKED_SUFFIXES = frozenset({".o", ".obj", ".a", ".lib", ".def", ".res", ".qrc", ".ui"})
_EVERY_TARGET = -1


class Reader(NamedTuple):
    kind: Literal["compile", "link", "command"]
    target: Target | None
    source: str  # the file that is compiled, or the command's output
    site: Site | None
    include: Directive | None = None  # the #include that names the file
    sure: bool = True  # False where the include path or the source list is partly unknown
    job: Job | None = None


class Readers:
    """Sets of targets are bit masks, so that one walk up the includes serves all targets at once."""

    def __init__(self, build: Build) -> None:
        self.build, self.model = build, build.model
        self._bit = {target: 1 << index for index, target in enumerate(build.targets)}
        self._known: dict[str, list[Reader]] = {}
        self._depth = 0
        self._shadowed: dict[tuple[str, str], int] = {}
        self._includers: dict[str, list[tuple[Directive, int]]] = {}
        self._include_paths: dict[Target, list[str]] = {}

    def of(self, path: str) -> list[Reader]:
        if path not in self._known:
            if self._depth >= limits.FILE_CHAIN:
                self.model.gaps[
                    f"only {limits.FILE_CHAIN} steps of a chain of generated files were followed"
                ] = None
                return []
            self._known[path] = []  # ends cycles of copies and commands
            self._depth += 1
            self._known[path] = list(dict.fromkeys(self._find(path)))
            self._depth -= 1
        return self._known[path]

    def _find(self, path: str) -> Iterator[Reader]:
        for target in self.build.compiling.get(path, ()):
            yield Reader("compile", target, path, target.site)
        yield from self._direct.get(path, ())
        yield from self._through_includes(path)
        for job in self._dependent_jobs.get(path, ()):
            yield Reader("command", None, job.outputs[0], job.site, job=job)
            for output in job.outputs + job.byproducts:
                yield from self.of(output)
        for copy, _ in self.build.mirrors.get(path, ()):
            yield from self.of(copy)

    @cached_property
    def _direct(self) -> dict[str, list[Reader]]:
        found = defaultdict(list)
        for target in self.build.targets:
            listed = [
                path for path in self.build.listed(target) if paths.suffix(path) in _LINKED_SUFFIXES
            ]
            if self._imported:
                listed += [
                    path
                    for other in self.build.linked(target)
                    for path in self._imported.get(other, ())
                ]
            for path in (
                listed
                + self.build.effective(target, "LINK_DEPENDS")
                + target.properties["LINK_LIBRARIES"]
            ):
                found[path].append(Reader("link", target, "", target.site))
        for source, properties in self.model.source_properties.items():
            for path in properties.get("OBJECT_DEPENDS", ()):
                found[path] += [
                    Reader("compile", t, source, t.site)
                    for t in self.build.compiling.get(source, ())
                ]
        return found

    @cached_property
    def _imported(self) -> dict[Target, list[str]]:
        """The files behind imported libraries, where the project writes them."""
        located = (
            (t, t.properties.get("IMPORTED_LOCATION", ())) for t in self.model.targets.values()
        )
        return {
            target: list(files)
            for target, files in located
            if any(map(self.model.is_written, files))
        }

    @cached_property
    def _dependent_jobs(self) -> dict[str, list[Job]]:
        found = defaultdict(list)
        for job in self.model.jobs:
            if job.kind == "command" and job in self.build.in_use:
                for path in job.depends:
                    found[path].append(job)
                    if path in self.model.either_tree:
                        found[self.model.either_tree[path]].append(job)
        return found

    @cached_property
    def _generated_directives(self) -> dict[str, list[Directive]]:
        found, tree = defaultdict(list), self.model.tree
        for path, writes in self.build.written.items():
            if paths.suffix(path) in paths.CODE_SUFFIXES:
                text = "".join(event.content or tree.text(source) for event, source in writes)
                for directive in directives(path, text, on_disk=False):
                    for spelled in self.model.holes.variants(directive.spelled):
                        found[paths.name(spelled)].append(directive._replace(spelled=spelled))
        for macro, spelled in dict.fromkeys(self.build.named_by_macros()):
            found[paths.name(spelled)] += [
                d._replace(spelled=spelled, quoted=True) for d in index_of(tree).get(macro, ())
            ]
        for events in self.model.by_site.values():
            named = [e.path for e in events if e.action is Action.MENTION or e.effect.guessed]
            outputs = [
                p for p in named if paths.suffix(p) in paths.CODE_SUFFIXES and not tree.is_file(p)
            ]
            for spelled in hints_of(self.model, events).includes if outputs else ():
                found[paths.name(spelled)] += [
                    Directive(path, spelled, True, None) for path in outputs
                ]
        return found

    def naming(self, name: str) -> list[Directive]:
        """The directives that include a file of this name."""
        return index_of(self.model.tree).get(name, []) + self._generated_directives.get(name, [])

    @cached_property
    def searching(self) -> dict[str, int]:
        """For each folder on an include path, the targets that search it."""
        found: dict[str, int] = defaultdict(int)
        for target, bit in self._bit.items():
            self._include_paths[target] = self.build.include_path(target)
            for folder in self._include_paths[target]:
                found[folder] |= bit
        return found

    def _seeing(self, path: str, directive: Directive) -> int:
        """The targets in which this directive can mean this file."""
        spelled = directive.spelled
        if directive.quoted or spelled.startswith("/"):
            beside = paths.join(paths.parent(directive.includer), spelled)
            if beside == path:
                return _EVERY_TARGET
            if self.model.tree.is_file(beside):
                return 0
        if "./" in spelled:
            masks = (
                mask
                for folder, mask in self.searching.items()
                if paths.join(folder, spelled) == path
            )
            return next(masks, 0)
        return (
            self.searching.get(path[: -len(spelled) - 1], 0) if path.endswith(f"/{spelled}") else 0
        )

    def _unshadowed(self, path: str, directive: Directive, mask: int) -> int:
        """Without the targets that find another file of the same name first."""
        if mask == _EVERY_TARGET:
            return mask
        key = path, directive.spelled
        if key not in self._shadowed:
            cut = -len(directive.spelled) - 1
            own = path[:cut]
            others = {p[:cut] for p in self._same_name(path) if p.endswith(f"/{directive.spelled}")}
            others = {
                folder
                for folder in others
                if folder in self.searching and self._comes_with(folder, own)
            }
            self._shadowed[key] = sum(
                bit
                for target, bit in (self._bit.items() if others else ())
                if next((f for f in self._include_paths[target] if f == own or f in others), own)
                != own
            )
        return mask & ~self._shadowed[key]

    def _comes_with(self, folder: str, other: str) -> bool:
        """Whether a folder is on the include path in every configuration in which the other is."""
        sites = self.model.include_sites
        return folder not in sites or all(
            any(map(site.implies, sites[folder])) for site in sites.get(other, ())
        )

    @cached_property
    def _written_by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in (*self.build.written, *self.build.declared):
            found[paths.name(path)].append(path)
        return found

    def _same_name(self, path: str) -> list[str]:
        name = paths.name(path)
        return [
            p
            for p in self.model.tree.by_name.get(name, []) + self._written_by_name.get(name, [])
            if p != path
        ]

    def exists_somewhere(self, name: str) -> bool:
        """Whether the project has or is seen to write a file of this name."""
        tree = self.model.tree
        return name in self._written_by_name or any(
            map(tree.is_checked_in, tree.by_name.get(name, ()))
        )

    def _upwards(self, starts: list[tuple[str, int, Directive | None]]) -> Iterator[Reader]:
        reached: dict[str, int] = {}
        for path, mask, first in starts:  # grows as includers are found
            mask &= ~reached.get(path, 0)
            if not mask:
                continue
            reached[path] = reached.get(path, 0) | mask
            for target in self.build.compiling.get(path, ()) if first else ():
                if mask & self._bit[target]:
                    yield Reader("compile", target, path, target.site, first)
            for target in self.build.forced.get(path, ()):
                if mask & self._bit[target]:
                    yield from (
                        Reader("compile", target, s, target.site, first)
                        for s in self.build.sources(target)
                    )
            if path not in self._includers:
                found = (
                    (directive, self._seeing(path, directive))
                    for directive in self.naming(paths.name(path))
                )
                self._includers[path] = [
                    (directive, seeing) for directive, seeing in found if seeing
                ]
            for directive, seeing in self._includers[path]:
                if seeing := mask & seeing & ~reached.get(directive.includer, 0):
                    seeing = seeing if first else self._unshadowed(path, directive, seeing)
                    starts.append((directive.includer, seeing, first or directive))

    def _through_includes(self, path: str) -> list[Reader]:
        if not self.build.targets:
            return []
        return list(self._upwards([(path, _EVERY_TARGET, None)])) or list(self._probable(path))

    def _probable(self, path: str) -> Iterator[Reader]:
        """A source asks for this name, nothing else can answer, and a gap in our knowledge may hide the link."""
        asking = [d for d in self.naming(paths.name(path)) if path.endswith(f"/{d.spelled}")]
        if not asking or any(
            other.endswith(f"/{d.spelled}") for other in self._same_name(path) for d in asking
        ):
            return
        vague = self._with_vague_path if is_known(path[:1]) else _EVERY_TARGET
        yield from (
            r._replace(sure=False) for r in self._upwards([(d.includer, vague, d) for d in asking])
        )
        if self._has_vague_sources:
            for directive in asking:
                if paths.suffix(directive.includer) in paths.SOURCE_SUFFIXES and self._seeing(
                    path, directive
                ):
                    yield Reader("compile", None, directive.includer, None, directive, sure=False)

    @cached_property
    def _with_vague_path(self) -> int:
        return reduce(
            or_, (mask for folder, mask in self.searching.items() if self._is_gap(folder)), 0
        )

    @cached_property
    def _has_vague_sources(self) -> bool:
        return any(
            self._is_gap(source)
            for target in self.build.targets
            for source in target.properties["SOURCES"]
        )

    def _is_gap(self, text: str) -> bool:
        """Unknown because we could not follow it, not because it comes from outside the project."""
        holes = self.model.holes
        return not is_known(text) and any(
            hole.kind in ("derived", "file")
            for hole in holes.origins(text, through=lambda _: False)
        )
