"""Turns strace's lines into `Accesses`, one at a time: a trace can have gigabytes."""

from __future__ import annotations

import codecs
import os
import re
import sys
from dataclasses import dataclass, replace

from buildguard.common import paths
from buildguard.common.files import RealPaths, walk
from buildguard.common.regexes import possessive
from buildguard.measure.buildsystem.build_tool import STEP_VARIABLE
from buildguard.measure.evidence.accesses import Accesses, Program, Write, response_files

_STRING = rb'"((?:[^"\\]|\\.)*)"'
_LINE = re.compile(rb"(\d+) +([\d.]+) (\w+|\+\+\+)")
# A path argument, with the folder that it is relative to if the call names one.
_PATH = re.compile(rb"(?:<([^>]*)>, )?" + _STRING)
_DESCRIPTOR = re.compile(rb"\(\d+<([^>]*)>")
_WORD = possessive(r'(?:\[|, )"((?:[^"\\]++|\\.)*+)"(?:\.\.\.)?')
_STEP = possessive(rf'[\[ ]"{STEP_VARIABLE}=((?:[^"\\]++|\\.)*+)"')
_WRITING = re.compile(rb"O_(?:WRONLY|CREAT|TRUNC)")
_NO_FILE = re.compile(rb"O_(?:DIRECTORY|PATH|TMPFILE)")
_SUPERSEDED = re.compile(rb"superseded by execve in pid (\d+)")
_UNFINISHED = b" <unfinished ...>"
_RESUMED = re.compile(rb"^[\d. ]*<\.\.\. \w+ resumed>")

_OPENS = (b"open", b"openat", b"openat2", b"creat")
_FORKS = (b"fork", b"vfork", b"clone", b"clone3")
_NOT_ON_DISK = ("/dev/", "/proc/", "/sys/")
_FIRST_WORDS = 10
_LONGEST_WORD = 500
_MOST_WAITING = 10_000


@dataclass(slots=True)
class _Process:
    folder: str
    program: Program


def _decoded(escaped: bytes) -> str:
    if b"\\" in escaped:
        escaped = codecs.escape_decode(escaped)[0]
    return os.fsdecode(escaped)


class StraceReader:
    def __init__(self, accesses: Accesses, folder: str) -> None:
        """`folder` is where the traced command starts."""
        self._accesses = accesses
        self._folders = accesses.folders
        self._outermost = _Process(paths.real(folder), Program(None, 0, folder, ()))
        self._processes: dict[bytes, _Process] = {}  # by id; the threads of one share it
        # A child's first lines can come before the line that says whose child it is.
        self._waiting: dict[bytes, list[bytes]] = {}
        self._waiting_lines = 0
        self._shells: dict[bytes, Program] = {}  # those that may be steps, by process id
        self._has_started = False
        self._first_part = b""
        self._listed: set[Program] = set()
        self._real = RealPaths()
        # Most lines are of system headers, and end at a comparison with these.
        self._plain_starts = tuple(map(_plain_start, self._folders.real))

    def take(self, line: bytes) -> None:
        # Even with -z a call can come in two parts, but then with nothing between them.
        if line.endswith(_UNFINISHED):
            self._first_part = line.removesuffix(_UNFINISHED)
        elif self._first_part and not _LINE.match(line):
            first_part, self._first_part = self._first_part, b""
            self._take_whole(first_part + _RESUMED.sub(b"", line))
        else:
            self._take_whole(line)

    def _take_whole(self, line: bytes) -> None:
        head = _LINE.match(line)
        if not head:
            return
        number, time, call = head.groups()
        if not self._has_started:
            self._has_started = True
            self._processes[number] = self._outermost
        process = self._processes.get(number)
        if not process:
            self._wait(number, line)
        elif call in _OPENS:
            self._open(process, time, call, line)
        elif call in _FORKS:
            self._fork(process, line)
        elif call == b"execve":
            self._execute(number, float(time), line)
        elif call == b"+++":
            self._end(number, line)
        elif call.endswith(b"chdir"):
            process.folder = next(iter(self._paths_in(process, line)), process.folder)
        else:
            self._change(process, float(time), call, line)

    def finish(self) -> None:
        """A process whose parent stays unknown, as in a namespace of its own, is of no step."""
        while self._waiting:
            orphan = _Process(self._outermost.folder, Program(None, 0, "/", ()))
            self._admit(next(iter(self._waiting)), orphan)

    # Processes

    def _wait(self, number: bytes, line: bytes) -> None:
        self._waiting.setdefault(number, []).append(line)
        self._waiting_lines += 1
        if self._waiting_lines > _MOST_WAITING:
            self.finish()

    def _admit(self, number: bytes, process: _Process) -> None:
        self._processes[number] = process
        lines = self._waiting.pop(number, [])
        self._waiting_lines -= len(lines)
        for line in lines:
            self._take_whole(line)

    def _fork(self, parent: _Process, line: bytes) -> None:
        is_thread = b"CLONE_THREAD" in line
        child = parent if is_thread else _Process(parent.folder, parent.program)
        self._admit(line.rpartition(b" ")[2], child)

    def _end(self, number: bytes, line: bytes) -> None:
        if thread := _SUPERSEDED.search(line):  # it goes on under this number
            self._processes.pop(thread[1], None)
            return
        program = self._processes.pop(number).program
        program.reads = tuple(program.reads)
        if shell := self._shells.pop(number, None):
            self._disown_survivors(shell)

    def _disown_survivors(self, shell: Program) -> None:
        """A server works for whoever calls it, even while the step that started it runs."""
        for process in self._processes.values():
            if shell not in process.program.lineage():
                continue
            if process.program.step_names:  # a subshell, which shares the run of a whole step
                process.program = replace(process.program, step_names=(), reads=())
            process.program.parent = shell.parent
            process.program.is_left_running = True

    def _execute(self, number: bytes, time: float, line: bytes) -> None:
        process = self._processes[number]
        file = _PATH.search(line)
        if not file:
            return
        text = line[file.end() + len(", ") :].decode("ascii", "replace")
        words, environment = _arguments(text)
        process.program = Program(
            parent=process.program,
            start=time,
            folder=self._known(process.folder),
            words=tuple(sys.intern(word[:_LONGEST_WORD]) for word in _abridged(words)),
            step_names=_step_names(words, environment),
            is_configure=any(word.startswith("--trace-redirect=") for word in words),
        )
        if process.program.step_names:
            self._list(process.program)
            self._shells.setdefault(number, process.program)
        self._read(process.program, self._real[paths.join(process.folder, _decoded(file[2]))])

    # Files

    def _open(self, process: _Process, time: bytes, call: bytes, line: bytes) -> None:
        """In the path behind the result, strace escapes each < and >."""
        arguments, _, result = line.rpartition(b"<")
        flags = arguments.rpartition(b'"')[2]
        is_write = call == b"creat" or _WRITING.search(flags)
        is_both = b"O_RDWR" in flags
        if not (is_write or is_both or result.startswith(self._plain_starts)):
            return
        if _NO_FILE.search(flags) or b">" not in result:
            return
        path = _decoded(result.partition(b">")[0])
        if is_write or is_both:
            self._write(process.program, float(time), path)
        else:
            self._read(process.program, path)

    def _change(self, process: _Process, time: float, call: bytes, line: bytes) -> None:
        files = self._paths_in(process, line)
        if not files:
            return
        program = process.program
        if call.startswith(b"unlink"):
            self._remove(program, time, files[-1])
        elif call.startswith(b"rename"):
            self._rename(program, time, files[0], files[-1])
        else:
            self._write(program, time, files[-1])

    def _paths_in(self, process: _Process, line: bytes) -> list[str]:
        """A link stays a link here, since that is what these calls change."""
        descriptor = _DESCRIPTOR.search(line)
        if descriptor and not line.startswith(b', "', descriptor.end()):
            return [_decoded(descriptor[1])]
        found = []
        for base, name in _PATH.findall(line):
            path = paths.join(_decoded(base) or process.folder, _decoded(name))
            found.append(paths.join(self._real[paths.parent(path)], paths.name(path)))
        return found

    def _known(self, real: str) -> str:
        return sys.intern(self._folders.known_as(real))

    def _list(self, program: Program) -> None:
        if program not in self._listed:
            self._listed.add(program)
            self._accesses.programs.append(program)

    def _read(self, program: Program, real: str) -> None:
        name = self._folders.name_of(real)
        if not name:
            return
        if isinstance(program.reads, tuple):
            program.reads = dict.fromkeys(program.reads)
            self._list(program)
        program.reads[sys.intern(name)] = None

    def _write(self, program: Program, time: float, real: str) -> None:
        if real.startswith(_NOT_ON_DISK) and not self._folders.name_of(real):
            return
        writes = self._accesses.writes.setdefault(self._known(real), [])
        if writes and writes[-1].program is program:
            writes.pop()
        writes.append(Write(program, time))

    def _remove(self, program: Program, time: float, real: str) -> None:
        if self._folders.name_of(real):
            self._write(program, time, real)
        else:  # temporary files would pile up
            self._accesses.writes.pop(real, None)

    def _rename(self, program: Program, time: float, old: str, new: str) -> None:
        self._remove(program, time, old)
        self._write(program, time, new)
        if not os.path.isdir(new):
            return
        old_folder = self._known(old)
        for entry in walk(new):
            if old_folder + entry.path.removeprefix(new) in self._accesses.writes:
                self._write(program, time, entry.path)


def _plain_start(folder: str) -> bytes:
    """As much of a path's start as strace does not escape."""
    return re.split(rb'[^ -~]|["<>\\]', os.fsencode(folder))[0]


def _arguments(text: str) -> tuple[list[str], str]:
    """The words of the list with which the text starts, and the rest of it."""
    words = []
    position = 0
    while word := _WORD.match(text, position):
        words.append(_decoded(word[1].encode()))
        position = word.end()
    return words, text[position:]


def _abridged(words: list[str]) -> list[str]:
    first, rest = words[:_FIRST_WORDS], words[_FIRST_WORDS:]
    return [*first, *response_files(rest[:-2]), *rest[-2:]]


def _step_names(words: list[str], environment: str) -> tuple[str, ...]:
    if len(words) != 3 or words[1] != "-c" or paths.name(words[0]) != "sh":
        return ()
    variable = _STEP.search(environment)
    return (words[2], _decoded(variable[1].encode())) if variable else (words[2],)
