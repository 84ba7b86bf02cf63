"""The linter's findings in the commit that `--base` names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from buildguard.commands.baselines import Earlier
from buildguard.commands.cache import Cache
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.lookups import Log
from buildguard.config.project_config import Config
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import Survey, survey
from buildguard.measure.sandbox import scratch_git
from buildguard.measure.sandbox.scratch import Scratch, scratch_folder
from buildguard.results.reports import Report


@dataclass(frozen=True)
class _Base:
    """A project as it was. Under today's settings, so that a new exclude makes no old fault new."""

    top: str
    commit: str
    inner_repositories: list[str]
    skips_files: bool
    folder: str
    earlier_folder: str  # the two differ after a rename
    named: list[str]
    config: Config
    root: str  # of the report

    def lint(self, ignored: set[str], log: Log) -> Earlier:
        with scratch_folder() as scratch:
            scratch.fill(self.folder, left_out=ignored)
            copy = scratch.copy_of(self.top)
            if copy not in scratch.repositories:
                raise BuildguardError(scratch.git_problem)
            moved = scratch_git.go_back(copy, self.commit)
            for repository in moved:
                git.run(repository, "clean", "-qfdx")  # what only the base's rules ignore

            then = scratch.copy_of(self.earlier_folder)
            is_at_home = self.config.folder == self.folder
            home = then if is_at_home else scratch.copy_of(self.config.folder)
            named = [then + path.removeprefix(self.folder) for path in self.named]
            found = survey(then, settings=replace(self.config, folder=home), named=named)
            findings = [item.finding for item in diagnose(found).standing]

            log.forget_below(scratch.folder)
            log.is_whole &= self._is_decided_by_commit(scratch, moved)
            shown_from = paths.join(then, paths.relative(self.root, self.folder))
            return Earlier.of(Report("lint", shown_from, findings))

    def _is_decided_by_commit(self, scratch: Scratch, moved: set[str]) -> bool:
        has_outside_files = len(scratch.roots) > 1 or bool(scratch.left_linked)
        have_all_moved = moved.issuperset(map(scratch.copy_of, self.inner_repositories))
        return have_all_moved and not has_outside_files and not self.skips_files


def lint_base(found: Survey, ref: str, root: str, cache: Cache) -> Earlier:
    folder = found.tree.root
    commit = git.merge_base(folder, ref)
    top = git.top_of(folder) or folder
    inner = git.inner_repositories(top)
    base = _Base(
        top=top,
        commit=commit,
        inner_repositories=inner,
        skips_files=any(map(git.skips_files, (top, *inner))),
        folder=folder,
        earlier_folder=git.earlier_name(top, folder, commit),
        named=list(found.tree.named),
        config=replace(found.config, contracts=[]),  # they are for the audit
        root=root,
    )
    return cache.result_of(partial(base.lint, git.ignored(top)), Earlier, request=base)
