"""Why each step of a round ran, followed back to the files and flags that started it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from buildguard.analysis.effects.tools import Tools
from buildguard.measure.blame.roots import (
    Root,
    changed_command,
    changed_recipe,
    custom_step,
    root_of,
)
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.step_files import StepFiles
from buildguard.measure.evidence.suspects import Suspect, likeliest, may_write
from buildguard.results.causes import CauseKind, StepKind

_TOOLS = Tools()
_MAKES_SILENCER = re.compile(r"(^|&& )@")


class Explanation:
    def __init__(self, measured: Round, symbolic: set[str]) -> None:
        self.round = measured
        self.graph = measured.graph
        self.changes = measured.net_changes()
        self.triggers: dict[Edge, list[str]] = {}  # the files that made a step run
        self._symbolic = symbolic
        self._edge_roots: dict[Edge, frozenset[Root]] = {}
        self._file_roots: dict[str, frozenset[Root]] = {}

    def of_edge(self, edge: Edge) -> frozenset[Root]:
        if edge not in self._edge_roots:
            self._edge_roots[edge] = frozenset()  # a step may be a suspect for its own input
            self._edge_roots[edge] = frozenset(self._explain_edge(edge))
        return self._edge_roots[edge]

    def of_file(self, path: str) -> frozenset[Root]:
        if path not in self._file_roots:
            self._file_roots[path] = frozenset(self._explain_file(path))
        return self._file_roots[path]

    def command_changed(self, edge: Edge) -> Root | None:
        old = self._old_edge(edge)
        if old and old.command != edge.command:
            return changed_command(old.command, edge.command, edge)
        for path in edge.recipes:
            change = self.changes.get(path)
            if change and change.before:
                return changed_recipe(change, edge)
        return None

    def _old_edge(self, edge: Edge) -> Edge | None:
        old_graph = self.round.old_graph
        old = old_graph.producer.get(edge.output)
        if old or edge.kind != StepKind.LINK:
            return old
        # A version in the file's name has changed.
        for link in old_graph.needed:
            if link.kind == StepKind.LINK and link.target == edge.target:
                return link
        return None

    def _always_runs(self, edge: Edge) -> bool:
        if edge.always:
            return True
        return edge.kind == StepKind.CUSTOM and not self._symbolic.isdisjoint(edge.outputs)

    def _explain_edge(self, edge: Edge) -> set[Root]:
        if self._always_runs(edge):
            return {Root(CauseKind.ALWAYS_RUNS, edge.output, step=edge.output, deliberate=True)}
        if edge.kind == StepKind.CONFIGURE:
            return self._explain_configure(edge)
        if self._was_wiped:
            cache = f"{self.round.binary}/CMakeCache.txt"
            return {Root(CauseKind.MISSING_OUTPUT, cache, by_build=True)}

        self.triggers[edge] = self._triggers_of(edge)
        roots: set[Root] = set()
        for path in self.triggers[edge]:
            roots |= self.of_file(path)
        command = self.command_changed(edge)
        # A link whose objects have new names has a new command too, for the same reason.
        if command and not (roots and self._links_other_files(edge)):
            roots.add(command)
        # If an output was gone, nothing else needs to have happened.
        if lost := self._lost_output(edge, has_new_command=command is not None):
            return {lost}
        return roots or self._older_roots(edge)

    def _explain_configure(self, edge: Edge) -> set[Root]:
        self.triggers[edge] = edge.inputs
        roots = set[Root]().union(*map(self._roots_of_watched_file, edge.inputs))
        return roots or {Root(CauseKind.ALWAYS_RUNS, edge.output)}

    def _roots_of_watched_file(self, path: str) -> frozenset[Root]:
        """A build runs CMake first, so what a step renews acts in the next build."""
        previous = self._previous
        is_older = path not in self.round.configured and not self.graph.is_built(path)
        if previous and is_older and path in previous.changes:
            return previous.of_file(path)
        if path in self.changes:
            return self.of_file(path)
        if path not in self.graph.configure_inputs:  # but the pattern of a glob
            return frozenset({Root(CauseKind.CHANGED_BYTES, path)})
        kind = CauseKind.ALWAYS_RUNS if os.path.exists(path) else CauseKind.MISSING_OUTPUT
        return frozenset({Root(kind, path)})

    @cached_property
    def _was_wiped(self) -> bool:
        """CMake writes this file only when it starts from scratch."""
        own = re.compile(re.escape(self.round.binary) + r"/CMakeFiles/[^/]+/CMakeSystem\.cmake")
        return bool(self.round.previous) and any(map(own.fullmatch, self.round.built))

    @cached_property
    def _forced(self) -> set[str]:
        return {output for edge in self.round.runs if edge.forces for output in edge.outputs}

    def _last_made(self, edge: Edge) -> int:
        return self.round.old_times.get(edge.output, 0)

    def _triggers_of(self, edge: Edge) -> list[str]:
        made = self._last_made(edge)
        inputs = list(self.graph.real_inputs(edge))
        reads = [*inputs, *edge.headers]
        changed = self.changes.keys() & reads
        renewed = [path for path in changed if _is_gone_or_newer(self.changes[path], made)]
        absent = [path for path in inputs if not os.path.exists(path) and path not in changed]
        forced = self._forced.intersection(reads) - changed
        return [*renewed, *absent, *forced]

    def _links_other_files(self, edge: Edge) -> bool:
        old = self.round.old_graph.producer.get(edge.output)
        return edge.kind == StepKind.LINK and old is not None and old.inputs != edge.inputs

    def _lost_output(self, edge: Edge, has_new_command: bool) -> Root | None:
        is_custom = edge.kind == StepKind.CUSTOM
        outputs = edge.outputs if is_custom else edge.outputs[:1]
        for output in outputs:
            if not os.path.lexists(output):
                return Root(CauseKind.MISSING_OUTPUT, output, step=edge.output)
        if is_custom and has_new_command:  # then CMake itself removes the outputs
            return None
        for output in reversed(outputs):
            change = self.round.configured.get(output)
            if change and not change.after:
                return root_of(change)
        return None

    @cached_property
    def _previous(self) -> Explanation | None:
        return Explanation(self.round.previous, self._symbolic) if self.round.previous else None

    def _older_roots(self, edge: Edge) -> set[Root]:
        """For a step that no change in this round explains."""
        if not self._previous:
            return set()
        is_new = edge.output not in self.round.old_graph.producer
        if edge.kind == StepKind.COMPILE and is_new:  # a glob has found more
            return {Root(CauseKind.CHANGED_COMMAND, added=tuple(edge.inputs[:1]))}
        for header in edge.headers:
            if header not in self.round.old_times and not os.path.exists(header):
                return {Root(CauseKind.MISSING_OUTPUT, header, step=custom_step(edge))}
        if self._last_made(edge):
            return self._roots_of_newer_inputs(edge, self._previous)
        self.triggers[edge] = []
        return {self._absent_before_round(edge)}

    def _roots_of_newer_inputs(self, edge: Edge, previous: Explanation) -> set[Root]:
        """The last build renewed an input too late for this step, or one is newer for good."""
        made = self._last_made(edge)
        step = custom_step(edge)
        reads = (*self.graph.real_inputs(edge), *edge.headers)
        newer = [path for path in reads if self.round.old_times.get(path, 0) > made]
        if step and newer and edge.output not in self.changes:
            return {Root(CauseKind.ALWAYS_RUNS, edge.output, step=step)}
        late = [path for path in newer if path in previous.changes]
        self.triggers[edge] = late
        roots = set[Root]().union(*map(previous.of_file, late))
        culprit = newer[0] if newer else edge.output
        return roots or {Root(CauseKind.ALWAYS_RUNS, culprit, step=step)}

    def _absent_before_round(self, edge: Edge) -> Root:
        change = self.changes.get(edge.output)
        removal = Change(edge.output, before=change.before if change else None, after=None)
        return root_of(removal, custom_step(edge))

    def _explain_file(self, path: str) -> Iterator[Root]:
        producer = self.graph.producer.get(path)
        writer = producer if producer in self.round.runs else None
        configured = self.round.configured.get(path) if self.round.previous else None
        if configured and not writer:
            yield root_of(self.changes[path])
            return
        if configured and configured.after:
            yield root_of(configured)
        if path in self.changes:
            yield from self._explain_build_change(self.changes[path])
        elif writer:
            yield from self.of_edge(writer)
        else:
            yield Root(CauseKind.MISSING_OUTPUT, path)

    def writer_of(self, path: str) -> Edge | None:
        """The step of this round that made a file, whether it declares it or not."""
        producer = self.graph.producer.get(path)
        if producer in self.round.runs:
            return producer
        change = self.round.built.get(path)
        if not change or self._is_by_cmake(change):
            return None
        accesses = self.round.accesses
        if accesses and accesses.writes_to(path):
            return self._observed_writers.get(accesses.name_of(path))
        return self._likeliest_writer(change)

    def _explain_build_change(self, change: Change) -> Iterable[Root]:
        is_by_cmake = self._is_by_cmake(change)
        writer = self.writer_of(change.path)
        if not writer:
            return [_own_root(change, step="", by_build=not is_by_cmake)]
        # A link that writes more than its output does so in a POST_BUILD command, which is then
        # the cause.
        is_post_build = writer.link_commands and writer is not self.graph.producer.get(change.path)
        roots = () if is_post_build else self.of_edge(writer)
        if not roots:
            return [_own_root(change, step=writer.output, by_build=not is_by_cmake)]
        return [self._handed_on(root, writer, change) for root in roots]

    def _handed_on(self, root: Root, writer: Edge, change: Change) -> Root:
        """Where a step is meant to run, the root is the file that it renews."""
        if not root.deliberate:
            return root
        has_new_bytes = change.before and not change.same_bytes
        return Root(
            CauseKind.CHANGED_BYTES if has_new_bytes else CauseKind.ALWAYS_RUNS,
            change.path,
            step=root.step,
            deliberate=not self._always_runs(writer),
            change=change,
        )

    def _is_by_cmake(self, change: Change) -> bool:
        """A build runs CMake when a configure input has changed; a project's script always may."""
        mark = self.round.built.get(f"{self.round.binary}/CMakeFiles/cmake.check_cache")
        if not (mark and mark.after and change.after):
            return False
        return change.after.stamp.ctime <= mark.after.stamp.mtime

    @cached_property
    def _observed_writers(self) -> dict[str, Edge]:
        """By file: the step that wrote it last, and of nested steps the innermost."""
        steps = [edge for edge in self.graph.needed if edge in self.round.runs]  # the outer first
        writes = [
            (path, program.start, edge)
            for edge in steps
            for path, program in self.round.step_files.get(edge, StepFiles()).writes.items()
        ]
        writes.sort(key=lambda write: write[1])
        return {path: edge for path, _, edge in writes}

    @cached_property
    def _suspects(self) -> list[Suspect[Edge]]:
        return [
            _suspect(edge, run)
            for edge, run in self.round.runs.items()
            if edge.kind == StepKind.CUSTOM or edge.link_commands
        ]

    def _likeliest_writer(self, change: Change) -> Edge | None:
        """Where no trace shows it."""
        found = likeliest(change, self._suspects)
        # Make does not say when a step ends, so of several the last to start is the likeliest.
        return max(found, key=lambda suspect: suspect.start).subject if found else None


def _is_gone_or_newer(change: Change, made: int) -> bool:
    return not change.after or change.after.stamp.mtime > made


def _own_root(change: Change, step: str, by_build: bool) -> Root:
    """For a change that leads no further back."""
    # Of a file from the first build no earlier content is known.
    known = change if change.before else replace(change, before=change.after)
    return replace(root_of(known, step), by_build=by_build)


def _suspect(edge: Edge, run: Run) -> Suspect[Edge]:
    command = edge.link_commands or edge.command
    shell_line = _MAKES_SILENCER.sub(r"\1", command).replace("$(CMAKE_COMMAND)", "cmake")
    effects = _TOOLS.effects(["sh", "-c", shell_line], "/")
    words = [*command.split(), *edge.byproducts]
    return Suspect(edge, run.start, run.end, words, may_write(effects))
