"""A needless rebuild can hide a missing dependency. Stopping the one must not leave the other behind."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from buildguard.analysis.model.actions import Action, resolve
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Flags, Job, Target
from buildguard.analysis.model.sites import Guard
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.readers import Reader
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.dependencies import declare
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.safety.generator_needs import needs_of
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import literal
from buildguard.linter.checks import missing_dependency
from buildguard.linter.fault import Declare

_CLOCK = re.compile(r"\b__(?:DATE|TIME|TIMESTAMP)__\b")
_EMBEDS = re.compile(r"\.incbin\b|\bINCBIN\w*\(")
_FILE_IN_FLAG = re.compile(
    r"(?:-version-script|-dynamic-list|-script|-retain-symbols-file|_symbols_list|/DEF:|(?<![\w-])-T|(?<![^\s;,])@)"
    r"""[=,\s;]*"?([^\s;,"]+)""",
    re.ASCII,
)


@lru_cache(maxsize=1)
def _undeclared(index: Index) -> dict[Job, list[Declare]]:
    found: dict[Job, list[Declare]] = {}
    for fault in missing_dependency.check(index.project):
        for repair in fault.repairs:
            if isinstance(repair, Declare):
                found.setdefault(repair.job, []).append(repair)
    return found


def _check_sources(
    index: Index, files: Sequence[str], readers: list[Reader], rewrite: Rewrite
) -> None:
    written = index.project.build.written
    includers = (reader.include.includer for reader in readers if reader.include)
    for path in dict.fromkeys(
        [*files, *(r.source for r in readers if r.kind == "compile"), *includers]
    ):
        made = "".join(
            event.content or index.tree.text(source) for event, source in written.get(path, ())
        )
        text = made or index.tree.text(path)
        if "__" in text and (clock := _CLOCK.search(text)):
            rewrite.doubts.append(
                f"{index.model.show(path)} uses {clock[0]}, which is no longer renewed on each run"
            )
        if ("incbin" in text or "INCBIN" in text) and _EMBEDS.search(text):
            raise Refusal(
                f"{index.model.show(path)} embeds a file with .incbin, which only this rebuild brings in"
            )


def _check_triggers(index: Index, path: str) -> None:
    """Uses of a file's timestamp, as opposed to its content."""
    model, build, name = index.model, index.project.build, paths.name(path)
    for guard in _timestamp_guards(index):
        if any(test.operator == "IS_NEWER_THAN" and path in test.operands for test in guard.tests):
            raise Refusal(
                f"the condition at {where(guard.command)} counts on {model.show(path)} being renewed"
            )
    readers = index.project.readers.of(path)
    declared = any(
        path in properties.get("OBJECT_DEPENDS", ())
        for properties in model.source_properties.values()
    )
    if declared or any(
        r.target and path in build.effective(r.target, "LINK_DEPENDS") for r in readers
    ):
        texts = [flags.text for flags in model.flags] + [
            index.tree.text(reader.source) for reader in readers
        ]
        texts += [
            item
            for reader in readers
            if reader.target
            for item in reader.target.properties["LINK_LIBRARIES"]
        ]
        if not any(r.include or r.job or r.source == path for r in readers) and not any(
            name in t for t in texts
        ):
            raise Refusal(f"nothing reads {model.show(path)}, which is there to force a rebuild")


@lru_cache(maxsize=1)
def _timestamp_guards(index: Index) -> list[Guard]:
    if not any("IS_NEWER_THAN" in command.text for command in index.file_tests):
        return []
    return list({guard: None for site in index.model.by_site for guard in site.guards})


def _check_command(index: Index, job: Job, files: Sequence[str], rewrite: Rewrite) -> list[Declare]:
    model, place = index.model, where(job.site.command)
    needs = needs_of(index, job.events, job.lines)
    for path in set(files) & {*job.depends, *map(model.either_tree.get, job.depends)}:
        named = any(paths.name(path) in word for line in job.lines for word in line)
        if not named and path not in needs.files and paths.name(path) not in needs.text:
            raise Refusal(
                f"the command at {place} does not read {model.show(path)}, which is there to make it run"
            )
    if needs.unlisted and not job.has_depfile:
        raise Refusal(
            f"only this rebuild keeps the command at {place} up to date, as {needs.unlisted}"
        )
    if needs.unread:
        rewrite.doubts.append(
            f"{needs.unread} at {place} runs less often, and may read files that DEPENDS lacks"
        )
    listed = {
        *job.depends,
        *(model.either_tree.get(item, item) for item in job.depends),
        *job.outputs,
        *job.byproducts,
    }
    shown = {path for event in job.events for path in (event.path, event.source)}
    hidden = [
        path
        for path in needs.files
        if path not in listed and path not in shown and not job.has_depfile
    ]
    return [*_undeclared(index).get(job, ()), *(Declare(job, "DEPENDS", path) for path in hidden)]


def _files_in(index: Index, flags: Flags) -> list[str]:
    found = (
        m[1] for text in index.project.build.flag_texts(flags) for m in _FILE_IN_FLAG.finditer(text)
    )
    named = (resolve(flags.site.frame.directory.binary, text) for text in found)
    return [
        path for path in named if index.tree.is_file(path) or path in index.project.build.written
    ]


@lru_cache(maxsize=1)
def _flags_with_files(index: Index) -> list[tuple[Flags, str]]:
    """Linker scripts and response files, of which the build tool knows nothing."""
    targets = index.project.build.targets
    linked = (
        Flags(" ".join(t.properties["LINK_LIBRARIES"]), t.site, t.name, for_linker=True)
        for t in targets
    )
    return [
        (flags, path) for flags in (*index.model.flags, *linked) for path in _files_in(index, flags)
    ]


def _link_depends(index: Index, flags: Flags, target: Target, path: str) -> Edit:
    """After the command that gives the target its flags, or else after the one that defines it."""
    model = index.model
    own = (
        flags.site.command.name in ("set_target_properties", "target_link_options")
        and not flags.public
    )
    site = flags.site if own else target.site
    runs = {other.target for other in model.flags if other.site is site} if own else {target.name}
    named = own or site.command.name in ("add_executable", "add_library")
    if not flags.for_linker or not named or len(runs) > 1:
        name = model.show(target.name)
        raise Refusal(
            f"only this rebuild brings {model.show(path)} into {name}, which does not depend on it"
        )
    name = site.command.spelling(site.command.arguments[0])
    code = f'set_property(TARGET {name} APPEND PROPERTY LINK_DEPENDS "{literal(model, path, site.frame)}")'
    return replace(edits.after(site.command, [code]), shared=True)


def _is_linked(target: Target) -> bool:
    return target.executable or not {"SHARED", "MODULE"}.isdisjoint(words_of(target.site.command))


def _is_archive(target: Target) -> bool:
    return not _is_linked(target) and not {"STATIC", "OBJECT"}.isdisjoint(
        words_of(target.site.command)
    )


@lru_cache(maxsize=1)
def _linking(index: Index) -> dict[Target, list[Target]]:
    """For each library, the targets that are linked again when it changes."""
    found: dict[Target, list[Target]] = {}
    for target in index.project.build.targets:
        for library in () if _is_archive(target) else index.project.build.linked(target):
            found.setdefault(library, []).append(target)
    return found


def _check_flags(index: Index, relinked: set[Target], rewrite: Rewrite) -> None:
    build = index.project.build
    for flags, path in _flags_with_files(index):
        for target in filter(relinked.__contains__, build.targets_with(flags)):
            archived = flags.for_linker and _is_archive(target)
            if not archived and path not in build.effective(target, "LINK_DEPENDS") + build.listed(
                target
            ):
                rewrite.edits.append(_link_depends(index, flags, target, path))


def _check_link_steps(index: Index, relinked: set[Target], rewrite: Rewrite) -> None:
    """PRE_LINK and POST_BUILD commands run only when their target is linked."""
    model = index.model
    for job in model.jobs:
        target = model.target(job.name) if job.kind == "event" else None
        if not target or target not in relinked:
            continue
        place = where(job.site.command)
        words = (
            word
            for line in job.lines
            for word in line[1:]
            if word.startswith(TARGET_FILE) and is_known(word)
        )
        others = {model.target(word.removeprefix(TARGET_FILE)) for word in words} - {target, None}
        # An archive is not made again when a library that it names changes.
        build = index.project.build
        sources = set(build.listed(target))
        makers = (other for other in model.jobs if not sources.isdisjoint(other.outputs))
        covered = {
            model.target(item.removeprefix(TARGET_FILE))
            for maker in makers
            for item in maker.depends
        }
        if others - covered - set(build.linked(target) if _is_linked(target) else ()):
            raise Refusal(
                f"only this rebuild makes the step at {place} take in the other targets that it uses"
            )
        used = (
            event.source or event.path
            for event in job.events
            if event.action is not Action.MAKE_FOLDER
        )
        if own := [path for path in used if index.tree.is_file(path) or index.tree.is_folder(path)]:
            rewrite.doubts.append(
                f"the step at {place} uses {model.show(own[0])}, and runs only after a link"
            )


def cover_what_was_masked(index: Index, rewrite: Rewrite) -> None:
    """Adds the dependencies that the rebuild stood in for, or refuses where they cannot be named."""
    files = list(dict.fromkeys(rewrite.outputs))
    readers = [reader for path in files for reader in index.project.readers.of(path)]
    _check_sources(index, files, readers, rewrite)
    missing: dict[object, list[Declare]] = {}
    for job in dict.fromkeys(reader.job for reader in readers if reader.job):
        missing.setdefault(job.site.command, []).extend(_check_command(index, job, files, rewrite))
    for path in files:
        _check_triggers(index, path)
        # Ninja takes in an undeclared output one build late, or, once it is no longer renewed, later still.
        for job in {event.job for event in index.model.writes(path) if event.job}:
            if (
                job.kind == "target"
                and path not in index.project.build.declared
                and index.project.readers.of(path)
            ):
                missing.setdefault((job.site.command, "BYPRODUCTS"), []).append(
                    Declare(job, "BYPRODUCTS", path)
                )
    for repairs in filter(None, missing.values()):
        declared = declare(index, repairs)
        rewrite.edits += declared.edits
        rewrite.doubts += declared.doubts
    direct = {reader.target for reader in readers if reader.target}
    relinked = direct.union(*(_linking(index).get(target, ()) for target in direct))
    _check_flags(index, relinked, rewrite)
    _check_link_steps(index, relinked, rewrite)
