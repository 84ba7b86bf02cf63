"""Generators that run one after another, or in one command, and are best repaired together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Frame, Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, position_in, words_of
from buildguard.syntax.blocks import Statement, walk
from buildguard.syntax.reader import Command

# They look at no file, and do not leave the block.
_INERT = frozenset({"if", "else", "elseif", "endif", "message", "set_property"})


class GeneratorBlock(NamedTuple):
    runs: list[Event]  # of its programs, in order
    renewals: list[Renewal]
    globbed: list[str]  # what later globs expect there, whichever of the programs makes it


def block_around(index: Index, site: Site) -> GeneratorBlock | None:
    """None for a generator that stands alone, or whose neighbours each name their own files."""
    frame = site.frame
    if any(event.site.frame is not frame for event in index.by_command[site.command]):
        return None
    position = position_in(frame, site.command)
    earlier = _neighbours(index, frame, frame.body[:position][::-1])
    statements = [*reversed(earlier), *_neighbours(index, frame, frame.body[position:])]
    runs = [run for statement in statements for run in _generators_in(index, frame, statement)]
    sites = {run.site for run in runs}
    everything = index.project.renewals.by_job.get(None, [])
    renewals = [renewal for renewal in everything if renewal.cause.site in sites]
    if len(runs) < 2 or site not in sites or _keep_apart(runs, renewals):
        return None
    return GeneratorBlock(runs, renewals, list(_globbed_after(index, runs[-1].site)))


def _neighbours(index: Index, frame: Frame, statements: list[Statement]) -> list[Statement]:
    def belongs(statement: Statement) -> bool:
        is_inert = all(_is_inert(command) for command in walk([statement]))
        return is_inert or bool(_generators_in(index, frame, statement))

    return list(takewhile(belongs, statements))


def _is_inert(command: Command) -> bool:
    return command.name in _INERT and "IS_NEWER_THAN" not in words_of(command)


def _generators_in(index: Index, frame: Frame, statement: Statement) -> list[Event]:
    if not isinstance(statement, Command) or statement.name != "execute_process":
        return []
    events = [event for event in index.by_command[statement] if event.site.frame is frame]
    runs = [event for event in events if event.action is Action.RUN]
    is_known_writer = any(event in events for event in index.project.generators.outputs.values())
    return runs if is_known_writer or hints_of(index.model, events).writes_files else []


def _keep_apart(runs: list[Event], renewals: list[Renewal]) -> bool:
    """Whether each command has one program, which is told a file or a folder of its own."""
    sites = [run.site for run in runs]
    named = {(each.cause.path, each.cause.site) for each in renewals if each.cause.argument}
    has_own_command = len(set(sites)) == len(sites)
    has_own_place = len({path for path, _ in named}) == len(named)
    return has_own_command and has_own_place and {site for _, site in named} == set(sites)


def _globbed_after(index: Index, last: Site) -> Iterator[str]:
    """Those of the next glob among the same statements, in folders with nothing checked in."""
    later = (event for event in index.model.events if event.site.order > last.order)
    globs = (each for each in later if each.action is Action.LIST and each.site.frame is last.frame)
    first = next(globs, None)
    folders = {event.path for event in index.model.by_site[first.site]} if first else set()
    for path in index.project.build.compiling:
        folder = paths.parent(path)
        if folder in folders and not is_known(path) and holds_only_generated(index, folder):
            yield path


def holds_only_generated(index: Index, folder: str) -> bool:
    tree = index.tree
    if not is_known(folder) or folder in index.project.generators.project_folders:
        return False
    return not any(map(tree.is_checked_in, tree.walk(folder)))
