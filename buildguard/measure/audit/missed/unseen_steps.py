"""Runs the steps that no scenario ran, as in a finished build, so that a trace can see them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.common.phrases import counted, listed
from buildguard.measure.audit.missed.careful_writers import CarefulWriters
from buildguard.measure.audit.missed.forced_runs import ForcedRuns, failure_of
from buildguard.measure.audit.missed.project_files import ProjectFiles
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.accesses import response_files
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
        self._files = ProjectFiles(lab.layout, lab.observed)
        self._forced = ForcedRuns(lab)

    def run(self) -> list[str]:
        """Returns what it could not check."""
        lab = self._lab
        if lab.tracer.problem:
            return []
        unseen = self._worth_seeing([edge for edge in lab.graph.needed if not self._was_seen(edge)])
        try:
            self._run_again(list(filter(self._forced.may_run, unseen)))
        except BuildFailed as failure:
            return [f"missed rebuilds of the steps that no scenario ran, {failure_of(failure)}"]
        skipped = CarefulWriters(lab).expose()
        if left := [edge for edge in unseen if not lab.observed.of(edge)]:
            targets = listed(list(dict.fromkeys(edge.target for edge in left)))
            skipped.append(
                f"what {counted(len(left), 'step')} of {targets} read; external projects, and "
                "steps that write outside the build, are not run again for that"
            )
        return skipped

    def _run_again(self, steps: Collection[Edge]) -> None:
        if steps:
            count = counted(len(steps), "step")
            self._lab.progress.say(f"Running {count} again, to see what they read")
            self._forced.run(steps)

    def _was_seen(self, step: Edge) -> bool:
        """Of a compile or link that was spared, the trace shows only the shell."""
        seen = self._lab.observed.of(step)
        if not seen:
            return False
        outputs = map(self._files.traced_name, step.outputs)
        return step.kind == StepKind.CUSTOM or not seen.writes.keys().isdisjoint(outputs)

    # Compiles and links are many and dear, and few read more than the graph says.

    def _worth_seeing(self, steps: list[Edge]) -> list[Edge]:
        one_compile_each = {edge.target: edge for edge in steps if edge.kind == StepKind.COMPILE}
        samples = set(filter(self._has_response_file, one_compile_each.values()))
        return [edge for edge in steps if edge in samples or self._may_read_more(edge)]

    def _has_response_file(self, step: Edge) -> bool:
        """Of the project's, and none of CMake's."""
        text = " ".join([step.command, *map(read_text, step.recipes)])
        words = response_files(_BETWEEN_WORDS.split(text))
        files = (paths.join(self._layout.binary, word[1:]) for word in words)
        return any(map(self._files.is_source, files))

    def _may_read_more(self, edge: Edge) -> bool:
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


def _may_embed_files(source: str) -> bool:
    return paths.suffix(source) in _ASSEMBLY or bool(_EMBEDS.search(read_text(source)))
