"""The policies that decide what a variable reads as, and how far a setting reaches."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Policy(StrEnum):
    CACHE_KEEPS_VARIABLE = "CMP0126"
    EMPTY_VALUE_IS_DEFINED = "CMP0174"
    ANCHOR_MATCHES_ONCE = "CMP0186"


INTRODUCED = {
    Policy.CACHE_KEEPS_VARIABLE: (3, 21),
    Policy.EMPTY_VALUE_IS_DEFINED: (3, 31),
    Policy.ANCHOR_MATCHES_ONCE: (4, 1),
}


@dataclass(slots=True, eq=False)
class PolicyScope:
    """A setting under a condition holds after it: that mostly asks if CMake knows the policy."""

    new: frozenset[Policy] = frozenset()  # the others are OLD
    outer: PolicyScope | None = None
    is_call: bool = False  # what a function or macro sets reaches its caller too
    is_pushed: bool = False  # by cmake_policy(PUSH)

    def nested(self, is_pushed: bool = False) -> PolicyScope:
        return PolicyScope(self.new, self, is_pushed=is_pushed)

    def set(self, policy: Policy, is_new: bool) -> None:
        self.new = self.new | {policy} if is_new else self.new - {policy}
        if self.is_call and self.outer:
            self.outer.set(policy, is_new)
