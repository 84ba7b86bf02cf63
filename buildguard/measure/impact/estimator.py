"""What a change to a file costs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse, groupby

from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.impact.chains import files_towards, is_precompile_wrapper
from buildguard.measure.impact.configured import Configured
from buildguard.measure.impact.doubts import Doubts
from buildguard.measure.impact.file_names import FileNames
from buildguard.measure.impact.history import History
from buildguard.measure.impact.includes import Includes
from buildguard.measure.impact.reach import Reach, Rebuild, is_counted
from buildguard.measure.impact.records import Records
from buildguard.results.causes import StepKind
from buildguard.results.impact import Cost, FileImpact, TargetImpact


class Estimator:
    def __init__(self, folder: BuildFolder, layout: Layout) -> None:
        graph = folder.graph
        self.names = FileNames(graph, layout)
        self.reach = Reach(graph, folder.tool.durations(), self.names.links_to_outputs())
        self.configured = Configured(self.names)
        self.records = Records(folder, self.names, self.configured)
        self.includes = Includes(graph.needed)
        self.history = History()
        self._doubts = Doubts(self.names, self.reach, self.records, self.includes, self.configured)
        # Times can be compared only if every compile that has run has one.
        recorded = (step for step in self.records.compiles if step.headers)
        durations = self.reach.durations
        self.is_timed = bool(durations) and all(step.output in durations for step in recorded)

    def changed_with(self, file: str) -> list[str]:
        """The graph's names for a file, and for what CMake then makes of it."""
        if self.names.is_deleted(file):
            return []  # the steps that read it may go with it
        is_watched = self.names.is_configure_input(file)
        products = self.configured.products_of(file).files if is_watched else []
        return [path for each in (file, *products) for path in self.names.in_graph(each)]

    def rebuild_after(self, files: Iterable[str]) -> Rebuild:
        return self.reach.of_files(path for file in files for path in self.changed_with(file))

    def cost_of(self, rebuild: Rebuild) -> Cost:
        return self.reach.cost(rebuild.possible, rebuild.certain)

    def rank_of(self, cost: Cost) -> tuple[float, int, int]:
        seconds = cost.seconds if self.is_timed else None
        return seconds or 0, cost.compiles, cost.steps

    def impact_of(self, file: str, is_new: bool = False) -> FileImpact:
        rebuild = self.rebuild_after([file])
        targets = sorted(self._targets(file, rebuild), key=lambda target: target.name)
        targets.sort(key=lambda target: self.rank_of(target.cost), reverse=True)
        return FileImpact(
            path=self.names.show(file),
            cost=self.cost_of(rebuild),
            targets=targets,
            doubt=self._doubts.about(file, rebuild, is_new),
            commits=self.history.commits(file),
        )

    def _targets(self, file: str, rebuild: Rebuild) -> Iterator[TargetImpact]:
        by_target: dict[str, list[Edge]] = {}
        for step in filter(is_counted, rebuild.possible):
            by_target.setdefault(step.target, []).append(step)
        for name, steps in by_target.items():
            cost = self.reach.cost(steps, rebuild.certain)
            if cost.steps:
                yield TargetImpact(name, cost, self._through(_telling_step(steps), file, rebuild))

    def _through(self, step: Edge, file: str, rebuild: Rebuild) -> list[str]:
        files = files_towards(step, rebuild, self.includes)
        chain = [*filterfalse(is_precompile_wrapper, files), file]
        return [name for name, _ in groupby(map(self.names.show, chain))]


def _telling_step(nearest_first: Collection[Edge]) -> Edge:
    """A compile of one of the user's sources, if there is one."""
    return min(
        nearest_first,
        key=lambda step: (step.kind != StepKind.COMPILE, step.is_precompiled_header),
    )
