"""Paths as CMake code. A spelling is text that can stand between double quotes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.sites import Frame
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script, words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.text.edits import Edit
from buildguard.syntax.reader import Argument, Command

REFERENCE = re.compile(r"\$\{([^${}]*)\}")
_OPTION = re.compile(r"-[\w-]+=|[A-Za-z_]\w*=|-[A-Za-z]|\d?>>?|<")
_REDIRECT = re.compile(r""">>?[ \t]*(?:'([^']+)'|\\"(.+?)\\"|([^\s'"\\;&|<>()]+))""", re.ASCII)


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
        margin = argument.kind == "quoted"
        return cls(command, argument, argument.start + margin, argument.end - margin, argument.text)

    def part(self, start: int, end: int) -> Slot:
        return Slot(
            self.command, self.argument, self.start + start, self.start + end, self.text[start:end]
        )

    def becomes(self, text: str) -> Edit:
        whole = self.end - self.start == self.argument.end - self.argument.start
        quote = whole and (self.argument.kind == "bracket" or re.search(r"(?<!\\)[ ()#]", text))
        return Edit(self.command, self.start, self.end, f'"{text}"' if quote else text)


def could_be(spelling: str, value: str) -> bool:
    literal = re.split(r"\$\w*\{(?:[^{}]|\{[^{}]*\})*\}|@\w+@|\$<.*>", spelling.replace("\\", ""))
    return bool(re.fullmatch(".*".join(map(re.escape, literal)), value, re.S))


def slot_of(event: Event) -> Slot:
    """Where the command spells the path of an event."""
    command, argument, written = event.site.command, event.argument, event.effect.written
    if argument:
        slot = Slot.whole(command, argument)
        option = _OPTION.match(slot.text) if argument.kind != "bracket" else None
        if option and not written.startswith(option[0]):
            slot = slot.part(option.end(), len(slot.text))
        alone = argument.kind != "plain" or '"' not in slot.text
        if (
            alone
            and "$<" not in slot.text
            and (could_be(slot.text, written) or not is_known(written))
        ):
            return slot
    elif event.effect.tool == "redirect":
        lines = (
            Slot.whole(command, a)
            for a in command.arguments
            if a.kind == "quoted" and "\n" not in a.text
        )
        found = [
            line.part(*m.span(m.lastindex or 0))
            for line in lines
            for m in _REDIRECT.finditer(line.text)
        ]
        found = [
            slot
            for slot in found
            if could_be(slot.text, written) and not re.search(r"\$(?!\{)", slot.text)
        ]
        if len(found) == 1 and command.text.count(found[0].text) == 1 and "cd " not in command.text:
            return found[0]
    raise Refusal(f"no single argument at {where(command)} holds the path")


def value_after(command: Command, keyword: str) -> Slot | None:
    words = words_of(command)
    return (
        Slot.whole(command, command.arguments[words.index(keyword) + 1])
        if keyword in words[:-1]
        else None
    )


def is_relative(model: Model, text: str) -> bool:
    """A value that starts with something unknown is taken to be absolute."""
    return any(
        is_known(value[:1]) and not paths.is_absolute(value) for value in model.holes.variants(text)
    )


def base_of(command: Command) -> str:
    """What a relative path in this command's output position is relative to."""
    words = words_of(command)
    if working := value_after(command, "WORKING_DIRECTORY"):
        if working.text.startswith(("$", "/", "@")):
            return working.text
    elif command.name in ("configure_file", "add_custom_command", "add_custom_target") or words[
        :1
    ] == ["CONFIGURE"]:
        return "${CMAKE_CURRENT_BINARY_DIR}"
    elif command.name == "file" and words[0] != "COPY_FILE":
        return (
            "${CMAKE_CURRENT_BINARY_DIR}"
            if words[0] == "DOWNLOAD"
            else "${CMAKE_CURRENT_SOURCE_DIR}"
        )
    raise Refusal(f"the path at {where(command)} is relative to wherever CMake is started")


@lru_cache(maxsize=8)
def absolute(index: Index, slot: Slot, values: tuple[str, ...] = ()) -> str:
    """The slot as an absolute path. `values` are what it holds, where no event says so."""
    events = [event for event in index.by_command[slot.command] if event.argument is slot.argument]
    values = values or tuple(event.effect.written for event in events)
    relative = {is_relative(index.model, value) for value in values} or {
        not slot.text.startswith(("$", "/", "@"))
    }
    if len(relative) > 1:
        raise Refusal(
            f"the path at {where(slot.command)} is absolute in some calls and relative in others"
        )
    if not relative.pop():
        return slot.text
    return base_of(slot.command) + ("" if slot.text == "." else f"/{slot.text.removeprefix('./')}")


def literal(model: Model, path: str, frame: Frame) -> str:
    """A path that the analysis knows, spelled from the directory in which a frame runs."""
    if not is_known(path) or in_script(frame) or ";" in path:
        raise Refusal(f"{model.show(path)} cannot be named here")
    in_build = paths.is_within(path, BUILD)
    if not in_build and not paths.is_within(path, model.tree.root):
        raise Refusal(f"{model.show(path)} is outside the project")
    tree = "BINARY" if in_build else "SOURCE"
    folder, variable = (
        frame.directory.binary if in_build else frame.directory.source,
        f"CMAKE_CURRENT_{tree}_DIR",
    )
    # Code that can run in any directory has to start from the top.
    travels = any(outer.kind in ("function", "macro", "file") for outer in _within_directory(frame))
    if (travels or not paths.is_within(path, folder)) and (name := _project_name(model)):
        folder, variable = BUILD if in_build else model.root, f"{name}_{tree}_DIR"
    return f"${{{variable}}}" + (
        "" if path == folder else f"/{escape(paths.relative(path, folder))}"
    )


def _within_directory(frame: Frame) -> Iterator[Frame]:
    return takewhile(lambda outer: outer.kind != "directory", frame.lineage())


def _project_name(model: Model) -> str:
    top = model.tree.scripts.get(f"{model.root}/CMakeLists.txt")
    names = (
        {words_of(c)[0] for c in top.commands if c.name == "project" and c.arguments}
        if top
        else set()
    )
    return names.pop() if len(names) == 1 and re.fullmatch(r"[\w.+-]+", min(names), re.A) else ""


def quoted(spellings: Sequence[str]) -> str:
    return " ".join(f'"{spelling}"' for spelling in dict.fromkeys(spellings))


def label_for(spelling: str) -> str:
    """A word for new variables and files, from the last part of a path."""
    return re.sub(r"[^\w.]+", "_", paths.name(spelling), flags=re.A).strip("_.") or "output"
