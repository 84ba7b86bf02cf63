"""One thing that a command does to one file."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from buildguard.analysis.model.values import UNKNOWN
from buildguard.common import paths


class Action(Enum):
    WRITE = "written"
    APPEND = "appended to"
    TOUCH = "touched"
    COPY = "copied"
    RENAME = "renamed"
    EDIT = "edited in place"
    UPDATE = "written if different"
    MIRROR = "copied with its timestamp"
    MAKE_FOLDER = "created"
    REMOVE = "removed"
    READ = "read"
    LIST = "listed"  # a glob or an install rule sees what is in this folder
    MENTION = "named"  # an argument of a program that we do not know: input or output
    RUN = "run"  # a program that may write anywhere; the path is its script, if it has one
    RUN_CMAKE = "run by cmake -P"
    PRESERVE = "kept if unchanged"

    __hash__ = object.__hash__  # Enum's own is written in Python, and shows in profiles


RENEWS = frozenset(
    {Action.WRITE, Action.APPEND, Action.TOUCH, Action.COPY, Action.RENAME, Action.EDIT}
)
WRITES = RENEWS | {Action.UPDATE, Action.MIRROR}
USES = frozenset({Action.READ, Action.MENTION, Action.RUN, Action.RUN_CMAKE})


def resolve(base: str, text: str) -> str:
    """A path that starts with something unknown is taken to be absolute."""
    if text[:1] >= UNKNOWN:
        return paths.join("/", text)[1:]
    return paths.join(base, text)


@dataclass(frozen=True, slots=True)
class Effect:
    action: Action
    written: str  # the path as the arguments give it
    base: str  # what a relative path is relative to
    index: int | None = None  # the argument that ends in the path, if one does
    source: str = ""  # where a copy comes from
    content: str = ""
    folder: bool = False
    tool: str = ""
    guessed: bool = False  # from the look of an option, not from knowing the program
    argv: tuple[str, ...] = ()
    extracts: bool = False  # all of an archive, into this folder, with new timestamps

    @property
    def path(self) -> str:
        return resolve(self.base, self.written)
