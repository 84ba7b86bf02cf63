from __future__ import annotations

from typing import Annotated

import typer

from buildguard.cli.output import emit
from buildguard.commands.rule_ids import check_rule_ids
from buildguard.config import catalog
from buildguard.report.rules_format import explanation, overview

RuleArgument = Annotated[
    str | None,
    typer.Argument(metavar="[ID]", help="The rule to explain.", autocompletion=catalog.rule_ids),
]


def rules(rule_id: RuleArgument = None) -> None:
    """List the rules, or explain one.

    \b
    Examples:
      buildguard rules
      buildguard rules unconditional-write
    """
    if rule_id:
        named = map(catalog.rule, check_rule_ids([rule_id]))
        emit("\n".join(map(explanation, named)))
    else:
        emit(overview(map(catalog.rule, catalog.rule_ids())))
