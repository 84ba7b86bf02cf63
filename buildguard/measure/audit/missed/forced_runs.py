"""Makes chosen steps run once more, under the trace."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection

from buildguard.measure.audit.missed.external_steps import ExternalSteps
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.build_round import Round
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.runner import BuildFailed


class ForcedRuns:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._external = ExternalSteps(lab.graph)

    def may_run(self, step: Edge) -> bool:
        """Those of an external project may download and install."""
        is_private = all(map(self._lab.is_private, step.outputs))
        return is_private and step not in self._external and not os.path.isdir(step.output)

    def run(self, steps: Collection[Edge]) -> Round:
        self._lab.insist_on(steps)
        for step in steps:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(step.output)
        return self._lab.round(trace_all=True)


def failure_of(failure: BuildFailed) -> str:
    """The end of a line that says what was not checked."""
    log = f"; the log is in {failure.log}" if failure.log else ""
    return f"since running them failed{log}"
