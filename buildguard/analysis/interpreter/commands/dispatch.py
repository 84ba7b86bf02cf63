"""What the evaluator does for each built-in command. A command that is not listed changes nothing."""

from __future__ import annotations

import re
from functools import lru_cache

from buildguard.analysis.interpreter.commands import (
    filenames,
    files,
    flow,
    jobs,
    lists,
    properties,
    strings,
    targets,
    variables,
)
from buildguard.analysis.interpreter.evaluator import Handler

_HANDLERS: dict[str, Handler] = {
    name: handler
    for module in (files, filenames, flow, jobs, lists, properties, strings, targets, variables)
    for name, handler in module.HANDLERS.items()
}


@lru_cache(maxsize=4096)
def handler_for(name: str, defined: bool, running: bool) -> Handler | None:
    """`defined` says that the project has a function of this name, and `running` that we are inside it."""
    if defined and not running and not name.startswith("keep_timestamps_"):
        return None
    # A function that replaces a built-in command reaches the original with an underscore.
    if handler := _HANDLERS.get(name) or (
        None if defined else _HANDLERS.get(name.removeprefix("_"))
    ):
        return handler
    if defined:
        return None
    # Commands from CMake's modules and from packages are known only by their names.
    if re.fullmatch(r"(\w+_)?add_(\w+_)?(library|executable|module)", name):
        return targets.add_wrapped_target
    if re.fullmatch(r"(cmake_)?check_\w+", name):
        return variables.check
    return None
