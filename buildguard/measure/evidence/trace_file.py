"""CMake's JSON trace: each command that ran, with its expanded arguments, callers and folders."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from buildguard.common import paths
from buildguard.common.files import mtime_of

TRACE_VERSION = (3, 17)
_NUMBER = (int, float)


def trace_options(path: str) -> list[str]:
    return ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={path}"]


@dataclass(slots=True, eq=False)
class Call:
    name: str
    args: list[str]  # lists are not split
    file: str
    line: int
    caller: Call | None
    depth: int
    source: str
    binary: str
    start: float
    end: float = 0  # when the next command that is not inside it began

    def lineage(self) -> Iterator[Call]:
        call: Call | None = self
        while call:
            yield call
            call = call.caller

    @property
    def words(self) -> list[str]:
        return [word for arg in self.args for word in arg.split(";") if word]


@dataclass(eq=False)
class Trace:
    path: str
    source: str
    binary: str
    working: str  # of the cmake process

    @property
    def end(self) -> float:
        return (mtime_of(self.path) or 0) / 1e9

    @cached_property
    def start(self) -> float:
        return next((call.start for call in self.calls()), 0)

    @property
    def is_of_project(self) -> bool:
        return any(call.file == f"{self.source}/CMakeLists.txt" for call in self.calls())

    def calls(self) -> Iterator[Call]:
        """Streamed, since a large project's trace does not fit in memory."""
        if not os.path.isfile(self.path):
            return
        decode = json.JSONDecoder(strict=False).decode
        last: Call | None = None
        with open(self.path, encoding="utf-8", errors="surrogateescape", newline="\n") as file:
            for text in file:
                try:
                    call = self._call(decode(text), last)
                except (ValueError, KeyError, TypeError):  # the heading, or a line that was cut off
                    continue
                _end(last, call.start, call.depth)
                last = call
                yield call
        _end(last, self.end + 1, 0)

    def _call(self, data: dict[str, object], last: Call | None) -> Call:
        name = data["cmd"]
        args = data["args"]
        file = data["file"]
        if not (isinstance(name, str) and isinstance(args, list) and isinstance(file, str)):
            raise TypeError
        line = data["line"]
        start = data["time"]
        depth = data.get("global_frame") or _depth(data["frame"], file, last)
        if not (isinstance(line, int) and isinstance(depth, int) and isinstance(start, _NUMBER)):
            raise TypeError
        caller = last
        while caller and caller.depth >= depth:
            caller = caller.caller
        if not caller:
            source, binary = self.source, self.binary
        elif caller.name == "add_subdirectory":
            source, binary = _folders_inside(caller)
        else:
            source, binary = caller.source, caller.binary
        return Call(name.lower(), args, file, line, caller, depth, source, binary, start)


def _folders_inside(add_subdirectory: Call) -> tuple[str, str]:
    """The source folder and the binary folder."""
    words = add_subdirectory.words
    if not words:
        return add_subdirectory.source, add_subdirectory.binary
    source = paths.join(add_subdirectory.source, words[0])
    named = [word for word in words[1:] if word not in ("EXCLUDE_FROM_ALL", "SYSTEM")]
    binary = named[0] if named else paths.relative(source, add_subdirectory.source)
    return source, paths.join(add_subdirectory.binary, binary)


def _end(call: Call | None, when: float, depth: int) -> None:
    """Ends the open calls down to a depth. Newer CMakes also trace the inside of a try_run()."""
    while call and call.depth >= depth:
        call.end = when
        call = call.caller


def _depth(frame: object, file: str, last: Call | None) -> int:
    """Before CMake 3.24 the trace counts depth from 1 again in each directory."""
    if not isinstance(frame, int):
        raise TypeError
    if not last:
        return frame
    if last.name == "add_subdirectory" and frame == 1 and paths.parent(file) != last.source:
        return last.depth + 1
    for call in last.lineage():
        is_top = not call.caller or call.caller.name == "add_subdirectory"
        if is_top and (frame > 1 or call.file == file):
            return call.depth + frame - 1
    return frame
