"""Commands that set variables and cache entries."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.policy_scopes import Policy
from buildguard.analysis.interpreter.variables import ABSENT, UNSET, cached_in
from buildguard.analysis.model.project_model import CacheWrite, Flags
from buildguard.analysis.model.values import Hole

FLAG_VARIABLE = re.compile(r"CMAKE_\w+_FLAGS(_(?!INIT)\w+)?|CUDA_NVCC_FLAGS\w*")
_LONG_VALUE = 4000


def assign(ev: Evaluator, name: str, value: str) -> None:
    if "_FLAGS" in name:  # spares most assignments a call
        _note_flags(ev, name, value)
    ev.variables.set(name, value)


def value_to_extend(ev: Evaluator, name: str) -> str:
    """Apart from flags and cache entries, a variable that nothing set starts empty."""
    value = ev.variables.find(name)
    if value is not None:
        return value
    if FLAG_VARIABLE.fullmatch(name) or name in cached_in(ev.command.source):
        return ev.holes.unset(name)
    return ""


def _note_flags(ev: Evaluator, name: str, value: str, cached: bool = False) -> None:
    if not FLAG_VARIABLE.fullmatch(name) or name.startswith("CMAKE_REQUIRED") or ev.job:
        return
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
    ev.flag_variables.add(name)


def store_in_cache(
    ev: Evaluator, name: str, value: str, forced: bool = False, internal: bool = False
) -> None:
    variables = ev.variables
    if not forced and _is_surely_cached(ev, name):
        return
    site = ev.site()
    if variables.scope.find(name) is ABSENT:
        variables.set(name, UNSET)
    _note_cache_write(ev, CacheWrite(name, value, forced, site, internal))
    if forced:
        _note_flags(ev, name, value, cached=True)
        keeps_variable = Policy.CACHE_KEEPS_VARIABLE in ev.policies.new
        if variables.scope.find(name) is not None and not keeps_variable:
            variables.set(name, UNSET)
    else:
        value = ev.holes.add(Hole("cache", name, options=(value,), site=site))
    variables.put(variables.cache, name, value)


def _note_cache_write(ev: Evaluator, write: CacheWrite) -> None:
    """Where one command extends a long list item by item, only its latest value is kept."""
    last = ev.last_cache_writes.get(write.name)
    is_repeat = last and last.forced and write.forced and last.site.command is write.site.command
    if last and is_repeat and _LONG_VALUE < len(last.value) <= len(write.value):
        last.value = write.value
        last.site = write.site
        return
    ev.work += len(write.value) >> 9  # for the memory that it takes
    ev.model.cache_writes.append(write)
    ev.last_cache_writes[write.name] = write


def _is_surely_cached(ev: Evaluator, name: str) -> bool:
    value = ev.variables.cache.find(name)
    if value is None:
        return False
    hole = ev.holes.lone(value)
    if not hole:
        return True
    options = map(ev.holes.lone, hole.options)
    return not any(option and option.kind == "unset" for option in options)


def _set(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    values = args[1:]
    if not values:
        _unset(ev, args)
    elif name.startswith("CACHE{"):
        _set_braced_cache_entry(ev, name[len("CACHE{") : -1], values)
    elif values[-1] == "PARENT_SCOPE":
        value = ";".join(values[:-1]) if len(values) > 1 else ABSENT
        ev.variables.set_in_parent(name, value)
    elif "CACHE" in values[-4:-1]:
        _set_cache_entry(ev, name, values)
    else:
        assign(ev, name, ";".join(values))


def _set_cache_entry(ev: Evaluator, name: str, args: list[str]) -> None:
    last_keyword = len(args) - 1 - args[::-1].index("CACHE")
    value = ";".join(args[:last_keyword])
    internal = args[last_keyword + 1] == "INTERNAL"
    store_in_cache(ev, name, value, forced=internal or args[-1] == "FORCE", internal=internal)


def _set_braced_cache_entry(ev: Evaluator, name: str, args: list[str]) -> None:
    options = args[: args.index("VALUE")]
    value = ";".join(args[len(options) + 1 :])
    internal = "INTERNAL" in options
    store_in_cache(ev, name, value, forced=internal or "FORCE" in options, internal=internal)


def _unset(ev: Evaluator, args: list[str]) -> None:
    name, *options = args
    variables = ev.variables
    if options == ["CACHE"] or name.startswith("CACHE{"):
        name = name.removeprefix("CACHE{").removesuffix("}")
        ev.model.cache_writes.append(CacheWrite(name, "", forced=True, site=ev.site()))
        variables.put(variables.cache, name, UNSET)
        ev.holes.forget(name)
    elif options == ["PARENT_SCOPE"]:
        variables.set_in_parent(name, UNSET)
    else:
        variables.set(name, ABSENT if variables.cache.find(name) is None else UNSET)


def _option(ev: Evaluator, args: list[str]) -> None:
    default = args[2] if len(args) > 2 else "OFF"
    store_in_cache(ev, args[0], default)


HANDLERS: dict[str, Handler] = {"set": _set, "unset": _unset, "option": _option}
