"""The files that use the macros, and the lines with which they get them."""

from __future__ import annotations

import re

from buildguard.analysis.project import Sink
from buildguard.analysis.queries.bundled import bundle_around
from buildguard.analysis.queries.changing_macros import Names, is_template_of_code, mention_of
from buildguard.common import limits, paths
from buildguard.fixes.index import Index
from buildguard.fixes.rewrite import Confinement, Refusal, Rewrite
from buildguard.linter.value_faults import compiles_of, subject_of
from buildguard.syntax.conditionals import Arms, CodeLine, code_lines, encloses

TITLE = "give the value only to the sources that use it"
C_SUFFIXES = frozenset(".c .cc .cpp .cxx .c++".split())
_PREPROCESSED = C_SUFFIXES | paths.HEADER_SUFFIXES | set(".cu .hip .m .mm .rc".split())
_MOST_USERS = 12
_DEFINED_NAME = re.compile(r"define\s+\w+")
_DOUBT = "a use of the value that is not spelled out in the tree's sources would be missed"


class Users:
    def __init__(self, index: Index, sink: Sink, names: Names) -> None:
        self._index = index
        self._sink = sink
        self._mention = mention_of(names)
        self._reached = {reader.source for reader in compiles_of(index.project, sink)}
        naming = index.project.macros.files_naming(names)
        self.files = [path for path in naming if self._may_get_value(path) and self._uses(path)]
        if len(self.files) > _MOST_USERS:
            raise Refusal(f"{len(self.files):,} files use the value, and each would need an edit")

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
        """A header for another build system may only define the same name."""
        return any(map(self._is_use, code_lines(self._index.tree.text(path))))

    def _is_use(self, line: CodeLine) -> bool:
        is_definition = line.directive.endswith("define")
        code = _DEFINED_NAME.sub("", line.code, count=1) if is_definition else line.code
        return bool(self._mention.search(code))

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
        if paths.suffix(path) not in _PREPROCESSED and not is_template_of_code(path):
            raise Refusal(f"{shown} uses the value, and may not take an #include")
        if len(tree.content(path)) > limits.FILE_BYTES:
            raise Refusal(f"{shown} uses the value, and is too large to edit")
        text = tree.text(path)
        offset = self._place_for_include(text)
        newline = "\r\n" if "\r\n" in text else "\n"
        block = [f"#ifdef {header_macro}", f"#include {header_macro}", "#endif"]
        return _with_paragraph(text, offset, newline.join([*block, ""]), newline)

    def _place_for_include(self, text: str) -> int:
        """After the includes that come before the first use, in no arm that a use lies outside."""
        lines = list(code_lines(text))
        mentions = [line for line in lines if self._mention.search(line.code)]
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


def header_name(index: Index, names: Names) -> str:
    """One that no file of the project has, so that no include path can mix the two up."""
    stem = min(names).lower().strip("_")
    taken = {*index.files_named, *index.tree.by_name}
    candidates = (f"{stem}.h", f"{stem}_value.h", f"{index.fresh_name(stem)}_macro.h")
    for name in candidates:
        if taken.isdisjoint((name, f"{name}.in")):
            return name
    raise Refusal(f"the project has a {stem}.h already")


def header_macro(names: Names) -> str:
    return f"{min(names)}_HEADER"
