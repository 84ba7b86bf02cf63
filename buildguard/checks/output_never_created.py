from __future__ import annotations

from collections.abc import Iterator

from buildguard import paths
from buildguard.analysis import scripts
from buildguard.analysis.effect import WRITES, Action
from buildguard.analysis.model import Job
from buildguard.analysis.project import Project
from buildguard.analysis.values import is_known
from buildguard.checks.fault import Fault
from buildguard.findings import Severity


def _judge(project: Project, job: Job, output: str) -> tuple[Severity, str] | None:
    model, name = project.model, paths.name(output)
    named = [event for event in job.events if event.action in WRITES or event.action is Action.MENTION]
    if any(paths.is_within(output, e.path) or paths.is_within(e.path, output) or not is_known(e.path) for e in named):
        return None
    if any(event.action is Action.MAKE_FOLDER and event.path == output for event in job.events):
        return None
    sure: Severity = "warning" if job.site.guards else "error"
    runs = [event for event in job.events if event.action is Action.RUN]
    elsewhere = next((e for e in named if paths.name(e.path) == name and (e.action in WRITES or not runs)), None)
    if elsewhere and not any(event.source == elsewhere.path for event in named):
        return "warning" if runs else sure, f"the command writes {model.show(elsewhere.path)} instead"
    if not runs:
        # With no write at all, the missing output is a deliberate way to run something every time.
        return (sure, "none of its commands writes that file") if named else ("note", "it runs on every build")
    text = scripts.script_text(model, runs)
    words = " ".join(word for line in job.lines for word in line)
    readable = all(model.tree.is_file(run.path) for run in runs)
    if readable and "stamp" in name.lower() and "stamp" not in (text + words).lower() and name not in text + words:
        return "warning", "neither the command nor its script names that file"
    return None


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for job in model.jobs:
        if job.kind != "command" or not job.lines or job not in project.build.in_use:
            continue
        if any(not is_known(line[0][:1]) and len(line) == 1 for line in job.lines):
            continue
        for output in job.outputs:
            symbolic = "SYMBOLIC" in model.source_properties.get(output, {})
            provided = model.is_touched(output) or model.tree.is_file(output)
            if not symbolic and not provided and is_known(output) and (verdict := _judge(project, job, output)):
                written = [event.path for event in job.events if event.action in WRITES]
                readers = [reader for path in job.outputs + written for reader in project.readers.of(path)]
                message = "{} {is} never created, so this command runs on every build"
                shown = model.show(output)
                recipe = f"Make the command write {shown}, or make OUTPUT name the file that it does write."
                severity = verdict[0] if readers or job in project.build.by_default else "note"
                yield Fault(job.site, severity, message, verdict[1], [shown], [], readers, recipe=recipe)
