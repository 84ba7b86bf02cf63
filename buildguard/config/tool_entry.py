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
    """One entry of the table. docs/configuration.md describes the fields that users can set."""

    names: Sequence[str]
    operands: str = "none"  # of OPERAND_ROLES, or here "first-input", "sources", "edited" or "tar"
    # The next four are options that take a value. `--name=` takes it only after the sign.
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    output_folders: Sequence[str] = ()
    values: Sequence[str] = ()  # whose value is no file
    target_folder: Sequence[str] = ()  # options that give a copy's destination, as `cp -t` does
    writes: Sequence[str] = ()  # files that no argument names
    in_place: Sequence[str] = ()  # options that make it edit its operands
    program: Sequence[str] = ()  # without one of these, the first operand is its program text
    keeping: Sequence[str] = ()  # options that make it keep a file's timestamp
    not_keeping: Sequence[str] = ()  # patterns of the forms of those options that do not
    keeps_unchanged: bool = False
    recursive: bool = False  # its operands are folders
    opaque: bool = False  # it may write anywhere
    yields: str = ""  # how its output differs from run to run
    unless: Sequence[str] = ()  # patterns of arguments that make that output steady
