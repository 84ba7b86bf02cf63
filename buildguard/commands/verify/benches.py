"""The places where the versions of a project are built."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from buildguard.commands.audit.existing_build import opened
from buildguard.commands.audit.result import Audit
from buildguard.commands.verify.examination import Examination
from buildguard.commands.verify.trial import Trial, Version
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.progress import Progress
from buildguard.linter.discovery import survey
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.labs.options import BuildOptions
from buildguard.measure.labs.overlay_lab import OverlayLab
from buildguard.measure.labs.scratch_lab import ScratchLab
from buildguard.measure.sandbox.namespace import Namespace, NoOverlay, run_privately
from buildguard.measure.sandbox.scratch import Scratch, remove


class Bench(Protocol):
    def trial(self, version: Version, progress: Progress) -> Trial:
        """Raises BuildFailed."""


@dataclass(frozen=True)
class ScratchBench:
    """Builds each version from nothing. All are at one path, since generated files may hold it."""

    folder: str
    root: str
    scripts: Sequence[str]
    options: BuildOptions

    def trial(self, version: Version, progress: Progress) -> Trial:
        for name in os.listdir(self.folder):
            remove(f"{self.folder}/{name}")
        scratch = Scratch(self.folder)
        scratch.fill(self.root, self.scripts)
        scratch.write(version.texts)
        lab = ScratchLab(scratch, self.root, self.options, progress)
        audit = Audit(survey(self.root, version.texts), lab.layout, self.options.wrapper)
        lab.start()
        return Examination(lab, audit, version, cold=True).trial(list(lab.monitor.states))


@dataclass(frozen=True)
class OverlayBench:
    """Builds each version on a new overlay of the user's own build."""

    layout: Layout
    options: BuildOptions

    def trial(self, version: Version, progress: Progress) -> Trial:
        layout = self.layout
        trees = [git.top_of(layout.root) or layout.root, paths.real(layout.binary)]
        try:
            return run_privately(partial(self._on_overlay, version), trees, progress)
        except NoOverlay as reason:
            problem = f"there can be no overlay of {layout.binary}: {reason}"
            raise BuildguardError(f"{problem}; leave out --build-dir") from None

    def _on_overlay(self, version: Version, namespace: Namespace, progress: Progress) -> Trial:
        found = survey(self.layout.root, version.texts)
        folder, audit = opened(found, self.layout, self.options.targets)
        lab = OverlayLab(folder, audit.blame, self.options, namespace, progress)
        try:
            lab.change(version.texts)
            # The original too, so that a difference from the user's last run counts for neither.
            lab.catch_up(configure=True)
            return Examination(lab, audit, version, cold=False).trial(lab.graph.named_files)
        finally:
            lab.finish()
