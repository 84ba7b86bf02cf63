"""Runs the steps that no scenario ran, as in a finished build, so that a trace can see them."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from buildguard.common import paths
from buildguard.common.files import read_text, stamp_of
from buildguard.common.phrases import counted, listed
from buildguard.measure.audit.missed.external_steps import ExternalSteps
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.runner import BuildFailed
from buildguard.results.causes import StepKind

_BETWEEN_WORDS = re.compile(r"""[\s"'=,]+""")
_JOINED_OPTION = re.compile(r"^(?:-[TL]|@)")
_ASSEMBLY = (".s", ".asm", ".sx")
_EMBEDS = re.compile("incbin", re.I)


class UnseenSteps:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._layout = lab.layout

    def run(self) -> list[str]:
        """Returns what it could not check."""
        lab = self._lab
        if lab.tracer.problem:
            return []
        unseen = [edge for edge in lab.graph.needed if self._is_worth_seeing(edge)]
        try:
            self._run_again([edge for edge in unseen if self._may_run(edge)])
            self._find_careful_writers()
        except BuildFailed as failure:
            return [
                "missed rebuilds of the steps that no scenario ran, since running them failed"
                + (f"; the log is in {failure.log}" if failure.log else "")
            ]
        left = [edge for edge in unseen if not lab.observed.of(edge)]
        if not left:
            return []
        targets = listed(list(dict.fromkeys(edge.target for edge in left)))
        return [
            f"what {counted(len(left), 'step')} of {targets} read; external projects, and steps "
            "that write outside the build, are not run again for that"
        ]

    def _run_again(self, steps: Collection[Edge]) -> None:
        if not steps:
            return
        lab = self._lab
        lab.progress.say(f"Running {counted(len(steps), 'step')} again, to see what they read")
        lab.insist_on(steps)
        for step in steps:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(step.output)
        lab.round(trace_all=True)

    def _may_run(self, step: Edge) -> bool:
        """Those of an external project may download and install."""
        is_private = all(map(self._lab.is_private, step.outputs))
        return is_private and step not in self._external and not os.path.isdir(step.output)

    @cached_property
    def _external(self) -> ExternalSteps:
        return ExternalSteps(self._lab.graph)

    # Compiles and links are many and dear, and few read more than the graph says.

    def _is_worth_seeing(self, edge: Edge) -> bool:
        if self._lab.observed.of(edge):
            return False
        if edge.kind == StepKind.COMPILE:
            return any(map(_may_embed_files, edge.inputs[:1]))
        if edge.kind == StepKind.LINK:
            return bool(edge.link_commands) or self._names_further_file(edge)
        return edge.kind == StepKind.CUSTOM

    def _names_further_file(self, link: Edge) -> bool:
        """Such as a linker script, or a folder of the project in which to find libraries."""
        scripts = (read_text(path) for path in link.recipes if path.endswith("/link.txt"))
        known = set(map(paths.name, (*link.reads, *link.outputs)))
        for word in _BETWEEN_WORDS.split(" ".join([*scripts] or [link.command])):
            name = _JOINED_OPTION.sub("", word)
            if paths.name(name) in known:
                continue
            path = paths.join(self._layout.binary, name)
            exists = os.path.isdir(path) if word.startswith("-L") else os.path.isfile(path)
            if exists and (self._layout.original(path) or self._layout.is_in_build(path)):
                return True
        return False

    # A careful generator only reads an output that is already right.

    def _find_careful_writers(self) -> None:
        suspects = dict(self._headers_read_by_commands())
        stamps = {path: os.stat(path) for path in suspects}
        for path, stamp in stamps.items():
            with open(path, "ab") as file:
                file.write(b"\n")
            os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        try:
            self._run_again(set(suspects.values()))
        finally:
            for path, stamp in stamps.items():
                _take_back_newline(path, stamp)

    def _headers_read_by_commands(self) -> Iterator[tuple[str, Edge]]:
        """Those in the build folder that nothing is known to write."""
        lab = self._lab
        graph = lab.graph
        written = {path for seen in lab.observed.steps.values() for path in seen.writes}
        for edge in graph.needed:
            seen = lab.observed.of(edge)
            if not seen or edge.kind != StepKind.CUSTOM:
                continue
            if not (edge.always or self._may_run(edge)):
                continue
            for path in seen.reads.keys() - written - set(edge.reads):
                if self._is_orphan_header(path):
                    yield path, edge

    def _is_orphan_header(self, path: str) -> bool:
        lab = self._lab
        stamp = stamp_of(path)
        if not stamp or stamp.mtime >= lab.observed.started or not os.access(path, os.W_OK):
            return False
        is_generated = self._layout.is_in_build(path) and lab.is_private(path)
        is_header = paths.suffix(path) in paths.HEADER_SUFFIXES and path in lab.graph.read_files
        return is_generated and is_header and not lab.graph.is_built(path)


def _may_embed_files(source: str) -> bool:
    return paths.suffix(source) in _ASSEMBLY or bool(_EMBEDS.search(read_text(source)))


def _take_back_newline(path: str, before: os.stat_result) -> None:
    stamp = stamp_of(path)
    if stamp and stamp.mtime == before.st_mtime_ns:
        os.truncate(path, before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
