"""project() and cmake_minimum_required()."""

from __future__ import annotations

from buildguard.analysis.interpreter.commands.policies import adopt_version
from buildguard.analysis.interpreter.conditions import version
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.project_model import Flags
from buildguard.analysis.model.values import is_known

_VERSION_ENDINGS = ("", "_MAJOR", "_MINOR", "_PATCH", "_TWEAK")


def _cmake_minimum_required(ev: Evaluator, args: list[str]) -> None:
    adopt_version(ev, args[1])
    if not ev.model.minimum_version:
        lowest = args[1].partition("...")[0]
        ev.model.minimum_version = version(lowest)


def _project(ev: Evaluator, args: list[str]) -> None:
    name = args[0]
    directory = ev.frame.directory
    variables = ev.variables
    variables.set("PROJECT_NAME", name)
    variables.set("PROJECT_IS_TOP_LEVEL", "OFF" if directory.parent else "ON")
    for ending, folder in (("SOURCE_DIR", directory.source), ("BINARY_DIR", directory.binary)):
        variables.set(f"PROJECT_{ending}", folder)
        variables.put(variables.cache, f"{name}_{ending}", folder)
    if not directory.parent:
        variables.put(variables.cache, "CMAKE_PROJECT_NAME", name)
        _note_initial_flags(ev)
    if "VERSION" in args:
        _set_version(ev, name, args[args.index("VERSION") + 1])


def _note_initial_flags(ev: Evaluator) -> None:
    """project() fills the cache entries of the flags from these."""
    for language in ("C", "CXX", "CUDA"):
        variable = f"CMAKE_{language}_FLAGS"
        initial = ev.variables.find(f"{variable}_INIT")
        # A part that changes by itself is kept as it first was.
        if initial and is_known(initial):
            ev.model.flags.append(Flags(initial, ev.site(), variable=variable, cached=True))


def _set_version(ev: Evaluator, project: str, whole: str) -> None:
    if is_known(whole):
        parts = [*whole.split("."), "", "", ""]
    else:
        unknown_part = ev.holes.derived(whole)
        parts = [unknown_part] * 4
    for ending, value in zip(_VERSION_ENDINGS, (whole, *parts), strict=False):
        ev.variables.set(f"PROJECT_VERSION{ending}", value)
        ev.variables.set(f"{project}_VERSION{ending}", value)


HANDLERS: dict[str, Handler] = {
    "cmake_minimum_required": _cmake_minimum_required,
    "project": _project,
}
