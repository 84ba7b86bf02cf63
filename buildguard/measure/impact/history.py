"""How often files change."""

from __future__ import annotations

from collections import Counter
from functools import cache

from buildguard.common import git, paths
from buildguard.measure.impact import offline_git

# A rename with changes would need the files' contents, which a partial clone would download.
_LOG = "log --since=1.year -z --format= --name-status -M100% --root --no-show-signature HEAD --"
_DOWNLOAD = "git fetch --refetch --filter=blob:none"


class History:
    """A submodule's files have their commits in the submodule."""

    def __init__(self) -> None:
        self._top_of = cache(git.top_of)
        self._by_repository: dict[str, Counter[str] | None] = {}
        self.skipped: list[str] = []

    def commits(self, file: str) -> int | None:
        """In the last year. None outside git."""
        top = self._top_of(paths.parent(file))
        if top is None:
            return None
        if top not in self._by_repository:
            self._by_repository[top] = self._read(top)
        counts = self._by_repository[top]
        return None if counts is None else counts[file.removeprefix(f"{top}/")]

    def _read(self, top: str) -> Counter[str] | None:
        try:
            log = offline_git.run(top, *_LOG.split(), download=_DOWNLOAD)
            is_shallow = git.run(top, "rev-parse", "--is-shallow-repository").strip() == "true"
        except git.GitError as error:
            self.skipped.append(f"how often files change: {error}")
            return None
        if is_shallow:
            self.skipped.append(
                f"the commits that the shallow clone {paths.name(top)} lacks;"
                " `git fetch --unshallow` gets them"
            )
        return _commits_by_name(log)


def _commits_by_name(log: str) -> Counter[str]:
    """The log has the newest commit first, so a file's move comes before its earlier changes."""
    counts: Counter[str] = Counter()
    later_name: dict[str, str] = {}
    words = iter(log.split("\0")[:-1])
    for status in words:
        name_before = next(words)
        name = next(words) if status.startswith("R") else name_before
        name_today = later_name.get(name, name)
        later_name[name_before] = name_today
        counts[name_today] += 1
    return counts
