"""How a project is to be configured and built."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.config.project_config import Config
from buildguard.measure.buildsystem.build_folder import check_generator
from buildguard.measure.buildsystem.cmake_cache import Entry, read_cache
from buildguard.measure.evidence.wrapper import Wrapper

_DEFINITION = re.compile(r"([^=:]+)(?::(\w+))?=(.*)", re.S)
# In a cache value: alone, in a list, or after an option such as -I.
ABSOLUTE_PATH = re.compile(r"(?:(?<![\w./+-])|(?<=-[A-Za-z]))/[^;,\s\"']+")
_OF_THAT_BUILD = re.compile(
    r"^CMAKE_MAKE_PROGRAM$|_OUTPUT_(DIRECTORY|PATH)(_\w+)?$|^FETCHCONTENT_BASE_DIR$"
)


@dataclass(frozen=True)
class BuildOptions:
    generator: str | None = None
    preset: str | None = None
    defines: Sequence[str] = ()  # as they follow -D
    like: str | None = None
    targets: Sequence[str] = ()
    jobs: int | None = None
    timeout: float | None = None
    quick: bool = False
    wrapper: Wrapper | None = None

    def completed(self, config: Config) -> BuildOptions:
        """With what the command line left open taken from `--like`, and then from the configuration file."""
        saved, wrapper = config.audit, None
        if saved.configure or saved.build:
            if (
                self.generator
                or self.preset
                or self.defines
                or self.like
                or (self.targets and saved.build)
            ):
                raise BuildguardError(
                    f"{config.path} gives the project's own commands, so -G, --preset, -D, --like and --target "
                    "cannot apply; put the options in those commands"
                )
            wrapper = Wrapper(config.folder, saved.build_folder or "", saved.configure, saved.build)
        generator, copied = _settings_of(self.like) if self.like else (None, [])
        defines = [
            _anchored(f"{name}={value}", config.folder) for name, value in saved.defines.items()
        ]
        defines += [*copied, *(_anchored(text, paths.real(".")) for text in self.defines)]
        generator = self.generator or generator or (None if self.preset else saved.generator)
        if generator:
            check_generator(generator)
        preset, targets = self.preset or saved.preset, self.targets or saved.targets
        return replace(
            self,
            generator=generator,
            preset=preset,
            defines=defines,
            targets=targets,
            wrapper=wrapper,
        )


def _anchored(text: str, folder: str) -> str:
    """CMake will run elsewhere, so a path that is relative to the user's folder has to become absolute."""
    match = _DEFINITION.fullmatch(text)
    if not match:
        raise BuildguardError(f"-D {text}: expected VAR=VALUE or VAR:TYPE=VALUE")
    name, kind, value = match.groups()
    is_path = kind in ("PATH", "FILEPATH") or name == "CMAKE_TOOLCHAIN_FILE"
    if is_path and value and os.path.exists(paths.join(folder, value)):
        return text[: match.start(3)] + paths.join(folder, value)
    return text


def _settings_of(folder: str) -> tuple[str, list[str]]:
    """A cache's options, without CMake's own notes and whatever points into that build."""
    cache = read_cache(folder)
    real = paths.real(folder)
    names = (
        (real, cache["CMAKE_CACHEFILE_DIR"].value) if "CMAKE_CACHEFILE_DIR" in cache else (real,)
    )
    spelled_out = re.compile(rf"(?:{'|'.join(map(re.escape, names))})(?![^/;\s])")

    def leads_inside(value: str) -> bool:
        named = (value, *ABSOLUTE_PATH.findall(value))
        reached = (paths.real(path) for path in named if paths.is_absolute(path))
        return bool(spelled_out.search(value)) or any(
            paths.is_within(path, real) for path in reached
        )

    def is_option(name: str, entry: Entry) -> bool:
        if entry.type in ("INTERNAL", "STATIC") or _OF_THAT_BUILD.search(name):
            return False
        # A toolchain file is only read, and Conan and vcpkg put theirs into the build folder.
        return name == "CMAKE_TOOLCHAIN_FILE" or not leads_inside(entry.value)

    def definition(name: str, entry: Entry) -> str:
        kind = "" if entry.type == "UNINITIALIZED" else f":{entry.type}"
        return f"{name}{kind}={entry.value}"

    defines = [definition(name, entry) for name, entry in cache.items() if is_option(name, entry)]
    return cache["CMAKE_GENERATOR"].value, defines
