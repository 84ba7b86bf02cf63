"""As much of Make's syntax as CMake's makefiles and the compilers' dependency files use."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from buildguard.common.regexes import possessive
from buildguard.measure.buildsystem.graph import Resolver

_RULE = possessive(r"((?:[^\\:#=]|\\.|:(?=[^\s=]))++):(?:\s(.*))?$", re.A)
_WORD = possessive(r"(?:[^\s\\]++|\\.?)++", re.A)
_ESCAPE = re.compile(r"\\([ #:\\])|\$(\$)")


@dataclass(slots=True)
class Rule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


def parse_rules(text: str, absolute: Resolver) -> dict[str, Rule]:
    """By the path of what they make. Lines of a recipe that only print progress are left out."""
    rules: dict[str, Rule] = {}
    current: list[Rule] = []
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
        if line.startswith("\t"):
            if " -E cmake_echo_color " not in line:
                for rule in current:
                    rule.recipe.append(line[1:])
        elif ":" in line and (match := _RULE.match(line)):
            needs = absolute.each(_words(match[2] or ""))
            current = [rules.setdefault(absolute[name], Rule()) for name in _words(match[1])]
            for rule in current:
                rule.needs += needs
    return rules


def parse_depfile(text: str, absolute: Resolver) -> list[str]:
    lines = text.replace("\\\n", " ").split("\n")
    needs = " ".join(line.partition(": ")[2] for line in lines)
    return absolute.each(_words(needs))


def _words(text: str) -> list[str]:
    # To Make, a no-break space is a letter, so only ASCII can be split in the quick way.
    if "\\" not in text and "$" not in text and text.isascii():
        return text.split()
    return [
        _ESCAPE.sub(r"\1\2", word.replace("$(EQUALS)", "=").replace("$(POUND)", "#"))
        for word in _WORD.findall(text)
    ]
