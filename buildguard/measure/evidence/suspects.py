"""Which of several processes wrote a file that none of them declares, where no trace shows it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from buildguard.analysis.guesses import mentions
from buildguard.analysis.model.actions import WRITES, Action, Effect
from buildguard.common import paths
from buildguard.common.files import CLOCK_TICK
from buildguard.measure.evidence.snapshot import Change, state_of

Subject = TypeVar("Subject")

_MAY_WRITE = WRITES | {Action.RUN, Action.RUN_CMAKE}
_MOST_WORDS = 200
_SLACK_SECONDS = 0.001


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
        texts = list(self.words)
        for word in self.words[:_MOST_WORDS]:
            path = word.strip("\"'")
            if not path.startswith("/") or paths.is_within(path, "/usr"):
                continue
            if script := state_of(path, keep_text=True):
                texts.append((script.text or b"").decode("utf-8", "surrogateescape"))
        return "\n".join(texts)

    def names(self, name: str, as_folder: bool = False) -> bool:
        if as_folder:
            return mentions.has_folder(self.text, name)
        return mentions.has_name(self.text, name)

    def was_running(self, change: Change) -> bool:
        if not change.after:
            return True
        # A copy can bring an old timestamp along, and then only the time of the last change tells.
        stamp = change.after.stamp
        return self._ran_at(stamp.mtime) or self._ran_at(stamp.ctime)

    def _ran_at(self, nanoseconds: int) -> bool:
        return self.start - CLOCK_TICK <= nanoseconds / 1e9 <= self.end + _SLACK_SECONDS


def may_write(effects: Iterable[Effect]) -> bool:
    return any(effect.action in _MAY_WRITE for effect in effects)


def likeliest(change: Change, suspects: Sequence[Suspect[Subject]]) -> list[Suspect[Subject]]:
    """Each clue narrows the suspects down, unless it would leave none."""
    running = [suspect for suspect in suspects if suspect.was_running(change)]
    found = [suspect for suspect in running if suspect.may_write] or running
    folder = paths.parent(change.path)
    is_named = False
    for name in (change.path, folder, paths.name(change.path), paths.name(folder)):
        is_folder = name == folder
        if naming := [suspect for suspect in found if suspect.names(name, as_folder=is_folder)]:
            found = naming
            is_named = True
    # A removal leaves no time behind, so only a name ties it to a suspect.
    return found if change.after or is_named else []
