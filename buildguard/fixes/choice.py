"""From a fault to edits. Each kind of repair has methods, and the first that applies is taken.

To add a rewrite, write a `Method` in a module of `fixes/methods/`, and enter it in `_METHODS`
under the kind of repair that it makes. Its examples go in `tests/fixes/test_fix_rewrites.py` or,
if it takes a build to judge them, in `test_fix_builds.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import CacheWrite, Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, index_of
from buildguard.fixes.methods import (
    cache_variables,
    configure_depends,
    copies,
    custom_command,
    dependencies,
    staging_file,
    staging_folder,
    staging_step,
    text_comparison,
    timestamp_helper,
)
from buildguard.fixes.methods.hidden_dependencies import add_hidden_dependencies
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.path_code import REFERENCE
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.fault import Declare, Repair, Watch

# A method gets the repairs that one command needs, all of the kind that it is entered under. It
# returns None if the code is not of its form, and raises Refusal, with a reason for the user, if
# it is but the rewrite could be wrong. Either way, the next method is tried.
Method: TypeAlias = Callable[[Index, Sequence[Any]], Rewrite | None]

MOVE = "move"  # tried only on request
REDIRECT = "redirect"  # the planner applies it last

# In the order that they are tried. A method whose rewrite has failed is excluded by its name.
_METHODS: Mapping[type, Mapping[str, Method]] = {
    # A file gets a new timestamp though its content is the same.
    Renewal: {
        MOVE: custom_command.move,
        "copy": copies.careful_copy,
        "touch": copies.touch_once,
        "compare": text_comparison.compare_first,
        "stage": staging_file.stage,
        REDIRECT: staging_folder.redirect,
        "step": staging_step.redirect_step,
        "keep": timestamp_helper.keep_timestamps,
    },
    # A build step uses or makes a file without saying so.
    Declare: {
        "declare": dependencies.declare,
        "declare path": partial(dependencies.declare, literally=True),
    },
    # CMake reads a file, and does not run again when that changes.
    Watch: {
        "watch": configure_depends.watch,
        "watch path": partial(configure_depends.watch, literally=True),
    },
    # A cache entry grows with each run.
    CacheWrite: {
        "reset": cache_variables.start_afresh,
        "plain": cache_variables.plain_variable,
        "once": cache_variables.add_once,
    },
}


def rewrite_for(item: Diagnosis, excluded: Collection[str] = (MOVE,)) -> Rewrite:
    """The repair of the whole fault, without the excluded methods. Raises Refusal if it fails."""
    if not item.project or not item.fault or not item.fault.repairs:
        raise Refusal("no rewrite can be right")
    index = index_of(item.project)
    whole = Rewrite("")
    for repairs in _by_command(item.fault.repairs):
        whole.absorb(_first_that_applies(index, repairs, excluded))
    if isinstance(item.fault.repairs[0], Renewal):
        add_hidden_dependencies(index, whole)
    _check_own_files(index, whole)
    _check_templates(index, whole)
    return whole


def _first_that_applies(index: Index, repairs: list[Repair], excluded: Collection[str]) -> Rewrite:
    remark = ""
    reasons = []
    for name, method in _METHODS[type(repairs[0])].items():
        if name in excluded:
            continue
        try:
            rewrite = method(index, repairs)
        except Refusal as refusal:
            if name == MOVE:
                remark = f"not moved to build time: {refusal}"
            else:
                reasons.append(str(refusal))
            continue
        if rewrite:
            rewrite.methods = [name]
            rewrite.remark = remark
            return rewrite
    raise Refusal(reasons[0] if reasons else "no rewrite is known for this form")


def _by_command(repairs: Sequence[Repair]) -> Iterable[list[Repair]]:
    """The repairs that one method has to make together."""
    groups: dict[object, list[Repair]] = {}
    for repair in repairs:
        if isinstance(repair, Renewal):
            for arm in _with_other_arms(repair):
                writer = (arm.cause.site.command, arm.cause.effect.tool)
                groups.setdefault(writer, []).append(arm)
        else:
            groups.setdefault(None, []).append(repair)
    return groups.values()


def _with_other_arms(renewal: Renewal) -> list[Renewal]:
    """A file that each arm of a condition writes in its own way needs a repair in each."""
    if renewal.cause.action is Action.REMOVE:
        return [renewal]
    causes = [renewal.cause]
    for write in renewal.writes:
        never_runs = write.site.excludes(write.site)
        if never_runs or write.action not in RENEWS or write.action is Action.APPEND:
            continue
        if all(write.site.excludes(cause.site) for cause in causes):
            causes.append(write)
    return [_in_arm_of(cause, renewal) for cause in causes]


def _in_arm_of(cause: Event, renewal: Renewal) -> Renewal:
    writes = [
        write for write in renewal.writes if write is cause or not write.site.excludes(cause.site)
    ]
    return replace(renewal, cause=cause, writes=writes)


def _check_own_files(index: Index, rewrite: Rewrite) -> None:
    root = paths.real(index.tree.root)
    edited = [edit.source.path for edit in rewrite.edits]
    for path in dict.fromkeys([*edited, *rewrite.new_files]):
        shown = index.model.show(path)
        if not paths.is_within(paths.real(path), root):
            raise Refusal(f"{shown} is outside the project, or a link that leads out of it")
        if index.tree.is_ignored(path):
            raise Refusal(f"{shown} is ignored by git, so it is not the project's own")


def _check_templates(index: Index, rewrite: Rewrite) -> None:
    """configure_file() would replace the variables of the new code before it runs."""
    for edit in rewrite.edits:
        if not edit.source.path.endswith(".in"):
            continue
        new_code = " ".join([edit.text, *edit.code])
        used = set(REFERENCE.findall(new_code))
        if not used.issubset(REFERENCE.findall(edit.source.text)):
            raise Refusal(f"{index.model.show(edit.source.path)} is a template")
