"""Steps that an edit does lead to, but only by way of a generator that had nothing new to say."""

from __future__ import annotations

from collections.abc import Collection

from buildguard.analysis.model.source_tree import is_cmake_file
from buildguard.common import paths
from buildguard.measure.audit.waste import JudgedRound, Roots
from buildguard.measure.blame.roots import Root, root_of
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.evidence.step_files import is_stamp
from buildguard.results.causes import CauseKind, StepKind
from buildguard.results.findings import Check

_NO_ROOTS: Roots = frozenset()
_PROGRAM_SUFFIXES = paths.SCRIPT_SUFFIXES | {"", ".cmake"}


def regenerated(measured: Round) -> set[str]:
    """The files that a generator has given other bytes, and that the build goes on to read."""
    graph = measured.graph
    generators = [edge for edge in measured.runs if _is_generator(edge)]
    outputs = {path for edge in generators for path in (*edge.outputs, *edge.byproducts)}
    changes = (measured.built.get(path) for path in outputs & graph.read_files)
    return {change.path for change in changes if change and not change.same_bytes}


def _is_generator(edge: Edge) -> bool:
    """A step that runs on every build shows its waste without any edit."""
    return edge.kind == StepKind.CUSTOM and not edge.always


def _has_separate_parts(generator: Edge) -> bool:
    """With several data files and several outputs, an edit seldom concerns every output."""
    data = [path for path in generator.inputs if paths.suffix(path) not in _PROGRAM_SUFFIXES]
    return len(data) > 1 and len(generator.outputs) > 1


class EditWaste:
    def __init__(
        self,
        judged: JudgedRound,
        edited: str,
        useful: Collection[Edge],
        unsteady: Collection[str],
        *,
        is_bare_save: bool,
    ) -> None:
        """`unsteady` files come out differently each time, even from the same input.

        A bare save left the bytes as they were, so it cannot show that a generator ignores an edit.
        """
        self._is_bare_save = is_bare_save
        self._judged = judged
        self._explanation = judged.explanation
        self._edited = edited
        self._useful = useful
        self._unsteady = unsteady
        self._known: dict[Edge, Roots] = {}

    def steps(self) -> dict[Edge, Roots]:
        """Only what leads to a compile: any real edit changes a library that a step hands on."""
        found = {edge: self._roots_of(edge) for edge in self._judged.roots if edge in self._useful}
        compiles = (edge for edge in found if edge.kind == StepKind.COMPILE)
        costly = {root for edge in compiles for root in found[edge]}
        return {edge: roots for edge, roots in found.items() if roots and roots <= costly}

    def _roots_of(self, edge: Edge) -> Roots:
        """Empty for a step that had to run."""
        if edge not in self._known:
            self._known[edge] = _NO_ROOTS  # a step may write its own input
            self._known[edge] = self._find_roots(edge)
        return self._known[edge]

    def _find_roots(self, edge: Edge) -> Roots:
        explanation = self._explanation
        explanation.of_edge(edge)  # which finds its triggers
        if explanation.command_changed(edge):
            return _NO_ROOTS
        roots = _NO_ROOTS
        for path in explanation.triggers.get(edge, ()):
            if idle := self._why_no_news(path, edge):
                roots |= idle
            elif not self._is_renewed_anyway(path):
                return _NO_ROOTS
        return roots

    def _is_renewed_anyway(self, path: str) -> bool:
        writer = self._explanation.writer_of(path)
        return writer is not None and writer not in self._useful

    def _why_no_news(self, path: str, reader: Edge) -> Roots:
        if path == self._edited:
            return self._as_unread_input(reader)
        writer = self._explanation.writer_of(path)
        change = self._explanation.changes.get(path)
        if not writer or not change:
            return _NO_ROOTS
        if earlier := self._roots_of(writer):
            return earlier
        says_nothing = change.same_bytes or path in self._unsteady
        if not (_is_generator(writer) and says_nothing) or is_stamp(path):
            return _NO_ROOTS
        if self._is_bare_save and not _has_separate_parts(writer):
            return _NO_ROOTS
        kind = root_of(change).kind
        return frozenset({Root(kind, path, writer.output, change=change, check=Check.EDIT_WASTE)})

    def _as_unread_input(self, step: Edge) -> Roots:
        measured = self._judged.round
        files = measured.step_files.get(step)
        if not (files and files.has_product and measured.accesses and _is_generator(step)):
            return _NO_ROOTS
        is_read = measured.accesses.name_of(self._edited) in (files.reads | files.writes)
        if is_read or is_cmake_file(self._edited) or all(map(is_stamp, step.outputs)):
            return _NO_ROOTS
        root = Root(CauseKind.UNREAD_INPUT, self._edited, step.output, check=Check.EDIT_WASTE)
        return frozenset({root})
