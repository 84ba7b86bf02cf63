"""Moves the definitions with a changing value out of the compiler's flags.

They go to a header, and not to the flags of single sources: Make compiles a whole target again when
the flags of one of its sources change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildguard.analysis.model.project_model import Flags
from buildguard.analysis.queries.changing_macros import Names
from buildguard.common import paths
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.values.users import C_SUFFIXES, Users, header_macro, header_name
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, literal, quoted
from buildguard.linter.fault import Confine
from buildguard.syntax.reader import Command

_ADDING_COMMANDS = re.compile(r"add_definitions|(?:add|target)_compile_(?:definitions|options)")
_SCOPES = frozenset({"PRIVATE", "PUBLIC", "INTERFACE"})
_AS_ARGUMENT = re.compile(
    r"""(?:-D)?(?P<name>\w+)=(?P<quote>\\?"|)(?P<value>[^\\"';<>]*)(?P=quote)"""
)
# In a variable such as CMAKE_C_FLAGS, a shell takes one more level of quotes away.
_IN_A_STRING = re.compile(
    r"(?<!\S)-D(?P<name>\w+)="
    r"""(?P<quote>\\\\\\"|(?P<apostrophe>')\\"|)(?P<value>[^\\"';<>\s]*)"""
    r"""(?(apostrophe)\\"'|(?P=quote))(?!\S)"""
)
_FORCE_INCLUDE = "$<IF:$<BOOL:${MSVC}>,/FI,-include>"


class _Definition(NamedTuple):
    slot: Slot  # from its name to the end of its value
    whole: Slot  # with the option before it
    name: str
    quote: str  # as it is spelled around a string; empty for other values
    value: str

    @property
    def fills_argument(self) -> bool:
        return self.whole == Slot.whole(self.whole.command, self.whole.argument)

    @property
    def as_directive(self) -> str:
        """As it stands in a quoted argument."""
        quote = '\\"' if self.quote else ""
        return f"#define {self.name} {quote}{self.value}{quote}\\n"


def confine(index: Index, repairs: Sequence[Confine]) -> Rewrite | None:
    sink = repairs[0].sink
    flags = sink.flags
    if not flags:
        return None
    command = flags.site.command
    names = Names().union(*(repair.macros for repair in repairs))
    _check_flags(index, flags)
    definitions = [each for each in _definitions_in(flags) if each.name in names]
    if not definitions or sorted(each.name for each in definitions) != sorted(names):
        raise Refusal(f"the definitions are not spelled out in a known form at {where(command)}")
    users = Users(index, sink, names)
    if not users.files:
        rewrite = users.rewrite(own_header="")
        rewrite.edits += _in_place_of(command, definitions, code=[])
        return rewrite

    first, *others = definitions
    name = header_name(index, first.name, command)
    rewrite = users.rewrite(own_header=f"{flags.site.frame.directory.binary}/{name}")
    header = f"${{CMAKE_CURRENT_BINARY_DIR}}/{name}"
    content = "".join(each.as_directive for each in definitions)
    generate = f'file(GENERATE OUTPUT "{header}" CONTENT "{content}")'
    if _can_be_forced_on(index, flags, users.files):
        sources = quoted([literal(index.model, path, flags.site.frame) for path in users.files])
        option = f'"{_FORCE_INCLUDE}{header}"'
        force = f"set_property(SOURCE {sources} APPEND PROPERTY COMPILE_OPTIONS {option})"
        rewrite.edits += _in_place_of(command, definitions, code=[generate, force])
        return rewrite
    rewrite.texts = users.including(header_macro(first.name))
    rewrite.edits += [
        edits.before(command, [generate]),
        _pointing(first, header_macro(first.name), header),
        *map(_dropping, others),
    ]
    return rewrite


def _check_flags(index: Index, flags: Flags) -> None:
    command = flags.site.command
    if len({each.site for each in index.model.flags if each.site.command is command}) > 1:
        raise Refusal(f"the flags at {where(command)} are given in several calls")
    if flags.cached:
        raise Refusal(f"the cache keeps the flags at {where(command)}")
    commands = (each for script in index.scripts for each in script.commands)
    exports = (each for each in commands if each.name == "install" and "EXPORT" in words_of(each))
    if not _SCOPES.isdisjoint(set(words_of(command)) - {"PRIVATE"}) and any(exports):
        raise Refusal(f"the definitions at {where(command)} may be exported to other projects")


def _definitions_in(flags: Flags) -> Iterator[_Definition]:
    command = flags.site.command
    is_shell_text = bool(flags.variable) or not flags.deduplicated
    for argument in command.arguments:
        slot = Slot.whole(command, argument)
        if is_shell_text:
            matches = list(_IN_A_STRING.finditer(slot.text)) if argument.kind == "quoted" else []
        elif _ADDING_COMMANDS.fullmatch(command.name):
            matches = list(filter(None, [_AS_ARGUMENT.fullmatch(slot.text)]))
        else:
            matches = []
        for match in matches:
            named = slot.part(match.start("name"), match.end())
            whole = slot.part(*match.span())
            yield _Definition(named, whole, match["name"], match["quote"], match["value"])


def _can_be_forced_on(index: Index, flags: Flags, files: list[str]) -> bool:
    """Then no source needs an edit. A source's properties hold for the targets of one directory."""
    build = index.project.build
    flagged = set(build.targets_with(flags))
    directory = flags.site.frame.directory

    def takes_option(path: str) -> bool:
        targets = build.compiling.get(path, [])
        are_here = all(target in flagged and target.directory is directory for target in targets)
        is_only_compiled = not any(reader.include for reader in index.project.readers.of(path))
        replacer = index.model.replacers.get((path, "COMPILE_OPTIONS"))
        if replacer and replacer.order > flags.site.order:
            return False
        return paths.suffix(path) in C_SUFFIXES and bool(targets) and are_here and is_only_compiled

    return index.supports(flags.site, 3, 11) and all(map(takes_option, files))


def _in_place_of(command: Command, definitions: list[_Definition], code: list[str]) -> list[Edit]:
    """The command goes too if nothing else is left in it."""
    dropped = [each.whole.argument for each in definitions if each.fills_argument]
    items = command.arguments[1:] if command.name.startswith("target_") else command.arguments
    is_emptied = all(item in dropped or item.text in _SCOPES for item in items)
    if is_emptied or _then_changes_nothing(command, definitions):
        return [edits.instead(command, code) if code else edits.drop(command)]
    new_code = [edits.after(command, code)] if code else []
    return [*map(_dropping, definitions), *new_code]


def _then_changes_nothing(command: Command, definitions: list[_Definition]) -> bool:
    """As `set(FLAGS "${FLAGS}")`, or an append of nothing."""
    *leading, rest = words_of(command)
    for definition in definitions:
        rest = rest.replace(definition.whole.text, "")
    if command.name == "set":
        return len(leading) == 1 and rest.strip() == f"${{{leading[0]}}}"
    return leading[:1] == ["APPEND"] and len(leading) == 2 and not rest.strip()


def _dropping(definition: _Definition) -> Edit:
    whole = definition.whole
    command = whole.command
    if not definition.fills_argument:
        gap = int(command.source.text[whole.start - 1] == " ")
        return Edit(command, whole.start - gap, whole.end)
    position = command.arguments.index(whole.argument)
    if position == 0:
        return Edit(command, whole.argument.start, whole.argument.end)
    return edits.drop_arguments(command, position, position)


def _pointing(definition: _Definition, macro: str, header: str) -> Edit:
    slot = definition.slot
    if slot.command.name in ("set", "string") or not definition.fills_argument:
        return slot.becomes(f'{macro}=\\\\\\"{header}\\\\\\"')
    quote = definition.quote or ('"' if slot.argument.kind == "plain" else '\\"')
    return Edit(slot.command, slot.start, slot.end, f"{macro}={quote}{header}{quote}")
