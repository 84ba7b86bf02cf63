"""Reads the graph from the build.ninja that CMake writes."""

from __future__ import annotations

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.buildsystem.make_syntax import parse_depfile
from buildguard.measure.buildsystem.ninja_manifest import Build, Manifest
from buildguard.results.causes import StepKind

_HOUSEKEEPING_RULES = ("VERIFY_GLOBS", "CLEAN", "CLEAN_ADDITIONAL", "HELP")
_NO_COMMAND = ":"


def graph_of(manifest: Manifest) -> Graph:
    """Adds the further files that it reads to those of the manifest."""
    graph = Graph(goals=manifest.defaults or [f"{manifest.folder}/all"])
    by_scan: dict[str, list[Edge]] = {}
    for build in manifest.builds:
        if build.rule == "RERUN_CMAKE":
            graph.configure_inputs.update(build.inputs)
        elif build.rule not in _HOUSEKEEPING_RULES:
            edge = _edge(manifest, build)
            graph.edges.append(edge)
            if "dyndep" in build.values:
                by_scan.setdefault(build.values["dyndep"], []).append(edge)
    for scan_file, edges in by_scan.items():
        _add_modules(manifest, scan_file, edges)
    graph.described_by = manifest.files
    _name_custom_commands(graph)
    return graph


def _kind(rule: str) -> StepKind:
    role = rule.partition("__")[0]
    if role.endswith(("_COMPILER", "_COMPILE")):
        return StepKind.COMPILE
    if role.endswith(("_LINKER", "_LINK")):
        return StepKind.LINK
    if rule == "CUSTOM_COMMAND":
        return StepKind.CUSTOM
    if rule == "phony":
        return StepKind.GROUP
    return StepKind.HELPER


def _edge(manifest: Manifest, build: Build) -> Edge:
    rule = manifest.rule_of(build)
    values = build.values
    edge = Edge(_kind(build.rule), build.target, build.outputs, build.inputs, after=build.after)
    edge.command = manifest.command_of(build)
    edge.restat = bool(values.get("restat") or manifest.expand(rule.get("restat", ""), values))
    around_link = (values.get("PRE_LINK", _NO_COMMAND), values.get("POST_BUILD", _NO_COMMAND))
    edge.link_commands = " && ".join(command for command in around_link if command != _NO_COMMAND)
    _add_depfile(manifest, build, edge)
    if edge.kind == StepKind.CUSTOM:
        custom_targets = _custom_targets_run_by(manifest, edge)
        # CMake asks for restat on every command that is meant to make a file.
        edge.forces = not edge.restat
        edge.always = bool(custom_targets) or edge.forces
        edge.target = max(custom_targets, key=len, default=edge.target)
    return edge


def _add_depfile(manifest: Manifest, build: Build, edge: Edge) -> None:
    rule = manifest.rule_of(build)
    known = {**build.values, "out": edge.output}
    name = build.values.get("depfile") or manifest.expand(rule.get("depfile", ""), known)
    if not name:
        return
    edge.depfile = manifest.absolute[name]
    is_moved_into_ninjas_record = "deps" in build.values or "deps" in rule
    if not is_moved_into_ninjas_record:
        manifest.files.append(edge.depfile)
        edge.headers = parse_depfile(read_text(edge.depfile), manifest.absolute)


def _custom_targets_run_by(manifest: Manifest, edge: Edge) -> set[str]:
    """A custom target's own command has an output that is named for the target."""
    if "/CMakeFiles/" not in edge.output:
        return set()
    name = paths.name(edge.output).removesuffix(".util")
    names = {name}
    if "CONFIGURATION" in manifest.values:
        names.add(name.rpartition("-")[0])
    return manifest.utilities & names


def _add_modules(manifest: Manifest, scan_file: str, edges: list[Edge]) -> None:
    """The Fortran and C++ modules that a scan found."""
    by_output = {edge.output: edge for edge in edges}
    scan = Manifest(manifest.folder)
    scan.load(scan_file)
    manifest.files += scan.files
    for build in scan.builds:
        if edge := by_output.get(build.outputs[0]):
            edge.outputs += build.outputs[1:]
            edge.inputs += build.inputs
            edge.restat |= "restat" in build.values


def _name_custom_commands(graph: Graph) -> None:
    """Ninja's custom commands belong to no target, so each takes the nearest one that needs it."""
    pending = [edge for edge in graph.edges if edge.target]
    for edge in pending:
        for path in edge.prerequisites:
            producer = graph.producer.get(path)
            if producer and not producer.target:
                producer.target = edge.target
                pending.append(producer)
