"""Make. It keeps no log, so its steps come from `--trace` and from the timestamps of their outputs."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from buildguard.measure.graph import Edge, Graph, Resolver
from buildguard.measure.make_files import Makefiles
from buildguard.measure.snapshot import CLOCK_TICK, mtime_of
from buildguard.measure.tool import Run

_TRACED = re.compile(r"build\.make:\d+: (?:update )?target '(.*?)' (?:due to: |does not exist)")


class Make:
    def __init__(self, folder: str) -> None:
        self.folder, self.absolute = folder, Resolver(folder)
        self.manifest = f"{folder}/CMakeFiles/Makefile2"
        self._began = 0.0
        self._started: dict[str, float] = {}

    def read_graph(self, targets: Sequence[str]) -> Graph:
        return Makefiles(self.folder).read(targets)

    def durations(self) -> dict[str, float]:
        return {}

    def before_build(self) -> None:
        self._began, self._started = time.time(), {}

    def saw(self, line: str, when: float) -> None:
        if match := _TRACED.search(line):
            self._started.setdefault(self.absolute[match[1]], when)

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        runs, now = {}, time.time()
        for edge in graph.edges:
            if edge.kind == "group":
                continue
            written = (mtime_of(edge.output) or 0) / 1e9
            start = self._started.get(edge.output)
            fresh = self._began < written <= now
            if start is not None and fresh:
                runs[edge] = Run(start - 2 * CLOCK_TICK, now, round(max(written - start, 0), 3))
            elif start is not None and edge.kind == "custom":
                runs[edge] = Run(start - 2 * CLOCK_TICK, now, None)
            elif fresh and (edge.kind != "custom" or not self._started):  # a script may have kept the output from us
                runs[edge] = Run(self._began, now, None)
        return runs
