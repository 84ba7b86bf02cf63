"""Which program read and wrote which file, as strace saw it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.common import paths

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_INTERPRETER = re.compile(r"python[\d.]*|perl[\d.]*|ruby|node|lua[\d.]*|tclsh")
_INLINE_CODE = ("-c", "-e")


@dataclass(slots=True, eq=False)
class Program:
    """One run of a program. A process that only forks goes on as the same run."""

    parent: Program | None
    start: float
    folder: str  # where it started
    words: tuple[str, ...]  # of a long command line: the first few, response files, and the last
    # If a build tool may have started it: what `BuildTool.step_name` may call its step.
    step_names: tuple[str, ...] = ()
    is_configure: bool = False  # a cmake that writes a trace for us
    is_left_running: bool = False  # by the shell that started it, as a server is
    reads: dict[str, None] | tuple[str, ...] = ()  # packed into a tuple when it has ended

    def lineage(self) -> Iterator[Program]:
        program: Program | None = self
        while program:
            yield program
            program = program.parent

    @property
    def name(self) -> str:
        return paths.name(self.words[0]) if self.words else ""

    @property
    def is_shell(self) -> bool:
        """A script that is started by its own name counts too."""
        return self.name in _SHELLS or self.name.endswith(".sh")

    @property
    def script(self) -> str:
        """The file that an interpreter runs. Empty for other programs."""
        if self.name == "cmake" and "-P" in self.words[:-1]:
            return paths.join(self.folder, self.words[self.words.index("-P") + 1])
        if self.name.endswith(".sh"):
            return paths.join(self.folder, self.words[0])
        if not (self.is_shell or _INTERPRETER.fullmatch(self.name)):
            return ""
        for word in self.words[1:]:
            if word in (*_INLINE_CODE, "-m"):
                break
            if not word.startswith("-"):
                return paths.join(self.folder, word)
        return ""

    def is_run_from(self, path: str) -> bool:
        """Whether the file is the program itself, or its script."""
        return paths.name(path) == self.name or path == self.script

    @property
    def operands(self) -> list[str]:
        """Its arguments, each taken for a path."""
        return [paths.join(self.folder, word) for word in self.words[1:]]

    @property
    def label(self) -> str:
        """Such as `ld`, `python3 emit.py` or `cmake -E copy`."""
        if self.name == "cmake" and self.words[1:2] == ("-E",):
            return " ".join([self.name, *self.words[1:3]])
        if paths.name(self.script) in ("", self.name):
            return self.name
        option = " -P" if self.name == "cmake" else ""
        return f"{self.name}{option} {paths.name(self.script)}"

    @property
    def configure(self) -> Program | None:
        """The configure that this is, or is part of."""
        configures = [program for program in self.lineage() if program.is_configure]
        return configures[-1] if configures else None

    @property
    def left_configure_at(self) -> float | None:
        """When a configure started this program, or the one that led to it."""
        configure = self.configure
        for program in self.lineage():
            if configure and program.parent is configure:
                return program.start
        return None


def response_files(words: Iterable[str]) -> list[str]:
    """The words that name a file of further arguments."""
    return [word for word in words if word.startswith("@")]


class Write(NamedTuple):
    """Also a removal, or a new timestamp."""

    program: Program
    time: float


class Folders:
    """The folders whose files matter. strace gives real paths, and the build may use others."""

    def __init__(self, *names: str) -> None:
        longest_first = sorted(names, key=len, reverse=True)
        self._names: Mapping[str, str] = {paths.real(name): name for name in longest_first}

    @property
    def real(self) -> list[str]:
        return list(self._names)

    def name_of(self, real: str) -> str | None:
        """None for a file that lies in none of them."""
        for folder, name in self._names.items():
            if paths.is_within(real, folder):
                return name + real[len(folder) :]
        return None

    def known_as(self, real: str) -> str:
        """As the reads and writes have it."""
        return self.name_of(real) or real


@dataclass(eq=False)
class Accesses:
    """Of one round. Reads are kept only within the folders that matter."""

    folders: Folders
    # The programs that read such a file, or that may be a step.
    programs: list[Program] = field(default_factory=list)
    writes: dict[str, list[Write]] = field(default_factory=dict)  # each program's last, in order

    def name_of(self, path: str) -> str:
        return self.folders.known_as(paths.real(path))

    def writes_to(self, path: str) -> list[Write]:
        return self.writes.get(self.name_of(path), [])

    def reads_of_servers(self) -> Iterator[str]:
        for program in self.programs:
            if any(each.is_left_running for each in program.lineage()):
                yield from program.reads

    def keep_reads_of_configure(self) -> None:
        """The build's are many, and of no use once they are sorted by step."""
        for program in self.programs:
            if not program.configure:
                program.reads = ()
        self.programs = [program for program in self.programs if program.reads]
