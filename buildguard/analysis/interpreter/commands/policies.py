"""cmake_policy(), and the policies that a version brings."""

from __future__ import annotations

from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.policy_scopes import INTRODUCED, Policy
from buildguard.analysis.interpreter.predicates import is_cmakes_version


def adopt_version(ev: Evaluator, versions: str) -> None:
    """Of a range `3.10...3.25`, the upper end counts. CMake is taken to be recent."""
    upper_end = versions.rpartition("...")[2]
    highest = max(INTRODUCED.values()) if is_cmakes_version(ev, upper_end) else version(upper_end)
    for policy in Policy:
        default = ev.variables.find(f"CMAKE_POLICY_DEFAULT_{policy}")
        ev.policies.set(policy, is_new=highest >= INTRODUCED[policy] or default == "NEW")


def _cmake_policy(ev: Evaluator, args: list[str]) -> None:
    mode = args[0]
    if mode == "VERSION":
        adopt_version(ev, args[1])
    elif mode == "SET" and args[1] in INTRODUCED:
        ev.policies.set(Policy(args[1]), is_new=args[2] == "NEW")
    elif mode == "GET":
        is_new = args[1] in ev.policies.new
        ev.variables.set(args[2], "NEW" if is_new else ev.holes.derived())
    elif mode == "PUSH":
        ev.policies = ev.policies.nested(is_pushed=True)
    elif mode == "POP" and ev.policies.is_pushed and ev.policies.outer:
        ev.policies = ev.policies.outer


def _cmake_diagnostic(ev: Evaluator, args: list[str]) -> None:
    if args[0] == "GET":
        ev.variables.set(args[2], ev.holes.derived())


HANDLERS: dict[str, Handler] = {
    "cmake_policy": _cmake_policy,
    "cmake_diagnostic": _cmake_diagnostic,
}
