"""Runs a job in a second process, whose mounts nobody else sees and which end with it."""

from __future__ import annotations

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import IO, NoReturn, TypeVar, cast

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.progress import Progress
from buildguard.measure.sandbox import process
from buildguard.measure.sandbox.scratch import remove

Result = TypeVar("Result")
_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__}; {__name__}.serve()"


class NoOverlay(BuildguardError):
    """This machine or these folders allow no overlay. Nothing has run yet."""


class _Message(Enum):
    """What the worker sends, each with a value."""

    SAY = auto()
    ADVANCE = auto()
    RESULT = auto()
    ERROR = auto()


@dataclass(frozen=True)
class Namespace:
    folder: str  # temporary, and fit to hold the layers of an overlay
    # Where the job is root in name only, this goes before a command to run it as the user again.
    as_user: tuple[str, ...]

    @property
    def shell_folder(self) -> str:
        """The one mount point in the folder."""
        return f"{self.folder}/shell"


def run_privately(
    job: Callable[[Namespace, Progress], Result], avoiding: list[str], progress: Progress
) -> Result:
    """`job` and its result are pickled. The namespace's folder lies in none of `avoiding`."""
    launcher = _launcher()
    with _layer_folder(avoiding) as folder:
        namespace = Namespace(folder, _as_user(launcher))
        command = [*launcher, sys.executable, "-c", _WORKER, *sys.path]
        # In a session of its own, the worker outlives a kill of ours for long enough to clean up.
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((job, namespace), worker.stdin)
            worker.stdin.flush()
            return cast(Result, _result_from(worker.stdout, progress))
        finally:
            with process.uninterrupted():
                worker.communicate()


def _works(*command: str) -> bool:
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    return done.returncode == 0


def _launcher() -> list[str]:
    if sys.platform != "linux":
        raise NoOverlay("only Linux has overlays")
    for program in ("unshare", "mount", "umount", "mkfifo"):
        if not shutil.which(program):
            raise NoOverlay(f"{program} is not installed")
    # Root is better off without a user namespace, in which other users' files have no owner.
    for launcher in (["unshare", "--mount"], ["unshare", "--mount", "--user", "--map-root-user"]):
        if _works(*launcher, "true"):
            return launcher
    raise NoOverlay("this system allows no user namespaces")


def _as_user(launcher: list[str]) -> tuple[str, ...]:
    """A project may put the user's name into a header, and tar acts differently for root."""
    back = ("unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", "--")
    is_needed = "--user" in launcher and os.getuid() != 0
    return back if is_needed and _works(*launcher, *back, "true") else ()


@contextlib.contextmanager
def _layer_folder(avoiding: list[str]) -> Iterator[str]:
    """An overlay marks its files with extended attributes, and its layers must not overlap."""
    candidates = [paths.real(path) for path in (tempfile.gettempdir(), "/var/tmp")]
    for parent in candidates:
        # The path also has to fit into the first line of a script.
        is_plain = len(parent) < 200 and len(parent.split()) == 1
        is_apart = not any(paths.is_within(parent, folder) for folder in avoiding)
        if is_plain and is_apart and _takes_attributes(parent):
            folder = tempfile.mkdtemp(prefix="buildguard-", dir=parent)
            try:
                yield folder
            finally:
                with process.uninterrupted():
                    remove(folder)
            return
    raise NoOverlay(
        f"neither {' nor '.join(candidates)} can hold one; set TMPDIR to a folder on a local disk"
    )


def _takes_attributes(folder: str) -> bool:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.setxattr(file.fileno(), "user.buildguard", b"")
    except OSError:
        return False
    return True


def _result_from(messages: IO[bytes], progress: Progress) -> object:
    while True:
        try:
            kind, value = pickle.load(messages)
        except (EOFError, pickle.UnpicklingError):
            raise BuildguardError(
                "the process that works on the overlay has ended unexpectedly"
            ) from None
        if kind is _Message.RESULT:
            return value
        if kind is _Message.ERROR:
            raise value
        if kind is _Message.SAY:
            progress.say(value)
        else:
            progress.advance(value)


class _Parent(Progress):
    """The worker's end of the pipe."""

    def send(self, kind: _Message, value: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.buffer.write(pickle.dumps((kind, value)))
            sys.stdout.buffer.flush()

    def say(self, text: str) -> None:
        self.send(_Message.SAY, text)

    def advance(self, share: float) -> None:
        self.send(_Message.ADVANCE, share)


def _unwind(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _stop_with_parent() -> None:
    """The pipe closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def serve() -> None:
    """The worker's main function."""
    job, namespace = pickle.load(sys.stdin.buffer)
    parent = _Parent()
    signal.signal(signal.SIGTERM, _unwind)
    try:
        # The thread inherits this, and leaves signals to the main one.
        with process.uninterrupted():
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        parent.send(_Message.RESULT, job(namespace, parent))
    except Exception as error:
        error.add_note(traceback.format_exc())
        parent.send(_Message.ERROR, error)
    finally:
        with process.uninterrupted():
            # The parent does this too, unless it was killed.
            unmount = ["umount", "--lazy", namespace.shell_folder]
            subprocess.run(unmount, capture_output=True, check=False)
            remove(namespace.folder)
            os._exit(0)  # taking a large graph apart would only cost time
