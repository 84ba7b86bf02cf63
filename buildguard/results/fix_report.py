"""What a run of fix did."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from buildguard.results.findings import Finding


class Verification(Enum):
    """What real builds showed about a rewrite that stays."""

    NEVER_RAN = auto()
    NOT_RENEWED = auto()
    STILL_MADE = auto()
    SAME_OBJECTS = auto()
    OBJECTS_UNSEEN = auto()  # an overlay spares most compiles


@dataclass(frozen=True)
class MadeFix:
    finding: Finding
    title: str  # of the rewrite
    doubts: str  # why it is unsafe
    remark: str
    verdict: Verification | None  # None without --verify


@dataclass(frozen=True)
class FixReport:
    made: list[MadeFix]
    left: list[tuple[Finding, str]]  # each with the reason, if a rewrite was refused
    has_unsafe_rewrites: bool  # for some of those
    gains: list[str]  # what --verify measured
    skipped: list[str]
    unlinked: list[str]  # the files whose other hard links keep the old text
    files: int  # how many change
    patch: bytes | None  # in place of changes to the files

    @property
    def written(self) -> bool:
        return self.patch is None

    @property
    def fails(self) -> bool:
        """Whether a finding remains in the files as they now are."""
        return bool(self.left or (self.files and not self.written))
