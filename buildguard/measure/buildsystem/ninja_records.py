"""What Ninja keeps between builds: its log of steps, and the headers that each step read."""

from __future__ import annotations

import os
import struct
from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.graph import Resolver

_DEPS_SIGNATURE = b"# ninjadeps\n"


class Logged(NamedTuple):
    start: float  # seconds into its build
    end: float
    mtime: int
    name: str  # a custom command's output is logged under its relative and its absolute name
    output: str
    command_hash: str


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
    """Like Ninja, this keeps what comes before a damaged record."""
    found = RecordedHeaders()
    if len(data) < 16 or not data.startswith(_DEPS_SIGNATURE):
        return found
    version = struct.unpack_from("<i", data, 12)[0]
    if version not in (3, 4):
        raise BuildguardError(
            f"{absolute.folder}/.ninja_deps: format {version} is not one that buildguard reads"
        )
    names: list[str] = []
    records: dict[int, memoryview] = {}
    position, view, head = 16, memoryview(data), 8 if version == 3 else 12
    while position + 4 <= len(data):
        word = struct.unpack_from("<I", data, position)[0]
        size = word & 0x7FFFFFFF
        record, position = view[position + 4 : position + 4 + size], position + 4 + size
        if len(record) < max(size, head if word >> 31 else 4) or size % 4:
            break
        if word >> 31:
            records[struct.unpack_from("<I", record)[0]] = record[head:]
        else:
            name = os.fsdecode(bytes(record[:-4]).rstrip(b"\0"))
            names.append(absolute[name])
            found.spelling[absolute[name]] = name
    for output, record in records.items():
        numbers = array("I", bytes(record))
        if max(numbers, default=0) < len(names) > output:
            found.by_output[names[output]] = list(map(names.__getitem__, numbers))
    return found


def split_at_last_build(
    log: list[Logged], stamps_starts: bool
) -> tuple[list[Logged], list[Logged]]:
    """The log's entries from before the last build, and from it. Its times start at zero with each build."""
    timed = [entry for entry in log if entry.mtime and not entry.name.endswith(".ninja")]
    if not timed:
        return log, []
    newest = max(timed, key=lambda entry: entry.mtime)
    began = newest.mtime / 1e9 - (newest.start if stamps_starts else newest.end) - 0.05
    cut = len(log)
    while cut and log[cut - 1].mtime and log[cut - 1].name.endswith(".ninja"):
        cut -= 1
    # What was appended in one build ends ever later. A compacted log is in no order, so there the timestamps decide.
    end, seen = cut, set[str]()
    while (
        cut and log[cut - 1].name not in seen and (cut == end or log[cut - 1].end <= log[cut].end)
    ):
        cut -= 1
        seen.add(log[cut].name)
    if newest in log[cut:end]:
        first = next(
            index
            for index in range(cut, end)
            if log[index].mtime / 1e9 >= began or not log[index].mtime
        )
        return log[:first], log[first:end]
    return [e for e in timed if e.mtime / 1e9 < began], [e for e in timed if e.mtime / 1e9 >= began]
