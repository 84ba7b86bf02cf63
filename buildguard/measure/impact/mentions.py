"""The files and folders that a command names, whether or not the build knows that it uses them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.buildsystem.graph import Edge
from buildguard.results.causes import StepKind

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+""")
_QUOTING = re.compile(r"""["']|\\(.)""")
_SEPARATOR = re.compile("[=,;]")  # as in -Wl,--version-script=FILE
_PREFIX = re.compile(r"^(?:-[A-Za-z]|@)(?=/)")  # as in -I/usr/include


def own_command(step: Edge) -> str:
    """What the project wrote itself: a custom command, or those around a link."""
    return step.command if step.kind == StepKind.CUSTOM else step.link_commands


def link_command(step: Edge) -> str:
    """Make keeps it in a file."""
    scripts = [read_text(path) for path in step.recipes if path.endswith("/link.txt")]
    return " ".join([step.command, *scripts])


def paths_in(command: str, folder: str) -> Iterator[str]:
    """Any word may be one. The command starts in `folder`; where it goes with `cd` is left out."""
    previous = ""
    for quoted in _WORD.findall(command):
        word = _QUOTING.sub(r"\1", quoted)
        if previous == "cd":
            folder = paths.join(folder, word)
        elif "\0" not in word:
            parts = {word, *_SEPARATOR.split(word)} - {""}
            yield from (paths.join(folder, _PREFIX.sub("", part)) for part in parts)
        previous = word
