"""Whether a program can be told to write somewhere else, judged from its arguments and script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from buildguard.analysis.guesses import scripts
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.fixes.index import Index

OTHER_PATH_DOUBT = "the generator is given another path, which it may put into its output"
# These write the path of their output into it.
_PATH_AWARE = frozenset(
    {"bison", "yacc", "byacc", "flex", "lex", "re2c", "moc", "swig", "cython", "gperf"}
)
_TENDS_ITS_FOLDER = re.compile(
    r"rmtree|unlink|os\.remove|\brm\b|abspath|realpath|relpath|resolve\(|\.\./|pardir"
    r"|[\"']a[bt+]*[\"']"
)
_DERIVES_PATHS = re.compile(
    r"splitext|with_suffix|with_name|dirname|\.parent\b|\.replace\(|\[:-|\$\{\w+%"
    r"|\+ *[\"']\.\w+[\"']"
)


@dataclass(frozen=True)
class Program:
    """What one run of a command starts."""

    runs: list[Event]  # empty for a tool whose effects are known
    script: str

    @classmethod
    def behind(cls, index: Index, event: Event) -> Program:
        events = index.model.by_site[event.site]
        runs = [other for other in events if other.action is Action.RUN]
        return cls(runs, scripts.script_text(index.model, events))

    @property
    def is_opaque(self) -> bool:
        return bool(self.runs) and not self.script

    @property
    def tends_its_folder(self) -> bool:
        """In a staging folder it would not see, or not clear away, what earlier runs left."""
        return bool(_TENDS_ITS_FOLDER.search(self.script))

    @property
    def may_write_siblings(self) -> bool:
        return self.is_opaque or bool(_DERIVES_PATHS.search(self.script))


def named_outputs(index: Index, renewals: Sequence[Renewal]) -> list[Event] | None:
    """The arguments to redirect, if they name all of the program's files and it alone writes."""
    causes = list(dict.fromkeys(renewal.cause for renewal in renewals))
    if not all(map(_is_program_argument, causes)):
        return None
    for renewal in renewals:
        cause = renewal.cause
        shared = any(write.site.command is not cause.site.command for write in renewal.writes)
        if shared or index.project.guards.removal(renewal.path, cause.site):
            return None
        if index.tree.is_checked_in(renewal.path) or cause.effect.tool in _PATH_AWARE:
            return None
    return causes


def names_a_folder(cause: Event, files: Sequence[str]) -> bool:
    return cause.path not in files or cause.effect.folder


def _is_program_argument(event: Event) -> bool:
    may_write = event.action in (Action.WRITE, Action.MENTION)
    return may_write and bool(event.effect.tool and event.argument)
