"""A copy of the user's working tree. A file's copy is at its absolute path below the scratch folder, so relative
paths and links keep their meaning, and none of them leads back."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping

from buildguard.analysis.model.source_tree import is_build_folder
from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import Stamp, read_text, stamp_of, walk
from buildguard.measure.sandbox import scratch_git
from buildguard.measure.sandbox.locks import locked
from buildguard.measure.sandbox.process import uninterrupted

_TAG, _TAG_TEXT = (
    "CACHEDIR.TAG",
    "Signature: 8a477f597d28d172789f06886806bc55\n# A work folder of buildguard audit.\n",
)
_LARGEST_OUTSIDE = 512 << 20
_SYSTEM = ("/usr", "/lib", "/lib64", "/bin", "/etc", "/dev", "/proc", "/sys", "/nix")
_UPWARDS = re.compile(r"(?:\.\./)+[\w.+-]+")


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
        if os.path.exists(path):  # builds leave read-only folders
            for folder in (
                path,
                *(entry.path for entry in walk(path) if entry.is_dir(follow_symlinks=False)),
            ):
                with contextlib.suppress(OSError):
                    os.chmod(folder, stat.S_IRWXU)
            shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def _is_small(path: str) -> bool:
    total = 0
    for name in (entry.path for entry in walk(path)) if os.path.isdir(path) else [path]:
        total += 4096 + (stamp_of(name) or Stamp(0, 0, 0)).size
        if total > _LARGEST_OUTSIDE:
            return False
    return True


class Scratch:
    def __init__(self, folder: str) -> None:
        self.folder, self.tree = folder, f"{folder}/tree"
        self.roots: list[str] = []
        self.repositories: list[str] = []  # the copies
        self.left_linked: list[str] = []  # outside the project, and too large to copy
        self.git_problem = ""
        self.stamps: dict[str, Stamp] = {}  # of the copies, as they were made
        self._left_out: set[str] = set()
        self.text = ""  # of the project's scripts
        self._earlier: dict[str, list[int]] = {}
        self._copied: dict[str, list[int]] = {}

    def copy_of(self, path: str) -> str:
        return self.tree + (
            path if path.startswith("/") else "/" + path.replace(":", "", 1)
        )  # a Windows drive

    def original_of(self, path: str) -> str | None:
        return path[len(self.tree) :] if paths.is_within(path, self.tree) else None

    def in_roots(self, path: str) -> str | None:
        """A path's name below the copied folders, even if it leads there through a symbolic link."""
        for folder in reversed([path, *paths.parents(path)]):
            real = paths.real(folder)
            if any(paths.is_within(real, root) for root in self.roots):
                return real + path[len(folder) :]
        return None

    def add_file(self, path: str) -> None:
        """Copies a file from a folder that was left out, or from outside."""
        os.makedirs(paths.parent(self.copy_of(path)), exist_ok=True)
        if paths.is_within(paths.real(paths.parent(self.copy_of(path))), self.tree):
            self._copy_file(path)

    def fill(self, source: str, scripts: Iterable[str] = (), left_out: Iterable[str] = ()) -> None:
        """Copies the repository around `source`, and whatever its scripts reach with `../`."""
        self.roots, self._left_out = [git.top_of(source) or source], {*left_out, self.folder}
        self._earlier = json.loads(read_text(f"{self.folder}/copied.json") or "{}")
        for script in sorted(scripts):
            text = read_text(script)
            self.text += text
            for name in set(_UPWARDS.findall(text)):
                self._add_root(paths.join(paths.parent(script), name))
        for root in self.roots:  # links add to the list
            os.makedirs(paths.parent(self.copy_of(root)), exist_ok=True)
            self._copy_folder(root) if os.path.isdir(root) else self._copy_file(root)
        for path in self._earlier.keys() - self._copied.keys():
            remove(self.copy_of(path))
        with open(f"{self.folder}/copied.json", "w", encoding="ascii") as file:
            json.dump(self._copied, file)
        for repository in self.repositories:
            scratch_git.refresh(repository)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Changes the copies of these files."""
        for path, data in files.items():
            copy = self.copy_of(paths.real(path))
            if not paths.is_within(paths.real(copy), self.tree):
                raise BuildguardError(f"{path}: lies outside the scratch copy")
            os.makedirs(paths.parent(copy), exist_ok=True)
            with open(copy, "wb") as file:
                file.write(data)
            self._copied.pop(paths.real(path), None)
        with open(
            f"{self.folder}/copied.json", "w", encoding="ascii"
        ) as record:  # the next audit copies them anew
            json.dump(self._copied, record)

    def _add_root(self, path: str) -> bool:
        """Whether the path is in the copy, or above it."""
        if any(paths.is_within(path, root) or paths.is_within(root, path) for root in self.roots):
            return True
        if not os.path.exists(path) or any(paths.is_within(path, folder) for folder in _SYSTEM):
            return False
        is_small = _is_small(path)
        (self.roots if is_small else self.left_linked).append(path)
        return is_small

    def _is_left_out(self, folder: str, names: set[str]) -> bool:
        is_unused_environment = "pyvenv.cfg" in names and paths.name(folder) not in self.text
        is_work_folder = _TAG in names and read_text(f"{folder}/{_TAG}") == _TAG_TEXT
        # A dependency that was built by hand, in a place that the project names.
        is_named = (
            "/".join(folder.split("/")[-2:]) in self.text and paths.parent(folder) != self.roots[0]
        )
        return (is_build_folder(names) and not is_named) or is_unused_environment or is_work_folder

    def _copy_folder(self, root: str) -> None:
        pending = [root]
        while pending:
            folder = pending.pop()
            try:
                with os.scandir(folder) as found:
                    entries = {entry.name: entry for entry in found}
            except PermissionError:  # the user's build cannot read it either
                continue
            if folder != root and self._is_left_out(folder, set(entries)):
                continue
            if not os.path.isdir(self.copy_of(folder)) or os.path.islink(self.copy_of(folder)):
                remove(self.copy_of(folder))
                os.mkdir(self.copy_of(folder))
            built_here = ("CMakeCache.txt", "CMakeFiles") if "CMakeCache.txt" in entries else ()
            for name, entry in entries.items():
                path = f"{folder}/{name}"
                if name == ".git":
                    self._copy_repository(folder)
                elif name in built_here or path in self._left_out:
                    continue
                elif entry.is_symlink():
                    self._copy_link(path)
                elif entry.is_dir():
                    pending.append(path)
                elif entry.is_file():
                    self._copy_file(path)

    def _copy_repository(self, folder: str) -> None:
        try:
            scratch_git.mirror_repository(folder, self.copy_of(folder))
            self.repositories.append(self.copy_of(folder))
        except git.GitError as error:
            self.git_problem = self.git_problem or str(error)

    def _copy_file(self, path: str) -> None:
        found, copy = os.stat(path), self.copy_of(path)
        self._copied[path] = [found.st_mtime_ns, found.st_size, found.st_mode]
        if self._earlier.get(path) != self._copied[path] or not os.path.exists(copy):
            if not os.access(path, os.R_OK):
                return
            remove(copy)
            shutil.copyfile(path, copy)
            os.chmod(copy, stat.S_IMODE(found.st_mode) | stat.S_IRUSR | stat.S_IWUSR)
            # A kept build must see a changed file as new, and a time in the future would never be up to date.
            if not self._earlier and found.st_mtime < time.time():
                os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
        self.stamps[copy] = stamp_of(copy) or Stamp(0, 0, 0)

    def _copy_link(self, path: str) -> None:
        text, target, copy = os.readlink(path), paths.real(path), self.copy_of(path)
        plain = not paths.is_absolute(text) and paths.join(paths.parent(path), text)
        if self._add_root(target):
            is_inside = plain and (plain == target or paths.is_within(plain, self.roots[0]))
            text = text if is_inside else self.copy_of(target)
        else:
            text = target
        self._copied[path] = []
        if not os.path.islink(copy) or os.readlink(copy) != text:
            remove(copy)
            os.symlink(text, copy)


@contextlib.contextmanager
def scratch_folder(kept: str | None = None) -> Iterator[Scratch]:
    if kept is None:
        folder = tempfile.mkdtemp(prefix="buildguard-")
        try:
            yield Scratch(paths.real(folder))
        finally:
            with uninterrupted():
                remove(folder)
        return
    os.makedirs(kept, exist_ok=True)
    with locked(kept):
        if os.listdir(kept) and read_text(f"{kept}/{_TAG}") != _TAG_TEXT:
            raise BuildguardError(
                f"{kept}: holds other files; give --work-dir a new or empty folder"
            )
        for name, text in ((_TAG, _TAG_TEXT), (".gitignore", "*\n")):
            with open(f"{kept}/{name}", "w", encoding="ascii") as file:
                file.write(text)
        yield Scratch(paths.real(kept))
