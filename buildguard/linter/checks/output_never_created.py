from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event, Job, JobKind
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import Project
from buildguard.analysis.queries.readers import Reader
from buildguard.common import paths
from buildguard.linter.fault import Fault, MakeOutput, readers_of_all
from buildguard.linter.renewal_faults import renewed_by
from buildguard.results.findings import Severity

_STAMP = re.compile(r"stamp|\.(?:done|marker|flag|ok|touch)$", re.I)
_ON_PURPOSE = re.compile(
    r"force|always|phony|dummy|fake|non.?exist|never|not?.?exist|missing|^_", re.I
)
_MOST_OUTPUTS = 200
_RECIPE = "Make the command write {output}, or make OUTPUT name the file that it does write."


class _Verdict(NamedTuple):
    severity: Severity
    label: str


def _highest_severity(job: Job) -> Severity:
    return Severity.WARNING if job.site.guards else Severity.ERROR


def _program_runs(events: list[Event]) -> list[Event]:
    """The runs of programs whose effects we do not know."""
    return [event for event in events if event.action is Action.RUN]


def _is_taken_away(job: Job, output: str) -> bool:
    on_output = [event for event in job.events if output in (event.path, event.source)]
    if not on_output:
        return False
    last = on_output[-1]
    if last.action is not Action.RENAME or last.source != output:
        return False
    return not _program_runs(job.events[job.events.index(last) :])


def _may_overlap(path: str, output: str) -> bool:
    return paths.is_within(output, path) or paths.is_within(path, output) or not is_known(path)


def _may_be_made(job: Job, output: str, named: list[Event]) -> bool:
    if any(_may_overlap(event.path, output) for event in named):
        return True
    folders = (event.path for event in job.events if event.action is Action.MAKE_FOLDER)
    if any(paths.is_within(folder, output) for folder in folders):
        return True
    # A compiler names its output after its input.
    return not named and any(event.effect.tool == "cc" for event in job.events)


def _written_instead(output: str, named: list[Event], runs_program: bool) -> str | None:
    """A file of the same name in another folder, unless the job goes on to copy it."""
    name = paths.name(output)
    for event in named:
        if paths.name(event.path) == name and (event.action in WRITES or not runs_program):
            is_copied = any(other.source == event.path for other in named)
            return None if is_copied else event.path
    return None


def _script_misses(project: Project, job: Job, output: str, named: list[Event]) -> bool:
    """Every program is a script that we can read, and nothing suggests that it writes this file."""
    runs = _program_runs(job.events)
    if not all(project.model.tree.is_file(run.path) for run in runs):
        return False
    name = paths.name(output)
    hints = hints_of(project.model, runs)
    text = hints.text + " ".join(word for line in job.lines for word in line)
    if stamp := _STAMP.search(name):
        return stamp[0].lower() not in text.lower() and name not in text
    stem = name.partition(".")[0]
    if stem in text or paths.suffix(name)[1:] in hints.words:
        return False
    # Each place where the script writes is accounted for by an output on its command line.
    told = [event.path for event in named if event.action in WRITES and not event.effect.folder]
    return 0 < hints.writes_files <= len(told) and set(told).isdisjoint(job.outputs)


def _is_in_option(job: Job, name: str) -> bool:
    arguments = (word for line in job.lines for word in line[1:])
    return any(name in word for word in arguments if word.startswith(("-", "/F")))


def _renewed_readers(project: Project, job: Job, output: str) -> list[Reader]:
    """Who reads what the job, or a command that depends on this output, renews."""
    users = [reader.job for reader in project.readers.of(output) if reader.job]
    dependents = [user for user in users if output in user.depends]
    renewed = [path for other in (job, *dependents) for path in renewed_by(project, other)]
    return readers_of_all(project, renewed)


def _judge_known_commands(
    project: Project, job: Job, output: str, named: list[Event]
) -> _Verdict | None:
    name = paths.name(output)
    if _is_in_option(job, name):
        return None  # an option that we do not know names it
    # A missing output is also a deliberate way to run something every time.
    # Then it matters only what follows.
    looks_deliberate = not named or _ON_PURPOSE.search(name)
    if looks_deliberate and not _renewed_readers(project, job, output):
        return _Verdict(Severity.NOTE, "it runs on every build")
    return _Verdict(_highest_severity(job), "none of its commands writes that file")


def _judge(project: Project, job: Job, output: str) -> _Verdict | None:
    """None if the job may create the output."""
    if _is_taken_away(job, output):
        return _Verdict(_highest_severity(job), "the command moves that file away")
    named = [e for e in job.events if e.action in WRITES or e.action is Action.MENTION]
    if project.model.is_touched(output) or _may_be_made(job, output, named):
        return None
    runs_program = bool(_program_runs(job.events))
    other = _written_instead(output, named, runs_program)
    if other is not None:
        severity = Severity.WARNING if runs_program else _highest_severity(job)
        return _Verdict(severity, f"the command writes {project.model.show(other)} instead")
    if not runs_program:
        return _judge_known_commands(project, job, output, named)
    if _script_misses(project, job, output, named):
        return _Verdict(Severity.WARNING, "neither the command nor its script names that file")
    return None


def _can_be_judged(project: Project, job: Job) -> bool:
    if job.kind != JobKind.COMMAND or not job.lines or job not in project.build.in_use:
        return False
    # A line that is one unknown word may stand for any command.
    return not any(not is_known(line[0][:1]) and len(line) == 1 for line in job.lines)


def _is_exempt(project: Project, job: Job, output: str) -> bool:
    if project.build.is_symbolic(output) or project.model.tree.is_file(output):
        return True
    return not is_known(output) or (job.has_depfile and output.endswith(".d"))


def _with_other_arms(project: Project, job: Job, output: str) -> list[Job]:
    """Each arm of a condition may declare the same file, with the same mistake."""
    declaring = (other for other in project.model.jobs if output in other.outputs)
    return [other for other in declaring if other is job or _judge(project, other, output)]


def _fault(project: Project, job: Job, output: str, verdict: _Verdict) -> Fault:
    written = [event.path for event in job.events if event.action in WRITES]
    readers = readers_of_all(project, job.outputs + written)
    matters = bool(readers) or job in project.build.by_default
    shown = project.model.show(output)
    return Fault(
        site=job.site,
        severity=verdict.severity if matters else Severity.NOTE,
        message="{} {is} never created, so this command runs on every build",
        label=verdict.label,
        subjects=[shown],
        readers=readers,
        repairs=[MakeOutput(arm, output) for arm in _with_other_arms(project, job, output)],
        recipe=_RECIPE.format(output=shown),
    )


def check(project: Project) -> Iterator[Fault]:
    for job in project.model.jobs:
        if not _can_be_judged(project, job):
            continue
        for output in job.outputs[:_MOST_OUTPUTS]:
            if _is_exempt(project, job, output):
                continue
            if verdict := _judge(project, job, output):
                yield _fault(project, job, output, verdict)
