from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from buildguard.analysis.model.values import Hole
from buildguard.analysis.project import Project, Sink
from buildguard.common import paths
from buildguard.linter.checks.volatile_value import result_variable
from buildguard.linter.fault import Fault, confidence
from buildguard.linter.value_faults import reaching, subject_of
from buildguard.results.findings import Role
from buildguard.syntax.preprocessor import without_comments
from buildguard.syntax.source import decode, encode

_DEFINED = re.compile(
    r"(?:[-/]D[\s;]*|#\s*(?:cmake)?define(?:01)?\s+)(\w+)|(\w+)\s*(?:\[\s*\]\s*)?[={]"
)
_RELEASE_NUMBER = re.compile(
    r"MAJOR|MINOR|MICRO|(?:VERSION_PATCH|PATCH_VERSION|_PATCH|PATCH_?LEVEL)$", re.I
)
_MOST_USED = 0.75  # where nearly every source uses the value, there is little to save
_FOR_FLAGS = """\
Take {macro} out of the shared flags, and define it only where it is used:
    set_property(SOURCE {users} APPEND PROPERTY COMPILE_DEFINITIONS "{macro}=\\"${{{variable}}}\\"")"""
_FOR_HEADER = """\
Move {macro} out of {subject} into a header of its own:
    configure_file(revision.h.in revision.h)  # holds only: #define {macro} "@{variable}@"
and include revision.h only from {users}."""


def _names(project: Project, hole: Hole, sink: Sink) -> set[str] | None:
    """The macros or constants that hold the hash, and those defined from them. None where we cannot tell."""
    holes = project.model.holes
    texts = project.build.flag_texts(sink.flags) if sink.flags else [sink.text]
    pieces = [piece for text in texts for piece in re.split(r"[\r\n]|[\s;](?=[-/]D)", text)]
    names: set[str] = set()
    in_comment = False
    for piece in pieces:
        defined = _DEFINED.search(piece)
        if piece.lstrip().startswith(("/*", "//", "* ")):
            in_comment |= hole in holes.origins(piece)
            continue
        if hole in holes.origins(piece) or (
            names and defined and not names.isdisjoint(re.findall(r"\w+", piece))
        ):
            if not defined:
                return None
            # The numbers that are cut from `git describe` change only with a tag.
            if hole.mark in piece or not _RELEASE_NUMBER.search(defined[1] or defined[2]):
                names.add(defined[1] or defined[2])
    return names if names or in_comment else None


def _users(project: Project, names: frozenset[str]) -> set[str]:
    """The sources that name one of the macros, or include a header that does."""
    tree = project.model.tree
    pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b")
    words = [encode(name) for name in names]
    users = set()
    for path in tree.code_files:
        data = tree.content(path)
        if any(word in data for word in words) and not project.model.is_touched(path):
            if pattern.search(without_comments(decode(data))):
                users |= {path, *(reader.source for reader in project.readers.of(path))}
    return users


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    users_of = cache(lambda names: _users(project, names))
    flows = [
        (hole, sink, [reader for reader in project.readers_of(sink) if reader.kind == "compile"])
        for hole, sink in reaching(project, "commit")
        if not sink.job
    ]
    for hole, sink, readers in sorted(flows, key=lambda flow: -len(flow[2])):
        assert hole.site
        sources = {reader.source for reader in readers}
        names = _names(project, hole, sink) if len(sources) > 1 else None
        if names is None:
            continue
        # We cannot look into a generated source.
        users = {
            s
            for s in sources
            if names and (not model.tree.is_file(s) or s in users_of(frozenset(names)))
        }
        if len(users) > _MOST_USED * len(sources):
            continue
        subject = subject_of(project, sink)
        used = str(len(users)) if all(map(model.tree.is_file, users)) else f"at most {len(users)}"
        shown = [
            paths.relative(user, sink.site.frame.directory.source)
            for user in sorted(users)
            if model.tree.is_file(user)
        ]
        recipe = (_FOR_FLAGS if sink.flags else _FOR_HEADER).format(
            macro=min(names, default="REVISION"),
            subject=subject,
            users=" ".join(shown[:5]) or "<the source that needs it>",
            variable=result_variable([argument.text for argument in hole.site.command.arguments]),
        )
        yield Fault(
            hole.site,
            confidence(readers, sink.site, certain=False),
            f"the commit goes into {{}}, which reaches {len(sources)} sources; {used} of them use it",
            "changes with every commit",
            [subject],
            [(sink.site.command, Role.SINK)],
            readers,
            recipe=recipe,
        )
