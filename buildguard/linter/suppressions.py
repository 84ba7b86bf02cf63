"""`# buildguard: ignore[rule] reason` comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from buildguard.common.phrases import suggest
from buildguard.config import catalog
from buildguard.results.findings import Finding, Place, Severity
from buildguard.syntax.blocks import Script
from buildguard.syntax.reader import comments

_COMMENT = re.compile(r"#\s*buildguard\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?", re.I)


@dataclass
class Suppression:
    place: Place
    rules: list[str]
    line: int  # of the command that it applies to
    used: set[str] = field(default_factory=set)


def _read(script: Script) -> Iterator[Suppression]:
    """A comment applies to the command that it is in or after on the same line, or else to the next one."""
    source, commands = script.source, script.commands
    starts = [command.start for command in commands]
    for offset, text in comments(source):
        if match := _COMMENT.search(text):
            after = bisect_right(starts, offset)
            on_same_line = after > 0 and "\n" not in source.text[commands[after - 1].end : offset]
            command = commands[after - 1] if on_same_line else next(iter(commands[after:]), None)
            rules = re.findall(r"[^,\s]+", (match[1] or "").lower())
            yield Suppression(Place.at(source, offset), rules, command.line if command else 0)


class Suppressions:
    def __init__(self, scripts: Iterable[Script]) -> None:
        self.all = [
            s
            for script in scripts
            if "buildguard" in script.source.text.lower()
            for s in _read(script)
        ]

    def silence(self, finding: Finding) -> bool:
        lines = {(place.path, place.line) for place in finding.places}
        matching = [
            s for s in self.all if finding.rule in s.rules and (s.place.path, s.line) in lines
        ]
        for suppression in matching:
            suppression.used.add(finding.rule)
        return bool(matching)

    def unused(self, checked: set[str]) -> Iterator[Finding]:
        for suppression in self.all:
            for rule in suppression.rules or [""]:
                if not rule:
                    message = (
                        "this comment names no rule; write `# buildguard: ignore[rule] reason`"
                    )
                elif rule not in catalog.rule_ids():
                    message = f"there is no rule `{rule}`; {suggest(rule, catalog.rule_ids())}"
                elif rule in checked and rule not in suppression.used:
                    message = f"nothing here triggers `{rule}`"
                else:
                    continue
                place = replace(suppression.place, message="silences nothing")
                yield Finding(
                    "unused-suppression", "input", Severity.WARNING, message, place, subjects=[rule]
                )
