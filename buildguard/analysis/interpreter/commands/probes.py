"""Commands that search the machine or try the compiler, and cache an answer that we cannot know."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.commands.includes import note_read
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.variables import ABSENT, UNSET
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import CacheWrite
from buildguard.analysis.model.values import Hole
from buildguard.syntax.keywords import words

_CHECK_KEYWORDS = words("LANGUAGE C CXX BUILTIN_TYPES_ONLY FAIL_REGEX")


def _cache_answer(ev: Evaluator, name: str, likely: tuple[str, ...] = ()) -> None:
    site = ev.site()
    write = CacheWrite(name, ev.holes.derived(), forced=False, site=site, probed=True)
    ev.model.cache_writes.append(write)
    answer = ev.holes.add(Hole("cache", name, options=likely, site=site))
    ev.variables.put(ev.variables.cache, name, answer)


def _set_result(ev: Evaluator, name: str) -> None:
    if ev.variables.scope.find(name) is not None:
        ev.variables.set(name, UNSET)
    _cache_answer(ev, name)


def _find(ev: Evaluator, args: list[str]) -> None:
    output = args[0]
    if ev.variables.cache.find(output) is None:
        likely: tuple[str, ...] = ()
        if ev.built_in == "find_program":
            names = [arg for arg in args[1:] if arg != "NAMES"]
            likely = tuple(names[:1])
        _cache_answer(ev, output, likely)
    old = ev.variables.scope.find(output)
    if old is not None:
        ev.variables.set(output, UNSET if old is ABSENT else ev.holes.derived())


def check(ev: Evaluator, args: list[str]) -> None:
    """check_include_file() and its kin take their result variable last, before any keywords."""
    for arg in reversed(args[1:]):
        if re.fullmatch(r"\w+", arg) and arg not in _CHECK_KEYWORDS:
            _set_result(ev, arg)
            return


def _try_compile(ev: Evaluator, args: list[str]) -> None:
    results = args[:2] if ev.built_in == "try_run" else args[:1]
    for name in results:
        _set_result(ev, name)
    for index, arg in enumerate(args):
        if arg.endswith("OUTPUT_VARIABLE"):
            ev.variables.set(args[index + 1], ev.holes.derived())
        else:
            note_read(ev, resolve(ev.frame.directory.source, arg))


def _dependent_option(ev: Evaluator, args: list[str]) -> None:
    _set_result(ev, args[0])


HANDLERS: dict[str, Handler] = {
    "cmake_dependent_option": _dependent_option,
    "try_compile": _try_compile,
    "try_run": _try_compile,
    "find_program": _find,
    "find_path": _find,
    "find_file": _find,
    "find_library": _find,
}
