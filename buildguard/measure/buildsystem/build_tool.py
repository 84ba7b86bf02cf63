"""What buildguard needs from a build tool.

To add a tool, implement `BuildTool` in a module named for it, as `ninja.py` and `make.py` do, and
enter it in the tables at the top of `build_folder.py`. Compiles can be spared on an overlay only
if the tool starts its steps through /bin/sh. Make's hook, `make.announcing_steps`, is set for every
build, and other tools ignore it. No other logic asks which tool it has, but help and report texts
name these two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.results.causes import CauseKind

# A tool that does not name a step by its command tells the shell its name in this variable.
STEP_VARIABLE = "BUILDGUARD_STEP"


class Run(NamedTuple):
    start: float  # by the clock that stamps files
    end: float
    seconds: float | None


def in_build_order(runs: Mapping[Edge, Run]) -> list[Edge]:
    """Not by `seconds`, which one of two steps that ran at the same time may lack."""
    return sorted(runs, key=lambda edge: (runs[edge].start, runs[edge].end))


class Span(NamedTuple):
    """As timestamps of files."""

    began: int
    ended: int


class Reason(NamedTuple):
    """Why a step runs."""

    kind: CauseKind
    path: str = ""
    difference: str = ""  # between the old command and the new, where the old one can be known


Reasons = dict[Edge, set[Reason]]


class BuildTool(Protocol):
    """One build folder, as its tool sees it. The constructor takes the folder's path."""

    manifest: str  # the file that CMake writes for the tool at the end of a configure
    # Whether it looks at every file before the first step, and then only at declared outputs.
    plans_ahead: bool

    # Reading the folder

    def read_graph(self, targets: Sequence[str]) -> Graph: ...

    def configured_at(self) -> int:
        """The tool runs CMake again when an input of the configure is newer than this."""

    def build_options(self) -> list[str]:
        """What `cmake --build` needs to build this graph."""

    def durations(self) -> dict[str, float]:
        """How long each output took when it was last built, where the tool records that."""

    def made_at(self, edges: Sequence[Edge]) -> dict[Edge, int]:
        """When each step last ran, if it ever did. An input that is newer makes it run again."""

    def suspects(self, graph: Graph) -> Reasons:
        """The steps that may be out of date, with any reasons that only this tool knows."""

    def last_build(self, graph: Graph, during: Span | None = None) -> Reasons | None:
        """The steps of the last build, or of a span, with their own reasons. None without a log."""

    def last_build_span(self) -> Span | None: ...

    # Watching a build

    def before_build(self) -> None: ...

    def saw(self, line: str, when: float) -> None:
        """Takes a line of the build's output."""

    def steps_run(self, graph: Graph) -> dict[Edge, Run]:
        """What ran since `before_build`."""

    # Sparing steps on an overlay

    def step_name(self, edge: Edge) -> str:
        """What the shell that runs this step is told about it."""

    def repeat_headers(self, edge: Edge) -> None:
        """Does for a step that is not really run what keeps its recorded headers on record."""
