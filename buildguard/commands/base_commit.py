"""The commit that `--base` names, and the linter's findings there."""

from __future__ import annotations

from dataclasses import replace

from buildguard.commands.baselines import Earlier
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import Survey, survey
from buildguard.measure.sandbox import scratch_git
from buildguard.measure.sandbox.scratch import scratch_folder
from buildguard.results.reports import Report


def merge_base(folder: str, ref: str) -> str:
    top = git.top_of(folder)
    if not top:
        raise BuildguardError(f"--base needs a git repository, and {folder} is in none")
    is_shallow = git.run(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    commit = git.ask(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
    base = commit and git.ask(top, "merge-base", "HEAD", commit.strip())
    if base:
        return base.strip()

    problem = f"has no commit in common with {ref}" if commit else f"does not have {ref}"
    if is_shallow:
        raise BuildguardError(
            f"this shallow clone {problem}; run `git fetch --unshallow {_refspec(ref)}`"
            " (on GitHub, check out with `fetch-depth: 0`)"
        )
    hint = "" if commit else f"; run `git fetch {_refspec(ref)}`"
    raise BuildguardError(f"this repository {problem}{hint}")


def _refspec(ref: str) -> str:
    """With its remote, as `git fetch` takes them."""
    remote, slash, branch = ref.partition("/")
    return f"{remote} {branch}:refs/remotes/{ref}" if slash else f"origin {ref}:{ref}"


def lint_base(found: Survey, ref: str, root: str) -> Earlier:
    """Under today's settings, so that a new exclude or severity makes no old fault new."""
    folder = found.tree.root
    commit = merge_base(folder, ref)
    top = git.top_of(folder) or folder
    with scratch_folder() as scratch:
        scratch.fill(folder, left_out=git.ignored(top))
        if scratch.copy_of(top) not in scratch.repositories:
            raise BuildguardError(scratch.git_problem)
        scratch_git.go_back(scratch.copy_of(top), commit)

        then = scratch.copy_of(_earlier_name(top, folder, commit))
        home = then if found.config.folder == folder else scratch.copy_of(found.config.folder)
        settings = replace(found.config, folder=home)
        named = [then + path.removeprefix(folder) for path in found.tree.named]
        standing, _ = diagnose(survey(then, settings=settings, named=named))

        shown_from = paths.join(then, paths.relative(root, folder))
        return Earlier.of(Report("lint", shown_from, [item.finding for item in standing]))


def _earlier_name(top: str, folder: str, commit: str) -> str:
    """Of a project's folder, which may have been renamed since."""
    options = ("--cached", "-M", "-z", "--name-status", "--diff-filter=R")
    words = git.run(top, "diff-index", *options, commit).split("\0")
    old_names, new_names = words[1::3], words[2::3]
    for old, new in zip(old_names, new_names, strict=False):
        if f"{top}/{new}" == f"{folder}/CMakeLists.txt":
            return paths.parent(f"{top}/{old}")
    return folder
