from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event, Job
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.common import paths
from buildguard.linter.fault import Fault
from buildguard.results.findings import Severity

_STAMP = re.compile(r"stamp|\.(?:done|marker|flag|ok|touch)$", re.I)
_ON_PURPOSE = re.compile(
    r"force|always|phony|dummy|fake|non.?exist|never|not?.?exist|missing|^_", re.I
)


def _is_taken_away(job: Job, output: str) -> bool:
    on_output = [event for event in job.events if output in (event.path, event.source)]
    if not on_output or on_output[-1].action is not Action.RENAME or on_output[-1].source != output:
        return False
    return not any(
        event.action is Action.RUN for event in job.events[job.events.index(on_output[-1]) :]
    )


def _script_misses(project: Project, job: Job, output: str, named: list[Event]) -> bool:
    """Every program is a script that we can read, and nothing suggests that it writes this file."""
    runs = [event for event in job.events if event.action is Action.RUN]
    if not all(project.model.tree.is_file(run.path) for run in runs):
        return False
    name, hints = paths.name(output), hints_of(project.model, runs)
    text = hints.text + " ".join(word for line in job.lines for word in line)
    if stamp := _STAMP.search(name):
        return stamp[0].lower() not in text.lower() and name not in text
    # Each place where the script writes is accounted for by an output on its command line.
    told = [event for event in named if event.action in WRITES and not event.effect.folder]
    unnamed = name.partition(".")[0] not in text and paths.suffix(name)[1:] not in hints.words
    return (
        unnamed
        and 0 < hints.writes_files <= len(told)
        and not any(event.path in job.outputs for event in told)
    )


def _judge(project: Project, job: Job, output: str) -> tuple[Severity, str] | None:
    model, name = project.model, paths.name(output)
    sure: Severity = Severity.WARNING if job.site.guards else Severity.ERROR
    if _is_taken_away(job, output):
        return sure, "the command moves that file away"
    named = [
        event for event in job.events if event.action in WRITES or event.action is Action.MENTION
    ]
    if model.is_touched(output):
        return None
    if any(
        paths.is_within(output, e.path) or paths.is_within(e.path, output) or not is_known(e.path)
        for e in named
    ):
        return None
    if any(
        event.action is Action.MAKE_FOLDER and paths.is_within(event.path, output)
        for event in job.events
    ):
        return None
    runs = any(event.action is Action.RUN for event in job.events)
    if not named and any(event.effect.tool == "cc" for event in job.events):
        return None  # a compiler names its output after its input
    elsewhere = next(
        (e for e in named if paths.name(e.path) == name and (e.action in WRITES or not runs)), None
    )
    if elsewhere and not any(event.source == elsewhere.path for event in named):
        return (
            Severity.WARNING if runs else sure,
            f"the command writes {model.show(elsewhere.path)} instead",
        )
    if not runs and any(
        name in word for line in job.lines for word in line[1:] if word.startswith(("-", "/F"))
    ):
        return None  # an option that we do not know names it
    if runs:
        missed = _script_misses(project, job, output, named)
        return (
            (Severity.WARNING, "neither the command nor its script names that file")
            if missed
            else None
        )
    # A missing output is also a deliberate way to run something every time. Then it matters only what follows.
    if (not named or _ON_PURPOSE.search(name)) and not _renewed_readers(project, job, output):
        return Severity.NOTE, "it runs on every build"
    return sure, "none of its commands writes that file"


def _renewed_readers(project: Project, job: Job, output: str) -> list[Reader]:
    """Who reads what the job, or a command that depends on this output, renews."""
    jobs = [
        job,
        *(
            reader.job
            for reader in project.readers.of(output)
            if reader.job and output in reader.job.depends
        ),
    ]
    renewed = (
        r.path for other in jobs for r in project.renewals.by_job.get(other, ()) if not r.careful
    )
    return [reader for path in renewed for reader in project.readers.of(path)]


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for job in model.jobs:
        if job.kind != "command" or not job.lines or job not in project.build.in_use:
            continue
        if any(not is_known(line[0][:1]) and len(line) == 1 for line in job.lines):
            continue
        for output in job.outputs[:200]:
            exempt = (
                project.build.is_symbolic(output)
                or model.tree.is_file(output)
                or not is_known(output)
            )
            if (
                not exempt
                and not (job.has_depfile and output.endswith(".d"))
                and (verdict := _judge(project, job, output))
            ):
                written = [event.path for event in job.events if event.action in WRITES]
                readers = [
                    reader for path in job.outputs + written for reader in project.readers.of(path)
                ]
                message = "{} {is} never created, so this command runs on every build"
                shown = model.show(output)
                recipe = f"Make the command write {shown}, or make OUTPUT name the file that it does write."
                severity = (
                    verdict[0] if readers or job in project.build.by_default else Severity.NOTE
                )
                yield Fault(
                    job.site, severity, message, verdict[1], [shown], [], readers, recipe=recipe
                )
