"""A private copy-on-write layer over folders, at their own paths. Needs a `Namespace`."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence

from buildguard import git, paths
from buildguard.measure.build_folder import BuildFolder, absolute_paths_in
from buildguard.measure.cache import read_text
from buildguard.measure.graph import Graph
from buildguard.measure.namespace import NoOverlay
from buildguard.measure.snapshot import RealPaths

# Any of these may lie elsewhere: in a linked worktree, a submodule, or a checkout made by `repo`.
_WRITTEN_BY_COMMIT = (".", "objects", "refs", "refs/heads", "logs", "logs/HEAD", "HEAD", "index", "packed-refs")
_SYSTEM = ("/usr", "/lib", "/lib64", "/bin", "/sbin", "/etc", "/dev", "/proc", "/sys", "/run", "/nix")
_MOST_AT_RISK = 64


def mount(*words: str, descriptors: Sequence[int] = ()) -> None:
    command = ["mount", "--no-mtab", "--no-canonicalize", *words]
    done = subprocess.run(command, pass_fds=descriptors, capture_output=True, check=False)
    if done.returncode:
        raise NoOverlay(os.fsdecode(done.stderr).partition("\n")[0].rstrip("."))


def by_descriptor(descriptor: int) -> str:
    """A path that needs no quoting, and still leads to the same place after a mount has hidden it."""
    return f"/proc/self/fd/{descriptor}"


def folders_to_cover(source: str, binary: str, graph: Graph) -> list[str]:
    """All that a configure, a build and a commit are known to write to."""
    top = git.top_of(source)
    outputs = {paths.parent(path) for edge in graph.edges if edge.kind != "group" for path in edge.outputs}
    wanted = {source, binary, *outputs, *(_repository_parts(top) if top else ())}
    return _outermost({_nearest_folder(paths.real(path)) for path in wanted})


def folders_at_risk(folders: Sequence[BuildFolder], covered: Sequence[str]) -> list[str]:
    """Further ones that the project may write to: where it installs, deploys or keeps headers."""
    edges = [edge for folder in folders for edge in folder.graph.needed]
    commands = [edge.command if edge.kind == "custom" else edge.extra for edge in edges]
    named = {path for command in commands for path in absolute_paths_in(command)}
    may_install = any("install" in command for command in commands)
    installs = [folder.setting("CMAKE_INSTALL_PREFIX") for folder in folders if may_install]
    read = {paths.parent(path) for folder in folders for path in folder.graph.read_files}

    def is_at_risk(folder: str) -> bool:
        overlaps = any(paths.is_within(folder, other) or paths.is_within(other, folder) for other in covered)
        is_system = any(paths.is_within(folder, each) for each in _SYSTEM)
        is_local = paths.is_within(folder, "/usr/local")
        return not overlaps and (is_local or not is_system) and os.access(folder, os.W_OK)

    found: list[str] = []
    for group in (filter(None, installs), named, read):  # the likeliest first
        candidates = {_nearest_folder(paths.real(path)) for path in group}
        found += sorted(filter(is_at_risk, candidates))
    outermost = set(_outermost(set(found)))
    return [folder for folder in dict.fromkeys(found) if folder in outermost][:_MOST_AT_RISK]


def _outermost(folders: set[str]) -> list[str]:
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
    def __init__(self, needed: Sequence[str], at_risk: Sequence[str], layers: str) -> None:
        """Covers the `needed` folders, and those `at_risk` where it can. Writes land below `layers`."""
        self._real = RealPaths()
        self._below: dict[str, str] = {}
        self._layers, self._mount_points = layers, _mount_points()
        working = os.getcwd()
        for folder in needed:
            self._cover(folder)
        for folder in at_risk:
            with contextlib.suppress(NoOverlay):
                self._cover(folder)
        os.chdir(working)  # until now it was the folder below the overlay

    @property
    def folders(self) -> list[str]:
        return list(self._below)

    def _cover(self, folder: str) -> None:
        for point in self._mount_points:
            if point != folder and paths.is_within(point, folder):
                raise NoOverlay(f"{folder} holds another file system, at {point}")
        layer = tempfile.mkdtemp(prefix="layer-", dir=self._layers)
        os.mkdir(f"{layer}/upper")
        os.mkdir(f"{layer}/work")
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
