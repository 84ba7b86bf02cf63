"""Commands that run another CMake file in place: include() and find_package()."""

from __future__ import annotations

from contextlib import nullcontext

from buildguard.analysis.interpreter.control import Exit
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.expansion import TEMPLATE_REFERENCE
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.sites import Directory, FrameKind
from buildguard.analysis.model.values import is_known, split_list
from buildguard.common import paths


def run_file(ev: Evaluator, path: str, kind: FrameKind, directory: Directory | None = None) -> bool:
    """Evaluate a CMake file, or the template that it is configured from. False if we cannot."""
    configured = _last_configuration(ev, path)
    if configured and ev.tree.is_file(configured.source):
        path = configured.source
        _bind_template_variables(ev, configured)
        if not ev.tree.script(path) and TEMPLATE_REFERENCE.search(ev.tree.text(path)):
            return False
    if not ev.tree.is_file(path) or paths.is_within(path, BUILD):
        return False
    ev.include(path, kind, directory)
    return path in ev.tree.scripts


def _last_configuration(ev: Evaluator, path: str) -> Event | None:
    for event in reversed(ev.model.writes(path)):
        if event.source and event.action is Action.UPDATE:
            return event
    return None


def _bind_template_variables(ev: Evaluator, configured: Event) -> None:
    for name, value in configured.bindings.items():
        ev.variables.set(f"@{name}", value)
        if configured.expands_references and ev.variables.find(name) is None:
            ev.variables.set(name, value)


def note_read(ev: Evaluator, path: str) -> None:
    """Record that CMake reads a file, if the project has written or removed it."""
    if ev.model.is_touched(path):
        effect = Effect(Action.READ, path, "")
        ev.model.add(Event(effect, Action.READ, path, ev.site(), ev.job))


def _find_module(ev: Evaluator, name: str) -> str | None:
    folders = ev.holes.spread(split_list(ev.variables.get("CMAKE_MODULE_PATH")))
    base = ev.frame.directory.source
    candidates = [
        resolve(base, f"{variant}/{name}.cmake")
        for folder in folders
        for variant in ev.holes.variants(folder)
    ]
    found = [path for path in candidates if is_known(path) and ev.tree.is_file(path)]
    return found[0] if found else None


def _include(ev: Evaluator, args: list[str]) -> None:
    for name in ev.holes.variants(args[0]):
        module = None if paths.is_absolute(name) else _find_module(ev, name)
        path = module or resolve(ev.frame.directory.source, name)
        note_read(ev, path)
        ev.model.configure_depends.add(path)
        with nullcontext() if "NO_POLICY_SCOPE" in args else ev.policy_scope():
            run_file(ev, path, "file")


def _find_package(ev: Evaluator, args: list[str]) -> None:
    if "CONFIG" in args or "NO_MODULE" in args:
        return
    module = _find_module(ev, f"Find{args[0]}")
    if module and not ev.included[module]:
        ev.find_modules += 1
        with ev.policy_scope():
            ev.include(module)
        ev.find_modules -= 1


def _include_guard(ev: Evaluator, args: list[str]) -> Exit | None:
    table = ev.variables.properties if "GLOBAL" in args else ev.variables.scope
    key = f"include_guard:{ev.command.source.path}"
    if table.find(key) == "1":
        return Exit.RETURN
    ev.variables.put(table, key, "1")
    return None


HANDLERS: dict[str, Handler] = {
    "include": _include,
    "find_package": _find_package,
    "include_guard": _include_guard,
}
