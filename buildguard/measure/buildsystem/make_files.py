"""Reads the graph from the makefiles that CMake writes."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.common.regexes import possessive
from buildguard.measure.buildsystem.graph import Edge, Graph, Resolver
from buildguard.measure.buildsystem.make_syntax import Rule, parse_depfile, parse_rules
from buildguard.results.causes import StepKind

_QUOTED = r'"((?:[^"\\\n]|\\.)*+)"'
_QUOTED_NAME = possessive(_QUOTED)
_DEPFILE = possessive(rf'^  {_QUOTED} {_QUOTED} "(\w+)" {_QUOTED}$', re.M)
_CONFIGURE_INPUTS = re.compile(r"MAKEFILE_DEPENDS\n(.*?)\n  \)", re.S)
_RECIPE_FILES = ("/flags.make", "/link.txt", "/dlink.txt", "/build.make", ".rsp")
_SIDE_FILES = (".d", ".pdb")  # of compilers and linkers
_PART_OF_LINK = re.compile(r" -E cmake_(?:link_script|symlink_\w+) |/cmake_clean_target\.cmake")
# The rules through which the top makefile enters a target's own.
_ENTRY_POINTS = ("build", "clean", "depend", "preinstall", "requires", "codegen")


class _Target(NamedTuple):
    name: str
    folder: str  # holds its makefile and objects

    @property
    def home(self) -> str:
        """The build folder of the CMakeLists.txt that defines it."""
        return paths.parent(paths.parent(self.folder))


class Makefiles:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.absolute = Resolver(folder)
        self.graph = Graph()
        self._made: set[str] = set()

    def read(self, targets: Sequence[str]) -> Graph:
        top = self._rules_in(f"{self.folder}/CMakeFiles/Makefile2")
        by_folder = _targets_by_folder(top, self.folder)
        for name, rule in top.items():
            if name.endswith("/all"):
                members = rule.needs
                if target := by_folder.get(paths.parent(name)):
                    members = [*members, *self._read_target(target, earlier_targets=rule.needs)]
                # A target may share its name with a file.
                self.graph.edges.append(Edge(StepKind.GROUP, "", [name], after=members))
        self.graph.goals = self._goals(targets or ["all"], by_folder.values())
        self.graph.configure_inputs = self._configure_inputs()
        return self.graph

    def _read(self, path: str) -> str:
        self.graph.described_by.append(path)
        return read_text(path)

    def _rules_in(self, path: str) -> dict[str, Rule]:
        return parse_rules(self._read(path), self.absolute)

    def _goals(self, names: Sequence[str], targets: Collection[_Target]) -> list[str]:
        goals = {target.name: f"{target.folder}/all" for target in targets}
        goals |= dict.fromkeys(("install", "preinstall", "package"), self.absolute["all"])
        return [goals.get(name, self.absolute[name]) for name in names]

    def _configure_inputs(self) -> set[str]:
        listed = _CONFIGURE_INPUTS.search(read_text(f"{self.folder}/CMakeFiles/Makefile.cmake"))
        return set(self.absolute.each(_quoted_names(listed[1]))) if listed else set()

    def _read_target(self, target: _Target, earlier_targets: list[str]) -> list[str]:
        """Adds the target's steps to the graph, and returns what they make."""
        edges = self._steps_of(target, earlier_targets)
        self._add_scanned_headers(target, edges)
        self._add_compilers_headers(target, edges.values())
        _add_byproducts(target, edges.values())
        # A custom command is written into every target that uses it.
        self.graph.edges += [edge for name, edge in edges.items() if name not in self._made]
        self._made.update(edges)
        return list(edges)

    def _steps_of(self, target: _Target, earlier_targets: list[str]) -> dict[str, Edge]:
        rules = self._rules_in(f"{target.folder}/build.make")
        phony = set(rules.pop(self.absolute[".PHONY"], Rule()).needs)
        phony.add(f"{target.home}/CMakeFiles/{target.name}")
        entry_points = {f"{target.folder}/{name}" for name in _ENTRY_POINTS}
        edges: dict[str, Edge] = {}
        for name, rule in rules.items():
            if name in entry_points or self._is_forced(name, rule):
                continue
            if _is_further_output(rule) and rule.needs[0] in edges:
                edges[rule.needs[0]].outputs.append(name)
            elif rule.recipe and not name.endswith((".provides", ".requires")):
                always = name in phony
                edges[name] = _edge(target, name, rule, always)
                edges[name].after = earlier_targets if always else []
                edges[name].stage = f"{target.folder}/all"
        return edges

    def _is_forced(self, name: str, rule: Rule) -> bool:
        """CMake's rules for use by hand, such as one that only preprocesses a source."""
        return self.absolute["cmake_force"] in rule.needs or paths.name(name) == "cmake_force"

    def _add_scanned_headers(self, target: _Target, edges: dict[str, Edge]) -> None:
        for name, rule in self._rules_in(f"{target.folder}/depend.make").items():
            if name in edges:
                edges[name].headers = rule.needs
            elif name.endswith(".stamp") and rule.needs and rule.needs[0] in edges:
                fortran_compile = edges[rule.needs[0]]  # the stamp is that of its module
                fortran_compile.outputs.append(name)
                fortran_compile.restat = True

    def _add_compilers_headers(self, target: _Target, edges: Collection[Edge]) -> None:
        """CMake copies the compilers' own files into a makefile only when the next build starts."""
        from_home = self.absolute if target.home == self.folder else Resolver(target.home)
        made_by = {output: edge for edge in edges for output in edge.outputs}
        listed = _DEPFILE.findall(read_text(f"{target.folder}/DependInfo.cmake"))
        for _source, output, kind, depfile in listed:
            if edge := made_by.get(self.absolute[_unquote(output)]):
                text = self._read(self.absolute[_unquote(depfile)])
                # Make goes by the names in a custom command's file, even if they are wrong.
                if kind != "custom" or not parse_rules(text, from_home).keys().isdisjoint(made_by):
                    edge.headers = parse_depfile(text, from_home)


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _quoted_names(cmake_code: str) -> list[str]:
    return [_unquote(name) for name in _QUOTED_NAME.findall(cmake_code)]


def _targets_by_folder(top: dict[str, Rule], binary: str) -> dict[str, _Target]:
    """The target that each intermediate folder serves. The folder's name may be only a hash."""
    found = {}
    for name, rule in top.items():
        is_alias = len(rule.needs) == 1 and rule.needs[0].endswith("/rule")
        if is_alias and paths.parent(name) == binary and not name.endswith("/.PHONY"):
            folder = paths.parent(rule.needs[0])
            found[folder] = _Target(paths.name(name), folder)
    return found


def _is_further_output(rule: Rule) -> bool:
    """A command's other outputs each get a rule that needs the first, and only touches them."""
    return bool(rule.needs) and len(rule.recipe) == 1 and " -E touch_nocreate " in rule.recipe[0]


def _add_byproducts(target: _Target, edges: Collection[Edge]) -> None:
    """Only the clean rule knows of byproducts."""
    commands = [edge for edge in edges if edge.kind == StepKind.CUSTOM]
    links = [edge for edge in edges if edge.link_commands]
    if not commands and not links:
        return
    names = _quoted_names(read_text(f"{target.folder}/cmake_clean.cmake"))
    cleaned = {paths.join(target.home, name) for name in names}
    outputs = {output for edge in edges for output in edge.outputs}
    byproducts = sorted(cleaned - outputs)
    for edge in commands:
        edge.byproducts = byproducts
    # What the target reads itself is made before its link, and so not by a command around that.
    read = {path for edge in edges for path in edge.reads} if links else set()
    late = [path for path in byproducts if path not in read and not path.endswith(_SIDE_FILES)]
    for edge in links:
        edge.byproducts = late


def _edge(target: _Target, output: str, rule: Rule, always: bool) -> Edge:
    command = " && ".join(rule.recipe)
    edge = Edge(StepKind.CUSTOM, target.name, [output], command=command, always=always)
    for path in rule.needs:
        if path.endswith(_RECIPE_FILES) and paths.is_within(path, target.folder):
            edge.recipes.append(path)
        elif not path.endswith("/compiler_depend.ts"):
            edge.inputs.append(path)
    if any(path.endswith("/flags.make") for path in edge.recipes):
        edge.kind = StepKind.COMPILE
    elif " -E cmake_link_script " in command:
        edge.kind = StepKind.LINK
        edge.always = False
        edge.link_commands = " && ".join(
            line for line in rule.recipe if not _PART_OF_LINK.search(line)
        )
    else:
        edge.restat = True  # Make looks at a file again after its recipe
    return edge
