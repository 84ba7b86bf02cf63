"""The handler of each built-in command. A command that has none changes nothing."""

from __future__ import annotations

import re
from functools import lru_cache

from buildguard.analysis.interpreter.commands import (
    arguments,
    arithmetic,
    external_projects,
    filenames,
    files,
    flow,
    includes,
    indirect_calls,
    jobs,
    lists,
    policies,
    probes,
    processes,
    projects,
    properties,
    strings,
    targets,
    variables,
)
from buildguard.analysis.interpreter.evaluator import Handler

_HANDLERS: dict[str, Handler] = {
    **arguments.HANDLERS,
    **arithmetic.HANDLERS,
    **external_projects.HANDLERS,
    **filenames.HANDLERS,
    **files.HANDLERS,
    **flow.HANDLERS,
    **includes.HANDLERS,
    **indirect_calls.HANDLERS,
    **jobs.HANDLERS,
    **lists.HANDLERS,
    **policies.HANDLERS,
    **probes.HANDLERS,
    **processes.HANDLERS,
    **projects.HANDLERS,
    **properties.HANDLERS,
    **strings.HANDLERS,
    **targets.HANDLERS,
    **variables.HANDLERS,
}


@lru_cache(maxsize=4096)
def handler_for(name: str, defined: bool, running: bool) -> Handler | None:
    """`defined`: the project has a function of this name. `running`: we are inside it."""
    if defined:
        is_built_in_meant = running or name.startswith("keep_timestamps_")
        return _HANDLERS.get(name.removeprefix("_")) if is_built_in_meant else None
    # A function that replaces a built-in command reaches the original with an underscore.
    if handler := _HANDLERS.get(name.removeprefix("_")):
        return handler
    # Commands from CMake's modules and from packages are known only by their names.
    if re.fullmatch(r"(\w+_)?add_(\w+_)?(library|executable|module)", name):
        return targets.add_wrapped_target
    if re.fullmatch(r"(cmake_)?check_\w+", name):
        return probes.check
    return None
