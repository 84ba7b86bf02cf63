from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard import paths
from buildguard.analysis.includes import without_comments
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.values import Hole
from buildguard.checks.changing import reaching, subject_of
from buildguard.checks.fault import Fault, confidence
from buildguard.checks.volatile_value import result_variable

_DEFINED = re.compile(r"(?:[-/]D[\s;]*|#\s*(?:cmake)?define(?:01)?\s+)(\w+)|(\w+)\s*(?:\[\s*\]\s*)?[={]")
_FOR_FLAGS = """\
Take {macro} out of the shared flags, and define it only where it is used:
    set_property(SOURCE {users} APPEND PROPERTY COMPILE_DEFINITIONS "{macro}=\\"${{{variable}}}\\"")"""
_FOR_HEADER = """\
Move {macro} out of {subject} into a header of its own:
    configure_file(revision.h.in revision.h)  # holds only: #define {macro} "@{variable}@"
and include revision.h only from {users}."""


def _names(project: Project, hole: Hole, sink: Sink) -> set[str]:
    """The macros or constants that hold the hash, and those defined from them in the same text."""
    holes = project.model.holes
    texts = project.build.flag_texts(sink.flags) if sink.flags else [sink.text]
    pieces = [piece for text in texts for piece in re.split(r"\n|[\s;](?=[-/]D)", text)]
    names: set[str] = set()
    for piece in pieces:
        defined = _DEFINED.search(piece)
        if hole in holes.origins(piece) or (names and defined and not names.isdisjoint(re.findall(r"\w+", piece))):
            if not defined:
                return set()
            names.add(defined[1] or defined[2])
    return names


def _users(project: Project, names: set[str], sources: set[str]) -> set[str]:
    tree = project.model.tree
    pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\b")
    users = {source for source in sources if not tree.is_file(source)}  # generated, so we cannot look
    for path in tree.code_files:
        header = paths.suffix(path) in paths.HEADER_SUFFIXES
        text = tree.text(path) if (path in sources or header) and not project.model.is_touched(path) else ""
        if any(name in text for name in names) and pattern.search(without_comments(text)):
            users |= {reader.source for reader in project.readers.of(path)} if header else {path}
    return users & sources


def check(project: Project) -> Iterator[Fault]:
    model = project.model
    for hole, sink in reaching(project, "commit"):
        assert hole.site
        readers = [] if sink.job else [reader for reader in project.readers_of(sink) if reader.kind == "compile"]
        sources = {reader.source for reader in readers}
        names = _names(project, hole, sink) if len(sources) > 1 else set()
        users = _users(project, names, sources) if names else sources
        if users == sources:
            continue
        subject = subject_of(project, sink)
        shown = [
            paths.relative(user, sink.site.frame.directory.source) for user in sorted(users) if model.tree.is_file(user)
        ]
        recipe = (_FOR_FLAGS if sink.flags else _FOR_HEADER).format(
            macro=min(names),
            subject=subject,
            users=" ".join(shown[:5]) or "<the source that needs it>",
            variable=result_variable([argument.text for argument in hole.site.command.arguments]),
        )
        yield Fault(
            hole.site,
            confidence(readers, sink.site, certain=False),
            f"the commit goes into {{}}, which reaches {len(sources)} sources; {len(users)} of them use it",
            "changes with every commit",
            [subject],
            [(sink.site.command, "reaches the build here")],
            readers,
            recipe=recipe,
        )
