"""A needless rebuild can hide a missing dependency. Stopping the one must not leave the other behind."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from buildguard import paths
from buildguard.analysis.effect import Action, resolve
from buildguard.analysis.model import Flags, Job, Target
from buildguard.analysis.readers import Reader
from buildguard.checks import missing_dependency
from buildguard.checks.fault import Declare
from buildguard.fixes import edits
from buildguard.fixes.dependencies import declare
from buildguard.fixes.index import Index
from buildguard.fixes.programs import needs_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.spelling import literal

_CLOCK = re.compile(r"\b__(?:DATE|TIME|TIMESTAMP)__\b")
_EMBEDS = re.compile(r"\.incbin\b|\bINCBIN\w*\(")
_FILE_IN_FLAG = re.compile(
    r"(?:-version-script|-dynamic-list|-script|-retain-symbols-file|_symbols_list|/DEF:|(?<![\w-])-T|(?<![^\s;,])@)"
    r"""[=,\s;]*"?([^\s;,"]+)"""
)


@lru_cache(maxsize=1)
def _undeclared(index: Index) -> dict[Job, list[Declare]]:
    found: dict[Job, list[Declare]] = {}
    for fault in missing_dependency.check(index.project):
        for repair in fault.repairs:
            if isinstance(repair, Declare):
                found.setdefault(repair.job, []).append(repair)
    return found


def _check_sources(index: Index, files: Sequence[str], readers: list[Reader], rewrite: Rewrite) -> None:
    written = index.project.build.written
    includers = (reader.include.includer for reader in readers if reader.include)
    for path in dict.fromkeys([*files, *(r.source for r in readers if r.kind == "compile"), *includers]):
        made = "".join(event.content or index.tree.text(source) for event, source in written.get(path, ()))
        text = made or index.tree.text(path)
        if "__" in text and (clock := _CLOCK.search(text)):
            rewrite.doubts.append(f"{index.model.show(path)} uses {clock[0]}, which is no longer renewed on each run")
        if ("incbin" in text or "INCBIN" in text) and _EMBEDS.search(text):
            raise Refusal(f"{index.model.show(path)} embeds a file with .incbin, which only this rebuild brings in")


def _check_command(index: Index, job: Job, files: Sequence[str], rewrite: Rewrite) -> list[Declare]:
    model, place = index.model, where(job.site.command)
    needs = needs_of(index, job.events, job.lines)
    for path in set(files) & {*job.depends, *map(model.either_tree.get, job.depends)}:
        named = any(paths.name(path) in word for line in job.lines for word in line)
        if not named and path not in needs.files and paths.name(path) not in needs.text:
            raise Refusal(f"the command at {place} does not read {model.show(path)}, which is there to make it run")
    if needs.unlisted and not job.has_depfile:
        raise Refusal(f"only this rebuild keeps the command at {place} up to date, as {needs.unlisted}")
    if needs.unread:
        rewrite.doubts.append(f"{needs.unread} at {place} runs less often, and may read files that DEPENDS lacks")
    listed = {*job.depends, *(model.either_tree.get(item, item) for item in job.depends), *job.outputs, *job.byproducts}
    shown = {path for event in job.events for path in (event.path, event.source)}
    hidden = [path for path in needs.files if path not in listed and path not in shown and not job.has_depfile]
    return [*_undeclared(index).get(job, ()), *(Declare(job, "DEPENDS", path) for path in hidden)]


def _files_in(index: Index, flags: Flags) -> list[str]:
    found = (m[1] for text in index.project.build.flag_texts(flags) for m in _FILE_IN_FLAG.finditer(text))
    named = (resolve(flags.site.frame.directory.binary, text) for text in found)
    return [path for path in named if index.tree.is_file(path) or path in index.project.build.written]


def _check_flags(index: Index, targets: set[Target], rewrite: Rewrite) -> None:
    """Linker scripts and response files, of which the build tool knows nothing."""
    model, build = index.model, index.project.build
    relinked = targets | {target for target in build.targets if not targets.isdisjoint(build.linked(target))}
    linked = (Flags(" ".join(t.properties["LINK_LIBRARIES"]), t.site, t.name, for_linker=True) for t in relinked)
    for flags in (*model.flags, *linked):
        for path in _files_in(index, flags):
            for target in relinked.intersection(build.targets_with(flags)):
                if path in build.effective(target, "LINK_DEPENDS") or path in build.listed(target):
                    continue
                runs = sum(other.site.command is flags.site.command for other in model.flags)
                if not flags.for_linker or flags.target != target.name or runs > 1 or "$" in model.show(target.name):
                    name = model.show(target.name)
                    raise Refusal(
                        f"only this rebuild brings {model.show(path)} into {name}, which does not depend on it"
                    )
                spelled = literal(model, path, flags.site.frame)
                code = f'set_property(TARGET {target.name} APPEND PROPERTY LINK_DEPENDS "{spelled}")'
                rewrite.edits.append(edits.after(flags.site.command, [code]))
    names = {target.name for target in relinked}
    for job in model.jobs:
        if job.kind == "event" and job.name in names:
            used = (event.source or event.path for event in job.events if event.action is not Action.MAKE_FOLDER)
            if own := [path for path in used if index.tree.is_file(path) or index.tree.is_folder(path)]:
                place = where(job.site.command)
                rewrite.doubts.append(f"the step at {place} uses {model.show(own[0])}, and runs only after a link")


def cover_what_was_masked(index: Index, rewrite: Rewrite) -> None:
    """Adds the dependencies that the rebuild stood in for, or refuses where they cannot be named."""
    files = list(dict.fromkeys(rewrite.outputs))
    readers = [reader for path in files for reader in index.project.readers.of(path)]
    _check_sources(index, files, readers, rewrite)
    missing: dict[object, list[Declare]] = {}
    for job in dict.fromkeys(reader.job for reader in readers if reader.job):
        missing.setdefault(job.site.command, []).extend(_check_command(index, job, files, rewrite))
    for path in files:
        # Ninja takes in an undeclared output one build late, or, once it is no longer renewed, later still.
        for job in {event.job for event in index.model.writes(path) if event.job}:
            if job.kind == "target" and path not in index.project.build.declared and index.project.readers.of(path):
                missing.setdefault((job.site.command, "BYPRODUCTS"), []).append(Declare(job, "BYPRODUCTS", path))
    for repairs in filter(None, missing.values()):
        rewrite.edits += declare(index, repairs).edits
    _check_flags(index, {reader.target for reader in readers if reader.target}, rewrite)
