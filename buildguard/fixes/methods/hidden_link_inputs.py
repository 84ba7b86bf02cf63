"""What only a needless link brings into a target: files in its flags, and its link-time steps."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from buildguard.analysis.model.actions import Action, resolve
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Flags, Job, JobKind, Target
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.linker_flags import files_read
from buildguard.analysis.queries.readers import Reader
from buildguard.fixes.index import Index, once_per_index, words_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import literal


def add_hidden_link_inputs(index: Index, readers: list[Reader], rewrite: Rewrite) -> None:
    rebuilt = {reader.target for reader in readers if reader.target}
    relinked = set(rebuilt)
    for target in rebuilt:
        relinked.update(_dependents(index).get(target, ()))
    rewrite.edits += _missing_link_depends(index, relinked)
    for job in index.model.jobs:
        # PRE_LINK and POST_BUILD commands run only when their target is linked.
        owner = index.model.target(job.name) if job.kind == JobKind.EVENT else None
        if owner and owner in relinked:
            _check_targets_of_step(index, job, owner)
            rewrite.doubts += _doubts_about_step(index, job)


@once_per_index
def _dependents(index: Index) -> dict[Target, list[Target]]:
    """For each library, the targets that are linked again when it changes."""
    build = index.project.build
    found: dict[Target, list[Target]] = {}
    for target in build.targets:
        if not _is_archive(target):
            for library in build.linked(target):
                found.setdefault(library, []).append(target)
    return found


def _is_linked(target: Target) -> bool:
    return target.executable or _is_declared_as(target, "SHARED", "MODULE")


def _is_archive(target: Target) -> bool:
    return not _is_linked(target) and _is_declared_as(target, "STATIC", "OBJECT")


def _is_declared_as(target: Target, *kinds: str) -> bool:
    return any(word in kinds for word in words_of(target.site.command))


def _missing_link_depends(index: Index, relinked: set[Target]) -> list[Edit]:
    build = index.project.build
    found = []
    for flags, path in _flags_with_files(index):
        for target in build.targets_with(flags):
            if target not in relinked or (flags.for_linker and _is_archive(target)):
                continue
            if path not in build.effective(target, "LINK_DEPENDS") + build.listed(target):
                found.append(_link_depends(index, flags, target, path))
    return found


@once_per_index
def _flags_with_files(index: Index) -> list[tuple[Flags, str]]:
    """Linker scripts and response files, of which the build tool knows nothing."""
    all_flags = [*index.model.flags, *map(_libraries_as_flags, index.project.build.targets)]
    return [(flags, path) for flags in all_flags for path in _files_in(index, flags)]


def _libraries_as_flags(target: Target) -> Flags:
    text = " ".join(target.properties["LINK_LIBRARIES"])
    return Flags(text, target.site, target.name, for_linker=True)


def _files_in(index: Index, flags: Flags) -> list[str]:
    build = index.project.build
    names = (name for text in build.flag_texts(flags) for name in files_read(text))
    resolved = (resolve(flags.site.frame.directory.binary, name) for name in names)
    return [path for path in resolved if index.tree.is_file(path) or path in build.written]


def _link_depends(index: Index, flags: Flags, target: Target, path: str) -> Edit:
    model = index.model
    site = _site_that_names(index, flags, target)
    if not flags.for_linker or not site:
        raise Refusal(
            f"only this rebuild brings {model.show(path)} into {model.show(target.name)}, "
            "which does not depend on it"
        )
    name = site.command.spelling(site.command.arguments[0])
    spelling = literal(model, path, site.frame)
    code = f'set_property(TARGET {name} APPEND PROPERTY LINK_DEPENDS "{spelling}")'
    return replace(edits.after(site.command, [code]), shared=True)


def _site_that_names(index: Index, flags: Flags, target: Target) -> Site | None:
    """The command that gives this target alone its flags, or else the one that defines it."""
    sets_flags = flags.site.command.name in ("set_target_properties", "target_link_options")
    if sets_flags and not flags.public:
        return None if len(_targets_by_site(index)[flags.site]) > 1 else flags.site
    return target.site if target.site.command.name in ("add_executable", "add_library") else None


@once_per_index
def _targets_by_site(index: Index) -> defaultdict[Site, set[str]]:
    """Those that each run of a command gives flags to."""
    found = defaultdict(set)
    for flags in index.model.flags:
        found[flags.site].add(flags.target)
    return found


def _check_targets_of_step(index: Index, step: Job, owner: Target) -> None:
    words = (word for line in step.lines for word in line[1:])
    files = (word for word in words if word.startswith(TARGET_FILE) and is_known(word))
    used = {_target_of(index, path) for path in files}
    if used - {owner, None} - _targets_that_renew(index, owner):
        raise Refusal(
            f"only this rebuild makes the step at {where(step.site.command)} "
            "take in the other targets that it uses"
        )


def _targets_that_renew(index: Index, target: Target) -> set[Target | None]:
    build = index.project.build
    sources = set(build.listed(target))
    makers = (job for job in index.model.jobs if not sources.isdisjoint(job.outputs))
    found = {_target_of(index, item) for maker in makers for item in maker.depends}
    # An archive is not made again when a library that it names changes.
    if _is_linked(target):
        found.update(build.linked(target))
    return found


def _target_of(index: Index, name_or_file: str) -> Target | None:
    return index.model.target(name_or_file.removeprefix(TARGET_FILE))


def _doubts_about_step(index: Index, step: Job) -> list[str]:
    for event in step.events:
        if event.action is Action.MAKE_FOLDER:
            continue
        path = event.source or event.path
        if index.tree.is_file(path) or index.tree.is_folder(path):
            place = where(step.site.command)
            shown = index.model.show(path)
            return [f"the step at {place} uses {shown}, and runs only after a link"]
    return []
