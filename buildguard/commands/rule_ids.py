"""Rule ids as the user types them."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import suggest
from buildguard.config import catalog


def check_rule_ids(names: Sequence[str]) -> list[str]:
    ids = [part.strip() for name in names for part in name.split(",")]
    for rule in ids:
        if rule not in catalog.rule_ids():
            raise BuildguardError(f"there is no rule `{rule}`; {suggest(rule, catalog.rule_ids())}")
    return ids


def chosen_rules(options: Sequence[str]) -> list[str]:
    """Without empty names, since a script may pass an empty variable."""
    names = [name for option in options for name in option.split(",")]
    return check_rule_ids([name for name in names if name.strip()])
