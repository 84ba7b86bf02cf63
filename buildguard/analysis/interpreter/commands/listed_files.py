"""Writes of files that no argument names: they are listed in an archive or a patch."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.effects import patches
from buildguard.analysis.effects.archives import member_names
from buildguard.analysis.interpreter.commands.events import record, written_text
from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.sites import Site
from buildguard.common import paths

_RECENT_EVENTS = 500
_WORK_PER_ARCHIVE = 2000


def record_listed_files(ev: Evaluator, events: list[Event]) -> None:
    """`events` are those that one command's arguments gave."""
    for event in events:
        if event.effect.extracts:
            record(ev, list(_extracted(ev, event, events)), event.site)
        elif event.action is Action.RUN and patches.applies_patch(event.effect):
            _record_repeated_patch(ev, event)


def _checked_in_inputs(ev: Evaluator, events: list[Event]) -> list[str]:
    read = [event.path for event in events if event.action is Action.READ]
    own = [path for path in read if paths.is_within(path, ev.tree.root)]
    return [path for path in own if not ev.model.is_written(path)]


def _extracted(ev: Evaluator, extraction: Event, events: list[Event]) -> Iterator[Effect]:
    folder = extraction.path
    for archive in _checked_in_inputs(ev, events):
        if ev.exhausted():
            return
        ev.work += _WORK_PER_ARCHIVE
        for name in member_names(ev.tree.content(archive)):
            is_inside = paths.is_within(resolve(folder, name), folder)
            if is_inside and paths.suffix(name) in paths.CODE_SUFFIXES:
                yield Effect(Action.WRITE, name, folder, tool=extraction.effect.tool)


def _record_repeated_patch(ev: Evaluator, patch: Event) -> None:
    """A patch applies only once, unless something restores the file first. Both then edit it."""
    restorers = {run: _restored_by(ev, run) for run in _runs_before(ev, patch)}
    for path in _patched_by(ev, patch):
        may_exist = ev.tree.is_file(path) or paths.is_within(path, BUILD)
        covering = [run for run, places in restorers.items() if _lies_in(path, places)]
        if may_exist and covering:
            for run in (covering[-1], patch):
                edit = Effect(Action.EDIT, path, run.effect.base, tool=run.effect.tool)
                record(ev, [edit], run.site)


def _lies_in(path: str, places: list[str]) -> bool:
    return any(paths.is_within(path, place) for place in places)


def _runs_before(ev: Evaluator, run: Event) -> Iterator[Event]:
    """The programs that surely run each time that this one does."""
    for event in ev.model.events[-_RECENT_EVENTS:]:
        if event is run:
            return
        is_run = event.action is Action.RUN and event.job is run.job
        if is_run and run.site.implies(event.site) and not _follows_a_probe(ev, event.site):
            yield event


def _follows_a_probe(ev: Evaluator, site: Site) -> bool:
    """A program's answer, as that of `git apply --check`, may tell that the patch is in place."""
    operands = [text for guard in site.guards for test in guard.tests for text in test.operands]
    return any(hole.kind in ("process", "file") for hole in ev.holes.origins(*operands))


def _restored_by(ev: Evaluator, run: Event) -> list[str]:
    if patches.takes_patch_back(run.effect):
        return _patched_by(ev, run)
    return patches.restored_by_git(run.effect)


def _patched_by(ev: Evaluator, run: Event) -> list[str]:
    inputs = [event.path for event in ev.model.by_site[run.site] if event.action is Action.READ]
    texts = [_text_of(ev, path, run.site) for path in inputs]
    return [path for text in texts for path in patches.patched_files(run.effect, text)]


def _text_of(ev: Evaluator, path: str, site: Site) -> str:
    if ev.model.is_written(path):
        return written_text(ev, path, site)
    return ev.tree.text(path) if paths.is_within(path, ev.tree.root) else ""
