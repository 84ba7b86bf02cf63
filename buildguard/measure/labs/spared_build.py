"""Decides, step by step, which compiles and links on an overlay the answer really needs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from buildguard.common import paths
from buildguard.common.files import mtime_of
from buildguard.measure.blame.macros import changed_macros
from buildguard.measure.blame.roots import Root, changed_command, changed_recipe, root_of
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.input_monitor import InputMonitor
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.labs.build_programs import ProgramUse, read_by_compilers, with_ingredients
from buildguard.measure.labs.kept_outputs import KeptOutputs
from buildguard.measure.labs.step_shell import Question
from buildguard.results.causes import StepKind

_SHELL_WORD = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^ ])+""")


class Treatment(Enum):
    RUN = auto()
    KEEP = auto()  # the old output gets a new timestamp
    LIST_HEADERS = auto()  # the same, and the preprocessor says what the source now includes


@dataclass
class Policy:
    """What holds from one build to the next."""

    private_folders: Sequence[str]
    # While catching up: the outputs that the user's own changes have put out of date.
    pending: set[str] | None = None
    # The outputs that were kept, although a real run might have changed them.
    stale: set[str] = field(default_factory=set)
    # Our own edits only add a comment.
    edited: set[str] = field(default_factory=set)
    # The outputs of the steps that have to run, for a trace to show what they read.
    insisted: set[str] = field(default_factory=set)
    compares_objects: bool = False
    runs_every_change: bool = False


class _Steps:
    """One build folder's steps, by the name that the shell is told."""

    def __init__(
        self, folder: BuildFolder, private_folders: Sequence[str], *, is_external: bool
    ) -> None:
        self.folder = folder
        self.graph = folder.graph
        self.is_external = is_external
        self.generated_at = mtime_of(folder.tool.manifest)
        self.by_name = {
            folder.tool.step_name(edge): edge
            for edge in self.graph.edges
            if edge.kind != StepKind.GROUP
        }
        self._use = ProgramUse(self.graph, private_folders)

    @cached_property
    def exact(self) -> set[Edge]:
        """The build runs or reads what these make, so they follow every real change."""
        if self.is_external:  # no graph shows what becomes of its products
            return set(self.graph.edges)
        use = self._use
        used = [*use.by_custom_commands(), *use.by_scripts(), *use.by_link_commands()]
        return with_ingredients(self.graph, [*used, *read_by_compilers(self.graph)])

    @cached_property
    def handed_on(self) -> set[Edge]:
        """What these make may leave the overlay, so it must be what the user's build would make."""
        return self._use.handed_on()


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
        self.old_graph = old_graph
        self.configured = configured
        self.policy = policy
        self.outputs = outputs
        self.monitor: InputMonitor = outputs.monitor
        self.treatments: dict[str, Treatment] = {}  # by output
        self.compared_stale_objects = False
        self._outer = folders[0]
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
        return _header_listing(question.command) if treatment is Treatment.LIST_HEADERS else ""

    def _steps_in(self, path: str) -> _Steps | None:
        """Read again if the build has run CMake."""
        steps = self._steps.get(path)
        if steps and steps.generated_at == mtime_of(steps.folder.tool.manifest):
            return steps
        folder = self._folders.get(paths.real(path))
        if not folder:
            return None
        is_external = folder is not self._outer
        self._steps[path] = _Steps(folder, self.policy.private_folders, is_external=is_external)
        return self._steps[path]

    def _begin(self, edge: Edge, steps: _Steps) -> Treatment:
        treatment = self._treatment(edge, steps) if _can_be_spared(edge) else Treatment.RUN
        if treatment is Treatment.RUN:
            if edge.kind == StepKind.COMPILE and edge.output in self.policy.stale:
                self.compared_stale_objects = True
            self.policy.stale.discard(edge.output)
            self.outputs.before_real_run(edge, steps.graph)
            self._new_contents.clear()
        else:
            self.outputs.renew(edge, whole=steps.is_external)
            steps.folder.tool.repeat_headers(edge)
        return treatment

    def _treatment(self, edge: Edge, steps: _Steps) -> Treatment:
        policy = self.policy
        if edge.output in policy.insisted:
            return Treatment.RUN
        is_outdated = edge.output in (policy.pending or ()) or not os.path.exists(edge.output)
        if not is_outdated and not self._may_differ(edge, steps.graph):
            return Treatment.KEEP
        is_users_change = is_outdated or policy.pending is not None
        if self._needs_new_output(edge, steps, is_users_change):
            return Treatment.RUN
        policy.stale.add(edge.output)
        if edge.kind == StepKind.COMPILE and is_users_change:
            return Treatment.LIST_HEADERS
        return Treatment.KEEP

    def _needs_new_output(self, edge: Edge, steps: _Steps, is_users_change: bool) -> bool:
        if self.policy.runs_every_change or edge.kind == StepKind.HELPER or edge in steps.exact:
            return True
        if edge.kind != StepKind.COMPILE:
            return edge in steps.handed_on
        return self.policy.compares_objects or (is_users_change and edge in steps.handed_on)

    def _may_differ(self, edge: Edge, graph: Graph) -> bool:
        """Whether a real run could give another output than the last did."""
        news = self._news_for(edge, graph)
        if not news:
            return False
        macros = changed_macros(news)
        shows_all_reads = (
            edge.kind == StepKind.COMPILE and edge.headers and not edge.is_precompiled_header
        )
        return macros is None or not shows_all_reads or macros.reach(edge.reads)

    def _news_for(self, edge: Edge, graph: Graph) -> list[Root]:
        """What differs in the step's files and in its command."""
        reads = [*graph.real_inputs(edge), *edge.headers]
        news = [root_of(change) for change in self._new_contents_of(reads)]
        news += [changed_recipe(change, edge) for change in self._new_contents_of(edge.recipes)]
        old = self.old_graph.producer.get(edge.output)
        if old and old.command != edge.command:
            news.append(changed_command(old.command, edge.command, edge))
        return news

    def _new_contents_of(self, files: Sequence[str]) -> Iterator[Change]:
        return filter(None, map(self._new_content, files))

    def _new_content(self, path: str) -> Change | None:
        if path not in self._new_contents:
            changes = (self.configured.get(path), self.monitor.change_of(path))
            differing = (change for change in changes if change and not change.same_bytes)
            self._new_contents[path] = None if path in self.policy.edited else next(differing, None)
        return self._new_contents[path]


def _can_be_spared(edge: Edge) -> bool:
    if edge.link_commands:
        return False
    is_module_scan = edge.kind == StepKind.HELPER and bool(edge.depfile)
    return edge.kind in (StepKind.COMPILE, StepKind.LINK) or is_module_scan


def _header_listing(command: str) -> str:
    """A compile's command, turned into one that writes only its depfile. Empty if it has none."""
    words = _SHELL_WORD.findall(command)
    if not {"-MD", "-c", "-o"} <= set(words):
        return ""
    last_output_option = len(words) - 1 - words[::-1].index("-o")
    del words[last_output_option : last_output_option + 2]
    return " ".join("-M" if word == "-MD" else word for word in words if word != "-c")
