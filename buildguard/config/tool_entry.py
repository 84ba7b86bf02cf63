"""What is known about a program, from `rules/tools.yaml` or the project's `generators`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

OPERAND_ROLES = (
    *("inputs", "outputs", "touched", "removed", "folders", "unknown"),
    *("copy", "update", "move", "link"),
    *("input-output", "none"),
)


@dataclass(frozen=True)
class Tool:
    """One entry of the table. docs/configuration.md describes the fields."""

    names: Sequence[str]
    operands: str = "none"
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    output_folders: Sequence[str] = ()
    values: Sequence[str] = ()
    writes: Sequence[str] = ()
    in_place: Sequence[str] = ()
    program: Sequence[str] = ()
    keeping: Sequence[str] = ()
    keeps_unchanged: bool = False
    recursive: bool = False
    opaque: bool = False
    yields: str = ""
    unless: Sequence[str] = ()
