"""What Ninja keeps between builds: its log of steps, and the headers that each step read."""

from __future__ import annotations

import os
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.graph import Resolver

_DEPS_SIGNATURE = b"# ninjadeps\n"
_WORD_SIZE = 4
_DEPS_HEADING_SIZE = len(_DEPS_SIGNATURE) + _WORD_SIZE  # the version follows the signature
# By version: the size of the output's number and timestamp, which come before its headers.
_LIST_HEAD_SIZES = {3: 8, 4: 12}
_LIST_FLAG = 1 << 31  # in a record's size; without it, the record is a file's name
_LOG_CLOCK_ERROR = 0.05  # seconds


class Logged(NamedTuple):
    start: float  # seconds into its build
    end: float
    mtime: int
    name: str  # a custom command's output is logged under its relative and its absolute name
    output: str
    command_hash: str

    @property
    def seconds(self) -> float:
        return round(self.end - self.start, 3)

    @property
    def is_manifest(self) -> bool:
        return self.name.endswith(".ninja")


class SplitLog(NamedTuple):
    earlier: list[Logged]
    last_build: list[Logged]


@dataclass
class RecordedHeaders:
    by_output: dict[str, list[str]] = field(default_factory=dict)
    # To Ninja, a file's relative and absolute names are two files.
    spelling: dict[str, str] = field(default_factory=dict)


def parse_log(text: str, absolute: Resolver) -> list[Logged]:
    entries = []
    for line in text.split("\n"):
        try:
            start, end, mtime, name, digest = line.split("\t")
            entries.append(
                Logged(int(start) / 1000, int(end) / 1000, int(mtime), name, absolute[name], digest)
            )
        except (ValueError, OverflowError):  # the heading, or a line that was cut off
            continue
    return entries


def parse_deps(data: bytes, absolute: Resolver) -> RecordedHeaders:
    found = RecordedHeaders()
    if len(data) < _DEPS_HEADING_SIZE or not data.startswith(_DEPS_SIGNATURE):
        return found
    version = struct.unpack_from("<i", data, len(_DEPS_SIGNATURE))[0]
    if version not in _LIST_HEAD_SIZES:
        raise BuildguardError(
            f"{absolute.folder}/.ninja_deps: format {version} is not one that buildguard reads"
        )
    head_size = _LIST_HEAD_SIZES[version]
    files: list[str] = []  # a list refers to these by number
    lists: dict[int, memoryview] = {}
    for is_list, record in _records_in(data, head_size):
        if is_list:
            output = struct.unpack_from("<I", record)[0]
            lists[output] = record[head_size:]
        else:
            padded = bytes(record[:-_WORD_SIZE])  # a checksum ends the record
            name = os.fsdecode(padded.rstrip(b"\0"))
            files.append(absolute[name])
            found.spelling[absolute[name]] = name
    for output, record in lists.items():
        headers = array("I", bytes(record))
        if output < len(files) and max(headers, default=0) < len(files):
            found.by_output[files[output]] = list(map(files.__getitem__, headers))
    return found


def _records_in(data: bytes, head_size: int) -> Iterator[tuple[bool, memoryview]]:
    """Each with whether it is a list of headers. Like Ninja, this stops at a damaged record."""
    view = memoryview(data)
    position = _DEPS_HEADING_SIZE
    while position + _WORD_SIZE <= len(data):
        word = struct.unpack_from("<I", data, position)[0]
        is_list = word >= _LIST_FLAG
        size = word & ~_LIST_FLAG
        start = position + _WORD_SIZE
        position = start + size
        smallest = head_size if is_list else _WORD_SIZE
        if position > len(data) or size < smallest or size % _WORD_SIZE:
            return
        yield is_list, view[start:position]


def split_at_last_build(log: list[Logged], stamps_starts: bool) -> SplitLog:
    """The log marks no builds, but its times start at zero with each.

    `stamps_starts` says that an entry's timestamp is that of its start, and not of its end."""
    timed = [entry for entry in log if entry.mtime and not entry.is_manifest]
    if not timed:
        return SplitLog(log, [])
    newest = max(timed, key=lambda entry: entry.mtime)
    into_build = newest.start if stamps_starts else newest.end
    began = newest.mtime / 1e9 - into_build - _LOG_CLOCK_ERROR

    def is_earlier(entry: Logged) -> bool:
        return entry.mtime / 1e9 < began

    start, end = _last_ordered_stretch(log)
    if newest in log[start:end]:
        while log[start].mtime and is_earlier(log[start]):
            start += 1
        return SplitLog(log[:start], log[start:end])
    # A compacted log is in no order, so there the timestamps decide.
    return SplitLog(
        earlier=[entry for entry in timed if is_earlier(entry)],
        last_build=[entry for entry in timed if not is_earlier(entry)],
    )


def _last_ordered_stretch(log: list[Logged]) -> tuple[int, int]:
    """Its start and end. What one build appended ends ever later, and names no output twice."""
    end = len(log)
    while end and log[end - 1].mtime and log[end - 1].is_manifest:
        end -= 1
    start = end
    seen: set[str] = set()
    while start:
        entry = log[start - 1]
        is_in_order = start == end or entry.end <= log[start].end
        if entry.name in seen or not is_in_order:
            break
        seen.add(entry.name)
        start -= 1
    return start, end
