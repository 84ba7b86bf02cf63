"""The questions that the linter puts to the file system, and a log of their answers.

A cached result holds for as long as every question in its log gets the same answer. So whatever
`lint` and `fix` learn about a project must come through a function that is `noted`.
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

from buildguard.common import limits
from buildguard.common.errors import BuildguardError

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_FAILED = "failed"


class Question(NamedTuple):
    function: str
    arguments: tuple[str, ...]  # the first is a path


@dataclass
class Log:
    answers: dict[Question, str] = field(default_factory=dict)  # digests, in the order asked
    is_whole: bool = True  # the answers explain the result

    def note(self, question: Question, answer: str) -> None:
        """A file that changes while we look at it explains nothing."""
        if self.answers.setdefault(question, answer) != answer:
            self.is_whole = False

    def forget_below(self, folder: str) -> None:
        """For a scratch folder, which will be gone."""
        for question in list(self.answers):
            if f"{question.arguments[0]}/".startswith(f"{folder}/"):
                del self.answers[question]


_functions: dict[str, Callable[..., object]] = {}
_active_log: ContextVar[Log | None] = ContextVar("log", default=None)


@contextmanager
def logged() -> Iterator[Log]:
    """What is left in the log at the end also goes into the log around it."""
    log = Log()
    token = _active_log.set(log)
    try:
        yield log
    finally:
        _active_log.reset(token)
    if outer := _active_log.get():
        outer.is_whole &= log.is_whole
        for question, answer in log.answers.items():
            outer.note(question, answer)


def digest(value: object) -> str:
    if not isinstance(value, bytes):
        value = json.dumps(value, sort_keys=True, default=sorted).encode()
    return hashlib.sha256(value).hexdigest()[:32]


def noted(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """For a function that changes nothing, and is given paths or text by position."""

    @wraps(function)
    def ask(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Answer:
        log = _active_log.get()
        if log is None:
            return function(*arguments, **options)
        question = Question(function.__name__, tuple(map(str, arguments)))
        try:
            answer = function(*arguments, **options)
        except OSError:
            log.note(question, _FAILED)
            raise
        log.note(question, digest(answer))
        return answer

    _functions[function.__name__] = function
    return ask


def answer_to(question: Question) -> str | None:
    """As a log would hold it today. None if it cannot be asked."""
    try:
        return digest(_functions[question.function](*question.arguments))
    except OSError:
        return _FAILED
    except (LookupError, TypeError, ValueError, BuildguardError):
        return None


@noted
def listing(folder: str) -> dict[str, bool]:
    """A folder's entries, each with whether it is a folder.

    Leaves out pipes, devices and broken links, which must never be opened.
    """
    entries = {}
    with suppress(OSError, ValueError), os.scandir(folder) as found:
        for entry in found:
            try:
                if entry.is_file():
                    entries[entry.name] = False
                elif entry.is_dir():
                    entries[entry.name] = True
            except OSError:
                continue
    return entries


@noted
def content(path: str) -> bytes:
    """At most one byte past the size limit, so that a caller can tell."""
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        return file.read(min(size, limits.FILE_BYTES) + 1)


@noted
def mode(path: str) -> int:
    """Of what a link leads to. 0 if there is nothing."""
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError):
        return 0


@noted
def is_link(path: str) -> bool:
    return os.path.islink(path)


def is_file(path: str) -> bool:
    return stat.S_ISREG(mode(path))


def is_folder(path: str) -> bool:
    return stat.S_ISDIR(mode(path))


def is_taken(path: str) -> bool:
    """By anything, even a broken link."""
    return bool(mode(path)) or is_link(path)
