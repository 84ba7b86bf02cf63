"""Of all that a step opened, the files that its result depends on."""

from __future__ import annotations

import re

from buildguard.common import paths
from buildguard.measure.audit.missed.project_files import ProjectFiles, behind_cache
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Program, response_files
from buildguard.measure.evidence.step_files import StepFiles, is_stamp
from buildguard.results.causes import StepKind

_ASSEMBLER = re.compile(r"(?:.*-)?(?:as|nasm|yasm)")
_LINKER = re.compile(r"(?:.*-)?(?:ld(?:\.\w+)?|collect2|lld|mold|ar)")
_COPIES_IF_DIFFERENT = ("copy_if_different", "copy_directory_if_different")
_COMPARES = ("cmp", "diff", "cmake -E compare_files")
# What a compile opens beside its recorded headers, only to find that it needs none of it.
_NEARLY_INCLUDED = (*paths.CODE_SUFFIXES, "", ".gch", ".pch", ".gcm", ".pcm", ".mod", ".modmap")


def is_linker(program: Program) -> bool:
    return bool(_LINKER.fullmatch(program.name))


def is_attached_command(program: Program, step: Edge) -> bool:
    """Whether it ran as PRE_LINK or POST_BUILD, and not for the link itself."""
    return bool(step.link_commands) and not is_linker(program)


def inputs_of(edge: Edge, seen: StepFiles, files: ProjectFiles) -> dict[str, Program]:
    """Without what the graph has as the step's own inputs and outputs."""
    # A database is opened for writing even to be read.
    written = {path for path in seen.writes if not files.is_unwritten(path)}
    opened = {behind_cache(path): program for path, program in (seen.writes | seen.reads).items()}
    own = {*written, *edge.outputs, *edge.reads, *edge.recipes}
    return {
        path: program
        for path, program in opened.items()
        if path not in own
        and _is_input(path, program, edge, seen)
        and not files.is_bookkeeping(path)
    }


def _is_input(path: str, program: Program, edge: Edge, seen: StepFiles) -> bool:
    if is_only_inspected(path, program):
        return _prints_the_product(program, edge, seen)
    if edge.kind != StepKind.COMPILE or _ASSEMBLER.fullmatch(program.name):
        return True
    if any(paths.join(program.folder, word[1:]) == path for word in response_files(program.words)):
        return True
    is_for_launcher = bool(program.script) or paths.name(path).startswith(".")
    return not is_for_launcher and paths.suffix(path) not in _NEARLY_INCLUDED


def _prints_the_product(program: Program, edge: Edge, seen: StepFiles) -> bool:
    """As in `diff old new > output`. To compare what the step has made only decides on a copy."""
    if program.label not in _COMPARES or not seen.writes.keys().isdisjoint(program.operands):
        return False
    openers = {seen.writes.get(path) for path in edge.outputs if not is_stamp(path)}
    return not openers.isdisjoint(program.lineage())


def is_only_inspected(path: str, program: Program) -> bool:
    """As git looks over the work tree, or a careful copy compares with its destination."""
    if program.name == "git":
        return path not in program.operands
    if program.label in _COMPARES:
        return True
    is_copy = program.name == "cmake" and program.label.endswith(_COPIES_IF_DIFFERENT)
    if not is_copy:
        return False
    *sources, destination = program.operands[2:]
    return paths.is_within(path, destination) and not any(
        paths.is_within(path, source) for source in sources
    )
