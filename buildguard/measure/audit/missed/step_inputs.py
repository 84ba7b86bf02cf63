"""Of all that a step opened, the files that its result depends on."""

from __future__ import annotations

import re

from buildguard.common import paths
from buildguard.measure.audit.missed.project_files import ProjectFiles, behind_cache
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import Program
from buildguard.measure.evidence.step_files import StepFiles
from buildguard.results.causes import StepKind

_ASSEMBLER = re.compile(r"(?:.*-)?(?:as|nasm|yasm)")
_LINKER = re.compile(r"(?:.*-)?(?:ld(?:\.\w+)?|collect2|lld|mold|ar)")
_COPIES_IF_DIFFERENT = ("copy_if_different", "copy_directory_if_different")
_COMPARES = ("cmp", "diff", "cmake -E compare_files")
# What a compile opens beside its recorded headers, only to find that it needs none of it.
_NEARLY_INCLUDED = (*paths.CODE_SUFFIXES, "", ".gch", ".pch", ".gcm", ".pcm", ".mod", ".modmap")


def is_linker(program: Program) -> bool:
    return bool(_LINKER.fullmatch(program.name))


def inputs_of(edge: Edge, seen: StepFiles, files: ProjectFiles) -> dict[str, Program]:
    """Without what the graph has as the step's own inputs and outputs."""
    # A database is opened for writing even to be read.
    written = {path for path in seen.writes if not files.is_unwritten(path)}
    opened = {behind_cache(path): program for path, program in (seen.writes | seen.reads).items()}
    own = {*written, *edge.outputs, *edge.reads, *edge.recipes}
    return {
        path: program
        for path, program in opened.items()
        if path not in own and _is_input(path, program, edge) and not files.is_bookkeeping(path)
    }


def _is_input(path: str, program: Program, edge: Edge) -> bool:
    if program.name == "git" or is_only_compared(path, program):
        return False
    if edge.kind != StepKind.COMPILE or _ASSEMBLER.fullmatch(program.name):
        return True
    is_for_launcher = bool(program.script) or paths.name(path).startswith(".")
    return not is_for_launcher and paths.suffix(path) not in _NEARLY_INCLUDED


def is_only_compared(path: str, program: Program) -> bool:
    """As the destination of a copy that was not needed."""
    if program.label in _COMPARES:
        return True
    is_copy = program.name == "cmake" and program.label.endswith(_COPIES_IF_DIFFERENT)
    if not is_copy:
        return False
    *sources, destination = (paths.join(program.folder, word) for word in program.words[3:])
    return paths.is_within(path, destination) and not any(
        paths.is_within(path, source) for source in sources
    )
