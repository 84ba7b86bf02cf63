"""Ninja: its graph, the headers that it recorded, and its log."""

from __future__ import annotations

import os
import re
import struct
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from buildguard.errors import BuildguardError
from buildguard.measure.cache import read_text
from buildguard.measure.graph import Edge, Graph, Resolver
from buildguard.measure.ninja_manifest import Manifest
from buildguard.measure.snapshot import CLOCK_TICK, mtime_of
from buildguard.measure.tool import Run

_DEPS_SIGNATURE = b"# ninjadeps\n"


class Logged(NamedTuple):
    start: float  # seconds into its build
    end: float
    mtime: int
    name: str  # a custom command's output is logged under its relative and its absolute name
    output: str
    command_hash: str


def parse_log(text: str, absolute: Resolver) -> list[Logged]:
    entries = []
    for line in text.split("\n"):
        try:
            start, end, mtime, name, digest = line.split("\t")
            entries.append(Logged(int(start) / 1000, int(end) / 1000, int(mtime), name, absolute[name], digest))
        except (ValueError, OverflowError):  # the heading, or a line that was cut off
            continue
    return entries


def parse_deps(data: bytes, absolute: Resolver) -> dict[str, list[str]]:
    """Like Ninja, this keeps what comes before a damaged record."""
    if len(data) < 16 or not data.startswith(_DEPS_SIGNATURE):
        return {}
    version = struct.unpack_from("<i", data, 12)[0]
    if version not in (3, 4):
        raise BuildguardError(f"{absolute.folder}/.ninja_deps: format {version} is not one that buildguard reads")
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
            names.append(absolute[os.fsdecode(bytes(record[:-4]).rstrip(b"\0"))])
    found = {}
    for output, record in records.items():
        numbers = array("I", bytes(record))
        if max(numbers, default=0) < len(names) > output:
            found[names[output]] = list(map(names.__getitem__, numbers))
    return found


class Ninja:
    def __init__(self, folder: str) -> None:
        self.folder, self.absolute = folder, Resolver(folder)
        self.manifest = f"{folder}/build.ninja"
        self._earlier: list[Logged] = []

    def read_graph(self, targets: Sequence[str]) -> Graph:
        manifest = Manifest(self.folder)
        manifest.load(self.manifest_in_use())
        graph = manifest.graph()
        graph.goals = [self.absolute[target] for target in targets] or graph.goals
        graph.described_by.append(f"{self.folder}/.ninja_deps")
        if mtime_of(graph.described_by[-1]) is not None:
            with open(graph.described_by[-1], "rb") as file:
                recorded = parse_deps(file.read(), manifest.absolute)
            for edge in graph.edges:
                edge.headers = recorded.get(edge.output, edge.headers)
        return graph

    def manifest_in_use(self) -> str:
        """Of several configurations, the one that was last compiled."""
        names = {name[6:-6]: name for name in os.listdir(self.folder) if re.fullmatch(r"build-.+\.ninja", name)}
        found = (re.search(r"\.dir/([^/]+)/", entry.name) for entry in reversed(self.log() if names else ()))
        return next((names[match[1]] for match in found if match and match[1] in names), "build.ninja")

    def log(self) -> list[Logged]:
        return parse_log(read_text(f"{self.folder}/.ninja_log"), self.absolute)

    def durations(self) -> dict[str, float]:
        return {entry.output: round(entry.end - entry.start, 3) for entry in self.log()}

    def before_build(self) -> None:
        self._earlier = self.log()

    def saw(self, line: str, when: float) -> None:
        """The log tells more than the output does."""

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        log, earlier = self.log(), self._earlier
        if log[: len(earlier)] == earlier:
            fresh = log[len(earlier) :]
        else:  # Ninja compacted its log to one line an output before it added to it
            fresh = list(Counter(log) - Counter({entry.name: entry for entry in earlier}.values()))
        if not fresh:
            return {}
        began = (mtime_of(f"{self.folder}/.ninja_log") or 0) / 1e9 - log[-1].end
        runs = {}
        for entry in fresh:
            if graph.is_built(entry.output):
                seconds = round(entry.end - entry.start, 3)
                runs[graph.producer[entry.output]] = Run(began + entry.start, began + entry.end + CLOCK_TICK, seconds)
        return runs
