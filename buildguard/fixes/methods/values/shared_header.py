"""Moves the macros with a changing value out of the template of a header."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import Hole, is_known
from buildguard.analysis.project import Sink
from buildguard.analysis.queries.changing_macros import Names, Piece, mention_of
from buildguard.analysis.queries.dependencies import is_own_source
from buildguard.common import paths
from buildguard.fixes.index import Index
from buildguard.fixes.methods.values.users import Users, header_macro, header_name
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import literal
from buildguard.linter.fault import Confine
from buildguard.syntax.conditionals import CodeLine, code_lines
from buildguard.syntax.preprocessor import blank_comments
from buildguard.syntax.reader import Argument

_PLACEHOLDER = re.compile(r"[ \t]*(?:@(\w+)@|\$\{(\w+)\})")
_WHOLE_COMMENT = re.compile(r"[ \t]*(?://.*|/\*.*\*/|\* (?!.*\*/).*)\s*")


def confine(index: Index, repairs: Sequence[Confine]) -> Rewrite | None:
    sink = repairs[0].sink
    write = sink.event
    if not write:
        return None
    _check_not_installed(index, write)
    _check_template(index, write)
    names = _all_changing(index, sink).union(*(repair.macros for repair in repairs))
    template = _without_changing_comments(index, write)
    moved = _definitions(index, write, template, names)
    users = Users(index, sink, names)
    if not users.files:
        rewrite = users.rewrite(own_header="")
        rewrite.texts = {write.source: _replacing(template, moved, "")}
        return rewrite

    first_macro = Piece(moved[0].code).name
    name = header_name(index, first_macro, write.site.command)
    rewrite = users.rewrite(own_header=_beside(write.path, name))
    newline = "\r\n" if "\r\n" in template else "\n"
    pointer = f'#define {header_macro(first_macro)} "{_as_included(index, write, name)}"{newline}'
    definitions = [template[line.start : line.end].rstrip("\r\n") + newline for line in moved]
    own_template = _beside(write.source, f"{name}.in")
    rewrite.texts = users.including(header_macro(first_macro))
    rewrite.texts[write.source] = _replacing(template, moved, pointer)
    rewrite.texts[own_template] = "".join(definitions)
    rewrite.edits.append(_configuring(index, write, name))
    if not paths.is_within(write.path, BUILD):
        rewrite.remark = f"{name} is made in the source tree, so have git ignore it"
    return rewrite


def _beside(path: str, name: str) -> str:
    return f"{paths.parent(path)}/{name}"


def _check_template(index: Index, write: Event) -> None:
    command = write.site.command
    shown = index.model.show(write.path)
    if command.name != "configure_file" or not is_own_source(index.project.build, write.source):
        raise Refusal(f"{shown} is not made from a template in the project")
    if write.job:
        raise Refusal(f"{shown} is made during the build, where a second file would be undeclared")
    if len(index.by_source[write.source]) > 1 or len(index.by_command[command]) > 1:
        raise Refusal(f"the template of {shown}, or its command, serves other files too")


def _check_not_installed(index: Index, write: Event) -> None:
    """Code outside the project may use any macro of an installed header."""
    files = [write.path, *(copy.path for copy in index.copies_of(write.path))]
    listings = (event for path in files for event in index.listings_of(path))
    commands = [event.site.command for event in listings if event.site.command.name == "install"]
    commands += [each.command for each in index.model.installs if each.may_be(write.path)]
    if commands:
        raise Refusal(
            f"{index.model.show(write.path)} is installed, at {where(commands[0])}, "
            "so code outside the project may count on its macros"
        )


def _is_changing(value: Hole) -> bool:
    return value.kind in ("commit", "random") or (value.kind == "clock" and value.name != "month")


def _all_changing(index: Index, sink: Sink) -> Names:
    """One value that stayed behind would still change the header."""
    macros = index.project.macros
    pieces = macros.pieces(sink.text, flags=None)
    values = filter(_is_changing, index.model.holes.origins(sink.text))
    return Names().union(*(macros.holding(value, pieces) or () for value in values))


def _without_changing_comments(index: Index, write: Event) -> str:
    template = index.tree.text(write.source)
    code = blank_comments(template)

    def is_changing_remark(placeholder: re.Match[str], offset: int) -> bool:
        is_in_comment = not code[offset + placeholder.start() : offset + placeholder.end()].strip()
        value = write.bindings.get(placeholder[1] or placeholder[2], "")
        return is_in_comment and any(map(_is_changing, index.model.holes.origins(value)))

    def cleaned(line: re.Match[str]) -> str:
        found = _PLACEHOLDER.finditer(line[0])
        changing = [each[0] for each in found if is_changing_remark(each, line.start())]
        if changing and _WHOLE_COMMENT.fullmatch(line[0]):
            return ""
        text = line[0]
        for placeholder in changing:
            text = text.replace(placeholder, "")
        return text

    return re.sub(r"[^\n]+\n?", cleaned, template)


def _definitions(index: Index, write: Event, template: str, names: Names) -> list[CodeLine]:
    shown = index.model.show(write.source)
    lines = [line for line in code_lines(template) if mention_of(names).search(line.code)]
    for line in lines:
        if "define" not in line.directive or Piece(line.code).name not in names:
            raise Refusal(f"{shown} does more with the value than to define a macro")
    if len({line.arms for line in lines}) > 1:
        raise Refusal(f"{shown} defines the macros under different conditions")
    if not names <= {Piece(line.code).name for line in lines}:
        raise Refusal(f"{shown} gets the definitions from a variable")
    return lines


def _replacing(template: str, lines: list[CodeLine], first: str) -> str:
    """Without the lines, and with this text in place of the first."""
    for line in reversed(lines):
        new = first if line is lines[0] else ""
        template = template[: line.start] + new + template[line.end :]
    return template


def _as_included(index: Index, write: Event, name: str) -> str:
    """With the folders by which the project includes the shared header, beside which it lies."""
    includes = (reader.include for reader in index.project.readers.of(write.path))
    spellings = {include.spelled for include in includes if include}
    if not spellings or any(spelled.startswith(".") for spelled in spellings):
        raise Refusal(f"{index.model.show(write.path)} is not found by way of an include path")
    folder, slash, _ = max(spellings, key=len).rpartition("/")
    return folder + slash + name


def _configuring(index: Index, write: Event, name: str) -> Edit:
    command = write.site.command
    template, output, *options = command.arguments
    words = [
        _sibling(index, write, template, write.source, f"{name}.in"),
        _sibling(index, write, output, write.path, name),
        *map(command.spelling, options),
    ]
    return edits.after(command, [f"configure_file({' '.join(words)})"])


def _sibling(index: Index, write: Event, argument: Argument, path: str, name: str) -> str:
    """As code: the file of this name beside the one that an argument gives."""
    old_name = paths.name(path)
    if paths.name(argument.text) == old_name:
        before, _, after = write.site.command.spelling(argument).rpartition(old_name)
        return before + name + after
    if not is_known(write.effect.written):
        raise Refusal(f"the folder of {index.model.show(path)} depends on the configuration")
    return f'"{literal(index.model, _beside(path, name), write.site.frame)}"'
