"""cmake_language(): calls by name, evaluated code, and calls for the end of a directory."""

from __future__ import annotations

from dataclasses import replace

from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.evaluator import Deferred, Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import Plan, plan_of
from buildguard.analysis.model.sites import Directory
from buildguard.syntax.blocks import parse
from buildguard.syntax.reader import Command
from buildguard.syntax.source import ParseError, Source

# A call that puts itself off until it is the last would never end here.
_MOST_TIMES_DEFERRED = 3


def _cmake_language(ev: Evaluator, args: list[str]) -> Exit | None:
    while args[0] == "CALL" and args[1].lower() == "cmake_language":
        args = args[2:]
    mode = args[0]
    if mode == "CALL":
        return ev.execute(ev.command, args[1].lower(), args[2:])
    if mode == "EVAL":
        _evaluate_code(ev, " ".join(args[2:]))
    elif mode == "DEFER":
        _defer(ev, args[1:])
    elif mode.startswith("GET_"):
        ev.variables.set(args[-1], ev.holes.derived())
    return None


def _evaluate_code(ev: Evaluator, code: str) -> None:
    call = ev.command
    ev.work += len(code) >> 5
    if ev.exhausted():
        return
    source = Source(call.source.path, code)
    try:
        body = parse(source).body
    except ParseError:
        return
    ev.eval_calls[source] = call
    ev.run("arm", body, call)


def _defer(ev: Evaluator, args: list[str]) -> None:
    options: dict[str, str] = {}
    while args[0] in ("DIRECTORY", "ID", "ID_VAR"):
        options[args[0]] = args[1]
        args = args[2:]
    directory = _deferred_to(ev.frame.directory, options.get("DIRECTORY", "."))
    calls = ev.deferred.setdefault(directory, [])
    mode, *rest = args
    if mode == "CALL":
        name, *call_args = rest
        plans = _plans_after_call(ev.command) or fixed_plans(call_args)
        calls.append(Deferred(ev.command, ev.frame, name.lower(), plans, _identify(ev, options)))
    elif mode == "CANCEL_CALL":
        if not ev.forks:  # or else they run in some configuration
            calls[:] = [call for call in calls if call.identifier not in rest]
    else:
        ev.variables.set(rest[-1], ev.holes.derived())


def _identify(ev: Evaluator, options: dict[str, str]) -> str:
    identifier = options.get("ID", "")
    if variable := options.get("ID_VAR"):
        identifier = identifier or ev.holes.derived()
        ev.variables.set(variable, identifier)
    return identifier


def _plans_after_call(command: Command) -> list[Plan]:
    """Of the arguments for the called command. Empty where an outer call has expanded them."""
    words = [argument.text for argument in command.arguments]
    if words[0] != "DEFER" or words.count("DEFER") > 1 or "CALL" not in words:
        return []
    return plan_of(command)[words.index("CALL") + 2 :]


def fixed_plans(args: list[str]) -> list[Plan]:
    return [Plan(splits=False, fixed=args)]


def _deferred_to(current: Directory, written: str) -> Directory:
    folder = resolve(current.source, written)
    named = (each for each in current.lineage() if folder in (each.source, each.binary))
    return next(named, current)


def run_deferred_calls(ev: Evaluator, directory: Directory) -> None:
    """Each may defer further calls, or cancel later ones."""
    outer = ev.frame
    calls = ev.deferred.get(directory, [])
    for _ in range(_MOST_TIMES_DEFERRED):
        for call in list(calls):
            if not calls or calls[0] is not call:
                continue
            del calls[0]
            ev.frame = replace(call.frame, directory=directory)
            args = [item for plan in call.plans for item in ev.items(plan)]
            ev.execute(call.command, call.name, args)
    ev.deferred.pop(directory, None)
    ev.frame = outer


HANDLERS: dict[str, Handler] = {"cmake_language": _cmake_language}
