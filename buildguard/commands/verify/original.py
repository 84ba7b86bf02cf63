"""What the builds of the original project say about each rewrite."""

from __future__ import annotations

from dataclasses import dataclass

from buildguard.analysis.model.source_tree import Tree
from buildguard.commands.verify.trial import Trial
from buildguard.common.phrases import listed
from buildguard.fixes.planner import Applied
from buildguard.syntax.reader import Command


@dataclass(frozen=True)
class Original:
    trial: Trial
    tree: Tree  # without any rewrite
    # The outputs that stayed spoiled when CMake ran again. A file that is edited in place, or only
    # touched, does not come back in the original either.
    never_restored: set[str]

    def show(self, files: set[str]) -> str:
        return listed(sorted(map(self.trial.lab.layout.show, files)))

    def outputs_of(self, applied: Applied) -> set[str]:
        return self.trial.files_for(applied.rewrite.outputs)

    def restorable_outputs_of(self, applied: Applied) -> set[str]:
        """Those that have to come back after they are spoiled."""
        return {
            path
            for path in self.outputs_of(applied)
            if path not in self.never_restored or self.trial.graph.is_built(path)
        }

    def has_run(self, applied: Applied) -> bool:
        """Whether this configuration runs the code that was rewritten."""
        if self._is_missing_from_trace(applied):
            return False
        return not applied.rewrite.outputs or bool(self.outputs_of(applied))

    def _is_missing_from_trace(self, applied: Applied) -> bool:
        assert applied.item.fault
        command = applied.item.fault.site.traced_command
        line = self._original_line(command, applied)
        if line is None or not self.trial.traced_lines:
            return False
        file = self.trial.lab.layout.measured(command.source.path)
        return (file, line) not in self.trial.traced_lines

    def _original_line(self, command: Command, applied: Applied) -> int | None:
        """An earlier rewrite of its file may have moved the command."""
        source = command.source
        if self.tree.text(source.path) == source.text:
            return command.line
        place = applied.finding.place
        return place.line if place.path == source.path else None
