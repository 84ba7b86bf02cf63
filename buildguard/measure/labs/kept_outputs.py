"""The outputs of spared steps on an overlay: a new timestamp, for the bytes of the user's build."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.input_monitor import InputMonitor
from buildguard.measure.sandbox.overlay import Overlay
from buildguard.results.causes import StepKind

# To touch a file, an overlay copies it whole. Objects are many and large, and only a step that the
# graph shows reads them, so they are left empty until one does.
_LEFT_EMPTY = (".o", ".obj")
# A Fortran compiler leaves a module's file alone unless its interface has changed.
_LEFT_ALONE = (".mod", ".smod", ".stamp")


class KeptOutputs:
    def __init__(self, overlay: Overlay, monitor: InputMonitor) -> None:
        self.overlay = overlay
        self.monitor = monitor
        self._empty: set[str] = set()
        self._whole: set[str] = set()  # already copied to the overlay, or made there
        self._provided: set[Edge] = set()

    def renew(self, edge: Edge, *, whole: bool) -> None:
        """`whole` says that steps which the graph does not show may read the outputs."""
        if whole:
            self._whole.update(edge.outputs)
        for path in edge.outputs:
            if not self.overlay.original_of(path):
                raise BuildguardError(
                    f"the build now makes {path}, which no overlay covers; run CMake and try again"
                )
            exists = os.path.exists(path)
            if exists and path.endswith(_LEFT_ALONE):
                continue
            self.monitor.unread.add(path)
            if not exists or (path.endswith(_LEFT_EMPTY) and path not in self._whole):
                os.makedirs(paths.parent(path), exist_ok=True)
                open(path, "wb").close()
                self._empty.add(path)
                self._provided.discard(edge)
            os.utime(path)

    def before_real_run(self, edge: Edge, graph: Graph) -> None:
        """Gives the step the bytes of all that it may read, and watches what it makes."""
        self.monitor.unread.difference_update(edge.outputs)
        self._empty.difference_update(edge.outputs)
        self._whole.update(edge.outputs)
        if not self._empty:
            return
        earlier = graph.upstream(edge.prerequisites, self._may_be_read_with)
        self._provided |= earlier
        self.fill(path for step in earlier for path in step.outputs)

    def _may_be_read_with(self, edge: Edge) -> Iterable[str]:
        """A program holds its objects, but a thin archive only names them."""
        is_complete = edge.kind == StepKind.LINK and not edge.output.endswith(".a")
        return () if is_complete or edge in self._provided else edge.prerequisites

    def start_build(self) -> None:
        self._provided.clear()

    def fill(self, files: Iterable[str]) -> None:
        for path in self._empty.intersection(files):
            self._empty.remove(path)
            self._whole.add(path)
            original = self.overlay.original_of(path)
            if original and os.path.isfile(original) and os.path.isfile(path):
                renewed = os.stat(path)
                shutil.copy(original, path)
                os.utime(path, ns=(renewed.st_atime_ns, renewed.st_mtime_ns))

    def never_leave_empty(self, files: Iterable[str]) -> None:
        self.fill(self._empty)
        self._whole.update(files)
