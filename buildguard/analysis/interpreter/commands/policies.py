"""The one policy that decides what a variable reads as: CMP0126."""

from __future__ import annotations

from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.interpreter.evaluator import POLICY_STACK, Evaluator, Handler

_INTRODUCED = (3, 21)


def cache_keeps_variable(ev: Evaluator) -> bool:
    """Whether set(CACHE) leaves a normal variable of the same name in force."""
    return _stack(ev)[-1] == "NEW"


def adopt_version(ev: Evaluator, versions: str) -> None:
    """Of a range `3.10...3.25`, the upper end counts."""
    highest = versions.rpartition("...")[2]
    _set(ev, "NEW" if version(highest) >= _INTRODUCED else "OLD")


def _stack(ev: Evaluator) -> list[str]:
    return (ev.variables.scope.find(POLICY_STACK) or "OLD").split(";")


def _store(ev: Evaluator, stack: list[str]) -> None:
    ev.variables.set(POLICY_STACK, ";".join(stack))


def _set(ev: Evaluator, setting: str) -> None:
    _store(ev, [*_stack(ev)[:-1], setting])


def _cmake_policy(ev: Evaluator, args: list[str]) -> None:
    stack = _stack(ev)
    if args[0] == "VERSION":
        adopt_version(ev, args[1])
    elif args[:2] == ["SET", "CMP0126"]:
        _set(ev, args[2])
    elif args[0] == "PUSH":
        _store(ev, [*stack, stack[-1]])
    elif args[0] == "POP" and len(stack) > 1:
        _store(ev, stack[:-1])


HANDLERS: dict[str, Handler] = {"cmake_policy": _cmake_policy}
