"""What `buildguard` says in a project when it is given no command."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from buildguard.cli.systems import is_posix
from buildguard.commands.build_folders import folders_of_projects_below
from buildguard.commands.surroundings import Surroundings, surroundings_of
from buildguard.common import git, paths
from buildguard.report.invocation import operands
from buildguard.report.view import on_one_line


class Suggestion(NamedTuple):
    arguments: str
    purpose: str


def advice() -> str | None:
    """None outside a project."""
    here = paths.real(".")
    found = surroundings_of(here) or _elsewhere_in_repository(here)
    if found is None:
        return None
    first, *others = _suggestions(found, here)
    width = max(len(other.arguments) for other in others)
    lines = [
        f"To {first.purpose}, run:",
        f"  buildguard {first.arguments}",
        "",
        "Also:",
        *(f"  buildguard {other.arguments:<{width}}  {other.purpose}" for other in others),
    ]
    return "\n".join(map(on_one_line, lines))


def _elsewhere_in_repository(here: str) -> Surroundings | None:
    top = git.top_of(here)
    builds = folders_of_projects_below(top) if top else []
    return surroundings_of(paths.real(builds[0].path)) if builds else None


def _suggestions(found: Surroundings, here: str) -> list[Suggestion]:
    """The one that fits best comes first."""
    source = "" if found.source == here else f" {_argument(found.source, here)}"
    anywhere = [
        Suggestion(f"lint{source}", "find rebuild faults in the CMake code, without building"),
        Suggestion(f"fix --diff{source}", "show the rewrites that mend them"),
        Suggestion("--help", "list every command"),
    ]
    if not is_posix():
        return anywhere
    in_a_copy = "measure needless and missed rebuilds in a scratch copy of this project"
    if found.build is None:
        return [Suggestion(f"audit{source}", in_a_copy), *anywhere]
    build = _argument(found.build, here)
    if not found.is_built:
        return [Suggestion(f"audit --like {build}{source}", in_a_copy), *anywhere]
    return [
        Suggestion(f"audit --build-dir {build}", "measure your build's needless rebuilds"),
        Suggestion(f"why {build}", "say why steps are about to run"),
        Suggestion(f"impact {build}", "list the files whose changes cost most"),
        *anywhere,
    ]


def _argument(path: str, here: str) -> str:
    return shlex.join(operands([paths.relative(path, here)]))
