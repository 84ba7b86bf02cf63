"""What the audit needs from a build tool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from buildguard.measure.graph import Edge, Graph


class Run(NamedTuple):
    start: float  # by the clock that stamps files
    end: float
    seconds: float | None


class BuildTool(Protocol):
    manifest: str

    def read_graph(self, targets: Sequence[str]) -> Graph: ...

    def durations(self) -> dict[str, float]:
        """How long each output took when it was last built, where the tool records that."""

    def before_build(self) -> None: ...

    def saw(self, line: str, when: float) -> None:
        """Takes a line of the build's output."""

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        """What ran since `before_build`."""
