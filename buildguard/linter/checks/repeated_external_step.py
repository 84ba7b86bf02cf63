from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Job
from buildguard.analysis.project import Project
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related
from buildguard.results.findings import Severity

_RECIPE = """\
Pin {name} to an archive with URL and URL_HASH, so that it has no update step. Or make the step that follows leave
an unchanged file alone, as `${{CMAKE_COMMAND}} -E copy_if_different` does. Do not use UPDATE_COMMAND "": it leaves
the old checkout in place when the tag changes."""


def _resets_checkout(job: Job) -> bool:
    """`git checkout . && git apply` renews every patched file."""
    words = [word for line in job.lines for text in line for word in text.split()]
    return not {"reset", "checkout", "restore", "stash"}.isdisjoint(words) and not {
        "apply",
        "patch",
    }.isdisjoint(words)


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for job in model.jobs:
        if not job.repeats or not (
            job.triggers if job.kind == "fetch" else job in project.build.in_use
        ):
            continue
        renewed = [r.path for r in project.renewals.by_job.get(job, ()) if not r.careful]
        if job.follows_branch:
            changed = (event.path for event in job.events if event.action is Action.UPDATE)
            renewed += [path for path in changed if paths.is_within(path, job.outputs[0])]
        readers = [reader for path in renewed for reader in project.readers.of(path)]
        checkout = job.outputs[0]
        patched = [
            p
            for p in renewed
            if paths.is_within(p, checkout) and paths.suffix(p) in paths.CODE_SUFFIXES
        ]
        costly = [p for p in renewed if project.readers.of(p) or p in patched] or [
            checkout
        ] * _resets_checkout(job)
        name, when = model.show(job.name), "CMake run" if job.kind == "fetch" else "build"
        related: list[Related] = [(site.command, "populated here") for site in job.triggers]
        if costly:
            message = f"the steps of {name} repeat on every {when}, and renew {{}}"
            shown = [model.show(path) for path in costly]
            yield Fault(
                job.site,
                Severity.WARNING,
                message,
                job.repeats,
                shown,
                related,
                readers,
                recipe=_RECIPE.format(name=name),
            )
        else:
            yield Fault(
                job.site,
                Severity.NOTE,
                f"the steps of {{}} repeat on every {when}",
                job.repeats,
                [name],
                related,
            )
