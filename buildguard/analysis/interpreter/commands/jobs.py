"""Commands that declare work for later: custom commands, custom targets and external projects."""

from __future__ import annotations

import re
from dataclasses import replace

from buildguard.analysis.interpreter.commands.files import record, spellings
from buildguard.analysis.interpreter.commands.targets import declare, items, locate
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import without_generator_expressions
from buildguard.analysis.model.project_model import BUILD, Job
from buildguard.common import limits
from buildguard.syntax.keywords import CUSTOM_COMMAND, Keywords, Section, words

_EXTERNAL_KEYWORD = re.compile(
    r"(?!ON$|OFF$|TRUE$|FALSE$|YES$|NO$|HEAD$)[A-Z][A-Z0-9]*(_[A-Z0-9]+)*"
)
_BRANCH = re.compile(r"HEAD|main|master|develop|trunk|origin/.*")
_STEPS = (
    "UPDATE_COMMAND",
    "PATCH_COMMAND",
    "CONFIGURE_COMMAND",
    "BUILD_COMMAND",
    "INSTALL_COMMAND",
)


def _run_lines(ev: Evaluator, job: Job, sections: list[Section], working: str) -> None:
    arguments, outer = spellings(ev, spread=True), ev.job
    ev.job = job
    for _, start, values in sections:
        line = [without_generator_expressions(value) for value in values]
        if any(line):
            job.lines.append(line)
            effects = ev.tools.effects(line, working, in_shell=True)
            shifted = [e if e.index is None else replace(e, index=e.index + start) for e in effects]
            record(ev, shifted, ev.site(), arguments)
    ev.job = outer


def _fill(ev: Evaluator, job: Job, keywords: Keywords, lines: list[Section]) -> None:
    binary = ev.frame.directory.binary
    ev.work += limits.WORK_PER_STEP
    job.byproducts += [resolve(binary, item) for item in items(ev, keywords.all("BYPRODUCTS"))]
    for item in items(
        ev, keywords.all("DEPENDS", "MAIN_DEPENDENCY", "IMPLICIT_DEPENDS", "SOURCES")
    ):
        job.depends += [item, locate(ev, item)] if "/" not in item else [locate(ev, item)]
    job.has_depfile |= "DEPFILE" in keywords
    for section in keywords.each("COMMAND", "ARGS"):
        if section.keyword == "ARGS" and lines:
            lines[-1] = lines[-1]._replace(values=[*lines[-1].values, *section.values], start=10**6)
        else:
            lines.append(section)
    working = resolve(binary, ev.holes.variants(keywords.one("WORKING_DIRECTORY", "."))[0])
    _run_lines(ev, job, lines, working)


def _add_custom_command(ev: Evaluator, args: list[str]) -> None:
    keywords = Keywords(ev.holes.spread(args), CUSTOM_COMMAND)
    outputs = [
        resolve(ev.frame.directory.binary, item) for item in items(ev, keywords.all("OUTPUT"))
    ]
    earlier = (job for job in reversed(ev.model.jobs) if job.outputs[:1] == outputs[:1])
    job = next(earlier, None) if "APPEND" in keywords else None
    target = None if outputs else ev.model.target(keywords.one("TARGET"))
    if target and not target.compiled:  # a step of a custom target runs whenever the target does
        job = next(
            (
                job
                for job in reversed(ev.model.jobs)
                if job.kind == "target" and job.name == target.name
            ),
            None,
        )
    if not job:
        job = Job("command" if outputs else "event", ev.site(), keywords.one("TARGET"), outputs)
        ev.model.jobs.append(job)
    _fill(ev, job, keywords, [])


def _add_custom_target(ev: Evaluator, args: list[str]) -> None:
    keywords = Keywords(ev.holes.spread(args), CUSTOM_COMMAND - {"OUTPUT", "TARGET", "APPEND"})
    name, *first = keywords.all("")
    # `${MAYBE_ALL}` is a common way to make ALL optional.
    wanted = bool(first) and "ALL" in ev.holes.variants(first[0])
    declare(ev, name, compiled=False, wanted=wanted)
    job = Job("target", ev.site(), name)
    ev.model.jobs.append(job)
    _fill(ev, job, keywords, [Section("COMMAND", 1 + wanted, first[wanted:])])


def _why_repeated(keywords: Keywords, disconnected: bool) -> str:
    if is_true(keywords.one("BUILD_ALWAYS")):
        return "BUILD_ALWAYS is set"
    if disconnected or is_true(keywords.one("UPDATE_DISCONNECTED")):
        return ""
    if "UPDATE_COMMAND" in keywords:
        return "its UPDATE_COMMAND always runs" if any(keywords.all("UPDATE_COMMAND")) else ""
    checked_out = any(f"{kind}_REPOSITORY" in keywords for kind in ("GIT", "SVN", "HG"))
    return "the update step of a checkout always runs" if checked_out else ""


def _external(ev: Evaluator, args: list[str]) -> None:
    args = ev.holes.spread(args)
    name, fetched = args[0], ev.command.name.startswith("fetchcontent")
    keywords = Keywords(
        args, frozenset(arg for arg in args[1:] if _EXTERNAL_KEYWORD.fullmatch(arg))
    )
    binary = ev.frame.directory.binary
    prefix = resolve(binary, keywords.one("PREFIX", f"{name}-prefix"))
    stem = f"{BUILD}/_deps/{name.lower()}-" if fetched else f"{prefix}/src/{name}"
    folders = {
        "SOURCE_DIR": resolve(binary, keywords.one("SOURCE_DIR", stem + "src" * fetched)),
        "BINARY_DIR": resolve(
            binary, keywords.one("BINARY_DIR", stem + ("build" if fetched else "-build"))
        ),
        "INSTALL_DIR": resolve(binary, keywords.one("INSTALL_DIR", prefix)),
    }
    for key, folder in folders.items():
        ev.variables.put(ev.variables.properties, f"external:{name.lower()}:{key}", folder)
    switch = "FETCHCONTENT_UPDATES_DISCONNECTED" if fetched else "EP_UPDATE_DISCONNECTED"
    setting = ev.variables.find(switch) or ev.variables.properties.find(
        f"DIRECTORY:{ev.frame.directory.source}:{switch}"
    )
    job = Job("fetch" if fetched else "external", ev.site(), name)
    job.repeats = _why_repeated(keywords, is_true(ev.holes.variants(setting or "")[0]))
    job.byproducts = [
        resolve(binary, item)
        for item in items(ev, keywords.all("BUILD_BYPRODUCTS", "INSTALL_BYPRODUCTS"))
    ]
    job.outputs = list(folders.values())
    job.follows_branch = _why_repeated_update(keywords) and bool(
        _BRANCH.fullmatch(keywords.one("GIT_TAG", "master"))
    )
    ev.model.jobs.append(job)
    if not fetched:
        declare(ev, name, compiled=False, wanted=not is_true(keywords.one("EXCLUDE_FROM_ALL")))
    step = ""
    for section in keywords.sections:
        step = step if section.keyword == "COMMAND" else section.keyword
        skipped = (
            "BUILD_ALWAYS" in job.repeats
            and step in _STEPS[:3]
            and not _why_repeated_update(keywords)
        )
        if step in _STEPS and not skipped:
            in_source = step in _STEPS[:2] or is_true(keywords.one("BUILD_IN_SOURCE"))
            working = folders["SOURCE_DIR" if in_source else "BINARY_DIR"]
            _run_lines(
                ev, job, [section._replace(values=_with_folders(ev, name, section.values))], working
            )


def _with_folders(ev: Evaluator, project: str, values: list[str]) -> list[str]:
    def folder(match: re.Match[str]) -> str:
        return ev.variables.properties.find(f"external:{project.lower()}:{match[1]}") or match[0]

    return [re.sub(r"<(\w+_DIR)>", folder, value) for value in values]


def _external_step(ev: Evaluator, args: list[str]) -> None:
    args = _with_folders(ev, args[0], ev.holes.spread(args))
    keywords = Keywords(
        args, CUSTOM_COMMAND | words("ALWAYS DEPENDEES DEPENDERS EXCLUDE_FROM_MAIN INDEPENDENT LOG")
    )
    job = Job("external", ev.site(), args[0], _with_folders(ev, args[0], ["<SOURCE_DIR>"]))
    if is_true(keywords.one("ALWAYS")) and not is_true(keywords.one("EXCLUDE_FROM_MAIN")):
        job.repeats = "ALWAYS is set"
    ev.model.jobs.append(job)
    _fill(ev, job, keywords, [])


def _why_repeated_update(keywords: Keywords) -> bool:
    return (
        "GIT_REPOSITORY" in keywords
        and "UPDATE_COMMAND" not in keywords
        and "UPDATE_DISCONNECTED" not in keywords
    )


def _populate(ev: Evaluator, args: list[str]) -> None:
    if ev.command.name == "fetchcontent_populate" and len(args) > 1:
        _external(ev, args)
    for name in args if ev.command.name == "fetchcontent_makeavailable" else args[:1]:
        for key in ("SOURCE_DIR", "BINARY_DIR"):
            if folder := ev.variables.properties.find(f"external:{name.lower()}:{key}"):
                ev.variables.set(f"{name.lower()}_{key}", folder)
        if ev.command.name != "fetchcontent_getproperties":
            for job in ev.model.jobs:
                if job.kind == "fetch" and job.name.lower() == name.lower():
                    job.triggers.append(ev.site())


def _external_property(ev: Evaluator, args: list[str]) -> None:
    for key in args[1:]:
        ev.variables.set(
            key,
            ev.variables.properties.find(f"external:{args[0].lower()}:{key.upper()}")
            or ev.holes.derived(),
        )


HANDLERS: dict[str, Handler] = {
    "add_custom_command": _add_custom_command,
    "add_custom_target": _add_custom_target,
    "externalproject_add": _external,
    "externalproject_add_step": _external_step,
    "externalproject_get_property": _external_property,
    "fetchcontent_declare": _external,
    **dict.fromkeys(
        ("fetchcontent_makeavailable", "fetchcontent_populate", "fetchcontent_getproperties"),
        _populate,
    ),
}
