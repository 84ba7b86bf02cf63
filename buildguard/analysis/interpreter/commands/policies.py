"""The policies that decide what a variable reads as."""

from __future__ import annotations

from enum import StrEnum

from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.interpreter.evaluator import POLICY_STACK, Evaluator, Handler


class Policy(StrEnum):
    CACHE_KEEPS_VARIABLE = "CMP0126"
    EMPTY_VALUE_IS_DEFINED = "CMP0174"
    ANCHOR_MATCHES_ONCE = "CMP0186"


_INTRODUCED = {
    Policy.CACHE_KEEPS_VARIABLE: (3, 21),
    Policy.EMPTY_VALUE_IS_DEFINED: (3, 31),
    Policy.ANCHOR_MATCHES_ONCE: (4, 1),
}


def is_new(ev: Evaluator, policy: Policy) -> bool:
    return policy in _stack(ev)[-1]


def cache_keeps_variable(ev: Evaluator) -> bool:
    """Whether set(CACHE) leaves a normal variable of the same name in force."""
    return is_new(ev, Policy.CACHE_KEEPS_VARIABLE)


def adopt_version(ev: Evaluator, versions: str) -> None:
    """Of a range `3.10...3.25`, the upper end counts."""
    highest = version(versions.rpartition("...")[2])
    _set_new(ev, [policy for policy in Policy if _starts_new(ev, policy, highest)])


def _starts_new(ev: Evaluator, policy: Policy, highest: tuple[int, ...]) -> bool:
    default = ev.variables.find(f"CMAKE_POLICY_DEFAULT_{policy}")
    return highest >= _INTRODUCED[policy] or default == "NEW"


def _stack(ev: Evaluator) -> list[str]:
    """Each level names the policies that are NEW.

    A policy that is set under a condition is nearly always set wherever CMake knows it."""
    stored = ev.variables.scope.find(POLICY_STACK) or ""
    return max(ev.holes.variants(stored), key=len).split("/")


def _store(ev: Evaluator, stack: list[str]) -> None:
    ev.variables.set(POLICY_STACK, "/".join(stack))


def _set_new(ev: Evaluator, policies: list[Policy]) -> None:
    level = " ".join(["NEW:", *policies])  # never empty, which would read as not set
    _store(ev, [*_stack(ev)[:-1], level])


def _set_policy(ev: Evaluator, name: str, setting: str) -> None:
    others = [policy for policy in Policy if policy != name and is_new(ev, policy)]
    _set_new(ev, [*others, Policy(name)] if setting == "NEW" else others)


def _cmake_policy(ev: Evaluator, args: list[str]) -> None:
    mode = args[0]
    if mode == "VERSION":
        adopt_version(ev, args[1])
    elif mode == "SET" and args[1] in _INTRODUCED:
        _set_policy(ev, args[1], args[2])
    elif mode == "GET":
        ev.variables.set(args[2], ev.holes.derived())
    elif mode == "PUSH":
        stack = _stack(ev)
        _store(ev, [*stack, stack[-1]])
    elif mode == "POP" and len(stack := _stack(ev)) > 1:
        _store(ev, stack[:-1])


HANDLERS: dict[str, Handler] = {"cmake_policy": _cmake_policy}
