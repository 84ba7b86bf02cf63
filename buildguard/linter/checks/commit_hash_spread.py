from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from buildguard.analysis.project import Project, Sink
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.linter.value_faults import Flow, flows_of, result_variable, subject_of
from buildguard.results.findings import Role
from buildguard.syntax.preprocessor import without_comments
from buildguard.syntax.source import decode, encode

_DEFINED = re.compile(
    r"(?:[-/]D[\s;]*|#\s*(?:cmake)?define(?:01)?\s+)(\w+)|(\w+)\s*(?:\[\s*\]\s*)?[={]"
)
_RELEASE_NUMBER = re.compile(
    r"MAJOR|MINOR|MICRO|(?:VERSION_PATCH|PATCH_VERSION|_PATCH|PATCH_?LEVEL)$", re.I
)
_BETWEEN_DEFINITIONS = re.compile(r"[\r\n]|[\s;](?=[-/]D)")
_MOST_USED = 0.75  # where nearly every source uses the value, there is little to save
_FOR_FLAGS = """\
Take {macro} out of the shared flags, and define it only where it is used:
    set_property(SOURCE {users} APPEND PROPERTY COMPILE_DEFINITIONS \
"{macro}=\\"${{{variable}}}\\"")"""
_FOR_HEADER = """\
Move {macro} out of {subject} into a header of its own:
    configure_file(revision.h.in revision.h)  # holds only: #define {macro} "@{variable}@"
and include revision.h only from {users}."""


class _Spread(NamedTuple):
    flow: Flow
    compiles: list[Reader]


def _spreads(project: Project) -> list[_Spread]:
    """The widest first."""
    found = []
    for flow in flows_of(project, "commit"):
        if not flow.sink.job:
            readers = project.readers_of(flow.sink)
            found.append(
                _Spread(flow, [reader for reader in readers if reader.kind == ReaderKind.COMPILE])
            )
    return sorted(found, key=lambda spread: -len(spread.compiles))


def _pieces(project: Project, sink: Sink) -> list[str]:
    """The sink's text, cut so that each piece defines one name at most."""
    texts = project.build.flag_texts(sink.flags) if sink.flags else [sink.text]
    return [piece for text in texts for piece in _BETWEEN_DEFINITIONS.split(text)]


def _mentions(text: str, names: set[str]) -> bool:
    return bool(names) and not names.isdisjoint(re.findall(r"\w+", text))


def _names(project: Project, flow: Flow) -> frozenset[str] | None:
    """The macros or constants that hold the hash, and those defined from them.

    Empty if only a comment holds it, and None where we cannot tell.
    """
    names: set[str] = set()
    in_comment = False
    for piece in _pieces(project, flow.sink):
        holds_hash = flow.value in project.model.holes.origins(piece)
        if piece.lstrip().startswith(("/*", "//", "* ")):
            in_comment |= holds_hash
            continue
        defined = _DEFINED.search(piece)
        if not defined:
            if holds_hash:
                return None
        elif holds_hash or _mentions(piece, names):
            name = defined[1] or defined[2]
            # The numbers that are cut from `git describe` change only with a tag.
            if flow.value.mark in piece or not _RELEASE_NUMBER.search(name):
                names.add(name)
    return frozenset(names) if names or in_comment else None


def _users(project: Project, names: frozenset[str]) -> set[str]:
    """The sources that name one of the macros, or include a header that does."""
    tree = project.model.tree
    pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b")
    words = [encode(name) for name in names]
    users = set()
    for path in tree.code_files:
        data = tree.content(path)
        if not any(word in data for word in words) or project.model.is_touched(path):
            continue
        if pattern.search(without_comments(decode(data))):
            users.add(path)
            users.update(reader.source for reader in project.readers.of(path))
    return users


def _recipe(project: Project, flow: Flow, names: frozenset[str], users: set[str]) -> str:
    folder = flow.sink.site.frame.directory.source
    existing = sorted(filter(project.model.tree.is_file, users))
    shown = [paths.relative(user, folder) for user in existing[:5]]
    template = _FOR_FLAGS if flow.sink.flags else _FOR_HEADER
    return template.format(
        macro=min(names, default="REVISION"),
        subject=subject_of(project, flow.sink),
        users=" ".join(shown) or "<the source that needs it>",
        variable=result_variable(flow.origin),
    )


def check(project: Project) -> Iterator[Fault]:
    is_file = project.model.tree.is_file
    users_of = cache(partial(_users, project))

    def may_use(source: str, names: frozenset[str]) -> bool:
        """We cannot look into a generated source."""
        return bool(names) and (not is_file(source) or source in users_of(names))

    for flow, compiles in _spreads(project):
        sources = {reader.source for reader in compiles}
        names = _names(project, flow) if len(sources) > 1 else None
        if names is None:
            continue
        users = {source for source in sources if may_use(source, names)}
        if len(users) > _MOST_USED * len(sources):
            continue
        used = str(len(users)) if all(map(is_file, users)) else f"at most {len(users)}"
        reach = f"reaches {len(sources)} sources; {used} of them use it"
        yield Fault(
            site=flow.origin,
            severity=confidence(compiles, flow.sink.site, certain=False),
            message=f"the commit goes into {{}}, which {reach}",
            label="changes with every commit",
            subjects=[subject_of(project, flow.sink)],
            related=[Related(flow.sink.site.command, Role.SINK)],
            readers=compiles,
            recipe=_recipe(project, flow, names, users),
        )
