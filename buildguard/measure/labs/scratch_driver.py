"""Configures and builds a scratch copy, with plain CMake or the project's own commands."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.common.progress import Progress
from buildguard.measure.buildsystem.build_folder import default_generator
from buildguard.measure.evidence.trace_file import TRACE_VERSION, Trace, trace_options
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.measure.labs import presets
from buildguard.measure.labs.options import ABSOLUTE_PATH, TOOLCHAIN_VARIABLE, BuildOptions
from buildguard.measure.labs.runner import DOES_NOT_BUILD, Runner, build_commands
from buildguard.measure.labs.tracer import Tracer
from buildguard.measure.sandbox import environment, process
from buildguard.measure.sandbox.scratch import Scratch, remove

# CMake takes these from the environment in its first run only.
_READ_ONCE = ("CC", "CXX", "FC", "CUDACXX", "CFLAGS", "CXXFLAGS", "FFLAGS", "CUDAFLAGS", "LDFLAGS")
# export(PACKAGE) would write the scratch path into the user's home folder.
_ALWAYS = [
    "--no-warn-unused-cli",
    "-DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON",
    "-DCMAKE_EXPORT_PACKAGE_REGISTRY=OFF",
]
# A preset must not lead back to the user's compiler caches or repository.
_OUR_VARIABLES = ("CCACHE_", "SCCACHE_", "GIT_")


class Driver:
    def __init__(
        self, scratch: Scratch, source: str, options: BuildOptions, progress: Progress
    ) -> None:
        self.scratch = scratch
        self.options = options
        self.tracer = Tracer(scratch.folder, wanted=options.trace)
        self.runner = Runner(
            scratch.folder, progress, options.timeout, self._suspicion, self.tracer
        )
        self.source = scratch.copy_of(source)
        self.cmake = environment.find_program("cmake")
        self.version = environment.cmake_version(self.cmake)
        # A preset adds its variables to this itself, so $penv{} must not find them there already.
        self._first_env = environment.scratch_environment(scratch.folder, options.jobs)
        self.env = dict(self._first_env)
        self.binary = self._build_folder()
        self.extra_options: list[str] = []  # further options for every configure
        self.traces: list[Trace] = []
        self._trace_folder = f"{scratch.folder}/traces"
        for name in ("traces", "git-calls", "bin/cmake"):  # an earlier audit's
            remove(f"{scratch.folder}/{name}")
        os.mkdir(self._trace_folder)
        self.preset_variables: dict[str, str] = {}
        self._preset_defines: list[str] = []
        if options.preset and not options.wrapper:
            self._read_preset(options.preset, presets.PresetFiles(source))

    def _path_for(self, name: str) -> str:
        """A quick build is kept beside the real one, unless the project chooses the folder."""
        is_apart = self.options.quick and not self.options.wrapper
        path = f"{self.scratch.folder}/{name}"
        return f"{path}-quick" if is_apart else path

    def _build_folder(self) -> str:
        wrapper = self.options.wrapper
        if not wrapper:
            return self._path_for("build")
        folder = paths.join(self.scratch.copy_of(wrapper.folder), wrapper.build_folder)
        if not paths.is_within(paths.real(folder), self.scratch.tree):
            raise BuildguardError(
                f"`build_folder: {wrapper.build_folder}` lies outside the scratch copy"
            )
        return folder

    def _read_preset(self, name: str, files: presets.PresetFiles) -> None:
        # Conan writes its presets into the build folder, which the copy leaves out.
        for path in files.contents:
            self.scratch.add_file(path)
        preset = presets.printed(self.cmake, name, self.source, self.binary, self.env)
        self.preset_variables = preset.variables
        # Its environment has to hold for the re-runs and the builds too.
        for variable, value in preset.environment.items():
            if not variable.startswith(_OUR_VARIABLES):
                self.env[variable] = value
        # CMake looks for a toolchain file in the build folder first, and ours is another.
        toolchain = preset.variables.get(TOOLCHAIN_VARIABLE, "")
        users_binary = files.binary_folder(name)
        found = self.scratch.original_of(toolchain)
        if not found and users_binary:
            found = paths.join(users_binary, toolchain)
        if toolchain and found and os.path.isfile(found):
            self._preset_defines.append(f"{TOOLCHAIN_VARIABLE}={found}")

    @property
    def _cache_file(self) -> str:
        return f"{self.binary}/CMakeCache.txt"

    @property
    def is_configured(self) -> bool:
        return os.path.isfile(self._cache_file)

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
                self.scratch.folder,
                self.cmake,
                _ALWAYS + self.extra_options,
                traced=self._can_trace,
            )
        compilers = [self.env.get(name) for name in _READ_ONCE]
        options = (self.source, self.cmake, self.version, self._settings(), compilers)
        if self._has_changed("options", options):
            is_in_source = self.binary == self.source
            remove(self._cache_file if is_in_source else self.binary)
        if self._has_changed("scripts", self.scratch.text):
            remove(self._cache_file)  # it would keep an option's old default

    def _has_changed(self, name: str, value: object) -> bool:
        """Since the last audit in this folder. Notes the value for the next."""
        note = self._path_for(name)
        old = read_text(note)
        new = hashlib.sha256(ascii(value).encode()).hexdigest()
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

    def _with_paths_in_copy(self, definition: str) -> str:
        # The project's own folders may hold a space, and follow -I or -L.
        roots = "|".join(map(re.escape, self.scratch.roots))
        return re.sub(rf"(?:{roots})[^;\s]*|{ABSOLUTE_PATH.pattern}", self._in_copy, definition)

    def _generator(self) -> str | None:
        """None leaves the choice to the preset."""
        if self.options.generator or self.options.preset:
            return self.options.generator
        return self.env.get("CMAKE_GENERATOR") or default_generator()

    def _settings(self) -> list[str]:
        generator = self._generator()
        words = ["-G", generator] if generator else []
        for definition in (*self._preset_defines, *self.options.defines):
            words.append(f"-D{self._with_paths_in_copy(definition)}")
        return [*words, *_ALWAYS, *self.extra_options]

    def configure(self) -> None:
        wrapper = self.options.wrapper
        if wrapper and wrapper.configure:
            self._run_own(wrapper, "configure", wrapper.configure, self.env)
            return
        has_finished = os.path.exists(f"{self.binary}/CMakeFiles/cmake.check_cache")
        if self.is_configured and has_finished:
            # As in a build's own re-run, -D is not given again: it would reset what the project
            # adds to a cached value.
            self._run_cmake([self.binary], self.env)
        elif not wrapper:  # whose build command does the first configure
            self._run_cmake(self._first_arguments(), self._first_env)

    def _first_arguments(self) -> list[str]:
        preset = [f"--preset={self.options.preset}"] if self.options.preset else []
        source_option = "-S" if self.version >= (3, 13) else "-H"
        return [*preset, f"{source_option}{self.source}", f"-B{self.binary}", *self._settings()]

    def _run_cmake(self, arguments: list[str], env: dict[str, str]) -> None:
        trace = self._next_trace(self.source, working=self.source)
        tracing = trace_options(trace.path) if self._can_trace else []
        command = [self.cmake, *tracing, *arguments]
        self.runner.run("the project does not configure", command, self.source, env)
        if self._can_trace:
            self.traces.append(trace)

    def _next_trace(self, source: str, working: str) -> Trace:
        return Trace(f"{self._trace_folder}/{len(self.traces)}", source, self.binary, working)

    def build(self, more_env: dict[str, str], on_line: Callable[[str], None]) -> None:
        wrapper = self.options.wrapper
        env = self.env | more_env
        if wrapper and wrapper.build:
            self._run_own(wrapper, "build", wrapper.build, env, on_line)
            return
        jobs = env["CMAKE_BUILD_PARALLEL_LEVEL"]
        targets = self.options.targets
        for command in build_commands(self.cmake, self.version, [self.binary], targets, jobs):
            self.runner.run(DOES_NOT_BUILD, command, self.source, env, on_line)

    def _run_own(
        self,
        wrapper: Wrapper,
        name: str,
        line: str,
        env: dict[str, str],
        on_line: Callable[[str], None] = process.ignore,
    ) -> None:
        folder = self.scratch.copy_of(wrapper.folder)
        failure = f"the {name} command `{line}` failed"
        self.runner.run(failure, ["/bin/sh", "-c", line], folder, env, on_line)
        if not self.is_configured:
            raise BuildguardError(f"`{line}` left no CMakeCache.txt in `{wrapper.build_folder}`")

    def collect_traces(self, source: str) -> None:
        """Those that the project's own commands left, except for the runs of other projects."""
        with os.scandir(self._trace_folder) as entries:
            fresh = [entry for entry in entries if entry.name.endswith(".json")]
        fresh.sort(key=lambda entry: (entry.stat().st_mtime, entry.path))
        for entry in fresh:
            working = read_text(entry.path.removesuffix("json") + "folder").rstrip("\n")
            trace = self._next_trace(source, working)
            os.replace(entry.path, trace.path)
            if trace.is_of_project:
                self.traces.append(trace)

    def _suspicion(self, log: str) -> str:
        for path in re.findall(re.escape(self.scratch.tree) + r"(/[^\s'\"`,:;]+)", log):
            if os.path.exists(path) and not os.path.exists(self.scratch.copy_of(path)):
                return f"the scratch copy lacks {path} (--build-dir needs no copy)"
        return ""
