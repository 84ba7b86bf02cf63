"""What rewrites would make of the files, and the diffs that reports show."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.source_tree import Tree
from buildguard.common import limits, paths
from buildguard.fixes.choice import MOVE, rewrite_for
from buildguard.fixes.index import index_of
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text import edits
from buildguard.fixes.text.patch import FileUpdate, unified
from buildguard.linter.diagnosis import Diagnosis
from buildguard.results.findings import Category, Fix, Safety
from buildguard.syntax.source import encode


def texts_after(
    rewrites: Sequence[Rewrite], formatter: edits.Formatter | None = None
) -> dict[str, bytes]:
    """The new content of each file."""
    all_edits = [edit for rewrite in rewrites for edit in rewrite.edits]
    try:
        texts = edits.apply(all_edits, formatter)
    except ValueError as error:
        raise Refusal(f"the result would not be valid CMake: {error}") from None
    for rewrite in rewrites:
        texts |= rewrite.texts
        for path, text in rewrite.new_files.items():
            code = text.rstrip()
            formatted = formatter(path, code, 0) if formatter else None
            texts[path] = f"{formatted or code}\n"
    return {path: encode(text) for path, text in texts.items()}


def describe_fixes(item: Diagnosis, root: str) -> None:
    """Gives a finding its fix and, if its generator can move to build time, that alternative."""
    assert item.project
    tree = item.project.model.tree
    finding = item.finding
    if _is_too_large(item):
        finding.advice += (
            "\nThe rewrite is too large to show here; `buildguard fix --diff --unsafe` shows it."
        )
        return
    try:
        finding.fix = _describe(rewrite_for(item), tree, root)
        if finding.category == Category.WASTE:
            alternative = rewrite_for(item, excluded=())
            if MOVE in alternative.methods:
                finding.alternative = _describe(alternative, tree, root)
    except Refusal as refusal:
        if not finding.fix:
            finding.advice += f"\nThere is no automatic fix: {refusal}."


def _describe(rewrite: Rewrite, tree: Tree, root: str) -> Fix:
    old = {path: tree.content(path) for path in rewrite.texts if tree.is_file(path)}
    old |= {edit.source.path: encode(edit.source.text) for edit in rewrite.edits}
    new = texts_after([rewrite])
    changes = [FileUpdate(paths.real(path), old.get(path), new[path]) for path in new]
    return Fix(
        safety=Safety.UNSAFE if rewrite.doubts else Safety.SAFE,
        title=rewrite.title,
        diff=unified(changes, root),
        reason=rewrite.reason,
    )


def _is_too_large(item: Diagnosis) -> bool:
    """Each file to repair is held against everything that the command does, in all its calls."""
    if not (item.project and item.fault):
        return False
    files = len(item.fault.repairs)
    events = index_of(item.project).by_command.get(item.fault.site.command, ())
    return files * max(files, len(events)) > limits.REWRITE_SHOWN
