"""`# buildguard: ignore[rule] reason` comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from buildguard.common.phrases import suggest
from buildguard.config import catalog
from buildguard.results.findings import Category, Finding, Place, Severity
from buildguard.syntax.blocks import Script
from buildguard.syntax.reader import Command, comments

_COMMENT = re.compile(r"#\s*buildguard\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?", re.I)


@dataclass
class Suppression:
    place: Place
    rules: list[str]
    line: int  # of the command that it applies to
    used: set[str] = field(default_factory=set)


def _command_for(script: Script, offset: int) -> Command | None:
    """The command that a comment is in, or follows on the same line. Or else the next one."""
    commands = script.commands
    following = bisect_right(commands, offset, key=lambda command: command.start)
    if following > 0:
        previous = commands[following - 1]
        if "\n" not in script.source.text[previous.end : offset]:
            return previous
    return commands[following] if following < len(commands) else None


def _read(script: Script) -> Iterator[Suppression]:
    if "buildguard" not in script.source.text.lower():
        return
    for offset, text in comments(script.source):
        if match := _COMMENT.search(text):
            command = _command_for(script, offset)
            yield Suppression(
                place=Place.at(script.source, offset),
                rules=re.findall(r"[^,\s]+", (match[1] or "").lower()),
                line=command.line if command else 0,
            )


def _why_unused(suppression: Suppression, rule: str, checked: set[str]) -> str | None:
    if not rule:
        return "this comment names no rule; write `# buildguard: ignore[rule] reason`"
    if rule not in catalog.rule_ids():
        return f"there is no rule `{rule}`; {suggest(rule, catalog.rule_ids())}"
    if rule in checked and rule not in suppression.used:
        return f"nothing here triggers `{rule}`"
    return None


class Suppressions:
    def __init__(self, scripts: Iterable[Script]) -> None:
        self.all = [suppression for script in scripts for suppression in _read(script)]

    def silence(self, finding: Finding) -> bool:
        """Whether a comment covers the finding. Each that does counts as used."""
        lines = {(place.path, place.line) for place in finding.places}
        is_silenced = False
        for suppression in self.all:
            if finding.rule not in suppression.rules:
                continue
            if (suppression.place.path, suppression.line) in lines:
                suppression.used.add(finding.rule)
                is_silenced = True
        return is_silenced

    def unused(self, checked: set[str]) -> Iterator[Finding]:
        for suppression in self.all:
            for rule in suppression.rules or [""]:
                if message := _why_unused(suppression, rule, checked):
                    yield Finding(
                        rule="unused-suppression",
                        category=Category.INPUT,
                        severity=Severity.WARNING,
                        message=message,
                        place=replace(suppression.place, message="silences nothing"),
                        subjects=[rule],
                    )
