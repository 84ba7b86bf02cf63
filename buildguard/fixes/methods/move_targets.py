"""Makes the targets that use a moved generator's files wait for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from buildguard.analysis.model.project_model import Target
from buildguard.analysis.model.sites import Directory, Frame, Site
from buildguard.analysis.model.values import is_known
from buildguard.fixes.index import Index, common_frame, statement_of
from buildguard.fixes.rewrite import Refusal
from buildguard.fixes.text import edits
from buildguard.fixes.text.anchors import may_build_without
from buildguard.fixes.text.edits import Edit, only_if
from buildguard.fixes.text.path_code import REFERENCE, label_for, quoted
from buildguard.syntax.blocks import Statement


class Attachment(NamedTuple):
    code: list[str]  # follows the custom command
    edits: list[Edit]  # for the targets that are defined later


class _Place(NamedTuple):
    frame: Frame
    statement: Statement


def targets_to_attach(index: Index, files: Sequence[str], home: Directory) -> list[Target]:
    """The targets that do not get the command by listing its output among their sources."""
    users = dict.fromkeys(target for path in files for target in _users_of(index, path, home))
    if not all(is_known(target.name) for target in users):
        raise Refusal("the name of a target that uses the file is not known")
    return list(users)


def attach(index: Index, users: list[Target], sites: list[Site], outputs: list[str]) -> Attachment:
    """`sites` are the runs of the command, and `outputs` its spellings of the files."""
    if not users:
        return Attachment([], [])
    site = sites[0]
    alone = len(users) == 1 and users[0].directory is site.frame.directory
    if alone and index.supports(site, 3, 1):
        if attachment := _as_sources(index, users[0], sites, outputs):
            return attachment
    if len(sites) > 1:
        raise Refusal(
            "the command runs several times, for several targets or for one in another directory"
        )
    return _through_custom_target(index, users, site, outputs)


def _users_of(index: Index, path: str, home: Directory) -> list[Target]:
    """Empty if the one target that uses the file lists it already."""
    build = index.project.build
    readers = index.project.readers.of(path)
    if not all(reader.sure and (reader.target or reader.job) for reader in readers):
        raise Refusal(f"not every target that uses {index.model.show(path)} is known")
    listing = [target for target in build.targets if path in build.listed(target)]
    if any(target.directory is not home for target in listing):
        raise Refusal(f"{index.model.show(path)} is a source in another directory")
    reading = filter(None, (reader.target for reader in readers))
    users = list(dict.fromkeys([*listing, *reading]))
    return [] if users == listing[:1] else users


def _as_sources(
    index: Index, target: Target, sites: list[Site], outputs: list[str]
) -> Attachment | None:
    add_sources = f"target_sources({target.name} PRIVATE {quoted(outputs)})"
    if all(target.site.order < site.order and site.implies(target.site) for site in sites):
        return Attachment([add_sources], [])
    place = _place_after(sites[0], target)
    if target.site.order <= sites[-1].order or place.frame is not target.site.frame:
        return None
    if all(map(_is_same_throughout_directory, outputs)) and target.site.implies(sites[0]):
        return Attachment([], [edits.after(place.statement, [add_sources])])
    if len(sites) == 1:
        return None
    name = index.fresh_name("generated_files", sites[0].command)
    note = f"set_property(DIRECTORY APPEND PROPERTY {name.upper()} {quoted(outputs)})"
    add_noted = [
        f"get_property({name} DIRECTORY PROPERTY {name.upper()})",
        f"target_sources({target.name} PRIVATE ${{{name}}})",
    ]
    return Attachment([note], [edits.after(place.statement, add_noted)])


def _is_same_throughout_directory(spelling: str) -> bool:
    return all(name.endswith("_BINARY_DIR") for name in REFERENCE.findall(spelling))


def _through_custom_target(
    index: Index, users: list[Target], site: Site, outputs: list[str]
) -> Attachment:
    """One target owns the command, or several would run it at the same time."""
    owner = index.fresh_name(f"generate_{label_for(outputs[0])}", site.command)
    code = [f"add_custom_target({owner} DEPENDS {quoted(outputs)})"]
    later = []
    for target in users:
        dependency = f"add_dependencies({target.name} {owner})"
        may_be_missing = []
        if target.site.order < site.order:
            if _may_run_without(index, site, target.site):
                may_be_missing.append(target.name)
            code += _if_targets_exist(may_be_missing, dependency)
            continue
        place = _place_after(site, target)
        if _may_run_without(index, target.site, site):
            may_be_missing.append(owner)
        if place.frame is not target.site.frame:
            may_be_missing.append(target.name)
        later.append(edits.after(place.statement, _if_targets_exist(may_be_missing, dependency)))
    return Attachment(code, later)


def _may_run_without(index: Index, site: Site, other: Site) -> bool:
    is_apart = may_build_without(index.model, site.frame.directory, other.frame.directory)
    return is_apart or not site.implies(other)


def _if_targets_exist(names: list[str], line: str) -> list[str]:
    if not names:
        return [line]
    return only_if(" AND ".join(f"TARGET {name}" for name in names), [line])


def _place_after(site: Site, target: Target) -> _Place:
    """The first place where both the command and the target are there, and which runs only once."""
    around_both = set(common_frame([site, target.site]).lineage())
    frame = target.site.frame
    for outer in target.site.frame.lineage():
        may_repeat = outer.kind in ("function", "macro", "round")
        if may_repeat and outer not in around_both and outer.parent:
            frame = outer.parent
    statement = statement_of(frame, target.site)
    assert statement
    return _Place(frame, statement)
