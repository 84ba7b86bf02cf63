"""Commands that read files, write them or run programs at configure time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from buildguard.analysis.effects.table import KEEP_TIMESTAMPS, READ_MODES, Context, effects_of
from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.interpreter.commands import filenames, globs
from buildguard.analysis.interpreter.commands.flow import run_file
from buildguard.analysis.interpreter.commands.strings import clock
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.templates import configure
from buildguard.analysis.model.actions import WRITES, Action, Effect, resolve
from buildguard.analysis.model.expansion import (
    plan_of,
    referenced_names,
    without_generator_expressions,
)
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.sites import Directory, Site
from buildguard.analysis.model.values import HOLE, Hole, marks
from buildguard.common import limits, paths
from buildguard.syntax.keywords import EXECUTE_PROCESS, Keywords
from buildguard.syntax.reader import Argument

_RESULTS = (
    "OUTPUT_VARIABLE",
    "ERROR_VARIABLE",
    "RESULT_VARIABLE",
    "RESULTS_VARIABLE",
    "RETURN_VALUE",
)
_SUBMODULE_PATH = re.compile(r'path[ \t]*=[ \t]*"?([^\r\n"#;]*[^ \t\r\n"#;])')


def spellings(ev: Evaluator, spread: bool) -> list[Argument | None]:
    """For each item of the current command, the argument that gives it, unless that gives others too."""
    found: list[Argument | None] = []
    if ev.command.name == "cmake_language":
        return found
    for argument, plan in zip(ev.command.arguments, plan_of(ev.command), strict=True):
        items = ev.items(plan)
        count = len(ev.holes.spread(items)) if spread else len(items)
        found += [argument if count == 1 else None] * count
    return found


def record(
    ev: Evaluator, effects: list[Effect], site: Site, arguments: Sequence[Argument | None] = ()
) -> list[Event]:
    model, events = ev.model, []
    model.ran.add(site.command)
    for effect in effects:
        argument = (
            arguments[effect.index]
            if effect.index is not None and effect.index < len(arguments)
            else None
        )
        whole = (v for v in ev.holes.variants(effect.source) if v and not v.endswith("/"))
        sources = [resolve(ev.frame.directory.source, v) for v in whole]
        if effect.action is Action.RENAME and not sources:
            continue
        ev.work += 2 + (len(effect.content) >> 9)
        destinations = ev.holes.variants(without_generator_expressions(effect.written))
        # Where one choice decides both names, each destination has its own source.
        is_paired = len(sources) == len(destinations) > 1 and HOLE.findall(
            effect.source
        ) == HOLE.findall(effect.written)
        for position, written in enumerate(destinations):
            source = sources[position] if is_paired else "".join(sources[:1])
            # A last part that may be empty would make this an effect on the whole folder.
            emptied = written.endswith("/") and not effect.written.endswith("/")
            if (emptied or not written) and effect.action is not Action.RUN:
                continue
            path = written and resolve(effect.base, written)
            path = ev.holes.variants(path)[0]
            if site.command.name == "configure_file" and sources and _is_folder(ev, path):
                path = f"{path}/{paths.name(source)}"
            event = Event(
                effect, effect.action, path, site, ev.job, source, effect.content, argument
            )
            if effect.action is Action.RENAME and _keeps_time(model, event.source, path, site):
                event.action = Action.MIRROR
            model.add(event)
            events.append(event)
    for event in events:
        if event.action is Action.RUN_CMAKE:
            _run_script(ev, event)
    return events


def _keeps_time(model: Model, source: str, path: str, site: Site) -> bool:
    """Whether a file that is renamed was itself copied with its timestamp, from somewhere else."""
    # Where its name is not known, a copy into its folder just before is taken to have made it.
    beside = (
        event for event in model.events[-40:] if paths.parent(event.path) == paths.parent(source)
    )
    made = model.last_writes(source, 1) + [
        event for event in beside if event.site.frame is site.frame
    ]
    return any(event.action is Action.MIRROR and event.source != path for event in made)


def _is_folder(ev: Evaluator, path: str) -> bool:
    return (
        path in ev.model.made_folders
        or path in (BUILD, ev.frame.directory.binary)
        or ev.tree.is_folder(path)
    )


def _run_script(ev: Evaluator, event: Event) -> None:
    """A child `cmake -P` starts with no variables but its -D options."""
    argv, working = event.effect.argv, event.effect.base
    values = {
        "CMAKE_COMMAND": "cmake",
        "CMAKE_SCRIPT_MODE_FILE": event.path,
        "CMAKE_ARGC": str(len(argv) + 1),
    }
    values |= {
        f"CMAKE_{part}_DIR": working
        for part in ("SOURCE", "BINARY", "CURRENT_SOURCE", "CURRENT_BINARY")
    }
    values |= {f"CMAKE_ARGV{index}": arg for index, arg in enumerate(argv, 1)}
    for before, arg in zip(("", *argv), argv, strict=False):
        if (arg.startswith("-D") or before == "-D") and "=" in arg:
            name, _, value = arg.removeprefix("-D").partition("=")
            values[name.partition(":")[0]] = value.strip('"')
    variables = ev.variables
    saved = (
        variables.cache,
        ev.functions,
        ev.working,
        len(ev.model.cache_writes),
        set(ev.model.configure_depends),
    )
    table = variables.new_table()
    table.values.update(values)
    variables.cache, ev.functions, ev.working = variables.new_table(), {}, working
    with ev.scope(table):
        followed = run_file(
            ev, event.path, "script", Directory(working, working, ev.frame.directory)
        )
    variables.cache, ev.functions, ev.working, count, ev.model.configure_depends = saved
    del ev.model.cache_writes[count:]
    if not followed:
        event.action = Action.RUN


def _apply(ev: Evaluator, name: str, args: list[str], spread: bool = False) -> list[Event]:
    directory = ev.frame.directory
    context = Context(directory.source, directory.binary, ev.working, ev.tools)
    effects = effects_of(name, args, context)
    return record(
        ev, effects, ev.site(), spellings(ev, spread) if effects and name == ev.command.name else ()
    )


def _content_of(ev: Evaluator, path: str, site: Site) -> str:
    """What reading a file gives: unknown, but with the history of whatever the project wrote there."""
    return ev.holes.add(
        Hole("file", path, inputs=("".join(marks(_text_at(ev, path, site))),), site=site)
    )


def _text_at(ev: Evaluator, path: str, site: Site) -> str:
    """What the project has put in a file, since the last write that is sure to have started it afresh."""
    parts, size = [], 0
    for event in ev.model.last_writes(path, 400):
        if size < limits.VALUE_LENGTH:
            parts.append(event.content)
            size += len(event.content)
            if event.action not in (Action.APPEND, Action.TOUCH) and site.implies(event.site):
                break
    ev.work += (len(parts) >> 3) + (size >> 10)
    return "".join(reversed(parts))


def _fill(ev: Evaluator, event: Event, args: list[str]) -> None:
    if ev.model.is_written(event.source):
        event.content = _text_at(ev, event.source, event.site)
    elif event.source and "COPYONLY" not in args:
        event.content = ev.tree.text(event.source)
    ev.work += len(event.content) >> 9
    if "COPYONLY" not in args and args[0] != "GENERATE":
        event.content, event.bindings = configure(event.content, ev.variables, "@ONLY" in args)
        event.expands_references = "@ONLY" not in args
    if not ev.job:
        ev.model.configure_depends.add(event.source)


def _configure_file(ev: Evaluator, args: list[str]) -> None:
    for event in _apply(ev, "configure_file", args):
        _fill(ev, event, args)


def _write(ev: Evaluator, args: list[str]) -> None:
    events = _apply(ev, ev.command.name if ev.command.name == "write_file" else "file", args)
    values = [
        ev.lookup(name) for a in ev.command.arguments[1:] for name in referenced_names(a.text)
    ]
    for event in events:
        made = (ev.replaced.get(value, ()) for value in values if value and value in event.content)
        event.replacements = tuple(site for sites in made for site in sites)
        if not event.replacements and paths.suffix(event.path) in paths.CODE_SUFFIXES:
            origins = list(islice(ev.holes.origins(event.content), 200))
            if any(hole.kind == "file" for hole in origins):
                event.replacements = tuple(
                    hole.site for hole in origins if hole.kind == "derived" and hole.site
                )[:5]


def _file(ev: Evaluator, args: list[str]) -> None:
    mode, variables = args[0], ev.variables
    if mode in ("WRITE", "APPEND"):
        _write(ev, args)
    elif mode in ("GLOB", "GLOB_RECURSE"):
        globs.glob(ev, args)
    elif mode == "RELATIVE_PATH":
        variables.set(args[1], filenames.relative(ev, args[3], args[2]))
    elif mode == "REAL_PATH":
        variables.set(args[2], filenames.absolute(ev, args[1], args, "BASE_DIRECTORY"))
    elif mode in ("TO_CMAKE_PATH", "TO_NATIVE_PATH"):
        variables.set(args[2], args[1])
    elif mode in READ_MODES:
        reads = [_content_of(ev, event.path, event.site) for event in _apply(ev, "file", args)]
        variables.set(args[2], ev.holes.choice(reads or [""]))
    else:
        spread = mode in ("COPY", "INSTALL", "REMOVE", "REMOVE_RECURSE", "TOUCH", "MAKE_DIRECTORY")
        if mode in (
            "COPY",
            "INSTALL",
        ):  # each copy is named after its source, so a choice of sources is them all
            at = args.index("DESTINATION")
            args = [
                v for source in ev.holes.spread(args[:at]) for v in ev.holes.variants(source)
            ] + args[at:]
        for event in _apply(ev, "file", ev.holes.spread(args) if spread else args, spread):
            if mode in ("GENERATE", "CONFIGURE"):
                _fill(ev, event, args)
            elif event.source:
                event.content = _text_at(ev, event.source, event.site)
        for keyword, name in pairwise(args):
            if keyword in ("RESULT", "STATUS", "LOG"):
                variables.set(name, ev.holes.derived())


def _is_other_repository(ev: Evaluator, line: list[str], working: str) -> bool:
    """A submodule or a fetched dependency, whose commit does not change with the project's."""
    folder = resolve(working, line[line.index("-C") + 1]) if "-C" in line[:-1] else working
    listed = _SUBMODULE_PATH.findall(ev.tree.text(f"{ev.model.root}/.gitmodules"))
    others = (f"{BUILD}/_deps", *(f"{ev.model.root}/{path}" for path in listed))
    # A submodule that asks about itself is the project, as far as its own code knows.
    return any(
        paths.is_within(folder, o) and not paths.is_within(ev.command.source.path, o)
        for o in others
    )


def _printed(
    ev: Evaluator, lines: list[list[str]], events: list[Event], site: Site, working: str
) -> str:
    for line in lines:
        kind, words = ev.tools.yields(line)
        if not kind and len(lines) == 1 and hints_of(ev.model, events).prints_commit:
            kind = "commit"
        if kind == "commit" and _is_other_repository(ev, line, working):
            continue
        if kind == "clock":
            return clock(ev, "".join(word[1:] for word in words if word.startswith("+")), site)
        if kind in ("commit", "random"):
            return ev.holes.add(Hole("commit" if kind == "commit" else "random", site=site))
    named = (e for e in events if e.action in (Action.READ, Action.MENTION, Action.RUN) and e.path)
    inputs = [_content_of(ev, event.path, site) for event in named]
    return ev.holes.add(
        Hole("process", inputs=(*inputs, *(word for line in lines for word in line)), site=site)
    )


def _execute_process(ev: Evaluator, args: list[str]) -> None:
    name = "exec_program" if ev.command.name == "exec_program" else "execute_process"
    args = ev.holes.spread(args)
    ev.work += limits.WORK_PER_STEP
    site = ev.site()
    events = _apply(ev, name, args, spread=True)
    keywords = Keywords(args, EXECUTE_PROCESS | {"ARGS", "RETURN_VALUE"})
    lines = [section.values for section in keywords.each("COMMAND") if section.values]
    if name == "exec_program":
        lines = [["sh", "-c", " ".join([args[0], *keywords.all("ARGS")])]]
    wanted = "OUTPUT_VARIABLE" in keywords or any(event.action in WRITES for event in events)
    working = resolve(ev.working, ev.holes.variants(keywords.one("WORKING_DIRECTORY", "."))[0])
    printed = _printed(ev, lines if wanted else [], events, site, working)
    for event in events:
        if event.effect.tool in ("OUTPUT_FILE", "redirect"):
            event.content = printed
        elif event.source:
            event.content = _text_at(ev, event.source, event.site)
    for section in keywords.each(*_RESULTS):
        telling = section.keyword == "OUTPUT_VARIABLE" or ev.holes[printed].kind == "process"
        for variable in section.values[:1]:
            result = ev.holes.derived(printed) if telling else ev.holes.derived()
            ev.variables.set(variable, printed if section.keyword == "OUTPUT_VARIABLE" else result)


def _install(ev: Evaluator, args: list[str]) -> None:
    if args[0] == "DIRECTORY":
        base = ev.frame.directory.source
        folders = args[1 : args.index("DESTINATION")] if "DESTINATION" in args else args[1:2]
        record(
            ev,
            [Effect(Action.LIST, folder, base, content="**", folder=True) for folder in folders],
            ev.site(),
        )


def _keep_timestamps(ev: Evaluator, args: list[str]) -> None:
    _apply(ev, KEEP_TIMESTAMPS, args)


HANDLERS: dict[str, Handler] = {
    "file": _file,
    "write_file": _write,
    "configure_file": _configure_file,
    "execute_process": _execute_process,
    "exec_program": _execute_process,
    "aux_source_directory": globs.aux_source_directory,
    "install": _install,
    KEEP_TIMESTAMPS: _keep_timestamps,
    "keep_timestamps_end": lambda ev, args: None,
}
