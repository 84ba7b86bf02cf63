"""Configures and builds a scratch copy, with plain CMake or the project's own commands."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Callable

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.common.progress import Progress
from buildguard.measure.evidence.trace_file import TRACE_VERSION, Trace, trace_options
from buildguard.measure.labs import presets
from buildguard.measure.labs.options import ABSOLUTE_PATH, BuildOptions
from buildguard.measure.labs.runner import Runner, build_commands
from buildguard.measure.sandbox import environment, process
from buildguard.measure.sandbox.scratch import Scratch, remove

_TOOLCHAIN = "CMAKE_TOOLCHAIN_FILE"
_READ_ONCE = ("CC", "CXX", "FC", "CUDACXX", "CFLAGS", "CXXFLAGS", "FFLAGS", "CUDAFLAGS", "LDFLAGS")
# export(PACKAGE) would write the scratch path into the user's home folder.
_ALWAYS = [
    "--no-warn-unused-cli",
    "-DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON",
    "-DCMAKE_EXPORT_PACKAGE_REGISTRY=OFF",
]


class Driver:
    def __init__(
        self, scratch: Scratch, source: str, options: BuildOptions, progress: Progress
    ) -> None:
        self.scratch, self.options = scratch, options
        self.runner = Runner(scratch.folder, progress, options.timeout, self._suspicion)
        self.source, self.cmake = scratch.copy_of(source), environment.find_program("cmake")
        self.version = environment.cmake_version(self.cmake)
        # A preset adds its variables to this itself, so $penv{} must not find them there already.
        self._first_env = environment.scratch_environment(scratch.folder, options.jobs)
        self.env = dict(self._first_env)
        self.binary = f"{scratch.folder}/build" + "-quick" * options.quick
        self.extra: list[str] = []  # further options for every configure
        self.traces: list[Trace] = []
        if wrapper := options.wrapper:
            self.binary = paths.join(scratch.copy_of(wrapper.folder), wrapper.build_folder)
            if not paths.is_within(paths.real(self.binary), scratch.tree):
                raise BuildguardError(
                    f"`build_folder: {wrapper.build_folder}` lies outside the scratch copy"
                )
        for name in ("traces", "git-calls", "bin/cmake"):
            remove(f"{scratch.folder}/{name}")
        os.mkdir(f"{scratch.folder}/traces")
        self.preset_variables: dict[str, str] = {}
        self._preset_defines: list[str] = []
        if options.preset and not wrapper:
            self._read_preset(options.preset, presets.PresetFiles(source))

    def _read_preset(self, name: str, files: presets.PresetFiles) -> None:
        # Conan writes its presets into the build folder, which the copy leaves out.
        for path in files.contents:
            self.scratch.add_file(path)
        preset = presets.printed(self.cmake, name, self.source, self.binary, self.env)
        self.preset_variables = preset.variables
        # Its environment has to hold for the re-runs and the builds too.
        ours = ("CCACHE_", "SCCACHE_", "GIT_")
        self.env |= {
            name: value for name, value in preset.environment.items() if not name.startswith(ours)
        }
        # CMake looks for a toolchain file in the build folder first, and ours is another.
        toolchain, binary = preset.variables.get(_TOOLCHAIN, ""), files.binary_folder(name)
        found = self.scratch.original_of(toolchain) or (binary and paths.join(binary, toolchain))
        if toolchain and found and os.path.isfile(found):
            self._preset_defines.append(f"{_TOOLCHAIN}={found}")

    @property
    def is_configured(self) -> bool:
        return os.path.isfile(f"{self.binary}/CMakeCache.txt")

    @property
    def configures_in_build(self) -> bool:
        return bool(self.options.wrapper and not self.options.wrapper.configure)

    @property
    def called_git(self) -> bool:
        return environment.has_called_git(self.scratch.folder)

    def prepare(self) -> None:
        """A kept build is of use only if it was made with the same options."""
        if self.options.wrapper:
            environment.intercept_cmake(
                self.scratch.folder, self.cmake, _ALWAYS + self.extra, self._can_trace
            )
        compilers = [self.env.get(name) for name in _READ_ONCE]
        if self._has_changed(
            "options", (self.source, self.cmake, self.version, self._settings(), compilers)
        ):
            remove(self.binary if self.binary != self.source else f"{self.binary}/CMakeCache.txt")
        if self._has_changed(
            "scripts", self.scratch.text
        ):  # the cache would keep an option's old default
            remove(f"{self.binary}/CMakeCache.txt")

    def _has_changed(self, name: str, value: object) -> bool:
        note = f"{self.scratch.folder}/{name}" + "-quick" * (
            self.options.quick and not self.options.wrapper
        )
        old, new = read_text(note), hashlib.sha256(ascii(value).encode()).hexdigest()
        with open(note, "w", encoding="ascii") as file:
            file.write(new)
        return old not in ("", new)

    @property
    def _can_trace(self) -> bool:
        return self.version >= TRACE_VERSION

    def _in_copy(self, match: re.Match[str]) -> str:
        path = self.scratch.in_roots(match[0])
        if not path:
            return match[0]
        # What exists and was left out, such as another build folder, is used where it is.
        is_left_out = os.path.exists(path) and not os.path.exists(self.scratch.copy_of(path))
        return match[0] if is_left_out else self.scratch.copy_of(path)

    @property
    def _paths(self) -> re.Pattern[str]:
        """Finds paths in a value. The project's own folders may hold a space, and follow -I or -L."""
        roots = "|".join(map(re.escape, self.scratch.roots))
        return re.compile(rf"(?:{roots})[^;\s]*|{ABSOLUTE_PATH.pattern}")

    def _settings(self) -> list[str]:
        options = self.options
        generator = options.generator or (
            None if options.preset else self.env.get("CMAKE_GENERATOR")
        )
        if not (generator or options.preset):
            generator = "Ninja" if shutil.which("ninja") else "Unix Makefiles"
        given = [*self._preset_defines, *options.defines]
        defines = [self._paths.sub(self._in_copy, text) for text in given]
        return [
            *(["-G", generator] if generator else []),
            *(f"-D{text}" for text in defines),
            *_ALWAYS,
            *self.extra,
        ]

    def configure(self) -> None:
        wrapper = self.options.wrapper
        if wrapper and wrapper.configure:
            self._run_own("configure", wrapper.configure, self.env)
            return
        is_first = not self.is_configured or not os.path.exists(
            f"{self.binary}/CMakeFiles/cmake.check_cache"
        )
        if wrapper and is_first:
            return
        trace = Trace(
            f"{self.scratch.folder}/traces/{len(self.traces)}",
            self.source,
            self.binary,
            self.source,
        )
        command = [self.cmake, *(trace_options(trace.path) if self._can_trace else [])]
        # As in a build's own re-run, -D is not given again: it would reset what the project adds to a cached value.
        if is_first:
            preset = [f"--preset={self.options.preset}"] if self.options.preset else []
            command += [
                *preset,
                f"-{'S' if self.version >= (3, 13) else 'H'}{self.source}",
                f"-B{self.binary}",
            ]
            command += self._settings()
        else:
            command.append(self.binary)
        env = self._first_env if is_first else self.env
        self.runner.run("the project does not configure", command, self.source, env)
        self.traces += [trace] * self._can_trace

    def build(self, more_env: dict[str, str], on_line: Callable[[str], None]) -> None:
        wrapper, env = self.options.wrapper, self.env | more_env
        if wrapper and wrapper.build:
            self._run_own("build", wrapper.build, env, on_line)
            return
        jobs = env["CMAKE_BUILD_PARALLEL_LEVEL"]
        for command in build_commands(
            self.cmake, self.version, [self.binary], self.options.targets, jobs
        ):
            self.runner.run("the project does not build", command, self.source, env, on_line)

    def _run_own(
        self,
        name: str,
        line: str,
        env: dict[str, str],
        on_line: Callable[[str], None] = process.ignore,
    ) -> None:
        assert self.options.wrapper
        folder = self.scratch.copy_of(self.options.wrapper.folder)
        self.runner.run(
            f"the {name} command `{line}` failed", ["/bin/sh", "-c", line], folder, env, on_line
        )
        if not self.is_configured:
            raise BuildguardError(
                f"`{line}` left no CMakeCache.txt in `{self.options.wrapper.build_folder}`"
            )

    def collect_traces(self, source: str) -> None:
        """Those that the project's own commands left. Their other CMake runs are for other projects."""
        with os.scandir(f"{self.scratch.folder}/traces") as found:
            fresh = sorted(
                (entry.stat().st_mtime, entry.path)
                for entry in found
                if entry.name.endswith(".json")
            )
        for _, path in fresh:
            working = read_text(path.removesuffix("json") + "folder").rstrip("\n")
            trace = Trace(f"{paths.parent(path)}/{len(self.traces)}", source, self.binary, working)
            os.replace(path, trace.path)
            self.traces += [trace] * trace.is_of_project

    def _suspicion(self, log: str) -> str:
        for path in re.findall(re.escape(self.scratch.tree) + r"(/[^\s'\"`,:;]+)", log):
            if os.path.exists(path) and not os.path.exists(self.scratch.copy_of(path)):
                return f"the scratch copy lacks {path} (--build-dir needs no copy)"
        return ""
