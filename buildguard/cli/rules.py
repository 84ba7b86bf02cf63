from __future__ import annotations

import textwrap
from typing import Annotated

import typer

from buildguard.cli.output import emit
from buildguard.commands.lint import check_rule_ids
from buildguard.config import catalog


def _explain(rule: catalog.Rule) -> str:
    parts = [
        f"{rule.id} ({rule.category}, {rule.severity}): {rule.summary}",
        textwrap.fill(rule.explanation, 100),
    ]
    parts.append(textwrap.fill(f"To fix it, {rule.advice}.", 100))
    for title, files in (("Bad", rule.bad), ("Good", rule.good)):
        if files:
            parts.append(f"{title}:\n" + textwrap.indent(files["CMakeLists.txt"].rstrip(), "    "))
    return "\n\n".join(parts) + "\n"


def rules(
    rule_id: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="The rule to explain.", autocompletion=catalog.rule_ids
        ),
    ] = None,
) -> None:
    """List the rules, or explain one.

    \b
    Examples:
      buildguard rules
      buildguard rules unconditional-write
    """
    if rule_id:
        emit("\n".join(_explain(catalog.rule(name)) for name in check_rule_ids([rule_id])))
        return
    for rule in sorted(
        map(catalog.rule, catalog.rule_ids()), key=lambda rule: rule.category, reverse=True
    ):
        emit(f"{rule.id:<27}{rule.category:<10}{rule.severity:<9}{rule.summary}\n")
