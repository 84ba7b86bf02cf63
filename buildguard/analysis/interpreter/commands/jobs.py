"""Commands that declare work for build time: custom commands and custom targets."""

from __future__ import annotations

from buildguard.analysis.effects.tools import shifted
from buildguard.analysis.interpreter.commands.events import argument_of_each_item, record
from buildguard.analysis.interpreter.commands.targets import declare, locate, possible_items
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import without_generator_expressions
from buildguard.analysis.model.project_model import KEEP_UNCHANGED, Job, JobKind
from buildguard.common import limits
from buildguard.syntax.keywords import CUSTOM_COMMAND, Keywords, Section

_CUSTOM_TARGET = CUSTOM_COMMAND - {"OUTPUT", "TARGET", "APPEND"}
_PAST_ALL_ARGUMENTS = 10**6


def build_paths(ev: Evaluator, args: list[str]) -> list[str]:
    """The files that the arguments may list, where relative ones are in the build folder."""
    return [resolve(ev.frame.directory.binary, item) for item in possible_items(ev, args)]


def add_command_lines(ev: Evaluator, job: Job, commands: list[Section], working: str) -> None:
    if not any(command.values for command in commands):
        return
    arguments = argument_of_each_item(ev, spread=True)
    outer = ev.job
    ev.job = job
    for command in commands:
        line = [without_generator_expressions(value) for value in command.values]
        if kept := _files_kept_by(line):
            job.kept += [resolve(working, name) for name in kept]
        elif any(line):
            job.lines.append(line)
            effects = ev.tools.effects(line, working, in_shell=True)
            record(ev, shifted(effects, command.start), ev.site(), arguments)
    ev.job = outer


def _files_kept_by(line: list[str]) -> list[str]:
    """From `cmake -P KeepUnchanged.cmake MODE FILE...`."""
    runs_script = len(line) > 2 and line[1] == "-P" and line[2].endswith(f"/{KEEP_UNCHANGED}")
    return line[4:] if runs_script else []


def fill_job(ev: Evaluator, job: Job, keywords: Keywords, first: Section | None = None) -> None:
    """`first` is a command line that no COMMAND keyword introduces."""
    ev.work += limits.WORK_PER_STEP
    job.byproducts += build_paths(ev, keywords.all("BYPRODUCTS"))
    depends = keywords.all("DEPENDS", "MAIN_DEPENDENCY", "IMPLICIT_DEPENDS", "SOURCES")
    for item in possible_items(ev, depends):
        if "/" not in item:  # it may name a target
            job.depends.append(item)
        job.depends.append(locate(ev, item))
    scanned = possible_items(ev, keywords.all("IMPLICIT_DEPENDS"))
    job.scanned += [locate(ev, item) for item in scanned]
    job.has_depfile |= "DEPFILE" in keywords
    folder = ev.holes.variants(keywords.one("WORKING_DIRECTORY", "."))[0]
    working = resolve(ev.frame.directory.binary, folder)
    add_command_lines(ev, job, _commands(keywords, first), working)


def _commands(keywords: Keywords, first: Section | None) -> list[Section]:
    commands = [first] if first else []
    for section in keywords.each("COMMAND", "ARGS"):
        if section.keyword == "ARGS" and commands:
            # With the keyword taken out, positions in the line no longer lead to its arguments.
            values = commands[-1].values + section.values
            commands[-1] = Section("COMMAND", _PAST_ALL_ARGUMENTS, values)
        else:
            commands.append(section)
    return commands


def _add_custom_command(ev: Evaluator, args: list[str]) -> None:
    keywords = Keywords(ev.holes.spread(args), CUSTOM_COMMAND)
    outputs = build_paths(ev, keywords.all("OUTPUT"))
    job = _job_to_extend(ev, keywords, outputs)
    if not job:
        job = Job(
            JobKind.COMMAND if outputs else JobKind.EVENT,
            ev.site(),
            keywords.one("TARGET"),
            outputs,
        )
        ev.model.jobs.append(job)
    fill_job(ev, job, keywords)


def _job_to_extend(ev: Evaluator, keywords: Keywords, outputs: list[str]) -> Job | None:
    jobs = reversed(ev.model.jobs)
    target = None if outputs else ev.model.target(keywords.one("TARGET"))
    if target and not target.compiled:  # a step of a custom target runs whenever the target does
        return next(
            (job for job in jobs if job.kind == JobKind.TARGET and job.name == target.name), None
        )
    if "APPEND" in keywords:
        return next((job for job in jobs if job.outputs[:1] == outputs[:1]), None)
    return None


def _add_custom_target(ev: Evaluator, args: list[str]) -> None:
    keywords = Keywords(ev.holes.spread(args), _CUSTOM_TARGET)
    leading = keywords.all("")
    name = leading[0]
    # `${MAYBE_ALL}` is a common way to make ALL optional.
    has_all = len(leading) > 1 and "ALL" in ev.holes.variants(leading[1])
    declare(ev, name, compiled=False, in_default_build=has_all)
    job = Job(JobKind.TARGET, ev.site(), name)
    ev.model.jobs.append(job)
    start = 2 if has_all else 1
    fill_job(ev, job, keywords, first=Section("COMMAND", start, leading[start:]))


HANDLERS: dict[str, Handler] = {
    "add_custom_command": _add_custom_command,
    "add_custom_target": _add_custom_target,
}
