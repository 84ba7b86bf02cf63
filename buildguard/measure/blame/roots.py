"""Why each step of a round ran, followed back to the files and flags that started it."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from buildguard.analysis.effects.tools import Tools
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.snapshot import Change
from buildguard.measure.evidence.suspects import Suspect, likeliest, may_write
from buildguard.results.causes import CauseKind, StepKind

_TOOLS = Tools()


@dataclass(frozen=True)
class Root:
    kind: CauseKind
    path: str = ""
    step: str = ""  # the output of the build step that is at fault; without one, the configure is
    removed: tuple[str, ...] = ()  # words of a command
    added: tuple[str, ...] = ()
    deliberate: bool = False  # by way of an output that is not meant to exist
    change: Change | None = field(default=None, compare=False)
    by_build: bool = False  # while the build ran, and not by CMake


def root_of(change: Change, step: str = "") -> Root:
    kind: CauseKind = (
        CauseKind.SAME_BYTES
        if change.same_bytes
        else CauseKind.CHANGED_BYTES
        if change.after
        else CauseKind.MISSING_OUTPUT
    )
    return Root(kind, change.path, step, change=change)


def changed_command(old: str, new: str, edge: Edge) -> Root:
    before, after = Counter(old.split()), Counter(new.split())
    step = edge.output if edge.kind == StepKind.CUSTOM else ""
    return Root(CauseKind.CHANGED_COMMAND, "", step, tuple(before - after), tuple(after - before))


def changed_recipe(change: Change, edge: Edge) -> Root:
    if change.same_bytes:
        return root_of(change)
    old, new = (
        os.fsdecode((state and state.text) or b"") for state in (change.before, change.after)
    )
    # flags.make lists the flags of single sources in comments, with semicolons between them.
    return changed_command(old.replace(";", " "), new.replace(";", " "), edge)


def _may_write(edge: Edge) -> bool:
    line = re.sub(r"(^|&& )@", r"\1", edge.extra or edge.command).replace(
        "$(CMAKE_COMMAND)", "cmake"
    )
    return may_write(_TOOLS.effects(["sh", "-c", line], "/"))


class Explanation:
    def __init__(self, measured: Round, symbolic: set[str]) -> None:
        self.round, self.graph, self.symbolic = measured, measured.graph, symbolic
        self.changes = dict(measured.configured)
        for path, change in measured.built.items():
            self.changes[path] = Change(path, self.changes.get(path, change).before, change.after)
        self.triggers: dict[Edge, list[str]] = {}
        self._edges: dict[Edge, frozenset[Root]] = {}
        self._files: dict[str, frozenset[Root]] = {}

    @cached_property
    def _previous(self) -> Explanation | None:
        return Explanation(self.round.previous, self.symbolic) if self.round.previous else None

    @cached_property
    def _was_wiped(self) -> bool:
        """CMake writes this file only when it starts from scratch."""
        own = re.compile(re.escape(self.round.binary) + r"/CMakeFiles/[^/]+/CMakeSystem\.cmake")
        return bool(self.round.previous) and any(map(own.fullmatch, self.round.built))

    @cached_property
    def _forced(self) -> set[str]:
        return {output for edge in self.round.runs if edge.forces for output in edge.outputs}

    def is_always(self, edge: Edge) -> bool:
        return edge.always or (
            edge.kind == StepKind.CUSTOM and not self.symbolic.isdisjoint(edge.outputs)
        )

    def command_changed(self, edge: Edge) -> Root | None:
        old = self.round.old_graph.producer.get(edge.output)
        if not old and edge.kind == StepKind.LINK:  # a version in the file's name has changed
            links = (each for each in self.round.old_graph.needed if each.kind == StepKind.LINK)
            old = next((each for each in links if each.target == edge.target), None)
        if old and old.command != edge.command:
            return changed_command(old.command, edge.command, edge)
        changes = (self.changes[path] for path in edge.recipes if path in self.changes)
        return next((changed_recipe(change, edge) for change in changes if change.before), None)

    def of_edge(self, edge: Edge) -> frozenset[Root]:
        if edge not in self._edges:
            self._edges[edge] = frozenset()  # a step may be a suspect for its own input
            self._edges[edge] = frozenset(self._reasons(edge))
        return self._edges[edge]

    def _reasons(self, edge: Edge) -> Iterator[Root]:
        if self.is_always(edge):
            yield Root(CauseKind.ALWAYS_RUNS, edge.output, edge.output, deliberate=True)
            return
        if self._was_wiped:
            yield Root(
                CauseKind.MISSING_OUTPUT, f"{self.round.binary}/CMakeCache.txt", by_build=True
            )
            return
        made = self.round.old_times.get(edge.output, 0)
        reads = [*self.graph.real_inputs(edge), *edge.headers]
        changed = self.changes.keys() & reads
        self.triggers[edge] = [
            p for p in changed if not (now := self.changes[p].after) or now.stamp.mtime > made
        ]
        self.triggers[edge] += [
            p for p in self.graph.real_inputs(edge) if not os.path.exists(p) and p not in changed
        ]
        self.triggers[edge] += self._forced.intersection(reads) - changed
        roots = {root for path in self.triggers[edge] for root in self.of_file(path)}
        command, earlier = (
            self.command_changed(edge),
            self.round.old_graph.producer.get(edge.output),
        )
        # A link whose objects have new names has a new command too, for the same reason.
        if command and not (
            roots and edge.kind == StepKind.LINK and earlier and earlier.inputs != edge.inputs
        ):
            roots.add(command)
        for output in edge.outputs if edge.kind == StepKind.CUSTOM else edge.outputs[:1]:
            if not os.path.lexists(output):
                roots = {
                    Root(CauseKind.MISSING_OUTPUT, output, edge.output)
                }  # nothing else needs to have happened
                break
            removal = self.round.configured.get(output)
            # CMake itself removes the output of a custom command that has changed.
            if removal and not removal.after and not (command and edge.kind == StepKind.CUSTOM):
                roots = {root_of(removal)}
        yield from roots or self._older_reasons(edge, reads, made)

    def _older_reasons(self, edge: Edge, reads: list[str], made: int) -> Iterator[Root]:
        """An input that the last build renewed too late for this step, or one that is newer for good."""
        times, previous = self.round.old_times, self._previous
        if not previous:
            return
        own = edge.output if edge.kind == StepKind.CUSTOM else ""
        if (
            edge.kind == StepKind.COMPILE and edge.output not in self.round.old_graph.producer
        ):  # a glob has found more
            yield Root(CauseKind.CHANGED_COMMAND, added=tuple(edge.inputs[:1]))
            return
        if absent := [
            path for path in edge.headers if path not in times and not os.path.exists(path)
        ]:
            yield Root(CauseKind.MISSING_OUTPUT, absent[0], own)
            return
        newer = [path for path in reads if made and times.get(path, 0) > made]
        if own and newer and edge.output not in self.changes:
            yield Root(CauseKind.ALWAYS_RUNS, edge.output, own)
            return
        late = [path for path in newer if path in previous.changes]
        self.triggers[edge] = late
        roots = {root for path in late for root in previous.of_file(path)}
        if roots or newer or made:
            yield from roots or [Root(CauseKind.ALWAYS_RUNS, (newer or edge.outputs)[0], own)]
        else:
            gone = self.changes.get(edge.output) or Change(edge.output, None, None)
            yield Root(CauseKind.MISSING_OUTPUT, edge.output, own, change=replace(gone, after=None))

    def of_file(self, path: str) -> frozenset[Root]:
        if path not in self._files:
            self._files[path] = frozenset(self._file_reasons(path))
        return self._files[path]

    def _file_reasons(self, path: str) -> Iterator[Root]:
        change, producer = self.changes.get(path), self.graph.producer.get(path)
        writer = producer if producer in self.round.runs else None
        if path in self.round.configured and self.round.previous:
            if not writer or self.round.configured[path].after:
                yield root_of(change if change and not writer else self.round.configured[path])
            if not writer:
                return
        if not change:
            yield from self.of_edge(writer) if writer else [Root(CauseKind.MISSING_OUTPUT, path)]
            return
        is_by_cmake = self._is_by_cmake(change)
        writer = writer or (None if is_by_cmake else self._undeclared_writer(change))
        # A link that writes more than its output does so in a POST_BUILD command, which is then the cause.
        roots = self.of_edge(writer) if writer and (writer is producer or not writer.extra) else ()
        if not roots:
            # Of a file from the first build no earlier content is known.
            known = change if change.before else replace(change, before=change.after)
            yield replace(root_of(known, writer.output if writer else ""), by_build=not is_by_cmake)
        for root in roots:
            if root.deliberate:
                kind: CauseKind = (
                    CauseKind.ALWAYS_RUNS
                    if change.same_bytes or not change.before
                    else CauseKind.CHANGED_BYTES
                )
                is_direct = writer is not None and self.is_always(writer)
                yield Root(kind, path, root.step, deliberate=not is_direct, change=change)
            else:
                yield root

    @cached_property
    def _suspects(self) -> list[Suspect[Edge]]:
        steps = (
            (edge, run)
            for edge, run in self.round.runs.items()
            if edge.kind == StepKind.CUSTOM or edge.extra
        )
        return [
            Suspect(
                edge,
                run.start,
                run.end,
                [*(edge.extra or edge.command).split(), *edge.byproducts],
                _may_write(edge),
            )
            for edge, run in steps
        ]

    def _is_by_cmake(self, change: Change) -> bool:
        """A build runs CMake when a configure input has changed, and a project's own script may always do so."""
        mark = self.round.built.get(f"{self.round.binary}/CMakeFiles/cmake.check_cache")
        return bool(
            mark
            and mark.after
            and change.after
            and change.after.stamp.ctime <= mark.after.stamp.mtime
        )

    def _undeclared_writer(self, change: Change) -> Edge | None:
        found = likeliest(change, self._suspects)
        # Make does not say when a step ends, so of several the last to start is the likeliest.
        return max(found, key=lambda suspect: suspect.start).subject if found else None
