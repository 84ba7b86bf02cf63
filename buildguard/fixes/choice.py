"""From a fault to edits. Each kind of repair has methods, and the first that applies is taken."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import CacheWrite
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import limits, paths
from buildguard.fixes.index import Index, index_of
from buildguard.fixes.methods import (
    cache_variables,
    copies,
    custom_command,
    dependencies,
    staging_file,
    staging_folder,
    timestamp_helper,
)
from buildguard.fixes.methods.hidden_dependencies import cover_what_was_masked
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.patch import Change, unified
from buildguard.fixes.text.path_code import REFERENCE
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.fault import Declare, Repair, Watch
from buildguard.results.findings import Fix
from buildguard.syntax.blocks import parse
from buildguard.syntax.source import ParseError, Source, encode

Method: TypeAlias = Callable[[Index, Sequence[Any]], Rewrite | None]

MOVE = "move"
_METHODS: Mapping[type, Mapping[str, Method]] = {
    Renewal: {
        MOVE: custom_command.move,
        "copy": copies.careful_copy,
        "touch": copies.touch_once,
        "compare": staging_file.compare_first,
        "stage": staging_file.stage,
        "redirect": staging_folder.redirect,
        "step": staging_folder.redirect_step,
        "keep": timestamp_helper.keep_timestamps,
    },
    Declare: {
        "declare": dependencies.declare,
        "declare path": partial(dependencies.declare, literally=True),
    },
    Watch: {"watch": dependencies.watch, "watch path": partial(dependencies.watch, literally=True)},
    CacheWrite: {
        "reset": cache_variables.start_afresh,
        "plain": cache_variables.plain_variable,
        "once": cache_variables.add_once,
    },
}


def _first_that_applies(index: Index, repairs: list[Repair], excluded: Collection[str]) -> Rewrite:
    refusals = {}
    for name, method in _METHODS[type(repairs[0])].items():
        try:
            rewrite = None if name in excluded else method(index, repairs)
        except Refusal as refusal:
            refusals[name] = str(refusal)
            continue
        if rewrite:
            rewrite.methods = [name]
            rewrite.remark = (
                f"not moved to build time: {refusals[MOVE]}" if MOVE in refusals else ""
            )
            return rewrite
    reasons = [reason for name, reason in refusals.items() if name != MOVE]
    raise Refusal(reasons[0] if reasons else "no rewrite is known for this form")


def _with_other_arms(repair: Repair) -> list[Repair]:
    """A file that each arm of a condition writes in its own way needs a repair in each."""
    if not isinstance(repair, Renewal) or repair.cause.action is Action.REMOVE:
        return [repair]
    causes = [repair.cause]
    for event in (write for write in repair.writes if not write.site.excludes(write.site)):
        if event.action in RENEWS - {Action.APPEND} and all(
            event.site.excludes(cause.site) for cause in causes
        ):
            causes.append(event)
    arms = (
        (cause, [e for e in repair.writes if e is cause or not e.site.excludes(cause.site)])
        for cause in causes
    )
    return [replace(repair, cause=cause, writes=writes) for cause, writes in arms]


def _check_editable(index: Index, rewrite: Rewrite) -> None:
    tree, root = index.tree, paths.real(index.tree.root)
    for path in dict.fromkeys([*(edit.source.path for edit in rewrite.edits), *rewrite.new_files]):
        if not paths.is_within(paths.real(path), root):
            raise Refusal(
                f"{index.model.show(path)} is outside the project, or a link that leads out of it"
            )
        if tree.is_ignored(path):
            raise Refusal(
                f"{index.model.show(path)} is ignored by git, so it is not the project's own"
            )
    for edit in rewrite.edits:
        # configure_file() would replace the variables of the new code before it runs.
        new = REFERENCE.findall(" ".join([edit.text, *edit.code]))
        if edit.source.path.endswith(".in") and not set(new) <= set(
            REFERENCE.findall(edit.source.text)
        ):
            raise Refusal(f"{index.model.show(edit.source.path)} is a template")


def rewrite_for(item: Diagnosis, excluded: Collection[str] = (MOVE,)) -> Rewrite:
    """The repair of the whole fault, without the methods that are excluded. Raises Refusal if there is none."""
    if not item.project or not item.fault or not item.fault.repairs:
        raise Refusal("no rewrite can be right")
    index, whole = index_of(item.project), Rewrite("")
    groups: dict[object, list[Repair]] = {}
    for repair in (arm for asked in item.fault.repairs for arm in _with_other_arms(asked)):
        key = (
            (repair.cause.site.command, repair.cause.effect.tool)
            if isinstance(repair, Renewal)
            else None
        )
        groups.setdefault(key, []).append(repair)
    for repairs in groups.values():
        whole.absorb(_first_that_applies(index, repairs, excluded))
    if isinstance(item.fault.repairs[0], Renewal):
        cover_what_was_masked(index, whole)
    _check_editable(index, whole)
    return whole


def texts_after(
    rewrites: Sequence[Rewrite], formatter: edits.Formatter | None = None
) -> dict[str, bytes]:
    """The new content of each file, which is known to parse."""
    try:
        texts = edits.apply((edit for rewrite in rewrites for edit in rewrite.edits), formatter)
        for path, text in texts.items():
            parse(Source(path, text))
    except (ValueError, ParseError) as error:
        raise Refusal(f"the result would not be valid CMake: {error}") from None
    for rewrite in rewrites:
        for path, text in rewrite.new_files.items():
            texts[path] = f"{(formatter and formatter(path, text.rstrip(), 0)) or text.rstrip()}\n"
    return {path: encode(text) for path, text in texts.items()}


def _describe(rewrite: Rewrite, root: str) -> Fix:
    old = {edit.source.path: encode(edit.source.text) for edit in rewrite.edits}
    changes = [
        Change(paths.real(path), old.get(path), new) for path, new in texts_after([rewrite]).items()
    ]
    return Fix(
        "unsafe" if rewrite.doubts else "safe",
        rewrite.title,
        unified(changes, root),
        rewrite.reason,
    )


def _is_too_large(item: Diagnosis) -> bool:
    """Each file to repair is held against everything that the command does, in all its calls."""
    if not (item.project and item.fault):
        return False
    files, events = (
        len(item.fault.repairs),
        index_of(item.project).by_command.get(item.fault.site.command, ()),
    )
    return files * max(files, len(events)) > limits.REWRITE_SHOWN


def describe_fixes(item: Diagnosis, root: str) -> None:
    """Gives a finding its fix and, for a generator that can move to build time, that alternative."""
    finding = item.finding
    if _is_too_large(item):
        finding.advice += "\nThe rewrite is too large to work out here; `buildguard fix --diff --unsafe` shows it."
        return
    try:
        finding.fix = _describe(rewrite_for(item), root)
        if finding.category == "waste" and MOVE in (moved := rewrite_for(item, ())).methods:
            finding.alternative = _describe(moved, root)
    except Refusal as refusal:
        if not finding.fix:
            finding.advice += f"\nThere is no automatic fix: {refusal}."
