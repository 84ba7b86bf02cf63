"""`buildguard impact`. It only ever reads the user's folders."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from functools import cache

from buildguard.commands.build_folders import layout_of, open_folder
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.impact.caveats import caveats
from buildguard.measure.impact.changes import Change, changes_since, is_committed
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.ranking import Ranking
from buildguard.results.impact import FileImpact, Impact, Question

_GRAPH_FILES = (".ninja", "/Makefile2", "/build.make")


def run_impact(
    build_dir: str, files: Sequence[str], base: str | None, targets: Sequence[str]
) -> Impact:
    folder = open_folder(build_dir, targets)
    _check_is_whole(folder)
    estimator = Estimator(folder, layout_of(folder))
    if files or base is not None:
        question = Question.FILES if base is None else Question.BRANCH
        changes = [_named(name, estimator.names) for name in files]
        changes += _of_branch(base, estimator) if base is not None else ()
        impacts = _costliest_first(changes, estimator)
    else:
        question = Question.RANKING
        _check_is_built(build_dir, estimator)
        impacts = Ranking(estimator).costliest()
    rebuild = estimator.rebuild_after(impacts)
    return Impact(
        question=question,
        files=list(impacts.values()),
        total=estimator.cost_of(rebuild),
        is_timed=estimator.is_timed,
        base=base,
        goals=list(targets),
        configuration=_configuration(folder),
        skipped=list(caveats(folder, estimator, impacts, rebuild.possible)),
    )


def _named(name: str, names: FileNames) -> Change:
    """A name is from the working folder, or else from the source folder."""
    root = names.layout.root
    candidates = [paths.real(os.path.join(start, name)) for start in (".", root)]
    for file in candidates:
        if os.path.isfile(file):
            is_unread = not names.in_graph(file)
            return Change(file, is_new=is_unread and is_committed(file) is False)
    for file in candidates:
        if os.path.exists(file):
            raise BuildguardError(f"{name}: not a file; name the files that would change")
        if names.in_graph(file) or is_committed(file):
            return Change(file, is_new=False)
    raise BuildguardError(f"{name}: no such file, here or in {root}")


def _of_branch(base: str, estimator: Estimator) -> Iterator[Change]:
    if not base:
        raise BuildguardError("--base is empty; name a branch or a commit")
    names = estimator.names
    root = names.layout.root
    commit = git.merge_base(root, base)

    @cache
    def is_build_folder(folder: str) -> bool:
        return not paths.is_within(root, folder) and os.path.isfile(f"{folder}/CMakeCache.txt")

    def is_made(path: str) -> bool:
        """git lists what a build leaves behind, unless it is told to ignore that."""
        if any(map(is_build_folder, paths.parents(path))) or names.is_cmakes_own(path):
            return True
        return names.is_built(path) or estimator.configured.is_product(path)

    for change in changes_since(git.top_of(root) or root, commit):
        if change.is_tracked or not is_made(change.path):
            file = names.real[change.path]
            yield change._replace(path=file) if names.in_graph(file) else change


def _costliest_first(changes: Sequence[Change], estimator: Estimator) -> dict[str, FileImpact]:
    is_new = {change.path: change.is_new for change in sorted(changes)}
    impacts = {file: estimator.impact_of(file, is_new[file]) for file in is_new}
    files = sorted(impacts, key=lambda file: estimator.rank_of(impacts[file].cost), reverse=True)
    return {file: impacts[file] for file in files}


def _check_is_whole(folder: BuildFolder) -> None:
    """With part of the graph gone, a change would seem to be free."""
    graph = folder.graph
    remedy = f"run `cmake {shlex.quote(folder.path)}` to write the build files again"
    for path in graph.described_by:
        if path.endswith(_GRAPH_FILES) and not (os.path.isfile(path) and os.path.getsize(path)):
            raise BuildguardError(f"{path}: missing or empty; {remedy}")
    if any(goal not in graph.producer for goal in graph.goals):
        raise BuildguardError(f"{folder.tool.manifest}: has no default build; {remedy}")


def _check_is_built(build_dir: str, estimator: Estimator) -> None:
    records = estimator.records
    if records.compiles and len(records.unrecorded) == len(records.compiles):
        raise BuildguardError(
            f"{build_dir}: nothing has been compiled here, so no source's includes are on record;"
            " build it first"
        )


def _configuration(folder: BuildFolder) -> str | None:
    options = folder.tool.build_options()
    return options[options.index("--config") + 1] if "--config" in options else None
