"""What a condition comes to: true, false, or undecided along with what it hinges on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from buildguard.analysis.model.sites import Test

_MOST_TESTS = 24


@dataclass(slots=True, eq=False)
class Open:
    """An undecided condition."""

    tests: tuple[Test, ...]
    if_true: tuple[Test, ...] = ()  # what is certain where it holds
    if_false: tuple[Test, ...] = ()  # what is certain where it fails
    opposite: Open | None = None  # kept once it is made


Verdict: TypeAlias = bool | Open


def negate(verdict: Verdict) -> Verdict:
    if isinstance(verdict, bool):
        return not verdict
    if not verdict.opposite:
        tests = tuple([test.negated() for test in verdict.tests])
        verdict.opposite = Open(tests, if_true=verdict.if_false, if_false=verdict.if_true)
    return verdict.opposite


def both(left: Verdict, right: Verdict) -> Verdict:
    if isinstance(left, bool):
        return left and right
    if isinstance(right, bool):
        return right and left
    tests = left.tests + right.tests
    if_true = left.if_true + right.if_true
    return Open(tests[-_MOST_TESTS:], if_true[-_MOST_TESTS:])


def either(left: Verdict, right: Verdict) -> Verdict:
    return negate(both(negate(left), negate(right)))
