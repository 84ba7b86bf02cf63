"""Results of earlier runs, each used for as long as nothing that it looked at has changed."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from buildguard.common import git, paths
from buildguard.common.lookups import Log

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Cache:
    folder: str | None  # None if nothing is to be kept

    @classmethod
    def for_projects(cls, given: Sequence[str]) -> Cache:
        """Never inside a project or its repository, where a pull request could plant an entry."""
        home = os.environ.get("XDG_CACHE_HOME", "")
        if not os.path.isabs(home):
            home = os.path.expanduser("~/.cache")
        folder = paths.real(f"{home}/buildguard")
        projects = (top for path in given or ["."] for top in _tops_around(paths.real(path)))
        return NO_CACHE if any(paths.is_within(folder, top) for top in projects) else cls(folder)

    def result_of(
        self, work: Callable[[Log], _Result], kind: type[_Result], request: object
    ) -> _Result:
        """The request must hold whatever the work depends on, apart from what it looks up."""
        if self.folder is None:
            return work(Log())
        from buildguard.commands.cache_entries import load_or_make  # slow to import

        return load_or_make(self.folder, work, kind, request)


NO_CACHE = Cache(None)


def _tops_around(path: str) -> list[str]:
    folders = (path, *paths.parents(path))
    projects = [folder for folder in folders if os.path.isfile(f"{folder}/CMakeLists.txt")]
    return [git.top_of(path) or path, *projects]
