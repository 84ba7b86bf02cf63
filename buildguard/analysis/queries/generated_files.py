"""The outputs of programs that we do not know.

Those that no build has shown are inferred from what the build reads and nothing else provides.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from buildguard.analysis.effects.tools import is_query
from buildguard.analysis.guesses.scripts import Hints, hints_of, outputs_among_arguments
from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event, Job, JobKind, Model
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.observed import Observed
from buildguard.analysis.queries.readers import Readers
from buildguard.analysis.queries.unprovided import MissingHeader, Unprovided, looks_generated
from buildguard.common import paths

_MOST_CANDIDATES = 300
_DERIVED_ENDINGS = (".pb", ".grpc", "_generated", "_types")


class Output(NamedTuple):
    path: str
    event: Event  # the argument that names the file or its folder, or else the run itself


class _Call:
    """What one command's arguments and scripts suggest about the files that it writes."""

    def __init__(self, model: Model, events: list[Event]) -> None:
        self.model = model
        self.events = events
        self.hints = hints_of(model, events)
        self.run = next((event for event in events if event.action is Action.RUN), None)

    def opens_for_writing(self, argument: Event) -> bool:
        if not self.run:
            return False
        return argument.effect.written in outputs_among_arguments(self.model, self.run)

    def hints_at(self, path: str) -> bool:
        """Whether the script has the file's stem, or an argument's stem begins it."""
        stem = _stem(path)
        return stem in self.hints.words or stem.startswith(self._argument_stems)

    def may_write(self, header: MissingHeader, has_folder_to_itself: bool) -> bool:
        if header.quoted:
            return has_folder_to_itself or self.hints_at(header.spelled)
        # A header in angle brackets is most often the system's, unless all speaks for this program.
        name = paths.name(header.spelled)
        return name.startswith(self._derived_stems) or self._has_in_script(header.spelled)

    def _has_in_script(self, spelled: str) -> bool:
        """A script that names sys/socket.h does not mean linux/socket.h."""
        namesakes = self._file_names.get(paths.name(spelled), ())
        return any(_may_be_one_file(spelled, other) for other in namesakes)

    def precedes_glob_of(self, path: str) -> bool:
        first = self.events[0]
        if first.job:
            return False
        globs = (hole.site for hole in self.model.holes.origins(path) if hole.kind == "glob")
        return any(site and site.order > first.site.order for site in globs)

    @cached_property
    def _argument_stems(self) -> tuple[str, ...]:
        arguments = (each for each in self.events if each.action in (Action.READ, Action.MENTION))
        return tuple(filter(None, (_stem(argument.path) for argument in arguments)))

    @cached_property
    def _derived_stems(self) -> tuple[str, ...]:
        return tuple(stem + ending for stem in self._argument_stems for ending in _DERIVED_ENDINGS)

    @cached_property
    def _file_names(self) -> dict[str, list[str]]:
        """As the script spells them, by their last part."""
        found: dict[str, list[str]] = {}
        for spelled in self.hints.file_names:
            found.setdefault(paths.name(spelled), []).append(spelled)
        return found


class Generators:
    def __init__(self, readers: Readers) -> None:
        self.readers = readers
        self.build = readers.build
        self.model = readers.model
        self.observed = Observed(self.model)
        self._unprovided = Unprovided(readers.headers)

    @cached_property
    def outputs(self) -> dict[str, Event]:
        """Each file's writer: of those that may be, the first that names it most closely."""
        found: dict[str, Event] = {}
        for events in self.model.by_site.values():
            if not any(map(_may_write_unnamed_files, events)):
                continue
            for path, event in self._outputs_of(events):
                if path not in found or self._fit(path, event) > self._fit(path, found[path]):
                    found[path] = event
        found.update(self.observed.unforeseen_writes())
        return found

    def _fit(self, path: str, event: Event) -> tuple[int, int, int]:
        """After the arguments, it counts how near the script is, and which folders it names."""
        homes = (event.effect.base, paths.parent(event.path))
        home = max(
            (folder for folder in homes if paths.is_within(path, folder)), key=len, default=""
        )
        folders = paths.parent(path).removeprefix(home).split("/")
        words = hints_of(self.model, self.model.by_site[event.site]).words
        return _closeness(path, event), len(home), len(words.intersection(folders))

    def _outputs_of(self, events: list[Event]) -> Iterator[Output]:
        job = events[0].job
        if job and job.kind in (JobKind.COMMAND, JobKind.EVENT) and not self.build.always_runs(job):
            # It runs only when it must, so all that matters is that no other program is blamed.
            for event in events:
                if _looks_like_file_argument(event) and self._unprovided.is_unexplained(event.path):
                    yield Output(event.path, event)
            return
        call = _Call(self.model, events)
        yield from self._shown_by_arguments(call)
        if call.run and call.hints.writes_files:
            for path in self._shown_by_script(call, call.run):
                yield Output(path, call.run)

    # What the arguments show

    def _shown_by_arguments(self, call: _Call) -> Iterator[Output]:
        for event in call.events:
            if event.action is Action.MENTION and (event.job, event.path) in self._copied_by_jobs:
                continue
            if self._names_file(event):
                if self._unprovided.is_unexplained(event.path) or call.opens_for_writing(event):
                    yield Output(event.path, event)
            elif _fills_folder(event) or self._names_dedicated_folder(event):
                for path in self._read_under(event.path, call):
                    yield Output(path, event)

    @cached_property
    def _copied_by_jobs(self) -> set[tuple[Job, str]]:
        """What a step copies on one platform is no output of the script that it has on another."""
        return {(event.job, event.source) for event in self.model.events if event.job}

    def _names_file(self, event: Event) -> bool:
        if not _looks_like_file_argument(event):
            return False
        path = event.path
        return not self.model.tree.is_folder(path) and path not in self.model.written_under

    def _names_dedicated_folder(self, event: Event) -> bool:
        """A folder with no other purpose, so that naming it says something."""
        if event.action is not Action.MENTION:
            return False
        folder = event.path
        if folder in self.project_folders or not is_known(folder[:1]):
            return False
        tree = self.model.tree
        return (
            paths.is_within(folder, BUILD)
            or looks_generated(tree, folder)
            or not tree.is_folder(folder)
        )

    @cached_property
    def project_folders(self) -> set[str]:
        folders = {BUILD, self.model.root}
        for directory in {target.directory for target in self.model.targets.values()}:
            for outer in directory.lineage():
                folders.update((outer.source, outer.binary))
        return folders

    def _read_under(self, folder: str, call: _Call) -> Iterator[str]:
        """What the build expects to find in a folder that the command may fill."""
        is_shared = folder in self.project_folders or folder in self.model.written_under
        for path in self._unprovided.files_under.get(folder, ()):
            if not is_shared or call.hints_at(path) or call.precedes_glob_of(path):
                yield path
        yield from self._included_under(folder, call, has_folder_to_itself=not is_shared)

    def _included_under(
        self, folder: str, call: _Call, has_folder_to_itself: bool
    ) -> Iterator[str]:
        searched_inside = self._searched_under.get(folder)
        base_by_prefix = self._searched_above(folder)
        if not searched_inside and not base_by_prefix:
            return
        prefixes = tuple(base_by_prefix)
        for header in self._unprovided.headers:
            spelled = header.spelled
            if spelled.startswith(prefixes):
                # The #include names the folder, so a weaker hint will do.
                is_hinted = has_folder_to_itself and call.hints_at(spelled)
                if is_hinted or call.may_write(header, has_folder_to_itself):
                    prefix = next(filter(spelled.startswith, prefixes))
                    yield paths.join(base_by_prefix[prefix], spelled)
            elif searched_inside and "../" not in spelled:
                if call.may_write(header, has_folder_to_itself):
                    yield paths.join(searched_inside[0], spelled)

    @cached_property
    def _searched_under(self) -> dict[str, list[str]]:
        return paths.by_folder(self.readers.headers.searching)

    def _searched_above(self, folder: str) -> dict[str, str]:
        """The include folders above this one, by how an #include leads from there to here."""
        searching = self.readers.headers.searching
        above = (base for base in paths.parents(folder) if base in searching)
        return {folder[len(base) + 1 :] + "/": base for base in above}

    # What the script shows

    def _shown_by_script(self, call: _Call, run: Event) -> Iterator[str]:
        yield from self._code_byproducts(run)
        places = [run.effect.base]
        if run.path:
            places.append(paths.parent(run.path))
        places += [event.path for event in call.events if self._names_folder(event)]
        yield from self._named_in_script(call.hints, places)
        yield from self._globbed_later(call.hints, run, places)

    def _names_folder(self, event: Event) -> bool:
        if event.action is Action.MENTION:
            return not self._names_file(event)
        return _fills_folder(event)

    def _code_byproducts(self, run: Event) -> list[str]:
        """Not libraries: they come from nested builds, which leave alone what is up to date."""
        if not run.job or run.job.kind != JobKind.TARGET:
            return []
        unwritten = [path for path in run.job.byproducts if path not in self.build.written]
        return [path for path in unwritten if paths.suffix(path) in paths.CODE_SUFFIXES]

    def _named_in_script(self, hints: Hints, places: list[str]) -> Iterator[str]:
        for name in hints.file_names[:_MOST_CANDIDATES]:
            if self.readers.headers.exists_somewhere(paths.name(name)):
                continue
            candidates = [name, *(paths.join(place, name.lstrip("/")) for place in places)]
            if read := list(filter(self._is_surely_read, candidates)):
                yield read[0]

    def _is_surely_read(self, path: str) -> bool:
        return any(reader.sure for reader in self.readers.of(path))

    def _globbed_later(self, hints: Hints, run: Event, places: list[str]) -> Iterator[str]:
        for path, order in self._unprovided.globbed:
            if order <= run.site.order or paths.suffix(path)[1:] not in hints.words:
                continue
            folder = paths.parent(path)
            is_named = HOLE.sub("", paths.name(folder)) in hints.words
            is_meant = (
                is_named and not _lies_far_above(folder, run) and self._is_output_folder(path)
            )
            is_working_folder = folder == run.effect.base and not is_known(path)
            if not is_meant and not is_working_folder:
                continue
            if any(paths.is_within(folder, paths.parent(place)) for place in places):
                yield path

    def _is_output_folder(self, globbed: str) -> bool:
        """Not so a folder of the project's own, nor one that has such sources checked in."""
        tree = self.model.tree
        folder = paths.parent(globbed)
        names = (
            name for name in tree.listing(folder) if paths.suffix(name) == paths.suffix(globbed)
        )
        has_sources = any(tree.is_checked_in(f"{folder}/{name}") for name in names)
        return looks_generated(tree, folder) or not (has_sources or folder in self.project_folders)


def _may_write_unnamed_files(event: Event) -> bool:
    if event.action is Action.RUN:
        return not is_query(event.effect.argv)
    return _fills_folder(event)


def _lies_far_above(folder: str, run: Event) -> bool:
    """Such a folder's name stands in a script as part of its own place, not as a destination."""
    return any(folder == outer for outer in islice(paths.parents(run.path), 2, None))


def _fills_folder(event: Event) -> bool:
    return event.action in WRITES and event.effect.folder and not event.source


def _looks_like_file_argument(event: Event) -> bool:
    return event.action is Action.MENTION and bool(paths.suffix(event.path))


def _closeness(path: str, event: Event) -> int:
    """The length of the folder, or whole path, by which the event names the file."""
    return len(event.path) if paths.is_within(path, event.path) else len(paths.parent(path))


def _may_be_one_file(first: str, second: str) -> bool:
    shorter, longer = sorted((first.lstrip("/"), second.lstrip("/")), key=len)
    return f"/{longer}".endswith(f"/{shorter}")


def _stem(path: str) -> str:
    return paths.name(path).partition(".")[0]
