"""A file's names: where it was built, where the user has it, and what the linter calls it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

from buildguard.analysis.model.project_model import BUILD
from buildguard.analysis.model.source_tree import Tree
from buildguard.common import git, paths
from buildguard.common.files import read_text
from buildguard.results.findings import Place, Role
from buildguard.syntax.reader import Command

_CMAKES_MODULES = re.compile(r"/share/cmake-[\d.]+/")


@dataclass(frozen=True)
class Layout:
    root: str  # the user's project
    source: str  # the same project, as CMake knows it
    binary: str
    prefix: str = ""  # what a copy's path has before the original's

    @cached_property
    def top(self) -> str:
        return self.prefix or git.top_of(self.source) or self.source

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.source)

    @cached_property
    def _commands(self) -> dict[str, dict[int, Command]]:
        return {}

    def is_in_build(self, path: str) -> bool:
        return paths.is_within(path, self.binary) and not paths.is_within(self.source, self.binary)

    def original(self, path: str) -> str | None:
        """The user's name for a file in their source tree."""
        if self.is_in_build(path) or not paths.is_within(path, self.top):
            return None
        if paths.is_within(path, self.source):
            return self.root + path[len(self.source) :]
        return path[len(self.prefix) :]

    def measured(self, path: str) -> str:
        """The name in the build for a file of the user's."""
        if paths.is_within(path, self.root):
            return self.source + path[len(self.root) :]
        return self.prefix + path

    def in_model(self, path: str, binary: str | None = None) -> str:
        binary = binary or self.binary
        if self.is_in_build(path) and paths.is_within(path, binary):
            return BUILD + path[len(binary) :]
        return self.original(path) or path

    def from_model(self, path: str) -> str:
        if path.startswith(BUILD):
            return self.binary + path[len(BUILD) :]
        return self.measured(path)

    def show(self, path: str) -> str:
        if self.is_in_build(path):
            return "<build>" + path[len(self.binary) :]
        original = self.original(path)
        return paths.relative(original, self.root) if original else path

    def show_text(self, text: str) -> str:
        return (
            text.replace(self.binary, "<build>")
            .replace(f"{self.source}/", "")
            .replace(self.source, ".")
        )

    def command_at(self, file: str, line: int) -> Command | None:
        if file not in self._commands:
            script = self._tree.script(file)
            commands = script.commands if script else []
            # Of several on one line, the first.
            self._commands[file] = {command.line: command for command in reversed(commands)}
        return self._commands[file].get(line)

    def is_users(self, file: str) -> bool:
        """Not so generated files, nor CMake's modules, even if it is installed in the project."""
        original = self.original(paths.join("/", file))
        if not original or _CMAKES_MODULES.search(file):
            return False
        return os.path.isfile(original)

    def place(self, file: str, line: int, label: Role | str = "") -> Place | None:
        original = self.original(paths.join("/", file))
        if not original or not self.is_users(file):
            return None
        if command := self.command_at(file, line):
            return replace(Place.of(command, label), path=original)
        return Place(original, line, text=line_text(file, line)).labelled(label)


def line_text(file: str, line: int) -> str:
    """Empty if the file has no such line."""
    lines = read_text(file).split("\n")
    return "".join(lines[line - 1 : line]).rstrip("\r")
