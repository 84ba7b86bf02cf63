"""The cache's files: JSON, read into the types of `results`, so that loading one runs no code."""

from __future__ import annotations

import json
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from buildguard.common import files, lookups, paths
from buildguard.common.lookups import Log, Question
from buildguard.config import catalog

_Result = TypeVar("_Result")

_MOST_ENTRIES = 100
_OUR_FILE = re.compile(r"[0-9a-f]{32}\.\w+")
_PACKAGE = paths.parent(paths.parent(paths.posix(os.path.abspath(__file__))))


@dataclass
class _Entry(Generic[_Result]):
    answers: list[tuple[Question, str]]
    result: _Result


def load_or_make(
    folder: str, work: Callable[[Log], _Result], kind: type[_Result], request: object
) -> _Result:
    key = lookups.digest([_this_program(), kind.__name__, _as_data(request)])
    path = f"{folder}/{key}.json"
    entry = _load(path, key, kind)
    with lookups.logged() as log:
        if entry and _still_holds(entry):
            log.answers.update(entry.answers)
            with suppress(OSError):
                os.utime(path)  # what is in use is not old
            return entry.result
        result = work(log)
    if log.is_whole:
        with suppress(OSError):  # a full or read-only disk costs only time
            os.makedirs(folder, mode=0o700, exist_ok=True)
            _make_room(folder)
            _store(path, key, _Entry(list(log.answers.items()), result))
    return result


def _as_data(value: object) -> Any:
    return msgspec.to_builtins(value, order="deterministic")


def _this_program() -> object:
    """Finer than the version, which stays the same from one commit of a hook to the next."""
    found = [*files.walk(_PACKAGE, enter=_is_no_bytecode), *files.walk(catalog.FOLDER)]
    stamps = {entry.path: files.stamp_of(entry.path) for entry in found if entry.is_file()}
    return sys.version, stamps


def _is_no_bytecode(folder: str) -> bool:
    return paths.name(folder) != "__pycache__"


def _still_holds(entry: _Entry[_Result]) -> bool:
    """In the order asked, so that a file is opened only after its folder shows it to be one."""
    return all(lookups.answer_to(question) == answer for question, answer in entry.answers)


def _seal(key: str, body: bytes) -> bytes:
    """Shows damage that leaves valid JSON, and an entry that was made for something else."""
    return lookups.digest(key.encode() + body).encode()


def _is_ours(path: str) -> bool:
    """In a shared folder, another user could have put it there."""
    status = os.lstat(path)
    is_own = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
    return is_own and stat.S_ISREG(status.st_mode)


def _load(path: str, key: str, kind: type[_Result]) -> _Entry[_Result] | None:
    try:
        if not _is_ours(path):
            return None
        with open(path, "rb") as file:
            seal, _, body = file.read().partition(b"\n")
        if seal != _seal(key, body):
            return None
        return msgspec.convert(json.loads(body), _Entry[kind])  # type: ignore[valid-type]
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return None


def _store(path: str, key: str, entry: _Entry[_Result]) -> None:
    # Unlike msgspec's own encoder, `json` keeps the bytes of a file name that are not text.
    body = json.dumps(_as_data(entry)).encode()
    descriptor, draft = tempfile.mkstemp(prefix=f"{key}.", dir=paths.parent(path))
    with open(descriptor, "wb") as file:
        file.write(_seal(key, body) + b"\n" + body)
    os.replace(draft, path)


def _make_room(folder: str) -> None:
    """Drops the oldest entries, and with them any that an interrupted run left half written."""
    ours = [f"{folder}/{name}" for name in os.listdir(folder) if _OUR_FILE.fullmatch(name)]
    newest_first = sorted(ours, key=os.path.getmtime, reverse=True)
    for path in newest_first[_MOST_ENTRIES - 1 :]:
        os.remove(path)
