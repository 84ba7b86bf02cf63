"""A copy of the user's working tree.

A file's copy is at its absolute path below the scratch folder, so relative paths and links keep
their meaning, and none of them leads back."""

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

_TAG = "CACHEDIR.TAG"
_TAG_TEXT = "Signature: 8a477f597d28d172789f06886806bc55\n# A work folder of buildguard audit.\n"
_NO_STAMP = Stamp(0, 0, 0)
_LARGEST_OUTSIDE = 512 << 20
_SYSTEM = ("/usr", "/lib", "/lib64", "/bin", "/etc", "/dev", "/proc", "/sys", "/nix")
_UPWARDS = re.compile(r"(?:\.\./)+[\w.+-]+")


def remove(path: str) -> None:
    if _is_real_folder(path):
        shutil.rmtree(path, ignore_errors=True)
        if os.path.exists(path):  # builds leave read-only folders
            _make_folders_writable(path)
            shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _make_folders_writable(top: str) -> None:
    below = [entry.path for entry in walk(top) if entry.is_dir(follow_symlinks=False)]
    for folder in (top, *below):
        with contextlib.suppress(OSError):
            os.chmod(folder, stat.S_IRWXU)


def _is_small(path: str) -> bool:
    files = (entry.path for entry in walk(path)) if os.path.isdir(path) else [path]
    total = 0
    for name in files:
        total += 4096 + (stamp_of(name) or _NO_STAMP).size
        if total > _LARGEST_OUTSIDE:
            return False
    return True


def _is_work_folder(folder: str) -> bool:
    return read_text(f"{folder}/{_TAG}") == _TAG_TEXT


class Scratch:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.tree = f"{folder}/tree"
        self.roots: list[str] = []  # what is copied; the project comes first
        self.repositories: list[str] = []  # the copies
        self.left_linked: list[str] = []  # outside the project, and too large to copy
        self.git_problem = ""
        self.stamps: dict[str, Stamp] = {}  # of the copies, as they were made
        self.text = ""  # of the project's scripts
        self._left_out: set[str] = set()
        # Each original's timestamp, size and mode, as this audit and the one before it found them.
        self._copied: dict[str, list[int]] = {}
        self._earlier: dict[str, list[int]] = {}
        self._record_file = f"{folder}/copied.json"

    def copy_of(self, path: str) -> str:
        if path.startswith("/"):
            return self.tree + path
        return f"{self.tree}/" + path.replace(":", "", 1)  # a Windows drive

    def original_of(self, path: str) -> str | None:
        return path[len(self.tree) :] if paths.is_within(path, self.tree) else None

    def in_roots(self, path: str) -> str | None:
        """A path's name below the copied folders, even if a symbolic link leads it there."""
        for folder in reversed([path, *paths.parents(path)]):
            real = paths.real(folder)
            if any(paths.is_within(real, root) for root in self.roots):
                return real + path[len(folder) :]
        return None

    def add_file(self, path: str) -> None:
        """Copies a file from a folder that was left out, or from outside."""
        folder = paths.parent(self.copy_of(path))
        os.makedirs(folder, exist_ok=True)
        if paths.is_within(paths.real(folder), self.tree):
            self._copy_file(path)

    def fill(self, source: str, scripts: Iterable[str] = (), left_out: Iterable[str] = ()) -> None:
        """Copies the repository around `source`, and whatever its scripts reach with `../`."""
        self.roots = [git.top_of(source) or source]
        self._left_out = {*left_out, self.folder}
        self._earlier = json.loads(read_text(self._record_file) or "{}")
        for script in sorted(scripts):
            text = read_text(script)
            self.text += text
            for name in set(_UPWARDS.findall(text)):
                self._add_root(paths.join(paths.parent(script), name))
        for root in self.roots:  # links add to the list
            os.makedirs(paths.parent(self.copy_of(root)), exist_ok=True)
            if os.path.isdir(root):
                self._copy_tree(root)
            else:
                self._copy_file(root)
        for path in self._earlier.keys() - self._copied.keys():
            remove(self.copy_of(path))
        self._save_record()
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
            self._copied.pop(paths.real(path), None)  # the next audit copies it anew
        self._save_record()

    def _save_record(self) -> None:
        with open(self._record_file, "w", encoding="ascii") as file:
            json.dump(self._copied, file)

    def _add_root(self, path: str) -> bool:
        """Whether the path is in the copy, or above it."""
        if any(paths.is_within(path, root) or paths.is_within(root, path) for root in self.roots):
            return True
        if not os.path.exists(path) or any(paths.is_within(path, folder) for folder in _SYSTEM):
            return False
        if not _is_small(path):
            self.left_linked.append(path)
            return False
        self.roots.append(path)
        return True

    def _is_left_out(self, folder: str, names: set[str]) -> bool:
        is_unused_environment = "pyvenv.cfg" in names and paths.name(folder) not in self.text
        if is_unused_environment or (_TAG in names and _is_work_folder(folder)):
            return True
        return is_build_folder(names) and not self._is_named_dependency(folder)

    def _is_named_dependency(self, build_folder: str) -> bool:
        """One that was built by hand, in a place that the project names."""
        last_two_names = "/".join(build_folder.split("/")[-2:])
        return last_two_names in self.text and paths.parent(build_folder) != self.roots[0]

    def _copy_tree(self, root: str) -> None:
        pending = [root]
        while pending:
            folder = pending.pop()
            try:
                with os.scandir(folder) as found:
                    entries = {entry.name: entry for entry in found}
            except PermissionError:  # the user's build cannot read it either
                continue
            if folder == root or not self._is_left_out(folder, set(entries)):
                pending += self._copy_folder(folder, entries)

    def _copy_folder(self, folder: str, entries: Mapping[str, os.DirEntry[str]]) -> list[str]:
        """Returns the folders in it, which are still to be copied."""
        copy = self.copy_of(folder)
        if not _is_real_folder(copy):
            remove(copy)
            os.mkdir(copy)
        built_here = ("CMakeCache.txt", "CMakeFiles") if "CMakeCache.txt" in entries else ()
        subfolders = []
        for name, entry in entries.items():
            path = f"{folder}/{name}"
            if name == ".git":
                self._copy_repository(folder)
            elif name in built_here or path in self._left_out:
                continue
            elif entry.is_symlink():
                self._copy_link(path)
            elif entry.is_dir():
                subfolders.append(path)
            elif entry.is_file():
                self._copy_file(path)
        return subfolders

    def _copy_repository(self, folder: str) -> None:
        try:
            scratch_git.mirror_repository(folder, self.copy_of(folder))
            self.repositories.append(self.copy_of(folder))
        except git.GitError as error:
            self.git_problem = self.git_problem or str(error)

    def _copy_file(self, path: str) -> None:
        found = os.stat(path)
        copy = self.copy_of(path)
        self._copied[path] = [found.st_mtime_ns, found.st_size, found.st_mode]
        if self._earlier.get(path) != self._copied[path] or not os.path.exists(copy):
            if not os.access(path, os.R_OK):
                return
            remove(copy)
            shutil.copyfile(path, copy)
            os.chmod(copy, stat.S_IMODE(found.st_mode) | stat.S_IRUSR | stat.S_IWUSR)
            # A kept build must see a changed file as new, and a time in the future would never
            # be up to date.
            if not self._earlier and found.st_mtime < time.time():
                os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
        self.stamps[copy] = stamp_of(copy) or _NO_STAMP

    def _copy_link(self, path: str) -> None:
        text = os.readlink(path)
        target = paths.real(path)
        if not self._add_root(target):
            text = target
        elif not self._holds_in_copy(path, text, target):
            text = self.copy_of(target)
        self._copied[path] = []
        copy = self.copy_of(path)
        if not os.path.islink(copy) or os.readlink(copy) != text:
            remove(copy)
            os.symlink(text, copy)

    def _holds_in_copy(self, link: str, text: str, target: str) -> bool:
        """Whether the link's own text leads to the copy of its target."""
        if paths.is_absolute(text):
            return False
        named = paths.join(paths.parent(link), text)
        return named == target or paths.is_within(named, self.roots[0])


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
        if os.listdir(kept) and not _is_work_folder(kept):
            raise BuildguardError(
                f"{kept}: holds other files; give --work-dir a new or empty folder"
            )
        for name, text in ((_TAG, _TAG_TEXT), (".gitignore", "*\n")):
            with open(f"{kept}/{name}", "w", encoding="ascii") as file:
                file.write(text)
        yield Scratch(paths.real(kept))
