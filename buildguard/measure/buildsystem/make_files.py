"""Reads the makefiles that CMake writes, and the compilers' dependency files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.common.regexes import possessive
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.results.causes import StepKind

_RULE = possessive(r"((?:[^\\:#=]|\\.|:(?=[^\s=]))++):(?:\s(.*))?$", re.A)
_WORD = possessive(r"(?:[^\s\\]++|\\.?)++", re.A)
_ESCAPE = re.compile(r"\\([ #:\\])|\$(\$)")
_QUOTED = r'"((?:[^"\\\n]|\\.)*+)"'
_QUOTED_NAME = possessive(_QUOTED)
_DEPFILE = possessive(rf'^  {_QUOTED} {_QUOTED} "(\w+)" {_QUOTED}$', re.M)
_RECIPE_FILES = ("/flags.make", "/link.txt", "/dlink.txt", "/build.make", ".rsp")
_PART_OF_LINK = re.compile(r" -E cmake_(?:link_script|symlink_\w+) |/cmake_clean_target\.cmake")


@dataclass(slots=True)
class _Rule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


def _words(text: str) -> list[str]:
    if (
        "\\" not in text and "$" not in text and text.isascii()
    ):  # to Make, a no-break space is a letter
        return text.split()
    return [
        _ESCAPE.sub(r"\1\2", word.replace("$(EQUALS)", "=").replace("$(POUND)", "#"))
        for word in _WORD.findall(text)
    ]


def parse_rules(text: str, absolute: Resolver) -> dict[str, _Rule]:
    rules: dict[str, _Rule] = {}
    current: list[_Rule] = []
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
        if line.startswith("\t"):
            if " -E cmake_echo_color " not in line:
                for rule in current:
                    rule.recipe.append(line[1:])
        elif ":" in line and (match := _RULE.match(line)):
            needs = list(map(absolute.__getitem__, _words(match[2] or "")))
            current = [rules.setdefault(absolute[name], _Rule()) for name in _words(match[1])]
            for rule in current:
                rule.needs += needs
    return rules


def parse_depfile(text: str, absolute: Resolver) -> list[str]:
    needs = (line.partition(": ")[2] for line in text.replace("\\\n", " ").split("\n"))
    return list(map(absolute.__getitem__, _words(" ".join(needs))))


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


class Makefiles:
    def __init__(self, folder: str) -> None:
        self.folder, self.absolute = folder, Resolver(folder)
        self.graph = Graph()
        self._edges: dict[str, Edge] = {}

    def _read(self, path: str) -> str:
        self.graph.described_by.append(path)
        return read_text(path)

    def read(self, targets: Sequence[str]) -> Graph:
        top = parse_rules(self._read(f"{self.folder}/CMakeFiles/Makefile2"), self.absolute)
        targets_in = _target_folders(top, self.folder)
        goals = {target: f"{folder}/all" for folder, target in targets_in.items()}
        for name, rule in top.items():
            if name.endswith("/all"):
                folder, members = paths.parent(name), rule.needs
                if folder in targets_in:
                    members = [*members, *self._read_target(folder, targets_in[folder], rule.needs)]
                # A target may share its name with a file.
                self.graph.edges.append(Edge(StepKind.GROUP, "", [name], after=members))
        goals |= dict.fromkeys(("install", "preinstall", "package"), self.absolute["all"])
        self.graph.goals = [goals.get(name, self.absolute[name]) for name in targets or ["all"]]
        listed = re.search(
            r"MAKEFILE_DEPENDS\n(.*?)\n  \)",
            read_text(f"{self.folder}/CMakeFiles/Makefile.cmake"),
            re.S,
        )
        names = _QUOTED_NAME.findall(listed[1] if listed else "")
        self.graph.configure_inputs = {self.absolute[_unquote(name)] for name in names}
        return self.graph

    def _read_target(self, folder: str, target: str, earlier_targets: list[str]) -> list[str]:
        home = paths.parent(paths.parent(folder))
        rules = parse_rules(self._read(f"{folder}/build.make"), self.absolute)
        phony = set(rules.pop(self.absolute[".PHONY"], _Rule()).needs)
        own = {
            f"{folder}/{name}"
            for name in ("build", "clean", "depend", "preinstall", "requires", "codegen")
        }
        edges: dict[str, Edge] = {}
        for name, rule in rules.items():
            if (
                name in own
                or self.absolute["cmake_force"] in rule.needs
                or paths.name(name) == "cmake_force"
            ):
                continue
            is_companion = (
                rule.needs[:1] and len(rule.recipe) == 1 and " -E touch_nocreate " in rule.recipe[0]
            )
            if is_companion and rule.needs[0] in edges:
                edges[rule.needs[0]].outputs.append(name)
            elif rule.recipe and not name.endswith((".provides", ".requires")):
                always = name in phony or name == f"{home}/CMakeFiles/{target}"
                edges[name] = _edge(target, folder, name, rule, always)
                edges[name].after = earlier_targets if always else []
        self._add_headers(folder, edges)
        if commands := [edge for edge in edges.values() if edge.kind == StepKind.CUSTOM]:
            # Only the clean rule knows of byproducts.
            names = _QUOTED_NAME.findall(read_text(f"{folder}/cmake_clean.cmake"))
            cleaned = {paths.join(home, _unquote(name)) for name in names}
            byproducts = sorted(cleaned.difference(*(edge.outputs for edge in edges.values())))
            for edge in commands:
                edge.byproducts = byproducts
        # A custom command is written into every target that uses it.
        fresh = {name: edge for name, edge in edges.items() if name not in self._edges}
        self._edges |= fresh
        self.graph.edges += fresh.values()
        return list(edges)

    def _add_headers(self, folder: str, edges: dict[str, Edge]) -> None:
        for name, rule in parse_rules(self._read(f"{folder}/depend.make"), self.absolute).items():
            if name in edges:
                edges[name].headers = rule.needs
            elif (
                name.endswith(".stamp") and rule.needs and rule.needs[0] in edges
            ):  # a Fortran module
                edges[rule.needs[0]].outputs.append(name)
                edges[rule.needs[0]].restat = True
        # The compilers' own files: CMake copies them into a makefile only when the next build starts.
        nearby = Resolver(paths.parent(paths.parent(folder)))
        absolute = self.absolute if nearby.folder == self.folder else nearby
        made_by = {output: edge for edge in edges.values() for output in edge.outputs}
        for _, output, _, depfile in _DEPFILE.findall(read_text(f"{folder}/DependInfo.cmake")):
            if edge := made_by.get(self.absolute[_unquote(output)]):
                edge.headers = parse_depfile(self._read(self.absolute[_unquote(depfile)]), absolute)


def _target_folders(top: dict[str, _Rule], binary: str) -> dict[str, str]:
    """The target that each intermediate folder serves. The folder's name may be only a hash."""
    found = {}
    for name, rule in top.items():
        is_alias = len(rule.needs) == 1 and rule.needs[0].endswith("/rule")
        if is_alias and paths.parent(name) == binary and not name.endswith("/.PHONY"):
            found[paths.parent(rule.needs[0])] = paths.name(name)
    return found


def _edge(target: str, folder: str, name: str, rule: _Rule, always: bool) -> Edge:
    edge = Edge(StepKind.CUSTOM, target, [name], command=" && ".join(rule.recipe), always=always)
    for path in rule.needs:
        if path.endswith(_RECIPE_FILES) and paths.is_within(path, folder):
            edge.recipes.append(path)
        elif not path.endswith("/compiler_depend.ts"):
            edge.inputs.append(path)
    if any(path.endswith("/flags.make") for path in edge.recipes):
        edge.kind = StepKind.COMPILE
    elif " -E cmake_link_script " in edge.command:
        edge.kind, edge.always = StepKind.LINK, False
        edge.extra = " && ".join(line for line in rule.recipe if not _PART_OF_LINK.search(line))
    else:
        edge.restat = True  # Make looks at a file again after its recipe
    return edge
