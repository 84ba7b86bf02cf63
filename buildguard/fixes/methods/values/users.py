"""The files that use the macros, and the lines with which they get them."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import USES
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.project import Sink
from buildguard.analysis.queries.bundled import bundle_around
from buildguard.analysis.queries.changing_macros import (
    Names,
    Piece,
    is_template_of_code,
    mention_of,
)
from buildguard.common import limits, paths
from buildguard.fixes.index import Index
from buildguard.fixes.rewrite import Confinement, Refusal, Rewrite, where
from buildguard.linter.value_faults import compiles_of, subject_of
from buildguard.syntax.conditionals import Arms, CodeLine, code_lines, encloses
from buildguard.syntax.reader import Command

TITLE = "give the value only to the sources that use it"
C_SUFFIXES = frozenset(".c .cc .cpp .cxx .c++".split())
_PREPROCESSED = C_SUFFIXES | set(".cu .hip .m .mm .rc".split())
_MOST_USERS = 12
_DOUBT = "a use of the value that is not spelled out in the tree's sources would be missed"


class Users:
    def __init__(self, index: Index, sink: Sink, names: Names) -> None:
        self._index = index
        self._sink = sink
        self._reached = {reader.source for reader in compiles_of(index.project, sink)}
        self._names = self._with_derived(names)
        self._mention = mention_of(self._names)
        self._check_no_other_use()
        self.files = [path for path in self._naming(self._names) if self._uses(path)]
        if len(self.files) > _MOST_USERS:
            raise Refusal(f"{len(self.files):,} files use the value, and each would need an edit")

    def _naming(self, names: Names) -> list[str]:
        return list(filter(self._may_get_value, self._index.project.macros.files_naming(names)))

    def _with_derived(self, names: Names) -> Names:
        """A macro that is defined from one of them needs the value only where it is expanded."""
        mention = mention_of(names)
        lines = (line for path in self._naming(names) for line in self._lines_of(path))
        defining = [line for line in lines if _is_definition(line) and mention.search(line.code)]
        more = names | {Piece(line.code).name for line in defining}
        return names if more == names else self._with_derived(more)

    def _lines_of(self, path: str) -> Iterator[CodeLine]:
        return code_lines(self._index.tree.text(path))

    def _check_no_other_use(self) -> None:
        """By generated code, or by a step that is no compile. Neither can get an #include."""
        model = self._index.model
        for reader in self._index.project.readers_of(self._sink):
            if reader.job:
                raise Refusal(f"the command at {where(reader.job.site.command)} may use the value")
        for event in model.events:
            if event is not self._sink.event and self._mention.search(self._text_behind(event)):
                raise Refusal(f"what is made at {where(event.site.command)} may use the value")

    def _text_behind(self, event: Event) -> str:
        """The code that a command writes, or the script or input of a program that may."""
        if event.action in USES and event.effect.tool:
            return " ".join([*event.effect.argv, self._index.tree.text(event.path)])
        is_code = paths.suffix(event.path) in paths.CODE_SUFFIXES
        return event.content if is_code and not is_template_of_code(event.source) else ""

    def _sources_behind(self, path: str) -> set[str]:
        """The compiles that read a file, or what CMake makes of it."""
        files = [path, *(event.path for event in self._index.by_source.get(path, ()))]
        return {reader.source for file in files for reader in self._index.project.readers.of(file)}

    def _may_get_value(self, path: str) -> bool:
        if self._sink.event and path == self._sink.event.source:
            return False
        if sources := self._sources_behind(path):
            return not sources.isdisjoint(self._reached)
        return not bundle_around(self._index.tree, path)

    def _uses(self, path: str) -> bool:
        return any(map(self._is_use, self._lines_of(path)))

    def _is_use(self, line: CodeLine) -> bool:
        return not _is_definition(line) and bool(self._mention.search(line.code))

    def rewrite(self, own_header: str) -> Rewrite:
        """With no edit yet. `own_header` is the path of the new one."""
        sources = {source for path in self.files for source in self._sources_behind(path)}
        shared = [self._sink.event.path] if self._sink.event else []
        confinement = Confinement(shared, own_header, sorted(sources))
        rewrite = Rewrite(TITLE, doubts=[_DOUBT], confinements=[confinement])
        if not self.files:
            subject = subject_of(self._index.project, self._sink)
            rewrite.title = f"take the value out of {subject}, since no source uses it"
        return rewrite

    def including(self, header_macro: str) -> dict[str, str]:
        """The new text of each file."""
        return {path: self._with_include(path, header_macro) for path in self.files}

    def _with_include(self, path: str, header_macro: str) -> str:
        tree = self._index.tree
        shown = self._index.model.show(path)
        if paths.suffix(path) in paths.SOURCE_SUFFIXES - _PREPROCESSED:
            raise Refusal(f"{shown} uses the value, and may not take an #include")
        if len(tree.content(path)) > limits.FILE_BYTES:
            raise Refusal(f"{shown} uses the value, and is too large to edit")
        text = tree.text(path)
        if f"#include {header_macro}" in text:  # for another target's header
            return text
        offset = self._place_for_include(text)
        newline = "\r\n" if "\r\n" in text else "\n"
        block = [f"#ifdef {header_macro}", f"#include {header_macro}", "#endif"]
        return _with_paragraph(text, offset, newline.join([*block, ""]), newline)

    def _place_for_include(self, text: str) -> int:
        """After the includes that come before the first use, in no arm that a use lies outside."""
        lines = list(code_lines(text))
        mentions = list(filter(self._is_use, lines))
        around_uses = [_arms_around(line) for line in mentions]
        first_code = next(line for line in lines if line.code.strip("\ufeff \t\r\n"))
        offset = max(first_code.start, int(text.startswith("\ufeff")))
        is_due = False
        for line in lines[: lines.index(mentions[0])]:
            is_due |= line.directive in ("include", "import")
            if is_due and all(encloses(line.arms, arms) for arms in around_uses):
                offset = line.end
                is_due = False
        return offset


def _is_definition(line: CodeLine) -> bool:
    return "define" in line.directive


def _arms_around(line: CodeLine) -> Arms:
    """An `#if` stands outside the arm that it opens."""
    return line.arms[:-1] if line.directive.startswith(("if", "el")) else line.arms


def _with_paragraph(text: str, offset: int, paragraph: str, newline: str) -> str:
    """With an empty line on each side."""
    before, after = text[:offset], text[offset:]
    if before.strip("\ufeff") and not before.endswith(2 * newline):
        before += newline
    if not after.startswith(newline):
        after = newline + after
    return before + paragraph + after


def header_name(index: Index, macro: str, owner: Command) -> str:
    """One that no other file has, so that no include path can mix the two up."""
    return index.free_file_name(f"{macro.lower().strip('_')}.h", owner)


def header_macro(macro: str) -> str:
    return f"{macro}_HEADER"
