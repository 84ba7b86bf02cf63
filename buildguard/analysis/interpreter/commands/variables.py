"""Commands that set variables and cache entries."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.variables import ABSENT, UNSET, cached_in
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.project_model import CacheWrite, Event, Flags
from buildguard.analysis.model.values import Hole, split_list
from buildguard.syntax.keywords import Keywords
from buildguard.syntax.words import unix_words, windows_words

FLAG_VARIABLE = re.compile(r"CMAKE_\w+_FLAGS(_(?!INIT)\w+)?|CUDA_NVCC_FLAGS\w*")


def assign(ev: Evaluator, name: str, value: str) -> None:
    _note_flags(ev, name, value)
    ev.variables.set(name, value)


def current(ev: Evaluator, name: str) -> str:
    """The value to append to. Apart from flags and cache entries, a variable that nothing set starts empty."""
    value = ev.variables.find(name)
    if value is None:
        return (
            ev.holes.unset(name)
            if FLAG_VARIABLE.fullmatch(name) or name in cached_in(ev.command.source)
            else ""
        )
    return value


def _note_flags(ev: Evaluator, name: str, value: str, cached: bool = False) -> None:
    if (
        "_FLAGS" in name
        and FLAG_VARIABLE.fullmatch(name)
        and not name.startswith("CMAKE_REQUIRED")
        and not ev.job
    ):
        added = value.replace(ev.variables.get(name), "", 1)
        flags = Flags(
            added,
            ev.site(),
            variable=name,
            deduplicated=False,
            for_linker="LINKER" in name,
            cached=cached,
        )
        ev.model.flags.append(flags)


def store_in_cache(
    ev: Evaluator, name: str, value: str, forced: bool = False, internal: bool = False
) -> None:
    variables = ev.variables
    if (
        not forced
        and (known := variables.cache.find(name)) is not None
        and not _may_be_unset(ev, known)
    ):
        return
    site = ev.site()
    ev.work += len(value) >> 8  # the model keeps every value
    if variables.scope.find(name) is ABSENT:
        variables.set(name, UNSET)
    ev.model.cache_writes.append(CacheWrite(name, value, forced, site, internal))
    if forced:
        _note_flags(ev, name, value, cached=True)
        if variables.scope.find(name) is not None:
            variables.set(name, UNSET)
    else:
        value = ev.holes.add(Hole("cache", name, options=(value,), site=site))
    variables.put(variables.cache, name, value)


def _may_be_unset(ev: Evaluator, value: str) -> bool:
    hole = ev.holes.lone(value)
    return bool(
        hole and any((inner := ev.holes.lone(o)) and inner.kind == "unset" for o in hole.options)
    )


def _set(ev: Evaluator, args: list[str]) -> None:
    name, values = args[0], args[1:]
    if values[-1:] == ["PARENT_SCOPE"]:
        ev.variables.set_in_parent(name, ";".join(values[:-1]) if len(values) > 1 else ABSENT)
    elif "CACHE" in values[-4:-1]:
        at = len(values) - 1 - values[::-1].index("CACHE")
        internal = values[at + 1] == "INTERNAL"
        store_in_cache(ev, name, ";".join(values[:at]), internal or values[-1] == "FORCE", internal)
    elif values:
        assign(ev, name, ";".join(values))
    else:
        _unset(ev, args)


def _unset(ev: Evaluator, args: list[str]) -> None:
    name, variables = args[0], ev.variables
    if args[1:] == ["CACHE"]:
        ev.model.cache_writes.append(CacheWrite(name, "", True, ev.site()))
        variables.put(variables.cache, name, UNSET)
        ev.holes.forget(name)
    elif args[1:] == ["PARENT_SCOPE"]:
        variables.set_in_parent(name, UNSET)
    else:
        variables.set(name, ABSENT if variables.cache.find(name) is None else UNSET)


def _option(ev: Evaluator, args: list[str]) -> None:
    store_in_cache(ev, args[0], args[2] if len(args) > 2 else "OFF")


def _find(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    if ev.variables.cache.find(name) is None:
        site = ev.site()
        program = (
            tuple(arg for arg in args[1:] if arg != "NAMES")[:1]
            if ev.command.name == "find_program"
            else ()
        )
        ev.model.cache_writes.append(CacheWrite(name, ev.holes.derived(), False, site, probed=True))
        ev.variables.put(
            ev.variables.cache, name, ev.holes.add(Hole("cache", name, options=program, site=site))
        )
    if (old := ev.variables.scope.find(name)) is not None:
        ev.variables.set(name, UNSET if old is ABSENT else ev.holes.derived())


def _probe_result(ev: Evaluator, name: str) -> None:
    site = ev.site()
    ev.model.cache_writes.append(CacheWrite(name, ev.holes.derived(), False, site, probed=True))
    if ev.variables.scope.find(name) is not None:
        ev.variables.set(name, UNSET)
    ev.variables.put(ev.variables.cache, name, ev.holes.add(Hole("cache", name, site=site)))


def check(ev: Evaluator, args: list[str]) -> None:
    """check_include_file() and its kin take their result variable last, before any keywords."""
    for arg in args[1:][::-1]:
        if re.fullmatch(r"\w+", arg) and arg not in (
            "LANGUAGE",
            "C",
            "CXX",
            "BUILTIN_TYPES_ONLY",
            "FAIL_REGEX",
        ):
            _probe_result(ev, arg)
            return


def _try_compile(ev: Evaluator, args: list[str]) -> None:
    for name in args[: 2 if ev.command.name == "try_run" else 1]:
        _probe_result(ev, name)
    for index, arg in enumerate(args):
        if arg.endswith("OUTPUT_VARIABLE"):
            ev.variables.set(args[index + 1], ev.holes.derived())
        elif ev.model.is_touched(path := resolve(ev.frame.directory.source, arg)):
            ev.model.add(Event(Effect(Action.READ, path, ""), Action.READ, path, ev.site(), ev.job))


def _cmake_parse_arguments(ev: Evaluator, args: list[str]) -> None:
    variables = ev.variables
    if args[0] == "PARSE_ARGV":
        values, args = split_list(variables.get("ARGV"))[int(args[1]) :], args[2:]
    else:
        values = [item for arg in args[4:] for item in split_list(arg)]
    prefix = args[0]
    options, singles, multiples = (split_list(text) for text in args[1:4])
    keywords = frozenset(options + singles + multiples)
    if not keywords.isdisjoint(set(spread := ev.holes.spread(values)) - set(values)):
        values = spread
    found: dict[str, list[str]] = {}
    unparsed: list[str] = []
    for keyword, _, given in Keywords(values, keywords).sections:
        taken = len(given) if keyword in multiples else 1 if keyword in singles else 0
        found[keyword] = (found.get(keyword, []) if keyword in multiples else []) + given[:taken]
        unparsed += given[taken:]
    # An unknown item among the unparsed ones may hold any keyword.
    vague = any((hole := ev.holes.lone(item)) and not hole.options for item in unparsed)
    for keyword in keywords:
        name = f"{prefix}_{keyword}"
        if vague and keyword not in found:
            variables.set(name, UNSET)
        elif keyword in options:
            variables.set(name, "TRUE" if keyword in found else "FALSE")
        else:
            variables.set(name, ";".join(found.get(keyword, ())) or ABSENT)
    variables.set(f"{prefix}_UNPARSED_ARGUMENTS", ";".join(unparsed) or ABSENT)


def _separate_arguments(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    if len(args) == 1:
        ev.variables.set(name, ev.variables.get(name).replace(" ", ";"))
        return
    split = windows_words if args[1] == "WINDOWS_COMMAND" else unix_words
    words = split(args[-1]) if len(args) > 2 else []
    ev.variables.set(name, ";".join(word.replace(";", "\\;") for word in words))


HANDLERS: dict[str, Handler] = {
    "set": _set,
    "unset": _unset,
    "option": _option,
    "cmake_dependent_option": lambda ev, args: _probe_result(ev, args[0]),
    "cmake_parse_arguments": _cmake_parse_arguments,
    "separate_arguments": _separate_arguments,
    "try_compile": _try_compile,
    "try_run": _try_compile,
    **dict.fromkeys(("find_program", "find_path", "find_file", "find_library"), _find),
}
