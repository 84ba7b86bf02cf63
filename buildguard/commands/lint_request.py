"""What a run of lint is asked for. Two equal requests may share a cached report."""

from __future__ import annotations

from dataclasses import dataclass

from buildguard.commands.baselines import Earlier


@dataclass(frozen=True)
class Request:
    given: list[str]
    working_folder: str
    select: list[str]
    ignore: list[str]
    base: str | None
    baseline: Earlier | None
    shows_old: bool  # the report will also give the findings that are not new
