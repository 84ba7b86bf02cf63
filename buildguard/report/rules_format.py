"""The output of `rules`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

from buildguard.config.catalog import Rule

_WIDTH = 100


def overview(rules: Iterable[Rule]) -> str:
    waste_first = sorted(rules, key=lambda rule: rule.category, reverse=True)
    return "".join(
        f"{rule.id:<27}{rule.category:<10}{rule.severity:<9}{rule.summary}\n"
        for rule in waste_first
    )


def explanation(rule: Rule) -> str:
    paragraphs = [
        f"{rule.id} ({rule.category}, {rule.severity}): {rule.summary}",
        textwrap.fill(rule.explanation, _WIDTH),
        textwrap.fill(f"To fix it, {rule.advice}.", _WIDTH),
    ]
    for title, files in (("Bad", rule.bad), ("Good", rule.good)):
        if files:
            code = textwrap.indent(files["CMakeLists.txt"].rstrip(), "    ")
            paragraphs.append(f"{title}:\n{code}")
    return "\n\n".join(paragraphs) + "\n"
