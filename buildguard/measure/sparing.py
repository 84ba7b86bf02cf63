"""Decides, step by step, which compiles and links on an overlay the answer really needs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from buildguard import paths
from buildguard.measure.build_folder import BuildFolder
from buildguard.measure.build_programs import ProgramUse, read_by_compilers, with_ingredients
from buildguard.measure.graph import Edge, Graph
from buildguard.measure.input_monitor import InputMonitor
from buildguard.measure.kept_outputs import KeptOutputs
from buildguard.measure.macros import changed_macros
from buildguard.measure.roots import Root, changed_command, changed_recipe, root_of
from buildguard.measure.snapshot import Change, mtime_of
from buildguard.measure.step_shell import Question

_OBJECT_OPTION = re.compile(r""" -o (?:'[^']*'|"[^"]*"|\\.|\S)+(?= |$)(?!.* -o )""")


class Treatment(Enum):
    RUN = auto()
    KEEP = auto()  # the old output gets a new timestamp
    LIST_HEADERS = auto()  # the same, and the preprocessor says what the source now includes


@dataclass
class Policy:
    """What holds from one build to the next."""

    private_folders: Sequence[str]
    # The outputs that the user's own changes have put out of date, in ways that nobody saw.
    pending: set[str] = field(default_factory=set)
    # Our own edits only add a comment.
    edited: set[str] = field(default_factory=set)
    compares_objects: bool = False
    runs_every_change: bool = False


class _Steps:
    """One build folder's steps, by the name that the shell is told."""

    def __init__(self, folder: BuildFolder, private_folders: Sequence[str]) -> None:
        self.folder, self.graph = folder, folder.graph
        self.generated_at = mtime_of(folder.tool.manifest)
        self.by_name = {folder.tool.step_name(edge): edge for edge in self.graph.edges if edge.kind != "group"}
        self._private_folders = private_folders

    @cached_property
    def of_programs(self) -> set[Edge]:
        """These must be exact, since the build runs or reads what they make."""
        used = ProgramUse(self.graph, self._private_folders).by_custom_commands()
        return with_ingredients(self.graph, [*used, *read_by_compilers(self.graph)])

    @cached_property
    def of_real_links(self) -> set[Edge]:
        """Old objects serve these, as long as they fit together."""
        return with_ingredients(self.graph, (edge.output for edge in self.graph.needed if edge.extra))


class SparedBuild:
    """Answers the shell's questions during one build."""

    def __init__(
        self,
        folders: Sequence[BuildFolder],
        old_graph: Graph,
        configured: dict[str, Change],
        policy: Policy,
        outputs: KeptOutputs,
    ) -> None:
        self.old_graph, self.configured, self.policy, self.outputs = old_graph, configured, policy, outputs
        self.monitor: InputMonitor = outputs.monitor
        self.treatments: dict[str, Treatment] = {}  # by output
        self._folders = {paths.real(folder.path): folder for folder in folders}
        self._steps: dict[str, _Steps] = {}
        self._new_contents: dict[str, Change | None] = {}
        outputs.start_build()

    def answer(self, question: Question) -> str:
        steps = self._steps_in(question.folder)
        edge = steps and steps.by_name.get(question.step)
        if not (steps and edge):
            self._new_contents.clear()  # it may be CMake itself
            return question.command
        if edge.output not in self.treatments:  # Make asks for each line of a recipe
            self.treatments[edge.output] = self._begin(edge, steps)
        treatment = self.treatments[edge.output]
        if treatment is Treatment.RUN:
            return question.command
        return _listing_headers(question.command) if treatment is Treatment.LIST_HEADERS else ""

    def _steps_in(self, path: str) -> _Steps | None:
        """Read again if the build has run CMake."""
        steps = self._steps.get(path)
        if steps and steps.generated_at == mtime_of(steps.folder.tool.manifest):
            return steps
        folder = self._folders.get(paths.real(path))
        if not folder:
            return None
        self._steps[path] = _Steps(folder, self.policy.private_folders)
        return self._steps[path]

    def _begin(self, edge: Edge, steps: _Steps) -> Treatment:
        treatment = self._treatment(edge, steps)
        if treatment is Treatment.RUN:
            self.outputs.before_real_run(edge, steps.graph)
            self._new_contents.clear()
        else:
            self.outputs.renew(edge)
            steps.folder.tool.repeat_headers(edge)
        return treatment

    def _treatment(self, edge: Edge, steps: _Steps) -> Treatment:
        is_module_scan = edge.kind == "helper" and bool(edge.depfile)
        if edge.extra or not (edge.kind in ("compile", "link") or is_module_scan):
            return Treatment.RUN
        policy = self.policy
        must_be_exact = is_module_scan or policy.runs_every_change or edge in steps.of_programs
        if edge.output in policy.pending or not os.path.exists(edge.output):
            if must_be_exact or edge in steps.of_real_links:
                return Treatment.RUN
            return Treatment.LIST_HEADERS if edge.kind == "compile" else Treatment.KEEP
        is_compared = policy.compares_objects and edge.kind == "compile"
        if (must_be_exact or is_compared) and self._may_differ(edge, steps.graph):
            return Treatment.RUN
        return Treatment.KEEP

    def _may_differ(self, edge: Edge, graph: Graph) -> bool:
        """Whether a real run could give another output than the last did."""
        reads = [*graph.real_inputs(edge), *edge.headers]
        news: list[Root] = [root_of(change) for change in map(self._new_content, reads) if change]
        news += [changed_recipe(change, edge) for change in map(self._new_content, edge.recipes) if change]
        old = self.old_graph.producer.get(edge.output)
        if old and old.command != edge.command:
            news.append(changed_command(old.command, edge.command, edge))
        if not news:
            return False
        macros = changed_macros(news)
        shows_all_reads = edge.kind == "compile" and edge.headers and not edge.is_precompiled_header
        return macros is None or not shows_all_reads or macros.reach(edge.reads)

    def _new_content(self, path: str) -> Change | None:
        if path not in self._new_contents:
            changes = (self.configured.get(path), self.monitor.change_of(path))
            differing = (change for change in changes if change and not change.same_bytes)
            self._new_contents[path] = None if path in self.policy.edited else next(differing, None)
        return self._new_contents[path]


def _listing_headers(command: str) -> str:
    """A compile's command, turned into one that writes only its depfile. Empty if it has none."""
    before, compiles, after = command.rpartition(" -c ")
    if not compiles or " -MD " not in command:
        return ""
    return _OBJECT_OPTION.sub("", f"{before} {after}".replace(" -MD ", " -M "))
