"""What the user lets `fix` do."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    unsafe: bool = False
    move: bool = False
    dry: bool = False  # nothing will be written
