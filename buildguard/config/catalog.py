"""The rule descriptions and the tool table in `rules/`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# A wheel holds the rules inside the package; a checkout has them beside it.
_FOLDER = next(
    f for f in (f"{_PACKAGE}/rules", f"{os.path.dirname(_PACKAGE)}/rules") if os.path.isdir(f)
)


@dataclass(frozen=True)
class Rule:
    id: str
    category: str
    severity: str
    summary: str
    explanation: str
    advice: str
    trigger: str | None = (
        None  # the audit scenario that shows the fault; "input" for a missed rebuild
    )
    bad: dict[str, str] | None = None
    good: dict[str, str] | None = None


def load(name: str) -> Any:
    with open(f"{_FOLDER}/{name}.yaml", "rb") as file:
        return yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def rule_ids() -> list[str]:
    return sorted(
        name[:-5] for name in os.listdir(_FOLDER) if name.endswith(".yaml") and name != "tools.yaml"
    )


@cache
def rule(rule_id: str) -> Rule:
    return Rule(**load(rule_id))
