"""The commands of ExternalProject and FetchContent."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.commands.jobs import add_command_lines, build_paths, fill_job
from buildguard.analysis.interpreter.commands.properties import property_key
from buildguard.analysis.interpreter.commands.targets import declare, possible_items
from buildguard.analysis.interpreter.conditions import is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import BUILD, ExternalProject, Job, JobKind
from buildguard.syntax.keywords import CUSTOM_COMMAND, Keywords, words

_KEYWORD = re.compile(r"(?!ON$|OFF$|TRUE$|FALSE$|YES$|NO$|HEAD$)[A-Z][A-Z0-9]*(_[A-Z0-9]+)*")
_STEP_KEYWORDS = CUSTOM_COMMAND | words(
    "ALWAYS DEPENDEES DEPENDERS EXCLUDE_FROM_MAIN INDEPENDENT LOG"
)
_DOWNLOADS = words(
    "URL DOWNLOAD_COMMAND GIT_REPOSITORY SVN_REPOSITORY HG_REPOSITORY CVS_REPOSITORY"
)
_BRANCH = re.compile(r"HEAD|main|master|develop|trunk|origin/.*")
_FOLDER_PLACEHOLDER = re.compile(r"<(\w+_DIR)>")
_SOURCE_STEPS = words("UPDATE_COMMAND PATCH_COMMAND")
_BUILD_STEPS = words("BUILD_COMMAND INSTALL_COMMAND")
_ALL_STEPS = _SOURCE_STEPS | {"CONFIGURE_COMMAND"} | _BUILD_STEPS


def _declare_project(ev: Evaluator, args: list[str]) -> None:
    args = ev.holes.spread(args)
    name = args[0]
    is_fetched = ev.built_in.startswith("fetchcontent")
    keywords = Keywords(args, _keywords_among(ev, args[1:]))
    folders = _folders(ev, name, keywords, is_fetched=is_fetched)
    for key, folder in folders.items():
        ev.variables.put(ev.variables.properties, _folder_key(name, key), folder)

    job = Job(
        JobKind.FETCH if is_fetched else JobKind.EXTERNAL, ev.site(), name, list(folders.values())
    )
    switch = "FETCHCONTENT_UPDATES_DISCONNECTED" if is_fetched else "EP_UPDATE_DISCONNECTED"
    job.repeats = _why_repeated(keywords, is_disconnected=_is_switched_on(ev, switch))
    job.byproducts = build_paths(ev, keywords.all("BUILD_BYPRODUCTS", "INSTALL_BYPRODUCTS"))
    is_branch = bool(_BRANCH.fullmatch(keywords.one("GIT_TAG", "master")))
    job.follows_branch = is_branch and _has_git_update(keywords)
    ev.model.jobs.append(job)
    if not is_fetched:
        is_excluded = is_true(keywords.one("EXCLUDE_FROM_ALL"))
        declare(ev, name, compiled=False, in_default_build=not is_excluded)
        ev.model.external_projects[name] = _describe(ev, job, keywords, folders["SOURCE_DIR"])
    _add_steps(ev, job, keywords, folders)


def _keywords_among(ev: Evaluator, args: list[str]) -> frozenset[str]:
    """Any word in capitals, unless it names a target, as in `DEPENDS ZLIB`."""
    in_capitals = filter(_KEYWORD.fullmatch, args)
    return frozenset(word for word in in_capitals if not ev.model.target(word))


def _describe(ev: Evaluator, job: Job, keywords: Keywords, source_folder: str) -> ExternalProject:
    # An empty command turns a step off. Without the keyword, CMake supplies one.
    builds = "BUILD_COMMAND" not in keywords or any(keywords.all("BUILD_COMMAND"))
    installs = "INSTALL_COMMAND" not in keywords or any(keywords.all("INSTALL_COMMAND"))
    return ExternalProject(
        job,
        source_folder=resolve(BUILD, ev.holes.variants(source_folder)[0]),
        is_downloaded=any(keywords.all(*_DOWNLOADS)),
        has_build_step=builds or installs,
        depends=possible_items(ev, keywords.all("DEPENDS")),
    )


def _folders(ev: Evaluator, name: str, keywords: Keywords, *, is_fetched: bool) -> dict[str, str]:
    base = ev.frame.directory.binary
    prefix = resolve(base, keywords.one("PREFIX", f"{name}-prefix"))
    if is_fetched:
        source = f"{BUILD}/_deps/{name.lower()}-src"
        binary = f"{BUILD}/_deps/{name.lower()}-build"
    else:
        source = f"{prefix}/src/{name}"
        binary = f"{prefix}/src/{name}-build"
    defaults = {"SOURCE_DIR": source, "BINARY_DIR": binary, "INSTALL_DIR": prefix}
    return {key: resolve(base, keywords.one(key, default)) for key, default in defaults.items()}


def _folder_key(project: str, key: str) -> str:
    return f"external:{project.lower()}:{key}"


def _find_folder(ev: Evaluator, project: str, key: str) -> str | None:
    return ev.variables.properties.find(_folder_key(project, key))


def _with_folders(ev: Evaluator, project: str, values: list[str]) -> list[str]:
    def folder(placeholder: re.Match[str]) -> str:
        return _find_folder(ev, project, placeholder[1]) or placeholder[0]

    return [_FOLDER_PLACEHOLDER.sub(folder, value) for value in values]


def _is_switched_on(ev: Evaluator, name: str) -> bool:
    """By a variable, or else by a property of the directory."""
    key = property_key("DIRECTORY", ev.frame.directory.source, name)
    setting = ev.variables.find(name) or ev.variables.properties.find(key) or ""
    return is_true(ev.holes.variants(setting)[0])


def _why_repeated(keywords: Keywords, *, is_disconnected: bool) -> str:
    if is_true(keywords.one("BUILD_ALWAYS")):
        return "BUILD_ALWAYS is set"
    if is_disconnected or is_true(keywords.one("UPDATE_DISCONNECTED")):
        return ""
    if "UPDATE_COMMAND" in keywords:
        return "its UPDATE_COMMAND always runs" if any(keywords.all("UPDATE_COMMAND")) else ""
    is_checkout = any(f"{kind}_REPOSITORY" in keywords for kind in ("GIT", "SVN", "HG"))
    return "the update step of a checkout always runs" if is_checkout else ""


def _has_git_update(keywords: Keywords) -> bool:
    return (
        "GIT_REPOSITORY" in keywords
        and "UPDATE_COMMAND" not in keywords
        and "UPDATE_DISCONNECTED" not in keywords
    )


def _add_steps(ev: Evaluator, job: Job, keywords: Keywords, folders: dict[str, str]) -> None:
    # BUILD_ALWAYS by itself does not repeat the steps before the build.
    only_build_repeats = is_true(keywords.one("BUILD_ALWAYS")) and not _has_git_update(keywords)
    steps = _BUILD_STEPS if only_build_repeats else _ALL_STEPS
    builds_in_source = is_true(keywords.one("BUILD_IN_SOURCE"))
    step = ""
    for section in keywords.sections:
        if section.keyword != "COMMAND":  # which adds a line to the step before it
            step = section.keyword
        if step not in steps:
            continue
        is_in_source = builds_in_source or step in _SOURCE_STEPS
        working = folders["SOURCE_DIR" if is_in_source else "BINARY_DIR"]
        command = section._replace(values=_with_folders(ev, job.name, section.values))
        add_command_lines(ev, job, [command], working)


def _add_custom_step(ev: Evaluator, args: list[str]) -> None:
    args = _with_folders(ev, args[0], ev.holes.spread(args))
    name = args[0]
    keywords = Keywords(args, _STEP_KEYWORDS)
    job = Job(JobKind.EXTERNAL, ev.site(), name, outputs=_with_folders(ev, name, ["<SOURCE_DIR>"]))
    if is_true(keywords.one("ALWAYS")) and not is_true(keywords.one("EXCLUDE_FROM_MAIN")):
        job.repeats = "ALWAYS is set"
    ev.model.jobs.append(job)
    fill_job(ev, job, keywords)


def _add_step_dependencies(ev: Evaluator, args: list[str]) -> None:
    name, _, *depends = args
    if project := ev.model.external_projects.get(name):
        project.depends += possible_items(ev, depends)


def _get_property(ev: Evaluator, args: list[str]) -> None:
    for key in args[1:]:
        folder = _find_folder(ev, args[0], key.upper())
        ev.variables.set(key, folder or ev.holes.derived())


def _populate(ev: Evaluator, args: list[str]) -> None:
    command = ev.built_in
    if command == "fetchcontent_populate" and len(args) > 1:
        _declare_project(ev, args)
    projects = args if command == "fetchcontent_makeavailable" else args[:1]
    for project in map(str.lower, projects):
        for key in ("SOURCE_DIR", "BINARY_DIR"):
            if folder := _find_folder(ev, project, key):
                ev.variables.set(f"{project}_{key}", folder)
        if command != "fetchcontent_getproperties":
            _note_trigger(ev, project)


def _note_trigger(ev: Evaluator, project: str) -> None:
    for job in ev.model.jobs:
        if job.kind == JobKind.FETCH and job.name.lower() == project:
            job.triggers.append(ev.site())


HANDLERS: dict[str, Handler] = {
    "externalproject_add": _declare_project,
    "externalproject_add_step": _add_custom_step,
    "externalproject_add_stepdependencies": _add_step_dependencies,
    "externalproject_get_property": _get_property,
    "fetchcontent_declare": _declare_project,
    "fetchcontent_makeavailable": _populate,
    "fetchcontent_populate": _populate,
    "fetchcontent_getproperties": _populate,
}
