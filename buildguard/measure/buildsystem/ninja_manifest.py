"""Reads the build.ninja that CMake writes."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.measure.buildsystem.make_files import parse_depfile
from buildguard.results.causes import StepKind

_CONTINUATION = re.compile(r"\$(?:(\$)|\r?\n *)")
_REFERENCE = re.compile(r"\$(?:\{([\w.-]+)\}|([\w-]+)|(.))")
_WORD = re.compile(r"(?:[^$ :|]+|\$.)+|\|[|@]?|:")
_HEADING = re.compile(
    r"# (?:(?:Object|Link|Device Link) build statements for \w+ target|(Utility) command for) (.+)"
)
_NEEDS_QUOTES = re.compile(r"[^\w+./-]", re.A)
_LONGEST_VALUE = 64 << 20
# Ninja joins a command and the content of its response file with this, and hashes the whole.
RESPONSE_MARK = ";rspfile="


@dataclass(slots=True)
class _Build:
    rule: str
    target: str
    outputs: list[str]
    inputs: list[str]
    after: list[str]
    spelled_outputs: list[str]  # the explicit ones, as a command names them
    spelled_inputs: list[str]
    values: dict[str, str] = field(default_factory=dict)


def _kind(rule: str) -> StepKind:
    role = rule.partition("__")[0]
    if role.endswith(("_COMPILER", "_COMPILE")):
        return StepKind.COMPILE
    if role.endswith(("_LINKER", "_LINK")):
        return StepKind.LINK
    return (
        StepKind.CUSTOM
        if rule == "CUSTOM_COMMAND"
        else StepKind.GROUP
        if rule == "phony"
        else StepKind.HELPER
    )


def _for_shell(name: str) -> str:
    """As Ninja puts a path into a command."""
    if "/." in name or "//" in name or name.startswith("./"):
        name = posixpath.normpath(name)
    if _NEEDS_QUOTES.search(name):
        return "'" + name.replace("'", "'\\''") + "'"
    return name


class Manifest:
    def __init__(self, folder: str) -> None:
        self.folder, self.absolute = folder, Resolver(folder)
        self.values: dict[str, str] = {}
        self.rules: dict[str, dict[str, str]] = {}
        self.builds: list[_Build] = []
        self.defaults: list[str] = []
        self.files: list[str] = []
        self.utilities: set[str] = set()

    def expand(self, text: str, own: dict[str, str] | None = None) -> str:
        if "$" not in text:
            return text
        own = own or {}
        text = _REFERENCE.sub(
            lambda m: m[3] or own.get(m[1] or m[2]) or self.values.get(m[1] or m[2], ""), text
        )
        if len(text) > _LONGEST_VALUE:
            raise BuildguardError(
                f"{self.folder}/build.ninja: a value is longer than {_LONGEST_VALUE >> 20} MiB"
            )
        return text

    def load(self, name: str) -> None:
        path = self.absolute[name]
        if path not in self.files and "\0" not in path:
            self.files.append(path)
            self.parse(read_text(path))

    def parse(self, text: str) -> None:
        scope: dict[str, str] = {}
        target, in_rule = "", False
        for line in _CONTINUATION.sub(lambda m: "$$" if m[1] else "", text).split("\n"):
            line = line.rstrip("\r")
            if line.startswith(" "):
                name, _, value = line.partition("=")
                scope[name.strip()] = (
                    value.lstrip(" ") if in_rule else self.expand(value.lstrip(" "))
                )
            elif line.startswith("#"):
                if heading := _HEADING.match(line):
                    target = heading[2]
                    self.utilities.update([target] if heading[1] else [])
                elif line.startswith(
                    ("# Custom command", "# Phony custom", "# Target aliases", "# Folder targets")
                ):
                    target = ""
            elif line:
                word, _, rest = line.partition(" ")
                scope, in_rule = {}, word == "rule"
                if word == "build":
                    self._add_build(rest, target, scope)
                elif word == "rule":
                    self.rules[rest.strip()] = scope
                elif word in ("include", "subninja"):
                    self.load(self.expand(rest.strip()))
                elif word == "default":
                    self.defaults += (
                        self.absolute[self.expand(name)] for name in _WORD.findall(rest)
                    )
                elif rest.lstrip().startswith("="):
                    self.values[word] = self.expand(rest.lstrip()[1:].lstrip(" "))

    def _add_build(self, text: str, target: str, values: dict[str, str]) -> None:
        words = _WORD.findall(text)
        if ":" not in words[1:-1]:
            return
        colon = words.index(":")
        made, needs = self._sections(words[:colon]), self._sections(words[colon + 2 :])
        outputs = self._paths([*made[""], *made["|"]])
        if outputs:
            build = _Build(
                rule=words[colon + 1],
                target=target,
                outputs=list(dict.fromkeys(outputs)),
                inputs=self._paths([*needs[""], *needs["|"]]),
                after=self._paths(needs["||"]),
                spelled_outputs=made[""],
                spelled_inputs=needs[""],
                values=values,
            )
            self.builds.append(build)

    def _sections(self, words: list[str]) -> dict[str, list[str]]:
        """The names on one side of a build line's colon, by the bars that come before them."""
        sections: dict[str, list[str]] = {"": [], "|": [], "||": [], "|@": []}
        section = sections[""]
        for word in words:
            if word in sections:
                section = sections[word]
            else:
                section.append(self.expand(word))
        return sections

    def _paths(self, names: list[str]) -> list[str]:
        return list(map(self.absolute.__getitem__, names))

    def _command(self, build: _Build, rule: dict[str, str]) -> str:
        """To the letter what Ninja hashes."""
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

    def _edge(self, build: _Build) -> Edge:
        rule, values = self.rules.get(build.rule, {}), build.values
        edge = Edge(_kind(build.rule), build.target, build.outputs, build.inputs, after=build.after)
        edge.command = self._command(build, rule)
        edge.restat = bool(values.get("restat") or self.expand(rule.get("restat", ""), values))
        edge.extra = " && ".join(
            values[name] for name in ("PRE_LINK", "POST_BUILD") if values.get(name, ":") != ":"
        )
        known = {**values, "out": build.outputs[0]}
        depfile = values.get("depfile") or self.expand(rule.get("depfile", ""), known)
        edge.depfile = depfile and self.absolute[depfile]
        if (
            depfile and "deps" not in values and "deps" not in rule
        ):  # otherwise Ninja moves it into its own record
            self.files.append(edge.depfile)
            edge.headers = parse_depfile(read_text(edge.depfile), self.absolute)
        if edge.kind == StepKind.CUSTOM:
            name = paths.name(edge.output).removesuffix(".util")
            names = {name, name.rpartition("-")[0]} if "CONFIGURATION" in self.values else {name}
            own = self.utilities & names if "/CMakeFiles/" in edge.output else set()
            # CMake asks for restat on every command that is meant to make a file.
            edge.forces = not edge.restat
            edge.always = bool(own) or edge.forces
            edge.target = max(own, key=len, default=edge.target)
        return edge

    def graph(self) -> Graph:
        graph = Graph(goals=self.defaults or [f"{self.folder}/all"])
        scanned: dict[str, list[Edge]] = {}
        for build in self.builds:
            if build.rule == "RERUN_CMAKE":
                graph.configure_inputs.update(build.inputs)
            elif build.rule not in ("VERIFY_GLOBS", "CLEAN", "CLEAN_ADDITIONAL", "HELP"):
                graph.edges.append(self._edge(build))
                if "dyndep" in build.values:
                    scanned.setdefault(build.values["dyndep"], []).append(graph.edges[-1])
        for name, edges in scanned.items():
            self._add_modules(name, {edge.output: edge for edge in edges})
        graph.described_by = self.files
        _name_custom_commands(graph)
        return graph

    def _add_modules(self, name: str, edges: dict[str, Edge]) -> None:
        """The Fortran and C++ modules that a scan found."""
        found = Manifest(self.folder)
        found.load(name)
        self.files += found.files
        for build in found.builds:
            if edge := edges.get(build.outputs[0]):
                edge.outputs += build.outputs[1:]
                edge.inputs += build.inputs
                edge.restat |= "restat" in build.values


def _name_custom_commands(graph: Graph) -> None:
    """Ninja's custom commands belong to no target, so each takes the name of the nearest one that needs it."""
    pending = [edge for edge in graph.edges if edge.target]
    for edge in pending:
        for path in (*edge.inputs, *edge.after):
            if (producer := graph.producer.get(path)) and not producer.target:
                producer.target = edge.target
                pending.append(producer)
