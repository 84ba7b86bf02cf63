"""Paths as CMake code. A spelling is text that can stand between double quotes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.sites import Frame
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script, once_per_index, words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.text.anchors import anchor_for
from buildguard.fixes.text.edits import Edit
from buildguard.syntax.reader import Argument, Command

REFERENCE = re.compile(r"\$\{([^${}]*)\}")
_STARTS_AT_FOLDER = re.compile(r"\$\{(?:CMAKE|PROJECT)_\w*DIR\}")
_OPTION = re.compile(r"-[\w-]+=|[A-Za-z_]\w*=|-[A-Za-z]|\d?>>?|<")
_REDIRECT = re.compile(r""">>?[ \t]*(?:'([^']+)'|\\"(.+?)\\"|([^\s'"\\;&|<>()]+))""", re.ASCII)
# A variable, a template's placeholder or a generator expression.
_EXPANSION = re.compile(r"\$\w*\{(?:[^{}]|\{[^{}]*\})*\}|@\w+@|\$<.*>")
_SHELL_DOLLAR = re.compile(r"\$(?!\{)")
_NEEDS_QUOTES = re.compile(r"(?<!\\)[ ()#]")
_ABSOLUTE_STARTS = ("$", "/", "@")
_WRITE_TO_BINARY_DIR = ("configure_file", "add_custom_command", "add_custom_target")
_CURRENT_BINARY_DIR = "${CMAKE_CURRENT_BINARY_DIR}"
_CURRENT_SOURCE_DIR = "${CMAKE_CURRENT_SOURCE_DIR}"


def escape(text: str) -> str:
    return re.sub(r'["\\]|\$(?=\w*\{)', lambda match: f"\\{match[0]}", text)


@dataclass(frozen=True)
class Slot:
    """The part of an argument that spells a path."""

    command: Command
    argument: Argument
    start: int
    end: int
    text: str

    @classmethod
    def whole(cls, command: Command, argument: Argument) -> Slot:
        if argument.kind == "bracket":
            return cls(command, argument, argument.start, argument.end, escape(argument.text))
        margin = 1 if argument.kind == "quoted" else 0
        return cls(command, argument, argument.start + margin, argument.end - margin, argument.text)

    def part(self, start: int, end: int) -> Slot:
        text = self.text[start:end]
        return Slot(self.command, self.argument, self.start + start, self.start + end, text)

    def becomes(self, text: str) -> Edit:
        fills_argument = self.end - self.start == self.argument.end - self.argument.start
        if fills_argument and (self.argument.kind == "bracket" or _NEEDS_QUOTES.search(text)):
            text = f'"{text}"'
        return Edit(self.command, self.start, self.end, text)


def is_surely_absolute(spelling: str) -> bool:
    return bool(_STARTS_AT_FOLDER.match(spelling))


def could_be(spelling: str, value: str) -> bool:
    fixed_parts = _EXPANSION.split(spelling.replace("\\", ""))
    pattern = ".*".join(map(re.escape, fixed_parts))
    return bool(re.fullmatch(pattern, value, re.S))


def slot_of(event: Event) -> Slot:
    """Where the command spells the path of an event."""
    command = event.site.command
    slot = None
    if event.argument:
        slot = _slot_in_argument(command, event.argument, event.effect.written)
    elif event.effect.tool == "redirect":
        slot = _slot_in_shell_line(command, event.effect.written)
    if slot is None:
        raise Refusal(f"no single argument at {where(command)} holds the path")
    return slot


def _slot_in_argument(command: Command, argument: Argument, path: str) -> Slot | None:
    """The argument, without an option such as `-o` or `--output=` at its start."""
    slot = Slot.whole(command, argument)
    if argument.kind != "bracket":
        option = _OPTION.match(slot.text)
        if option and not path.startswith(option[0]):
            slot = slot.part(option.end(), len(slot.text))
    has_inner_quotes = argument.kind == "plain" and '"' in slot.text
    if has_inner_quotes or "$<" in slot.text:
        return None
    return slot if could_be(slot.text, path) or not is_known(path) else None


def _slot_in_shell_line(command: Command, path: str) -> Slot | None:
    """The file after a `>`, if there is no doubt which it is."""
    candidates = [
        target
        for target in _redirect_targets(command)
        if could_be(target.text, path) and not _SHELL_DOLLAR.search(target.text)
    ]
    if len(candidates) != 1 or "cd " in command.text:
        return None
    (slot,) = candidates
    return slot if command.text.count(slot.text) == 1 else None


def _redirect_targets(command: Command) -> list[Slot]:
    targets = []
    for argument in command.arguments:
        if argument.kind == "quoted" and "\n" not in argument.text:
            line = Slot.whole(command, argument)
            for redirect in _REDIRECT.finditer(line.text):
                start, end = redirect.span(redirect.lastindex or 0)
                targets.append(line.part(start, end))
    return targets


def value_after(command: Command, keyword: str) -> Slot | None:
    words = words_of(command)
    if keyword not in words[:-1]:
        return None
    return Slot.whole(command, command.arguments[words.index(keyword) + 1])


def is_relative(model: Model, text: str) -> bool:
    """A value that starts with something unknown is taken to be absolute."""
    values = model.holes.variants(text)
    return any(is_known(value[:1]) and not paths.is_absolute(value) for value in values)


def base_of(command: Command) -> str:
    """What a relative path in this command's output position is relative to."""
    mode = words_of(command)[:1]
    if working := value_after(command, "WORKING_DIRECTORY"):
        if working.text.startswith(_ABSOLUTE_STARTS):
            return working.text
    elif command.name in _WRITE_TO_BINARY_DIR or mode == ["CONFIGURE"]:
        return _CURRENT_BINARY_DIR
    elif command.name == "file" and mode[0] != "COPY_FILE":
        return _CURRENT_BINARY_DIR if mode[0] == "DOWNLOAD" else _CURRENT_SOURCE_DIR
    raise Refusal(f"the path at {where(command)} is relative to wherever CMake is started")


@once_per_index
def absolute(index: Index, slot: Slot, values: tuple[str, ...] = ()) -> str:
    """The slot as an absolute path. `values` are what it holds, where no event says so."""
    if not _holds_relative_path(index, slot, values):
        return slot.text
    if _follows_change_of_folder(slot):
        raise Refusal(f"the path at {where(slot.command)} is relative to another folder")
    return _below(base_of(slot.command), slot.text)


def _follows_change_of_folder(slot: Slot) -> bool:
    earlier = (word for word in slot.command.arguments if word.start < slot.start)
    return any(word.text in ("cd", "chdir") for word in earlier)


def _holds_relative_path(index: Index, slot: Slot, values: Sequence[str]) -> bool:
    if not values:
        events = index.by_command[slot.command]
        values = [event.effect.written for event in events if event.argument is slot.argument]
    if not values:
        return not slot.text.startswith(_ABSOLUTE_STARTS)
    answers = {is_relative(index.model, value) for value in values}
    if len(answers) > 1:
        place = where(slot.command)
        raise Refusal(f"the path at {place} is absolute in some calls and relative in others")
    return answers.pop()


def _below(base: str, relative: str) -> str:
    return base if relative == "." else f"{base}/{relative.removeprefix('./')}"


def literal(model: Model, path: str, frame: Frame) -> str:
    """A path that the analysis knows, spelled so that it is the same wherever this code runs."""
    if not is_known(path) or in_script(frame) or ";" in path:
        raise Refusal(f"{model.show(path)} cannot be named here")
    if not paths.is_within(path, BUILD) and not paths.is_within(path, model.tree.root):
        raise Refusal(f"{model.show(path)} is outside the project")
    anchor = anchor_for(model, path, frame)
    if path == anchor.path:
        return anchor.reference
    return f"{anchor.reference}/{escape(paths.relative(path, anchor.path))}"


def quoted(spellings: Sequence[str]) -> str:
    return " ".join(f'"{spelling}"' for spelling in dict.fromkeys(spellings))


def label_for(spelling: str) -> str:
    """A word for new variables and files, from the last part of a path."""
    return re.sub(r"[^\w.]+", "_", paths.name(spelling), flags=re.A).strip("_.") or "output"
