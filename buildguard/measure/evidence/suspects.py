"""Which of several processes wrote a file that none of them declares."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from buildguard.analysis.model.actions import WRITES, Action, Effect
from buildguard.common import paths
from buildguard.common.files import CLOCK_TICK
from buildguard.measure.evidence.snapshot import Change, state_of

Subject = TypeVar("Subject")


@dataclass(eq=False)
class Suspect(Generic[Subject]):
    subject: Subject
    start: float
    end: float
    words: Sequence[str]  # its command line
    may_write: bool = True

    @cached_property
    def text(self) -> str:
        """The command line, and the scripts that it names."""
        names = (word.strip("\"'") for word in self.words[:200])
        scripts = (
            state_of(name, True)
            for name in names
            if name.startswith("/") and not paths.is_within(name, "/usr")
        )
        texts = (
            (state.text or b"").decode("utf-8", "surrogateescape") for state in scripts if state
        )
        return "\n".join([*self.words, *texts])

    def names(self, name: str, as_folder: bool = False) -> bool:
        """A folder is not named by a path inside it, nor by being the place where a command runs."""
        before, after = (
            (r"(?<!cd )(?<!DIRECTORY\n)", r"(?![\w.-]|/[\w.])") if as_folder else ("", r"(?![\w-])")
        )
        return name in self.text and bool(
            re.search(rf"(?<![\w.-]){before}{re.escape(name)}{after}", self.text)
        )

    def was_running(self, change: Change) -> bool:
        """A copy can bring an old timestamp along, and then only the time of the last change tells."""
        times = (change.after.stamp.mtime, change.after.stamp.ctime) if change.after else ()
        return not times or any(
            self.start - CLOCK_TICK <= when / 1e9 <= self.end + 0.001 for when in times
        )


def may_write(effects: Iterable[Effect]) -> bool:
    return any(
        effect.action in WRITES or effect.action in (Action.RUN, Action.RUN_CMAKE)
        for effect in effects
    )


def likeliest(change: Change, suspects: Sequence[Suspect[Subject]]) -> list[Suspect[Subject]]:
    found = [suspect for suspect in suspects if suspect.was_running(change)]
    found = [suspect for suspect in found if suspect.may_write] or found
    folder, is_named = paths.parent(change.path), False
    for name in (change.path, folder, paths.name(change.path), paths.name(folder)):
        if named := [suspect for suspect in found if suspect.names(name, name == folder)]:
            found, is_named = named, True
    return found if change.after or is_named else []
