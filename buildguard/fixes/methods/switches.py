"""Turns on the options with which CMake follows a glob, or an external project, by itself."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.fixes.index import Index, in_script, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.linter.fault import BuildAlways, WatchGlob


def watch_glob(index: Index, repairs: Sequence[WatchGlob]) -> Rewrite:
    site = repairs[0].site
    if in_script(site.frame):
        raise Refusal("a script cannot make CMake run again")
    if not index.supports(site, 3, 12):
        raise Refusal("CONFIGURE_DEPENDS needs CMake 3.12, and the project supports older ones")
    _, variable, *_ = site.command.arguments
    return Rewrite(
        "add CONFIGURE_DEPENDS",
        [Edit(site.command, variable.end, variable.end, " CONFIGURE_DEPENDS")],
        doubts=["every build then repeats the glob, and takes in any file that it finds"],
    )


def build_always(index: Index, repairs: Sequence[BuildAlways]) -> Rewrite:
    site = repairs[0].job.site
    command = site.command
    if command.name != "externalproject_add" or "BUILD_ALWAYS" in words_of(command):
        raise Refusal("the project itself decides when this step runs")
    if not index.supports(site, 3, 1):
        raise Refusal("BUILD_ALWAYS needs CMake 3.1, and the project supports older ones")
    repaired = {repair.job for repair in repairs}
    if any(job.site.command is command and job not in repaired for job in index.model.jobs):
        raise Refusal("other external projects of this command would build every time too")
    end = command.arguments[-1].end
    return Rewrite(
        "add BUILD_ALWAYS",
        [Edit(command, end, end, f"{edits.next_keyword(command, end)}BUILD_ALWAYS ON")],
        doubts=["its build and install steps then run on every build"],
    )
