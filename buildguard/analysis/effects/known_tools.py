"""What a call of a program does to files, going by the program's entry in the table of tools."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.common import paths
from buildguard.config.tool_entry import Tool

_OPTION_CLUSTER = re.compile(r"-\d*([a-zA-Z]{1,4})(?![a-zA-Z])")
_SHORT_OPTIONS = re.compile(r"-[a-zA-Z].+", re.S)
_OUTPUT_PARAMETERS = re.compile(r"^[\w=,]{2,}:")  # protoc's `--cpp_out=lite:folder`
_NOT_A_FILE = ("", "-", "/dev/null")
_OPERAND_ACTIONS = {
    "inputs": Action.READ,
    "outputs": Action.WRITE,
    "touched": Action.TOUCH,
    "edited": Action.EDIT,
    "removed": Action.REMOVE,
    "folders": Action.MAKE_FOLDER,
    "unknown": Action.MENTION,
}
_COPY_ACTIONS = {
    "copy": Action.COPY,
    "update": Action.UPDATE,
    "move": Action.RENAME,
    "link": Action.MIRROR,
}
# For the roles in which only some operands are read, which those are.
_READ_OPERANDS = {"first-input": slice(1), "sources": slice(-1)}
_TAR_PACKS = frozenset({"-c", "-r", "-u", "--create", "--append", "--update"})
_TAR_FOLDER = ("-C", "--directory")
_TAR_TOUCHES = frozenset({"-m", "--touch"})
_TAR_PLAIN = _TAR_TOUCHES | {"-x", "--extract", "-v", "-z", "-j", "-J"}


class Word(NamedTuple):
    position: int  # in the whole command line
    text: str


class _Option(NamedTuple):
    name: str
    value: Word


class CopyLine(NamedTuple):
    """The arguments of a program that copies or moves files."""

    options: list[str]  # one each, without a value that is a word of its own
    sources: list[Word]
    destination: Word | None
    names_folder: bool  # an option gives the destination


def copy_line(tool: Tool, args: Sequence[Word]) -> CopyLine:
    words = list(_unclustered(tool, args))
    valued, operands = _parse(tool, words)
    files = [operand for operand in operands if operand.text]
    options = [option.name for option in valued]
    for word in words:
        if word.text.startswith("-") and not _option_named_by(word.text, _options_with_value(tool)):
            options.append(word.text)
    for name, value in valued:
        if name in tool.target_folder:
            return CopyLine(options, files, value, names_folder=True)
    return CopyLine(options, files[:-1], files[-1] if files else None, names_folder=False)


def _options_with_value(tool: Tool) -> tuple[str, ...]:
    files = (*tool.inputs, *tool.outputs, *tool.output_folders, *tool.target_folder)
    return (*files, *tool.values, *tool.program)


def _unclustered(tool: Tool, args: Sequence[Word]) -> Iterator[Word]:
    """`-ft dir` as `-f -t dir`, for a program whose long options all start with two dashes."""
    for arg in args:
        if not _SHORT_OPTIONS.fullmatch(arg.text):
            yield arg
            continue
        for end, letter in enumerate(arg.text[1:], start=2):
            if f"-{letter}" in _options_with_value(tool):
                yield Word(arg.position, f"-{letter}{arg.text[end:]}")
                break
            yield Word(arg.position, f"-{letter}")


def _tar_words(tool: Tool, args: Sequence[Word]) -> list[Word]:
    if not args:
        return []
    mode, *rest = args
    if not mode.text.startswith("-"):
        # Without a dash, an `f` anywhere in the word takes the next one.
        letters = mode.text.replace("f", "") + "f" * ("f" in mode.text)
        mode = Word(mode.position, f"-{letters}")
    return list(_unclustered(tool, [mode, *rest]))


def _renewed_by_tar(tool: Tool, args: Sequence[Word]) -> str | None:
    """The folder that gets all of an archive, where tar is told to drop the stored times."""
    words = _tar_words(tool, args)
    options, operands = _parse(tool, words)
    names = {name for name, _ in options}
    texts = [text.partition("=")[0] for text in texts_of(words)]
    switches = {text for text in texts if text.startswith("-")} - {"-f", "--file", *_TAR_FOLDER}
    members = operands if names & {"-f", "--file"} else operands[1:]
    if members or _TAR_TOUCHES.isdisjoint(switches) or not switches <= _TAR_PLAIN:
        return None
    return next((value.text for name, value in options if name in _TAR_FOLDER), ".")


def _read_by_tar(tool: Tool, args: Sequence[Word]) -> list[Word]:
    """The archive, or the files that go into one."""
    words = _tar_words(tool, args)
    options, operands = _parse(tool, words)
    archives = [value for name, value in options if name in ("-f", "--file")]
    if "-f" not in tool.values:  # CMake's tar takes the archive as its first operand
        archives, operands = operands[:1], operands[1:]
    if _TAR_PACKS.isdisjoint(texts_of(words)):
        return [archive for archive in archives if archive.text not in _NOT_A_FILE]
    changes_folder = any(name in _TAR_FOLDER for name, _ in options)
    return [] if changes_folder else operands


def _keeps_timestamps(tool: Tool, args: Sequence[Word]) -> bool:
    if tool.operands in _COPY_ACTIONS:
        args = list(_unclustered(tool, args))
    for pattern in tool.not_keeping:
        args = [arg for arg in args if not re.fullmatch(pattern, arg.text)]
    return tool.keeps_unchanged or has_option(tool, args, tool.keeping)


def texts_of(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words]


def has_option(tool: Tool, args: Sequence[Word], options: Sequence[str]) -> bool:
    """Also inside a cluster such as `-pi`, and before a glued value such as `-i.bak`."""
    for option in options:
        for arg in args:
            if _is_option(arg.text, option) or option in _clustered(tool, arg.text):
                return True
    return False


def _is_option(text: str, option: str) -> bool:
    """An option that is listed as `--name=` takes a value only in that form."""
    return text == option or text.startswith(option.removesuffix("=") + "=")


def _clustered(tool: Tool, text: str) -> Iterator[str]:
    """The short options in one word. What follows one that takes a value is that, as in `-Ilib`."""
    cluster = _OPTION_CLUSTER.match(text)
    for letter in cluster[1] if cluster else "":
        option = f"-{letter}"
        yield option
        if option in tool.values:
            return


def _option_named_by(text: str, options: Sequence[str]) -> str | None:
    whole = (option for option in options if _is_option(text, option))
    glued = (option for option in options if len(option) == 2 and text.startswith(option))
    return next(whole, None) or next(glued, None)


def _parse(tool: Tool, args: Sequence[Word]) -> tuple[list[_Option], list[Word]]:
    """The options that take a value, and the operands."""
    known = _options_with_value(tool)
    options = []
    operands = []
    remaining = iter(args)
    for arg in remaining:
        name = _option_named_by(arg.text, known)
        if name == arg.text:
            options.append(_Option(name, next(remaining, Word(arg.position, ""))))
        elif name:
            value = arg.text[len(name) :].lstrip("=")
            options.append(_Option(name, Word(arg.position, value)))
        elif not arg.text.startswith("-"):
            operands.append(arg)
    return options, operands


class KnownCall:
    def __init__(self, tool: Tool, name: str, args: Sequence[Word], working: str) -> None:
        self._tool = tool
        self._name = name
        self._args = args
        self._working = working
        self._keeps_unchanged = _keeps_timestamps(tool, args)
        self._write = Action.UPDATE if self._keeps_unchanged else Action.WRITE

    def effects(self) -> Iterator[Effect]:
        if self._tool.opaque:
            argv = (self._name, *texts_of(self._args))
            yield Effect(Action.RUN, "", self._working, tool=self._name, argv=argv)
        for path in self._tool.writes:
            yield self._effect(self._write, path, folder=not paths.suffix(path))
        options, operands = _parse(self._tool, self._args)
        yield from self._option_effects(options)
        yield from self._operand_effects(self._files_among(operands))

    def _option_effects(self, options: list[_Option]) -> Iterator[Effect]:
        tool = self._tool
        for name, value in options:
            is_folder = name in tool.output_folders
            if value.text and name in tool.inputs:
                yield self._effect(Action.READ, value.text, value.position)
            elif value.text not in _NOT_A_FILE and (is_folder or name in tool.outputs):
                path = _OUTPUT_PARAMETERS.sub("", value.text)
                yield self._effect(self._write, path, value.position, folder=is_folder)

    def _files_among(self, operands: list[Word]) -> list[Word]:
        """Unless an option gives it, the first operand of a tool such as sed is its program."""
        if self._tool.program and not has_option(self._tool, self._args, self._tool.program):
            # An empty word before the program is the backup suffix of `sed -i ''`.
            operands = operands[1:] if operands and operands[0].text else operands[2:]
        return [operand for operand in operands if operand.text]

    def _operand_effects(self, files: list[Word]) -> Iterator[Effect]:
        role = self._tool.operands
        if has_option(self._tool, self._args, self._tool.in_place):
            for file in files:
                yield self._effect(Action.EDIT, file.text, file.position)
        elif role in _COPY_ACTIONS:
            action = Action.MIRROR if self._keeps_unchanged else _COPY_ACTIONS[role]
            yield from self._copies(action, copy_line(self._tool, self._args))
        elif role in _READ_OPERANDS:
            yield from self._on_each(Action.READ, files[_READ_OPERANDS[role]])
        elif role == "tar":
            yield from self._on_each(Action.READ, _read_by_tar(self._tool, self._args))
            if folder := _renewed_by_tar(self._tool, self._args):
                yield replace(self._effect(Action.WRITE, folder, folder=True), extracts=True)
        elif role in _OPERAND_ACTIONS:
            yield from self._on_each(_OPERAND_ACTIONS[role], files)
        elif role == "input-output" and len(files) > 2:  # an option that we do not know has a value
            yield from self._on_each(Action.MENTION, files)
        elif role == "input-output":
            yield from self._on_each(Action.READ, files[:1])
            yield from self._on_each(Action.WRITE, files[1:])

    def _on_each(self, action: Action, files: list[Word]) -> Iterator[Effect]:
        if action is Action.WRITE:
            action = self._write
        elif action in (Action.TOUCH, Action.EDIT) and self._keeps_unchanged:
            action = Action.MIRROR  # it gets a given time, not the clock's
        for file in files:
            yield self._effect(action, file.text, file.position, folder=self._tool.recursive)

    def _copies(self, action: Action, line: CopyLine) -> Iterator[Effect]:
        sources = texts_of(line.sources)
        destination = line.destination
        if not destination:
            return
        recursive = self._tool.recursive
        is_surely_folder = line.names_folder or len(sources) > 1 or destination.text.endswith("/")
        for source in sources:
            origin = resolve(self._working, source)
            loses_suffix = paths.suffix(origin) and not paths.suffix(destination.text)
            if (is_surely_folder or loses_suffix) and not recursive:
                inside = f"{destination.text}/{paths.name(origin)}"
                yield self._effect(action, inside, source=origin)
            else:
                is_folder = recursive or not paths.suffix(origin)
                yield self._effect(
                    action, destination.text, destination.position, source=origin, folder=is_folder
                )

    def _effect(
        self,
        action: Action,
        path: str,
        index: int | None = None,
        *,
        source: str = "",
        folder: bool = False,
    ) -> Effect:
        # A rewrite of a copy has to know its options, also those that a variable gives.
        argv = tuple(texts_of(self._args)) if source else ()
        return Effect(
            action,
            path,
            self._working,
            index,
            source=source,
            folder=folder,
            tool=self._name,
            argv=argv,
        )
