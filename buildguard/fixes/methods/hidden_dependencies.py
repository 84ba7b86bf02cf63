"""A needless rebuild can hide a missing dependency. Stopping the one must not leave the other."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from buildguard.analysis.model.project_model import Job, JobKind
from buildguard.analysis.model.sites import Guard
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common import paths
from buildguard.fixes.index import Index, once_per_index
from buildguard.fixes.methods.dependencies import declare
from buildguard.fixes.methods.hidden_link_inputs import add_hidden_link_inputs
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.safety.generator_needs import Needs, needs_of
from buildguard.linter.checks import missing_dependency
from buildguard.linter.fault import Declare
from buildguard.syntax.reader import Command

_Missing: TypeAlias = dict[tuple[Command, str], list[Declare]]  # by command and keyword

_CLOCK = re.compile(r"\b__(?:DATE|TIME|TIMESTAMP)__\b")
_EMBEDS = re.compile(r"\.incbin\b|\bINCBIN\w*\(")


def add_hidden_dependencies(index: Index, rewrite: Rewrite, spared: Sequence[Reader] = ()) -> None:
    """Adds the dependencies that the rebuild stood in for, or refuses where they have no name.

    `spared` are the steps that will run less often, besides the readers of the rewrite's outputs.
    """
    files = list(dict.fromkeys(rewrite.outputs))
    readers = [reader for path in files for reader in index.project.readers.of(path)]
    readers += spared
    for path in _compiled_with(files, readers):
        _check_source(index, path, rewrite)
    missing: _Missing = defaultdict(list)
    for job in dict.fromkeys(reader.job for reader in readers if reader.job):
        missing[job.site.command, "DEPENDS"] += _missing_inputs(index, job, files, rewrite)
    for path in files:
        _check_timestamp_unused(index, path)
        for repair in _missing_byproducts(index, path):
            missing[repair.job.site.command, repair.keyword].append(repair)
    _declare_all(index, missing, rewrite)
    add_hidden_link_inputs(index, readers, rewrite)


def add_inputs_of(index: Index, job: Job, rewrite: Rewrite) -> None:
    """For a command that will no longer run on every build."""
    missing = _missing_inputs(index, job, [], rewrite)
    _declare_all(index, {(job.site.command, "DEPENDS"): missing}, rewrite)
    depends = (*job.depends, *(repair.item for repair in missing))
    rewrite.inputs += filter(index.tree.is_file, depends)


def _declare_all(index: Index, missing: _Missing, rewrite: Rewrite) -> None:
    for repairs in filter(None, missing.values()):
        declared = declare(index, repairs)
        rewrite.edits += declared.edits
        rewrite.doubts += declared.doubts


def _compiled_with(files: list[str], readers: list[Reader]) -> list[str]:
    """The files themselves, the sources that are compiled again, and the headers in between."""
    sources = [reader.source for reader in readers if reader.kind == ReaderKind.COMPILE]
    includers = [reader.include.includer for reader in readers if reader.include]
    return list(dict.fromkeys([*files, *sources, *includers]))


def _check_source(index: Index, path: str, rewrite: Rewrite) -> None:
    text = _text_of(index, path)
    if "__" in text and (clock := _CLOCK.search(text)):
        shown = index.model.show(path)
        rewrite.doubts.append(f"{shown} uses {clock[0]}, which then stops changing on each run")
    is_followed = "OBJECT_DEPENDS" in index.model.source_properties.get(path, ())
    if ("incbin" in text or "INCBIN" in text) and _EMBEDS.search(text) and not is_followed:
        shown = index.model.show(path)
        raise Refusal(f"{shown} embeds a file with .incbin, which only this rebuild brings in")


def _text_of(index: Index, path: str) -> str:
    writes = index.project.build.written.get(path, ())
    generated = "".join(event.content or index.tree.text(source) for event, source in writes)
    return generated or index.tree.text(path)


def _missing_inputs(index: Index, job: Job, files: list[str], rewrite: Rewrite) -> list[Declare]:
    """What a command reads without declaring it. That matters once it runs less often."""
    place = where(job.site.command)
    needs = needs_of(index, job.events, job.lines)
    depends = {*job.depends, *(index.model.either_tree.get(item, item) for item in job.depends)}
    for path in set(files) & depends:
        if not _is_read_by(job, needs, path):
            shown = index.model.show(path)
            raise Refusal(
                f"the command at {place} does not read {shown}, which is there to make it run"
            )
    if needs.unlisted and not job.has_depfile:
        raise Refusal(
            f"only this rebuild keeps the command at {place} up to date, as {needs.unlisted}"
        )
    if needs.unread:
        rewrite.doubts.append(
            f"{needs.unread} at {place} runs less often, and may read files that DEPENDS lacks"
        )
    return [*_undeclared(index).get(job, ()), *_named_only_by_script(job, needs, depends)]


def _is_read_by(job: Job, needs: Needs, path: str) -> bool:
    name = paths.name(path)
    on_command_line = any(name in word for line in job.lines for word in line)
    return on_command_line or path in needs.files or name in needs.text


def _named_only_by_script(job: Job, needs: Needs, depends: set[str]) -> list[Declare]:
    if job.has_depfile:
        return []
    known = {*depends, *job.outputs, *job.byproducts}
    for event in job.events:
        known |= {event.path, event.source}
    return [Declare(job, "DEPENDS", path) for path in needs.files if path not in known]


@once_per_index
def _undeclared(index: Index) -> dict[Job, list[Declare]]:
    found: dict[Job, list[Declare]] = {}
    for fault in missing_dependency.check(index.project):
        for repair in fault.repairs:
            if isinstance(repair, Declare):
                found.setdefault(repair.job, []).append(repair)
    return found


def _missing_byproducts(index: Index, path: str) -> list[Declare]:
    """Ninja takes in an undeclared output a build late or, once it is not renewed, later still."""
    if path in index.project.build.declared or not index.project.readers.of(path):
        return []
    jobs = {write.job for write in index.model.writes(path) if write.job}
    return [Declare(job, "BYPRODUCTS", path) for job in jobs if job.kind == JobKind.TARGET]


def _check_timestamp_unused(index: Index, path: str) -> None:
    """Refuses where the project uses a file's timestamp, as opposed to its content."""
    shown = index.model.show(path)
    for guard in _timestamp_guards(index):
        if any(test.operator == "IS_NEWER_THAN" and path in test.operands for test in guard.tests):
            place = where(guard.command)
            raise Refusal(f"the condition at {place} counts on {shown} getting a new timestamp")
    readers = index.project.readers.of(path)
    if _is_declared_trigger(index, path, readers) and not _is_content_used(index, path, readers):
        raise Refusal(f"nothing reads {shown}, which is there to force a rebuild")


@once_per_index
def _timestamp_guards(index: Index) -> list[Guard]:
    if not any("IS_NEWER_THAN" in command.text for command in index.file_tests):
        return []
    return list(dict.fromkeys(guard for site in index.model.by_site for guard in site.guards))


def _is_declared_trigger(index: Index, path: str, readers: Sequence[Reader]) -> bool:
    for properties in index.model.source_properties.values():
        if path in properties.get("OBJECT_DEPENDS", ()):
            return True
    targets = (reader.target for reader in readers if reader.target)
    return any(path in index.project.build.effective(target, "LINK_DEPENDS") for target in targets)


def _is_content_used(index: Index, path: str, readers: Sequence[Reader]) -> bool:
    texts = [flags.text for flags in index.model.flags]
    for reader in readers:
        if reader.include or reader.job or reader.source == path:
            return True
        texts.append(index.tree.text(reader.source))
        if reader.target:
            texts += reader.target.properties["LINK_LIBRARIES"]
    name = paths.name(path)
    return any(name in text for text in texts)
