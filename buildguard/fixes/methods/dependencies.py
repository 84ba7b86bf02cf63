"""Adds what is missing from DEPENDS and BYPRODUCTS."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Job, JobKind, Target
from buildguard.analysis.model.sites import Frame, Site
from buildguard.analysis.model.values import is_known
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import offset_after_section
from buildguard.fixes.methods.file_names import own_words, spell
from buildguard.fixes.methods.step_commands import has_commands
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.anchors import may_build_without
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import REFERENCE, quoted
from buildguard.linter.fault import Declare
from buildguard.syntax.blocks import Block
from buildguard.syntax.reader import Command

_MOST_LISTED = 24  # past this, a list is no patch that anybody would keep up


def declare(index: Index, repairs: Sequence[Declare], literally: bool = False) -> Rewrite:
    command = _declaring_site(repairs[0]).command
    keyword = repairs[0].keyword
    items = _items_for_every_call(index, repairs, literally)
    if len(items) > _MOST_LISTED:
        raise Refusal(f"{keyword} would have to list {len(items):,} files")
    files = [repair.item for repair in repairs if not index.model.target(repair.item)]
    section = f"BUILD_{keyword}" if command.name == "externalproject_add" else keyword
    rewrite = Rewrite(f"add to {section}", [add_to(command, section, quoted(items))])
    if keyword == "DEPENDS":
        rewrite.inputs = [*files, *_sources_of_tools(index, repairs)]
        rewrite.outputs = [path for repair in repairs for path in repair.job.outputs]
        if any(_may_follow_an_option(index, repair) for repair in repairs):
            rewrite.doubts.append("with other options, the command may read other files")
        return rewrite
    rewrite.outputs = files
    if any(_is_inferred_from_folder(index, path, files) for path in files):
        rewrite.doubts.append("the names of the files in the generator's folder are inferred")
    return rewrite


def _sources_of_tools(index: Index, repairs: Sequence[Declare]) -> list[str]:
    tools = filter(None, (index.model.target(repair.item) for repair in repairs))
    return [source for tool in tools for source in index.project.build.sources(tool)[:1]]


def check_declared(index: Index, path: str, frame: Frame) -> Job | None:
    """The step that makes a file, if one does. Refuses where depending on it would be a race."""
    build = index.project.build
    shown = index.model.show(path)
    writes = [event for event, _ in build.written.get(path, ())]
    if generated := index.project.generators.outputs.get(path):
        writes.append(generated)
    maker = build.declared.get(path)
    for write in writes:
        if write.job and write.job is not maker:
            place = where(write.site.command)
            raise Refusal(f"the command at {place} writes {shown} without declaring it")
    if (
        maker
        and maker.kind == JobKind.COMMAND
        and maker.site.frame.directory is not frame.directory
    ):
        raise Refusal(
            f"{shown} is made in another directory, whose commands cannot be depended on from here"
        )
    return maker


def _items_for_every_call(index: Index, repairs: Sequence[Declare], literally: bool) -> list[str]:
    """In a function, what is added applies to every call."""
    command = repairs[0].job.site.command
    needs: dict[Job, list[str]] = {
        job: [] for job in index.model.jobs if job.site.command is command
    }
    for repair in repairs:
        needs[repair.job] += _items(index, repair, literally)
    items = list(dict.fromkeys(item for own in needs.values() for item in own))
    if any(_is_forced_on_other_calls(item, needs) for item in items):
        if not _suits_all_calls(list(needs), repairs):
            raise Refusal(
                "the calls of this command use different files, which it does not name itself"
            )
    return items


def _is_forced_on_other_calls(item: str, needs: dict[Job, list[str]]) -> bool:
    """Whether it is the same file in all calls, though some did not ask for it."""
    if not all(name.endswith(("_SOURCE_DIR", "_BINARY_DIR")) for name in REFERENCE.findall(item)):
        return False
    if "CURRENT" in item and len({job.site.frame.directory for job in needs}) != 1:
        return False
    return not all(item in own for own in needs.values())


def _suits_all_calls(jobs: list[Job], repairs: Sequence[Declare]) -> bool:
    return repairs[0].keyword != "BYPRODUCTS" and all(_uses_any(job, repairs) for job in jobs)


def _uses_any(job: Job, repairs: Sequence[Declare]) -> bool:
    used = {path for event in job.events for path in (event.path, event.source)}
    return any(repair.item in used for repair in repairs)


def _items(index: Index, repair: Declare, literally: bool) -> list[str]:
    site = repair.job.site
    item = repair.item
    if (tool := index.model.target(item)) and is_known(item):
        return [_tool_as_dependency(index, site, tool, item)]
    if repair.keyword == "BYPRODUCTS":
        _check_byproduct(index, repair)
        return [spell(index, _declaring_site(repair), item, literally=literally)]
    maker = check_declared(index, item, site.frame)
    literally = literally or not _is_always_a_file(index, site.command, item)
    spelling = spell(index, site, item, literally=literally)
    if spelling != own_words(index, site.command, item):
        check_always_there(index, item, site)
    # Make has no rule for a byproduct, so the target that makes it has to come first.
    if maker and maker.kind != JobKind.COMMAND and is_known(maker.name):
        return [maker.name, spelling]
    return [spelling]


def _declaring_site(repair: Declare) -> Site:
    """A target with no command of its own takes no BYPRODUCTS, but one attached to it does."""
    site = repair.job.site
    is_bare = site.command.name == "add_custom_target" and not has_commands(site.command)
    if repair.keyword != "BYPRODUCTS" or not is_bare:
        return site
    attached = (event.site for event in repair.job.events)
    return next((each for each in attached if each.command.name == "add_custom_command"), site)


def _tool_as_dependency(index: Index, site: Site, tool: Target, name: str) -> str:
    """Where there is no such target, DEPENDS would take its name for a file."""
    is_needed_anyway = f"$<TARGET_FILE:{name}>" in site.command.text
    is_apart = may_build_without(index.model, site.frame.directory, tool.directory)
    if is_needed_anyway or (site.implies(tool.site) and not is_apart):
        return name
    if not index.supports(site, 3, 12):
        raise Refusal(f"{name} is not a target in every configuration")
    return f"$<TARGET_NAME_IF_EXISTS:{name}>"


def check_always_there(index: Index, path: str, site: Site) -> None:
    """A dependency that is spelled out holds in every configuration that reaches the site."""
    project = index.project
    makers = [write.site for write, _ in project.build.written.get(path, ())]
    makers += [job.site for job in index.model.jobs if path in (*job.outputs, *job.byproducts)]
    if generator := project.generators.outputs.get(path):
        makers.append(generator.site)
    if not index.tree.is_checked_in(path) and not _cover(makers, site):
        raise Refusal(f"{index.model.show(path)} is not made in every configuration")


def _cover(makers: list[Site], site: Site) -> bool:
    """Whether one always runs with the site, or one in each arm of a condition with an else()."""
    if any(map(site.implies, makers)):
        return True
    for last in makers:
        block = last.frame.opener
        if isinstance(block, Block) and block.clauses[-1].head.name == "else":
            arms = {id(maker.frame.body) for maker in makers if maker.frame.opener is block}
            if len(arms) == len(block.clauses):
                return True
    return False


def _may_follow_an_option(index: Index, repair: Declare) -> bool:
    """Whether a file that the command does not name has a cache entry's default in its path."""
    job = repair.job
    if own_words(index, job.site.command, repair.item):
        return False
    words = [word for line in job.lines for word in line]
    options = (hole for hole in index.model.holes.origins(*words) if hole.kind == "cache")
    defaults = {default for hole in options for default in hole.options}
    return not defaults.isdisjoint(re.split(r"[/._-]", index.model.show(repair.item)))


def _check_byproduct(index: Index, repair: Declare) -> None:
    shown = index.model.show(repair.item)
    if not index.supports(repair.job.site, 3, 2):
        raise Refusal("BYPRODUCTS needs CMake 3.2, and the project supports older ones")
    if index.tree.is_checked_in(repair.item):
        raise Refusal(f"{shown} is checked in, and `clean` would delete a byproduct")
    writing_jobs = {write.job for write in index.model.writes(repair.item) if write.job}
    if len(writing_jobs) > 1:
        raise Refusal(f"several build steps write {shown}")


def _is_always_a_file(index: Index, command: Command, path: str) -> bool:
    """In a function's other calls too, the argument for this file has to name one that is there."""
    events = index.by_command[command]
    naming = [event for event in events if event.path == path]
    arguments = {event.argument for event in naming if event.argument}
    effects = {id(event.effect) for event in naming}
    for event in events:
        if not is_known(event.path):
            # One of several values that the argument can have may be anything, such as an option.
            if id(event.effect) in effects:
                return False
        elif event.argument in arguments:
            check_declared(index, event.path, event.site.frame)
            if not _will_exist(index, event.path):
                return False
    return True


def _will_exist(index: Index, path: str) -> bool:
    build = index.project.build
    return index.tree.is_file(path) or path in build.written or path in build.declared


def _is_inferred_from_folder(index: Index, path: str, files: list[str]) -> bool:
    event = index.project.generators.outputs.get(path)
    return event is not None and event.action is not Action.RUN and event.path not in files


def add_to(command: Command, keyword: str, items: str) -> Edit:
    words = words_of(command)
    if keyword in words:
        start = words.index(keyword)
        # Only for CMake's own commands is it known where a section ends.
        is_cmakes = command.name.startswith("add_custom_")
        end = (
            offset_after_section(command, start + 1) if is_cmakes else command.arguments[start].end
        )
        return Edit(command, end, end, f" {items}")
    last = -2 if words[-1] == "VERBATIM" else -1
    end = command.arguments[last].end
    return Edit(command, end, end, f"{edits.next_keyword(command, end)}{keyword} {items}")
