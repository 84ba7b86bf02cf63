"""What a CMake re-run can disturb in the user's own folders, saved to disk so that it can be put back."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import stat
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from buildguard import paths
from buildguard.errors import BuildguardError
from buildguard.measure.cache import read_text
from buildguard.measure.scratch import remove
from buildguard.measure.snapshot import Change, Stamp, State, mtime_of, stamp_of, state_of, walk

NAME = ".buildguard-journal"
# Beyond the files that must be saved, small ones are too, in case the configure writes them.
_SMALL, _ROOM = 256 << 10, 512 << 20
_LINKED, _UNSAVED = -1, -2
_PRODUCTS = (".o", ".obj", ".d", ".a", ".so", ".gch", ".pch", ".dwo", ".gcno")
CMAKES_OWN = re.compile(
    r"/CMakeFiles/|/(CMakeCache\.txt|Makefile|cmake_install\.cmake|CTestTestfile\.cmake"
    r"|compile_commands\.json|[\w-]+\.ninja|\.ninja_\w+)$"
)


class Saved(NamedTuple):
    mtime: int
    ctime: int
    size: int
    mode: int
    offset: int


class Journal:
    """It knows files by their real paths. Only `binary` and `source` are named as CMake knows them."""

    def __init__(self, binary: str, source: str = "") -> None:
        self.binary, self.source, self.folder = binary, source, f"{paths.real(binary)}/{NAME}"
        self.roots: list[str] = []  # the build folder, the source folder and its hooks
        self.needed: set[str] = set()  # what the build or the configure reads
        self.files: dict[str, Saved] = {}
        self.links: dict[str, str] = {}
        self.folders: set[str] = set()
        self.products: list[str] = []  # what compiles and links make
        self._seen: dict[str, Change] = {}

    def load(self) -> bool:
        """Whether an earlier run left something to put back."""
        try:
            data = json.loads(read_text(f"{self.folder}/index") or "null")
            if data:
                # Nothing is synced, which can stall for long on a busy disk; so after a power cut bytes may be lost.
                if data["checksum"] != self._checksum():
                    raise ValueError
                self.roots, self.links, self.products = data["roots"], data["links"], data["products"]
                self.binary, self.source = data["binary"], data["source"]
                self.folders, self.needed = set(data["folders"]), set(data["needed"])
                self.files = {path: Saved(*values) for path, values in data["files"].items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BuildguardError(f"{self.folder}/index: damaged; delete {self.folder} to go on without it") from None
        return bool(data)

    def _checksum(self) -> int:
        checksum = 0
        with open(f"{self.folder}/bytes", "rb") as pack:
            while data := pack.read(1 << 20):
                checksum = zlib.crc32(data, checksum)
        return checksum

    def is_in_build(self, path: str) -> bool:
        return paths.is_within(path, self.roots[0]) and not paths.is_within(self.roots[1], self.roots[0])

    def _enters(self, folder: str) -> bool:
        if folder in self.roots or folder == self.folder:
            return False
        if self.is_in_build(folder):
            return True
        is_other = any(os.path.exists(f"{folder}/{name}") for name in ("CMakeCache.txt", "pyvenv.cfg"))
        return not (folder.endswith("/.git") or is_other)

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        for root in dict.fromkeys(self.roots):
            yield from walk(root, self._enters)

    def save(self, needed: set[str], products: Collection[str]) -> None:
        remove(self.folder)
        os.makedirs(f"{self.folder}/links")
        self.roots = [paths.real(folder) for folder in (self.binary, self.source, f"{self.source}/.git/hooks")]
        self.needed, self.products = needed, list(products)
        names = set(needed)
        for entry in self._entries():
            if entry.is_symlink():
                self.links[entry.path] = os.readlink(entry.path)
            else:
                (self.folders if entry.is_dir() else names).add(entry.path)
        room, checksum = _ROOM, 0
        with open(f"{self.folder}/bytes", "wb") as pack:
            for path in sorted(names - self.links.keys()):
                if not (stamp := stamp_of(path)):
                    continue
                is_inside = paths.is_within(path, self.roots[0])
                is_cmakes = is_inside and bool(CMAKES_OWN.search(path))
                is_product = path in products or (is_inside and path not in needed and path.endswith(_PRODUCTS))
                is_wanted = path in needed or is_cmakes or (stamp.size <= _SMALL and room > 0)
                offset, size = _UNSAVED, stamp.size
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    if is_wanted and not is_product:
                        with open(path, "rb", buffering=0) as file:
                            offset, size = pack.tell(), 0
                            while data := file.read(1 << 20):
                                size, checksum = size + pack.write(data), zlib.crc32(data, checksum)
                        room -= 0 if path in needed or is_cmakes else size
                if offset == _UNSAVED and self.is_in_build(path):
                    with contextlib.suppress(OSError):  # a second name costs no space, and outlives a removal
                        os.link(path, self._link_name(path))
                        offset, stamp = _LINKED, stamp_of(path) or stamp
                self.files[path] = Saved(stamp.mtime, stamp.ctime, size, os.stat(path).st_mode, offset)
        data = {name: getattr(self, name) for name in ("binary", "source", "roots", "files", "links", "products")}
        data |= {"folders": list(self.folders), "needed": list(needed), "checksum": checksum}
        with open(f"{self.folder}/spare", "wb") as spare:  # room to put files back, should CMake fill the disk
            own = (saved.size for path, saved in self.files.items() if saved.offset >= 0 and self.is_in_build(path))
            spare.write(bytes(min(max(own, default=0), _ROOM) + _SMALL))
        self.beat()
        with open(f"{self.folder}/index.new", "w", encoding="ascii") as index:
            index.write(json.dumps(data))
        os.replace(f"{self.folder}/index.new", f"{self.folder}/index")

    def _link_name(self, path: str) -> str:
        return f"{self.folder}/links/{hashlib.sha256(os.fsencode(path)).hexdigest()}"

    def beat(self) -> None:
        """Marks the re-run as still going. After a kill, whatever is later than the mark is the user's work."""
        with open(f"{self.folder}/alive", "wb"):
            pass

    @property
    def last_beat(self) -> int:
        return mtime_of(f"{self.folder}/alive") or 0

    def _bytes(self, saved: Saved) -> bytes:
        with open(f"{self.folder}/bytes", "rb") as pack:
            pack.seek(saved.offset)
            return pack.read(saved.size)

    def _original(self, path: str) -> State | None:
        if not (saved := self.files.get(path)):
            return None
        stamp = Stamp(saved.mtime, saved.ctime, saved.size)
        if saved.offset >= 0:
            data = self._bytes(saved)
            return State(stamp, hashlib.sha256(data).digest(), None if b"\0" in data else data)
        linked = state_of(self._link_name(path))
        return State(stamp, linked.digest if linked and linked.stamp.mtime == saved.mtime else b"", None)

    def changes(self) -> dict[str, Change]:
        """Since the files were saved."""
        found = {}
        names = {entry.path for entry in self._entries() if entry.is_file(follow_symlinks=False)}
        for path in names | self.files.keys():
            stamp, saved = stamp_of(path), self.files.get(path)
            if saved and stamp == saved[:3]:
                continue
            change = self._seen.get(path)
            if not change or stamp != (change.after and change.after.stamp):
                change = self._seen[path] = Change(path, self._original(path), state_of(path, True))
            if not (change.same_bytes and stamp and saved and stamp.mtime == saved.mtime):
                found[path] = change
        return found

    def restore_links(self, is_ours: Callable[[str], bool]) -> bool:
        """Before any file, so that nothing is written through a link that the re-run made."""
        remove(f"{self.folder}/spare")
        now = {entry.path: os.readlink(entry.path) for entry in self._entries() if entry.is_symlink()}
        changed = [path for path in sorted({*now, *self.links}) if now.get(path) != self.links.get(path)]
        for path in filter(is_ours, changed):
            if paths.real(paths.parent(path)) == paths.parent(path):
                remove(path)
                if path in self.links:
                    os.makedirs(paths.parent(path), exist_ok=True)
                    os.symlink(self.links[path], path)
        return bool(changed)

    def restore(self, changes: Sequence[Change]) -> list[Change]:
        """Puts bytes and timestamps back together. Returns what could not be."""
        stuck = [change for change in changes if not self._put_back(change)]
        emptied = {folder for change in changes if not change.before for folder in paths.parents(change.path)}
        emptied |= {entry.path for entry in walk(self.roots[0], self._enters) if self.is_in_build(entry.path)}
        for folder in sorted(emptied - self.folders - self.files.keys() - set(self.roots), reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        for folder in filter(self.is_in_build, self.folders):
            os.makedirs(folder, exist_ok=True)
        self.forget()
        return stuck

    def _put_back(self, change: Change) -> bool:
        path, saved = change.path, self.files.get(change.path)
        if paths.real(path) != path or stamp_of(path) != (change.after and change.after.stamp):
            return False
        if not saved or not change.before:
            remove(path)
            return True
        if not change.before.digest:
            return False
        if not change.same_bytes:
            os.makedirs(paths.parent(path), exist_ok=True)
            staged = self._link_name(path) if saved.offset == _LINKED else f"{path}{NAME}"
            if saved.offset >= 0:
                with open(staged, "wb") as file:
                    file.write(self._bytes(saved))
            os.chmod(staged, stat.S_IMODE(saved.mode))
            os.utime(staged, ns=(saved.mtime, saved.mtime))
            os.replace(staged, path)
        os.utime(path, ns=(saved.mtime, saved.mtime))
        return True

    def forget(self) -> None:
        remove(f"{self.folder}/index")
