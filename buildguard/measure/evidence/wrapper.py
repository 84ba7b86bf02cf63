"""The commands with which a project configures and builds itself."""

from __future__ import annotations

from dataclasses import dataclass

from buildguard.common import paths


@dataclass(frozen=True)
class Wrapper:
    """The project's own commands, for a shell."""

    folder: str
    build_folder: str
    configure: str | None
    build: str | None

    @property
    def named_files(self) -> list[str]:
        """Each word of the commands as a path; those that exist are their scripts."""
        words = f"{self.configure or ''} {self.build or ''}".split()
        return [paths.join(self.folder, word.strip("\"';")) for word in words]
