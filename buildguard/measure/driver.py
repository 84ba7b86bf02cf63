"""Configures and builds a scratch copy, with plain CMake or the project's own commands."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence

from buildguard import paths
from buildguard.errors import BuildguardError
from buildguard.measure import environment, process
from buildguard.measure.cache import read_text
from buildguard.measure.options import BuildOptions
from buildguard.measure.progress import Progress
from buildguard.measure.scratch import Scratch, remove
from buildguard.measure.trace import TRACE_VERSION, Trace, trace_options
from buildguard.wording import duration

_PROGRESS = re.compile(r"\[(?:(\d+)/(\d+)| *(\d+)%)\]")
_TAIL = 25
_READ_ONCE = ("CC", "CXX", "FC", "CUDACXX", "CFLAGS", "CXXFLAGS", "FFLAGS", "CUDAFLAGS", "LDFLAGS")
# export(PACKAGE) would write the scratch path into the user's home folder.
_ALWAYS = ["--no-warn-unused-cli", "-DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON", "-DCMAKE_EXPORT_PACKAGE_REGISTRY=OFF"]


class BuildFailed(BuildguardError):
    pass


def failure(what: str, lines: Sequence[str], log: str) -> BuildFailed:
    """The log is moved out of the scratch folder, which is about to go."""
    try:
        descriptor, kept = tempfile.mkstemp(prefix="buildguard-", suffix=".log")
        os.close(descriptor)
        shutil.move(log, kept)
        where = f"The full log is in {kept}"
    except OSError as error:
        where = f"The full log could not be kept: {error.strerror}"
    return BuildFailed("\n".join([f"{what}. Its log ends:", *(f"  {line[:400]}" for line in lines), where]))


class Driver:
    def __init__(self, scratch: Scratch, source: str, options: BuildOptions, progress: Progress) -> None:
        self.scratch, self.options, self.progress = scratch, options, progress
        self.source, self.cmake = scratch.copy_of(source), environment.find_program("cmake")
        self.version = environment.cmake_version(self.cmake)
        self.env = environment.scratch_environment(scratch.folder)
        self.env["CMAKE_BUILD_PARALLEL_LEVEL"] = str(
            options.jobs or self.env.get("CMAKE_BUILD_PARALLEL_LEVEL") or _processors()
        )
        self.binary = f"{scratch.folder}/build" + "-quick" * options.quick
        self.extra: list[str] = []  # further options for every configure
        self.traces: list[Trace] = []
        if wrapper := options.wrapper:
            self.binary = paths.join(scratch.copy_of(wrapper.folder), wrapper.build_folder)
            if not paths.is_within(paths.real(self.binary), scratch.tree):
                raise BuildguardError(f"`build_folder: {wrapper.build_folder}` lies outside the scratch copy")
        for name in ("traces", "git-calls", "bin/cmake"):
            remove(f"{scratch.folder}/{name}")
        os.mkdir(f"{scratch.folder}/traces")
        self.preset_variables: dict[str, str] = {}
        if options.preset and not wrapper:
            self._read_preset(options.preset)

    def _read_preset(self, name: str) -> None:
        """Its environment has to hold for the re-runs and the builds too."""
        command = [self.cmake, f"--preset={name}", f"-B{self.binary}", "-N", "--log-level=VERBOSE"]
        said = process.output_of(command, self.source, self.env)
        self.preset_variables, added = (
            dict(re.findall(r'^  ([^\s=:]+)(?::\w+)?="(.*)"$', part, re.M))
            for part in said.partition("Preset environment variables:")[::2]
        )
        self.env |= {name: value for name, value in added.items() if not name.startswith(("CCACHE_", "GIT_"))}

    @property
    def is_configured(self) -> bool:
        return os.path.isfile(f"{self.binary}/CMakeCache.txt")

    @property
    def configures_in_build(self) -> bool:
        return bool(self.options.wrapper and not self.options.wrapper.configure)

    @property
    def called_git(self) -> bool:
        return bool(re.search(r"built-in: git (?!version)", read_text(f"{self.scratch.folder}/git-calls")))

    def prepare(self) -> None:
        """A kept build is of use only if it was made with the same options."""
        if self.options.wrapper:
            environment.intercept_cmake(self.scratch.folder, self.cmake, _ALWAYS + self.extra, self._can_trace)
        compilers = [self.env.get(name) for name in _READ_ONCE]
        if self._has_changed("options", (self.source, self.cmake, self.version, self._settings(), compilers)):
            remove(self.binary if self.binary != self.source else f"{self.binary}/CMakeCache.txt")
        if self._has_changed("scripts", self.scratch.text):  # the cache would keep an option's old default
            remove(f"{self.binary}/CMakeCache.txt")

    def _has_changed(self, name: str, value: object) -> bool:
        note = f"{self.scratch.folder}/{name}" + "-quick" * (self.options.quick and not self.options.wrapper)
        old, new = read_text(note), hashlib.sha256(ascii(value).encode()).hexdigest()
        with open(note, "w", encoding="ascii") as file:
            file.write(new)
        return old not in ("", new)

    @property
    def _can_trace(self) -> bool:
        return self.version >= TRACE_VERSION

    def _in_copy(self, match: re.Match[str]) -> str:
        copy = self.scratch.copy_of(match[0])
        # What exists and was left out, such as another build folder, is used where it is.
        is_left_out = os.path.exists(match[0]) and not os.path.exists(copy)
        is_inside = any(paths.is_within(match[0], root) for root in self.scratch.roots)
        return copy if is_inside and not is_left_out else match[0]

    def _settings(self) -> list[str]:
        options = self.options
        generator = options.generator or (None if options.preset else self.env.get("CMAKE_GENERATOR"))
        if not (generator or options.preset):
            generator = "Ninja" if shutil.which("ninja") else "Unix Makefiles"
        roots = "|".join(map(re.escape, self.scratch.roots))
        defines = [re.sub(rf"(?:{roots})[^;\s]*", self._in_copy, text) for text in options.defines]
        return [*(["-G", generator] if generator else []), *(f"-D{text}" for text in defines), *_ALWAYS, *self.extra]

    def configure(self) -> None:
        wrapper = self.options.wrapper
        if wrapper and wrapper.configure:
            self._run_own("configure", wrapper.configure, self.env)
            return
        is_first = not self.is_configured or not os.path.exists(f"{self.binary}/CMakeFiles/cmake.check_cache")
        if wrapper and is_first:
            return
        trace = Trace(f"{self.scratch.folder}/traces/{len(self.traces)}", self.source, self.binary, self.source)
        command = [self.cmake, *(trace_options(trace.path) if self._can_trace else [])]
        # As in a build's own re-run, -D is not given again: it would reset what the project adds to a cached value.
        if is_first:
            preset = [f"--preset={self.options.preset}"] if self.options.preset else []
            command += [*preset, f"-{'S' if self.version >= (3, 13) else 'H'}{self.source}", f"-B{self.binary}"]
            command += self._settings()
        else:
            command.append(self.binary)
        self._run("the project does not configure", command, self.env)
        self.traces += [trace] * self._can_trace

    def build(self, is_make: bool, on_line: Callable[[str], None]) -> None:
        wrapper = self.options.wrapper
        env = self.env | ({"MAKEFLAGS": "--trace"} if is_make and self._make_can_trace() else {})
        if wrapper and wrapper.build:
            self._run_own("build", wrapper.build, env, on_line)
            return
        jobs = ["--", f"-j{env['CMAKE_BUILD_PARALLEL_LEVEL']}"] if self.version < (3, 12) else []
        targets = self.options.targets
        groups = [targets] if self.version >= (3, 15) or not targets else [[target] for target in targets]
        for group in groups:
            command = [self.cmake, "--build", self.binary, *(["--target", *group] if group else []), *jobs]
            self._run("the project does not build", command, env, on_line)

    def _make_can_trace(self) -> bool:
        make = shutil.which("gmake") or shutil.which("make")
        return bool(make and re.match(r"GNU Make (?![123]\.)", process.output_of([make, "--version"])))

    def _run_own(
        self, name: str, line: str, env: dict[str, str], on_line: Callable[[str], None] = process.ignore
    ) -> None:
        assert self.options.wrapper
        folder = self.scratch.copy_of(self.options.wrapper.folder)
        self._run(f"the {name} command `{line}` failed", ["/bin/sh", "-c", line], env, on_line, folder)
        if not self.is_configured:
            raise BuildguardError(f"`{line}` left no CMakeCache.txt in `{self.options.wrapper.build_folder}`")

    def collect_traces(self, source: str) -> None:
        """Those that the project's own commands left. Their other CMake runs are for other projects."""
        with os.scandir(f"{self.scratch.folder}/traces") as found:
            fresh = sorted((entry.stat().st_mtime, entry.path) for entry in found if entry.name.endswith(".json"))
        for _, path in fresh:
            working = read_text(path.removesuffix("json") + "folder").rstrip("\n")
            trace = Trace(f"{paths.parent(path)}/{len(self.traces)}", source, self.binary, working)
            os.replace(path, trace.path)
            self.traces += [trace] * trace.is_of_project

    def _run(
        self,
        what: str,
        command: list[str],
        env: dict[str, str],
        on_line: Callable[[str], None] = process.ignore,
        folder: str | None = None,
    ) -> None:
        folder, log = folder or self.source, f"{self.scratch.folder}/log"
        tail: deque[str] = deque(maxlen=_TAIL)
        with open(log, "wb", buffering=0) as file:

            def take(line: str) -> None:
                on_line(line)
                with contextlib.suppress(OSError):  # on a full disk, the build's own error says more
                    file.write(os.fsencode(line) + b"\n")
                tail.append(line)
                if done := _PROGRESS.match(line):
                    self.progress.advance(int(done[3] or done[1]) / max(int(done[2] or 100), 1))

            began = time.monotonic()
            try:
                if process.run(command, folder, env | {"PWD": folder}, take, self.options.timeout) == 0:
                    return
            except process.TimedOut:
                what += f" within the time limit; it was stopped after {duration(time.monotonic() - began)}"
        if shutil.disk_usage(self.scratch.folder).free < 1 << 20:
            what += f", and the disk that holds {self.scratch.folder} is full (choose another with --work-dir)"
        named = re.findall(re.escape(self.scratch.tree) + r"(/[^\s'\"`,:;]+)", "\n".join(tail))
        if lacking := [
            path for path in named if os.path.exists(path) and not os.path.exists(self.scratch.copy_of(path))
        ]:
            what += f", perhaps because the scratch copy lacks {lacking[0]} (--build-dir needs no copy)"
        raise failure(what, tail, log)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
