"""Entering a command's effects in the model as events, and recalling what they left in a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from buildguard.analysis.effects.table import Context, effects_of
from buildguard.analysis.interpreter.commands.includes import run_file
from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.interpreter.liveness import Liveness
from buildguard.analysis.interpreter.reach import Reaches
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.expansion import plan_of, without_generator_expressions
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.sites import Directory, Site
from buildguard.analysis.model.values import HOLE, Hole, marks
from buildguard.common import limits, paths
from buildguard.syntax.reader import Argument

_RECENT_EVENTS = 40
_MOST_WRITES_RECALLED = 400


def record_command(ev: Evaluator, name: str, args: list[str], spread: bool = False) -> list[Event]:
    """`spread` says that the arguments have been through `Holes.spread`."""
    directory = ev.frame.directory
    context = Context(directory.source, directory.binary, ev.working, ev.tools)
    effects = effects_of(name, args, context)
    site = ev.site()
    if name == ev.command.name and any(effect.index is not None for effect in effects):
        return record(ev, effects, site, argument_of_each_item(ev, spread))
    return record(ev, effects, site)


def argument_of_each_item(ev: Evaluator, spread: bool) -> list[Argument | None]:
    """For each item of the current command, the argument that gives it and no other, or None."""
    found: list[Argument | None] = []
    if ev.command.name == "cmake_language":
        return found
    for argument, plan in zip(ev.command.arguments, plan_of(ev.command), strict=True):
        items = ev.items(plan)
        if spread and plan.fixed is None:
            items = ev.holes.spread(items)
        if len(items) == 1:
            found.append(argument)
        else:
            found += [None] * len(items)
    return found


def record(
    ev: Evaluator, effects: list[Effect], site: Site, arguments: Sequence[Argument | None] = ()
) -> list[Event]:
    """Add an event for each path that an effect may have, then follow any `cmake -P`."""
    model = ev.model
    model.ran.add(site.command)
    events = []
    for effect in effects:
        argument = None
        if effect.index is not None and effect.index < len(arguments):
            argument = arguments[effect.index]
        for path, source in _paths_and_sources(ev, effect, site):
            action = effect.action
            if action is Action.RENAME and _keeps_time(model, source, path, site):
                action = Action.MIRROR
            event = Event(effect, action, path, site, ev.job, source, effect.content, argument)
            model.add(event)
            events.append(event)
    for event in events:
        if event.action is Action.RUN_CMAKE and not _run_script(ev, event):
            event.action = Action.RUN
    return events


def _paths_and_sources(ev: Evaluator, effect: Effect, site: Site) -> Iterator[tuple[str, str]]:
    sources = _sources_of(ev, effect) if effect.source else []
    if effect.action is Action.RENAME and not sources:
        return
    ev.work += 2 + (len(effect.content) >> 9)
    destinations = ev.holes.variants(without_generator_expressions(effect.written))
    # Where one choice decides both names, each destination has its own source.
    is_paired = len(sources) == len(destinations) > 1 and _has_one_choice(effect)
    source = sources[0] if sources else ""
    for position, written in enumerate(destinations):
        if _lacks_name(effect, written):
            continue
        if is_paired:
            source = sources[position]
        path = ev.holes.variants(resolve(effect.base, written))[0] if written else ""
        if site.command.name == "configure_file" and sources and _is_folder(ev, path):
            path = f"{path}/{paths.name(source)}"
        yield path, source


def _sources_of(ev: Evaluator, effect: Effect) -> list[str]:
    base = ev.frame.directory.source
    variants = ev.holes.variants(effect.source)
    return [resolve(base, text) for text in variants if text and not text.endswith("/")]


def _has_one_choice(effect: Effect) -> bool:
    return HOLE.findall(effect.source) == HOLE.findall(effect.written)


def _lacks_name(effect: Effect, variant: str) -> bool:
    """A last part that may be empty would make this an effect on the whole folder."""
    is_emptied = variant.endswith("/") and not effect.written.endswith("/")
    return (is_emptied or not variant) and effect.action is not Action.RUN


def _is_folder(ev: Evaluator, path: str) -> bool:
    return (
        path in ev.model.made_folders
        or path in (BUILD, ev.frame.directory.binary)
        or ev.tree.is_folder(path)
    )


def _keeps_time(model: Model, source: str, path: str, site: Site) -> bool:
    """Whether a file that is renamed was itself copied with its timestamp, from somewhere else."""
    # Where its name is not known, a copy into its folder just before is taken to have made it.
    folder = paths.parent(source)
    beside = [
        event
        for event in model.events[-_RECENT_EVENTS:]
        if event.site.frame is site.frame and paths.parent(event.path) == folder
    ]
    makers = model.last_writes(source, 1) + beside
    return any(event.action is Action.MIRROR and event.source != path for event in makers)


def _run_script(ev: Evaluator, event: Event) -> bool:
    """Evaluate a child `cmake -P`, and say whether that was possible. Only its files outlive it."""
    variables = ev.variables
    working = event.effect.base
    outer_cache = variables.cache
    outer_functions = ev.functions
    outer_reaches = ev.reaches
    outer_liveness = ev.liveness
    outer_working = ev.working
    outer_cache_writes = len(ev.model.cache_writes)
    outer_depends = ev.model.configure_depends

    table = variables.new_table()
    table.values.update(_script_variables(event))
    variables.cache = variables.new_table()
    ev.functions = {}
    ev.reaches = Reaches(ev.functions, ev.is_built_in)
    ev.liveness = Liveness(ev.reaches)
    ev.working = working
    ev.model.configure_depends = set()
    directory = Directory(working, working, ev.frame.directory)
    with ev.scope(table), ev.policy_scope():
        is_followed = run_file(ev, event.path, "script", directory)

    ev.work += ev.reaches.take_work()
    variables.cache = outer_cache
    ev.functions = outer_functions
    ev.reaches = outer_reaches
    ev.liveness = outer_liveness
    ev.working = outer_working
    del ev.model.cache_writes[outer_cache_writes:]
    ev.model.configure_depends = outer_depends
    return is_followed


def _script_variables(event: Event) -> dict[str, str]:
    """A child `cmake -P` starts with no variables but CMake's own and its -D options."""
    argv = event.effect.argv
    values = {
        "CMAKE_COMMAND": "cmake",
        "CMAKE_SCRIPT_MODE_FILE": event.path,
        "CMAKE_ARGC": str(len(argv) + 1),
    }
    for part in ("SOURCE", "BINARY", "CURRENT_SOURCE", "CURRENT_BINARY"):
        values[f"CMAKE_{part}_DIR"] = event.effect.base
    for index, arg in enumerate(argv, 1):
        values[f"CMAKE_ARGV{index}"] = arg
    for previous, arg in pairwise(("", *argv)):
        if (arg.startswith("-D") or previous == "-D") and "=" in arg:
            typed_name, _, value = arg.removeprefix("-D").partition("=")
            name = typed_name.partition(":")[0]
            values[name] = value.strip('"')
    return values


def written_text(ev: Evaluator, path: str, site: Site) -> str:
    """What the project has put in a file, since the last write that surely started it afresh."""
    parts = []
    size = 0
    for event in ev.model.last_writes(path, _MOST_WRITES_RECALLED):
        parts.append(event.content)
        size += len(event.content)
        if size >= limits.VALUE_LENGTH:
            break
        if event.action not in (Action.APPEND, Action.TOUCH) and site.implies(event.site):
            break
    ev.work += (len(parts) >> 3) + (size >> 10)
    return "".join(reversed(parts))


def read_value(ev: Evaluator, path: str, site: Site) -> str:
    """What reading a file gives: unknown, but with the history of what the project wrote there."""
    history = "".join(marks(written_text(ev, path, site)))
    return ev.holes.add(Hole("file", path, inputs=(history,), site=site))
