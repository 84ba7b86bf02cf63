"""A private copy-on-write layer over folders, at their own paths. Needs a `Namespace`."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence

from buildguard.common import paths
from buildguard.common.files import RealPaths, read_text
from buildguard.measure.sandbox.namespace import NoOverlay


def mount(*words: str, descriptors: Sequence[int] = ()) -> None:
    command = ["mount", "--no-mtab", "--no-canonicalize", *words]
    done = subprocess.run(command, pass_fds=descriptors, capture_output=True, check=False)
    if done.returncode:
        raise NoOverlay(os.fsdecode(done.stderr).partition("\n")[0].rstrip("."))


def by_descriptor(descriptor: int) -> str:
    """A path that needs no quoting, and leads to the same place after a mount has hidden it."""
    return f"/proc/self/fd/{descriptor}"


def _mount_points() -> list[str]:
    escaped = (line.split(" ")[4] for line in read_text("/proc/self/mountinfo").split("\n") if line)
    return [re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), name) for name in escaped]


class Overlay:
    def __init__(self, needed: Sequence[str], at_risk: Sequence[str], layers: str) -> None:
        """Covers the `needed` folders, and those `at_risk` if it can. Writes land in `layers`."""
        self._real = RealPaths()
        self._below: dict[str, str] = {}
        self._layers = layers
        self._mount_points = _mount_points()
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
        descriptors = [
            os.open(path, os.O_PATH) for path in (folder, f"{layer}/upper", f"{layer}/work")
        ]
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
        """Where the user's own file can be read. None if the overlay does not cover it."""
        real = self._real[path]
        for folder, below in self._below.items():
            if paths.is_within(real, folder):
                return below + real[len(folder) :]
        return None
