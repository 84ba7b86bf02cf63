"""The outputs of programs that we do not know, inferred from what the build reads and nothing else provides."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.effects.tools import is_query
from buildguard.analysis.guesses.scripts import Hints, hints_of
from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.includes import SYSTEM_HEADERS, index_of
from buildguard.analysis.queries.readers import Readers
from buildguard.common import paths

_MOST_CANDIDATES = 300
_GENERATED = re.compile(r"(?:^|[-_.]|auto|code)gen(?:erated)?(?:$|[-_.])", re.I)


class Output(NamedTuple):
    path: str
    event: Event  # the argument that names the file or its folder, or else the run itself


def _fills_folder(event: Event) -> bool:
    return event.action in WRITES and event.effect.folder and not event.source


def _closeness(path: str, event: Event) -> int:
    return len(event.path) if paths.is_within(path, event.path) else len(paths.parent(path))


class Generators:
    def __init__(self, readers: Readers) -> None:
        self.readers, self.build, self.model = readers, readers.build, readers.model

    @cached_property
    def outputs(self) -> dict[str, Event]:
        """Of the programs that may have written a file, the first of those that name it most closely is its writer."""
        found: dict[str, Event] = {}
        for events in self.model.by_site.values():
            if any(
                not is_query(event.effect.argv)
                if event.action is Action.RUN
                else _fills_folder(event)
                for event in events
            ):
                for path, event in self._of(events):
                    if path not in found or _closeness(path, event) > _closeness(path, found[path]):
                        found[path] = event
        return found

    def _is_unexplained(self, path: str) -> bool:
        """Where a pattern of a glob stands for files, it is always unexplained."""
        return (
            path not in self.build.written
            and path not in self.build.declared
            and not self._is_source(path)
        )

    def _is_source(self, path: str) -> bool:
        """Checked in, or part of a submodule that is not checked out."""
        tree = self.model.tree
        if tree.is_file(path) or not paths.is_within(path, tree.root):
            return tree.is_checked_in(path)
        nearest = next(filter(tree.is_folder, paths.parents(path)), tree.root)
        return paths.suffix(path) in paths.SCRIPT_SUFFIXES or (
            nearest != paths.parent(path) and not tree.listing(nearest)
        )

    def _of(self, events: list[Event]) -> Iterator[Output]:
        job = events[0].job
        if job and job.kind in ("command", "event") and not self.build.always_runs(job):
            # It runs only when it must, so all that matters is that no other program gets the blame.
            named = (
                event
                for event in events
                if event.action is Action.MENTION and paths.suffix(event.path)
            )
            yield from (
                Output(event.path, event) for event in named if self._is_unexplained(event.path)
            )
            return
        hints = hints_of(self.model, events)
        run = next((event for event in events if event.action is Action.RUN), None)
        opened = self._opened(run, hints) if run else []
        folders = []
        for event in events:
            if (
                event.action is Action.MENTION
                and paths.suffix(event.path)
                and not self._is_folder(event.path)
            ):
                if self._is_unexplained(event.path) or event.effect.written in opened:
                    yield Output(event.path, event)
            elif event.action is Action.MENTION or _fills_folder(event):
                folders.append(event)
                if event.action is not Action.MENTION or self._is_dedicated(event.path):
                    yield from (
                        Output(path, event) for path in self._read_under(event.path, hints, events)
                    )
        if run and hints.writes_files:
            if run.job and run.job.kind == "target":
                unwritten = [path for path in run.job.byproducts if path not in self.build.written]
                # Libraries come from nested builds, which leave alone what is up to date.
                yield from (
                    Output(path, run)
                    for path in unwritten
                    if paths.suffix(path) in paths.CODE_SUFFIXES
                )
            yield from (Output(path, run) for path in self._named_in_script(hints, run, folders))

    def _opened(self, run: Event, hints: Hints) -> list[str]:
        """The arguments that the script opens for writing."""
        argv = run.effect.argv
        own = argv[argv.index(run.effect.written) :] if run.effect.written in argv else ()
        return [own[position] for position in hints.written_arguments if position < len(own)]

    def _is_folder(self, path: str) -> bool:
        return self.model.tree.is_folder(path) or path in self.model.written_under

    @cached_property
    def _project_folders(self) -> set[str]:
        directories = {target.directory for target in self.model.targets.values()}
        return {BUILD, self.model.root} | {
            f for d in directories for up in d.lineage() for f in (up.source, up.binary)
        }

    def _is_dedicated(self, folder: str) -> bool:
        """A folder with no other purpose, so that naming it says something."""
        tree = self.model.tree
        if folder in self._project_folders or not is_known(folder[:1]):
            return False
        return (
            paths.is_within(folder, BUILD)
            or self._looks_generated(folder)
            or not tree.is_folder(folder)
        )

    def _looks_generated(self, folder: str) -> bool:
        return bool(_GENERATED.search(paths.name(folder))) or self.model.tree.is_ignored(folder)

    @cached_property
    def _unprovided(self) -> list[str]:
        """Sources and command inputs that no known write provides."""
        needed = [
            *self.build.compiling,
            *(p for job in self.model.jobs for p in job.depends if "/" in p),
        ]
        needed = [path for path in dict.fromkeys(needed) if not self.model.target(paths.name(path))]
        own = (p for p in needed if p not in self.build.written and p not in self.build.declared)
        return [
            p
            for p in own
            if not self.model.tree.is_checked_in(p) or self._looks_generated(paths.parent(p))
        ]

    @cached_property
    def _unprovided_under(self) -> dict[str, list[str]]:
        return paths.by_folder(self._unprovided)

    @cached_property
    def _searched_under(self) -> dict[str, list[str]]:
        return paths.by_folder(self.readers.searching)

    @cached_property
    def _unanswered(self) -> list[tuple[str, bool]]:
        """The includes that no file of the project answers, and whether each is quoted."""
        index = index_of(self.model.tree)
        missing = (
            index[n]
            for n in index
            if n not in SYSTEM_HEADERS and not self.readers.exists_somewhere(n)
        )
        return sorted(
            {
                (directive.spelled, directive.quoted)
                for directives in missing
                for directive in directives
            }
        )

    @cached_property
    def _globbed(self) -> list[tuple[str, int]]:
        """The unprovided files that a glob may have found, and when it last looked."""
        last = {
            event.path: event.site.order
            for event in self.model.events
            if event.action is Action.LIST
        }
        return [
            (path, last[paths.parent(path)])
            for path in self._unprovided
            if paths.parent(path) in last
        ]

    def _read_under(self, folder: str, hints: Hints, events: list[Event]) -> Iterator[str]:
        named = (
            paths.name(e.path).partition(".")[0]
            for e in events
            if e.action in (Action.READ, Action.MENTION)
        )
        stems = tuple(filter(None, named))

        def is_hinted(path: str) -> bool:
            stem = paths.name(path).partition(".")[0]
            return stem in hints.words or stem.startswith(stems)

        def is_globbed_later(path: str) -> bool:
            found = (hole.site for hole in self.model.holes.origins(path) if hole.kind == "glob")
            return not events[0].job and any(
                site and site.order > events[0].site.order for site in found
            )

        shared = folder in self._project_folders or folder in self.model.written_under
        for path in self._unprovided_under.get(folder, ()):
            if not shared or is_hinted(path) or is_globbed_later(path):
                yield path
        inside = self._searched_under.get(folder, [])
        above = [base for base in paths.parents(folder) if base in self.readers.searching]
        prefixes = {folder[len(base) + 1 :] + "/": base for base in above}
        starts, named_in_full = tuple(prefixes), set(map(paths.name, hints.file_names))
        derived = tuple(
            stem + ending for stem in stems for ending in (".pb", ".grpc", "_generated", "_types")
        )
        for spelled, quoted in self._unanswered if inside or above else ():
            # A header in angle brackets is most often the system's, unless all speaks for this program.
            name = paths.name(spelled)
            hinted = (
                is_hinted(spelled) if quoted else name.startswith(derived) or name in named_in_full
            )
            if spelled.startswith(starts):
                if hinted or (not shared and (quoted or is_hinted(spelled))):
                    yield next(
                        paths.join(base, spelled)
                        for at, base in prefixes.items()
                        if spelled.startswith(at)
                    )
            elif inside and (hinted or (quoted and not shared)) and "../" not in spelled:
                yield paths.join(inside[0], spelled)

    def _named_in_script(self, hints: Hints, run: Event, folders: list[Event]) -> Iterator[str]:
        places = [
            run.effect.base,
            *([paths.parent(run.path)] if run.path else []),
            *(event.path for event in folders),
        ]
        for name in hints.file_names[:_MOST_CANDIDATES]:
            if not self.readers.exists_somewhere(paths.name(name)):
                candidates = [name, *(paths.join(place, name.lstrip("/")) for place in places)]
                yield from [
                    path
                    for path in candidates
                    if any(reader.sure for reader in self.readers.of(path))
                ][:1]
        for path, order in self._globbed:
            folder = paths.parent(path)
            named = HOLE.sub("", paths.name(folder)) in hints.words or (
                folder == run.effect.base and not is_known(path)
            )
            if order > run.site.order and named and paths.suffix(path)[1:] in hints.words:
                if any(paths.is_within(folder, paths.parent(place)) for place in places):
                    yield path
