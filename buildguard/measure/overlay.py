"""A private copy-on-write layer over folders, at their own paths. Needs a `Namespace`."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence

from buildguard import git, paths
from buildguard.measure.cache import read_text
from buildguard.measure.graph import Graph
from buildguard.measure.namespace import NoOverlay
from buildguard.measure.snapshot import RealPaths

# Any of these may lie elsewhere: in a linked worktree, a submodule, or a checkout made by `repo`.
_WRITTEN_BY_COMMIT = (".", "objects", "refs", "refs/heads", "logs", "logs/HEAD", "HEAD", "index", "packed-refs")


def mount(*words: str, descriptors: Sequence[int] = ()) -> None:
    command = ["mount", "--no-mtab", "--no-canonicalize", *words]
    done = subprocess.run(command, pass_fds=descriptors, capture_output=True, check=False)
    if done.returncode:
        raise NoOverlay(os.fsdecode(done.stderr).partition("\n")[0].rstrip("."))


def by_descriptor(descriptor: int) -> str:
    """A path that needs no quoting, and still leads to the same place after a mount has hidden it."""
    return f"/proc/self/fd/{descriptor}"


def folders_to_cover(source: str, binary: str, graph: Graph) -> list[str]:
    """All that a configure, a build and a commit are known to write to. None lies in another."""
    top = git.top_of(source)
    outputs = {paths.parent(path) for edge in graph.edges if edge.kind != "group" for path in edge.outputs}
    wanted = {source, binary, *outputs, *(_repository_parts(top) if top else ())}
    folders = {_nearest_folder(paths.real(path)) for path in wanted}
    return sorted(folder for folder in folders if folders.isdisjoint(paths.parents(folder)))


def _repository_parts(top: str) -> list[str]:
    questions = [word for name in _WRITTEN_BY_COMMIT for word in ("--git-path", name)]
    answers = git.ask(top, "rev-parse", "--git-common-dir", *questions) or ""
    return [top, *(paths.join(top, name) for name in answers.split("\n") if name)]


def _nearest_folder(path: str) -> str:
    return next((each for each in (path, *paths.parents(path)) if os.path.isdir(each)), "/")


def _mount_points() -> list[str]:
    escaped = (line.split(" ")[4] for line in read_text("/proc/self/mountinfo").split("\n") if line)
    return [re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), name) for name in escaped]


class Overlay:
    def __init__(self, folders: Sequence[str], layers: str) -> None:
        """Covers the folders. What is written to them from now on lands below `layers`."""
        self._real = RealPaths()
        self._below: dict[str, str] = {}
        for point in _mount_points():
            for folder in folders:
                if point != folder and paths.is_within(point, folder):
                    raise NoOverlay(f"{folder} holds another file system, at {point}")
        working = os.getcwd()
        for number, folder in enumerate(folders):
            self._cover(folder, f"{layers}/{number}")
        os.chdir(working)  # until now it was the folder below the overlay

    def _cover(self, folder: str, layer: str) -> None:
        os.makedirs(f"{layer}/upper")
        os.makedirs(f"{layer}/work")
        shutil.copystat(folder, f"{layer}/upper")  # the overlay's top folder shows these
        # Not a bind mount, which would put the user's files inside a folder that we delete.
        descriptors = [os.open(path, os.O_PATH) for path in (folder, f"{layer}/upper", f"{layer}/work")]
        lower, upper, work = map(by_descriptor, descriptors)
        options = f"lowerdir={lower},upperdir={upper},workdir={work},userxattr"
        mount("-t", "overlay", "-o", options, "overlay", folder, descriptors=descriptors)
        self._below[folder] = lower

    def check_writable(self, files: Iterable[str]) -> None:
        """Nothing can be written that belongs to a user or a group that the namespace lacks."""
        for path in filter(self.original_of, filter(os.path.exists, files)):
            try:
                os.chmod(path, os.stat(path).st_mode)
            except OSError as error:
                raise NoOverlay(f"{path} has another owner or group ({error.strerror})") from None

    def original_of(self, path: str) -> str | None:
        """Where the user's own file can be read. None for a file that the overlay does not cover."""
        real = self._real[path]
        for folder, below in self._below.items():
            if paths.is_within(real, folder):
                return below + real[len(folder) :]
        return None
