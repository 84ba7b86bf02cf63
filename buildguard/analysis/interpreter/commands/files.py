"""Commands that read and write files at configure time."""

from __future__ import annotations

from itertools import islice, pairwise

from buildguard.analysis.effects.table import KEEP_TIMESTAMPS, READ_MODES
from buildguard.analysis.interpreter.commands import filenames, globs
from buildguard.analysis.interpreter.commands.events import (
    read_value,
    record,
    record_command,
    written_text,
)
from buildguard.analysis.interpreter.commands.listed_files import record_listed_files
from buildguard.analysis.interpreter.commands.targets import note_installed
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.templates import configure
from buildguard.analysis.model.actions import Action, Effect
from buildguard.analysis.model.expansion import referenced_names
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Site
from buildguard.common import paths
from buildguard.syntax.keywords import words

_MODES_WITH_PATH_LIST = words("COPY INSTALL REMOVE REMOVE_RECURSE TOUCH MAKE_DIRECTORY")
_MOST_ORIGINS = 200
_MOST_EDITS = 5


def _file(ev: Evaluator, args: list[str]) -> None:
    mode = args[0]
    if mode in ("WRITE", "APPEND"):
        _write(ev, args)
    elif mode in ("GLOB", "GLOB_RECURSE"):
        globs.glob(ev, args)
    elif mode == "RELATIVE_PATH":
        output, folder, path = args[1:4]
        ev.variables.set(output, filenames.relative(ev, path, folder))
    elif mode == "REAL_PATH":
        path, output = args[1:3]
        ev.variables.set(output, filenames.absolute(ev, path, args, "BASE_DIRECTORY"))
    elif mode in ("TO_CMAKE_PATH", "TO_NATIVE_PATH"):
        path, output = args[1:3]
        ev.variables.set(output, filenames.with_forward_slashes(path))
    elif mode in READ_MODES:
        _read(ev, args)
    else:
        _change_files(ev, args)


def _read(ev: Evaluator, args: list[str]) -> None:
    events = record_command(ev, "file", args)
    values = [read_value(ev, event.path, event.site) for event in events]
    ev.variables.set(args[2], ev.holes.choice(values or [""]))


def _write(ev: Evaluator, args: list[str]) -> None:
    command = "write_file" if ev.built_in == "write_file" else "file"
    events = record_command(ev, command, args)
    referenced = [
        ev.lookup(name)
        for argument in ev.command.arguments[1:]
        for name in referenced_names(argument.text)
    ]
    for event in events:
        event.replacements = _replacements_in(ev, event.content, referenced)
        if not event.replacements and paths.suffix(event.path) in paths.CODE_SUFFIXES:
            event.replacements = _edits_of_read_text(ev, event.content)


def _replacements_in(ev: Evaluator, content: str, values: list[str]) -> tuple[Site, ...]:
    """The string(REPLACE) calls that made those of the values that went into the content."""
    sites: list[Site] = []
    for value in values:
        if value and value in content:
            sites += ev.replaced.get(value, ())
    return tuple(sites)


def _edits_of_read_text(ev: Evaluator, content: str) -> tuple[Site, ...]:
    origins = list(islice(ev.holes.origins(content), _MOST_ORIGINS))
    if not any(hole.kind == "file" for hole in origins):
        return ()
    edits = [hole.site for hole in origins if hole.kind == "derived" and hole.site]
    return tuple(edits[:_MOST_EDITS])


def _change_files(ev: Evaluator, args: list[str]) -> None:
    """The modes of file() that copy, generate, remove and the like."""
    mode = args[0]
    if mode in ("COPY", "INSTALL"):
        args = _with_every_source(ev, args)
    if mode in _MODES_WITH_PATH_LIST:
        events = record_command(ev, "file", ev.holes.spread(args), spread=True)
    else:
        events = record_command(ev, "file", args)
    for event in events:
        if mode in ("GENERATE", "CONFIGURE"):
            _fill_from_template(ev, event, args)
        elif event.source:
            event.content = written_text(ev, event.source, event.site)
    record_listed_files(ev, events)
    for keyword, output in pairwise(args):
        if keyword in ("RESULT", "STATUS", "LOG"):
            ev.variables.set(output, ev.holes.derived())


def _with_every_source(ev: Evaluator, args: list[str]) -> list[str]:
    """Each copy is named after its source, so a choice of sources is them all."""
    end = args.index("DESTINATION")
    sources = ev.holes.spread(args[:end])
    return [variant for source in sources for variant in ev.holes.variants(source)] + args[end:]


def _configure_file(ev: Evaluator, args: list[str]) -> None:
    for event in record_command(ev, "configure_file", args):
        _fill_from_template(ev, event, args)


def _fill_from_template(ev: Evaluator, event: Event, args: list[str]) -> None:
    is_plain_copy = "COPYONLY" in args
    if ev.model.is_written(event.source):
        event.content = written_text(ev, event.source, event.site)
    elif event.source and not is_plain_copy:
        event.content = ev.tree.text(event.source)
    ev.work += len(event.content) >> 9
    if not is_plain_copy and args[0] != "GENERATE":
        at_only = "@ONLY" in args
        event.content, event.bindings = configure(event.content, ev.variables, at_only)
        event.expands_references = not at_only
        ev.liveness.note_template(event.bindings)
    if not ev.job:
        ev.model.configure_depends.add(event.source)


def _install(ev: Evaluator, args: list[str]) -> None:
    if args[0] == "FILES":
        note_installed(ev, args[1:])
    if args[0] != "DIRECTORY":
        return
    base = ev.frame.directory.source
    end = args.index("DESTINATION") if "DESTINATION" in args else 2
    effects = [Effect(Action.LIST, name, base, content="**", folder=True) for name in args[1:end]]
    record(ev, effects, ev.site())


def _keep_timestamps(ev: Evaluator, args: list[str]) -> None:
    record_command(ev, KEEP_TIMESTAMPS, args)


HANDLERS: dict[str, Handler] = {
    "file": _file,
    "write_file": _write,
    "configure_file": _configure_file,
    "aux_source_directory": globs.aux_source_directory,
    "install": _install,
    KEEP_TIMESTAMPS: _keep_timestamps,
    "keep_timestamps_end": lambda ev, args: None,
}
