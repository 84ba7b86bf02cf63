"""The rule descriptions and the tool table in `rules/`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from typing import Any

from buildguard.results.findings import Category, Severity


def _find_folder() -> str:
    """A wheel holds the rules inside the package; a checkout has them beside it."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    inside = f"{package}/rules"
    return inside if os.path.isdir(inside) else f"{os.path.dirname(package)}/rules"


FOLDER = _find_folder()

# The rules that need a trace of file accesses.
TRACED_RULES = ("missed-rebuild", "missing-order", "unwatched-commit", "unread-dependency")
# The rules whose faults only an audit can find.
AUDIT_RULES = frozenset({"measured-waste", "broken-contract", "foreign-source", *TRACED_RULES})


@dataclass(frozen=True)
class Rule:
    """The keys of `rules/<id>.yaml`."""

    id: str
    category: Category
    severity: Severity  # the highest that it reports, unless a project's settings raise it
    summary: str
    explanation: str
    advice: str  # follows "To fix it,"
    # The audit scenario that shows the fault. For a missed rebuild, "input", "overwrite", or
    # "addition" where it takes a new file.
    trigger: str | None = None
    # The examples: the text of each file, by its name.
    bad: dict[str, str] | None = None
    good: dict[str, str] | None = None


def load(name: str) -> Any:
    import yaml  # late, since a small project with no findings needs none

    with open(f"{FOLDER}/{name}.yaml", "rb") as file:
        return yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def rule_ids() -> list[str]:
    files = [name for name in os.listdir(FOLDER) if name.endswith(".yaml")]
    return sorted(name.removesuffix(".yaml") for name in files if name != "tools.yaml")


@cache
def rule(rule_id: str) -> Rule:
    keys = load(rule_id)
    keys["category"] = Category(keys["category"])
    keys["severity"] = Severity(keys["severity"])
    return Rule(**keys)
