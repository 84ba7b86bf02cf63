"""Records the file accesses of a lab's configures and builds, wherever strace works."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping

from buildguard.measure.evidence.accesses import Accesses, Folders
from buildguard.measure.evidence.strace_reader import StraceReader
from buildguard.measure.labs import standin
from buildguard.measure.sandbox import strace

# What a debugger, a sanitizer or sudo says when it cannot work in a traced process.
_DISTURBED = re.compile(
    r"(?<![\w/.-])[ps]trace(?![\w/.-])|no new privileges|effective uid is not 0", re.I
)


class Tracer:
    def __init__(self, temporary: str, *, wanted: bool) -> None:
        self._temporary = temporary
        # Why nothing is traced, if nothing is.
        self.problem = strace.why_unusable() if wanted else "--no-trace was given"
        self._accesses: Accesses | None = None
        self._is_on = False

    @contextlib.contextmanager
    def recording(self, folders: Folders) -> Iterator[None]:
        """The commands that run meanwhile are traced."""
        self._accesses = self._accesses or Accesses(folders)
        self._is_on = True
        try:
            yield
        finally:
            self._is_on = False

    @property
    def is_recording(self) -> bool:
        return self._is_on and not self.problem

    def take(self) -> Accesses | None:
        """All that was recorded since the last call."""
        accesses, self._accesses = self._accesses, None
        if self.problem or not accesses:
            return None
        for program in accesses.programs:
            if program.script == standin.__file__:  # it reads what no real tool would
                program.reads = ()
        return accesses

    @contextlib.contextmanager
    def following(self, folder: str) -> Iterator[list[str]]:
        """Gives the words that go before a command which starts in `folder`."""
        assert self._accesses
        reader = StraceReader(self._accesses, folder)
        try:
            with strace.following(self._temporary, reader.take) as words:
                yield words
        finally:
            reader.finish()

    def stop_if_disturbing(self, log_file: str) -> bool:
        """After a failure. Returns whether to try again without the trace."""
        with open(log_file, encoding="utf-8", errors="replace") as lines:
            complaint = next(filter(None, map(_DISTURBED.search, lines)), None)
        if complaint:
            self.problem = f"the project fails under strace (its log mentions `{complaint[0]}`)"
        return bool(complaint)


def fit_for_tracing(env: Mapping[str, str]) -> dict[str, str]:
    """LeakSanitizer stops a traced program, such as a generator that is built with it."""
    return {**env, "LSAN_OPTIONS": f"{env.get('LSAN_OPTIONS', '')}:detect_leaks=0".lstrip(":")}
