"""Ninja's syntax: the values, rules and build statements of a manifest."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.measure.buildsystem.graph import Resolver

_CONTINUATION = re.compile(r"\$(?:(\$)|\r?\n *)")
_REFERENCE = re.compile(r"\$(?:\{([\w.-]+)\}|([\w-]+)|(.))")
_WORD = re.compile(r"(?:[^$ :|]+|\$.)+|\|[|@]?|:")
# Only CMake's comments tell which target the statements below them belong to.
_HEADING = re.compile(
    r"# (?:(?:Object|Link|Device Link) build statements for \w+ target"
    r"|(?P<utility>Utility) command for) (?P<target>.+)"
)
_HEADINGS_OF_NO_TARGET = (
    "# Custom command",
    "# Phony custom",
    "# Target aliases",
    "# Folder targets",
)
_NEEDS_QUOTES = re.compile(r"[^\w+./-]", re.A)
_LONGEST_VALUE = 64 << 20
# Ninja joins a command and the content of its response file with this, and hashes the whole.
RESPONSE_MARK = ";rspfile="

Values = dict[str, str]


@dataclass(slots=True)
class Build:
    rule: str
    target: str
    outputs: list[str]
    inputs: list[str]
    after: list[str]
    spelled_outputs: list[str]  # the explicit ones, as a command names them
    spelled_inputs: list[str]
    values: Values = field(default_factory=dict)


class _Names(NamedTuple):
    """One side of a build statement's colon."""

    explicit: list[str]
    implicit: list[str]
    order_only: list[str]


class Manifest:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.absolute = Resolver(folder)
        self.values: Values = {}
        self.rules: dict[str, Values] = {}
        self.builds: list[Build] = []
        self.defaults: list[str] = []
        self.files: list[str] = []  # those that have been read
        self.utilities: set[str] = set()  # the custom targets

    def load(self, name: str) -> None:
        path = self.absolute[name]
        if path not in self.files and "\0" not in path:
            self.files.append(path)
            self.parse(read_text(path))

    def parse(self, text: str) -> None:
        scope: Values = {}  # takes the indented lines below a statement
        target = ""
        in_rule = False  # a rule's values are expanded later, for each build
        joined = _CONTINUATION.sub(lambda match: "$$" if match[1] else "", text)
        for line in joined.split("\n"):
            line = line.rstrip("\r")
            if line.startswith(" "):
                name, _, value = line.partition("=")
                value = value.lstrip(" ")
                scope[name.strip()] = value if in_rule else self.expand(value)
            elif line.startswith("#"):
                target = self._target_below(line, target)
            elif line:
                word, _, rest = line.partition(" ")
                scope = {}
                in_rule = word == "rule"
                self._add_statement(word, rest, target, scope)

    def expand(self, text: str, own: Values | None = None) -> str:
        if "$" not in text:
            return text
        own_values = own or {}

        def value_of(reference: re.Match[str]) -> str:
            braced, plain, escaped = reference.groups()
            name = braced or plain
            return escaped or own_values.get(name) or self.values.get(name, "")

        text = _REFERENCE.sub(value_of, text)
        if len(text) > _LONGEST_VALUE:
            raise BuildguardError(
                f"{self.folder}/build.ninja: a value is longer than {_LONGEST_VALUE >> 20} MiB"
            )
        return text

    def rule_of(self, build: Build) -> Values:
        return self.rules.get(build.rule, {})

    def command_of(self, build: Build) -> str:
        """To the letter what Ninja hashes."""
        rule = self.rule_of(build)
        inputs = list(map(_for_shell, build.spelled_inputs))
        known = {
            **build.values,
            "in": " ".join(inputs),
            "in_newline": "\n".join(inputs),
            "out": " ".join(map(_for_shell, build.spelled_outputs)),
        }
        command = self.expand(rule.get("command", ""), known)
        response = self.expand(rule.get("rspfile_content", ""), known)
        return command + RESPONSE_MARK + response if response else command

    def _target_below(self, comment: str, target_above: str) -> str:
        if heading := _HEADING.match(comment):
            if heading["utility"]:
                self.utilities.add(heading["target"])
            return heading["target"]
        return "" if comment.startswith(_HEADINGS_OF_NO_TARGET) else target_above

    def _add_statement(self, word: str, rest: str, target: str, scope: Values) -> None:
        if word == "build":
            self._add_build(rest, target, scope)
        elif word == "rule":
            self.rules[rest.strip()] = scope
        elif word in ("include", "subninja"):
            self.load(self.expand(rest.strip()))
        elif word == "default":
            self.defaults += self.absolute.each(map(self.expand, _WORD.findall(rest)))
        elif rest.lstrip().startswith("="):
            value = rest.partition("=")[2].lstrip(" ")
            self.values[word] = self.expand(value)

    def _add_build(self, text: str, target: str, values: Values) -> None:
        words = _WORD.findall(text)
        if ":" not in words[1:-1]:
            return
        colon = words.index(":")
        made = self._names(words[:colon])
        needs = self._names(words[colon + 2 :])
        outputs = self.absolute.each(made.explicit + made.implicit)
        if not outputs:
            return
        build = Build(
            rule=words[colon + 1],
            target=target,
            outputs=list(dict.fromkeys(outputs)),
            inputs=self.absolute.each(needs.explicit + needs.implicit),
            after=self.absolute.each(needs.order_only),
            spelled_outputs=made.explicit,
            spelled_inputs=needs.explicit,
            values=values,
        )
        self.builds.append(build)

    def _names(self, words: list[str]) -> _Names:
        names = _Names([], [], [])
        after_bars = {"|": names.implicit, "||": names.order_only, "|@": []}
        section = names.explicit
        for word in words:
            if word in after_bars:
                section = after_bars[word]
            else:
                section.append(self.expand(word))
        return names


def _for_shell(name: str) -> str:
    """As Ninja puts a path into a command."""
    if "/." in name or "//" in name or name.startswith("./"):
        name = posixpath.normpath(name)
    if _NEEDS_QUOTES.search(name):
        return "'" + name.replace("'", "'\\''") + "'"
    return name
