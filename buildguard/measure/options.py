"""How a project is to be configured and built."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from buildguard import paths
from buildguard.config import Config
from buildguard.errors import BuildguardError
from buildguard.measure.build_folder import check_generator
from buildguard.measure.cache import read_cache

_DEFINITION = re.compile(r"([^=:]+)(?::(\w+))?=(.*)", re.S)
_OF_THAT_BUILD = re.compile(r"^CMAKE_MAKE_PROGRAM$|_OUTPUT_(DIRECTORY|PATH)(_\w+)?$|^FETCHCONTENT_BASE_DIR$")


@dataclass(frozen=True)
class Wrapper:
    """The project's own commands, for a shell."""

    folder: str
    build_folder: str
    configure: str | None
    build: str | None

    @property
    def named_files(self) -> list[str]:
        """Each word of the commands as a path; those that exist are their scripts."""
        words = f"{self.configure or ''} {self.build or ''}".split()
        return [paths.join(self.folder, word.strip("\"';")) for word in words]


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
            if self.generator or self.preset or self.defines or self.like or (self.targets and saved.build):
                raise BuildguardError(
                    f"{config.path} gives the project's own commands, so -G, --preset, -D, --like and --target "
                    "cannot apply; put the options in those commands"
                )
            wrapper = Wrapper(config.folder, saved.build_folder or "", saved.configure, saved.build)
        generator, copied = _settings_of(self.like) if self.like else (None, [])
        defines = [_anchored(f"{name}={value}", config.folder) for name, value in saved.defines.items()]
        defines += [*copied, *(_anchored(text, paths.real(".")) for text in self.defines)]
        generator = self.generator or generator or (None if self.preset else saved.generator)
        if generator:
            check_generator(generator)
        preset, targets = self.preset or saved.preset, self.targets or saved.targets
        return replace(self, generator=generator, preset=preset, defines=defines, targets=targets, wrapper=wrapper)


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
    inside = re.compile(re.escape(paths.real(folder)) + r"(?![^/;\s])")
    defines = [
        f"{name}={value}" if kind == "UNINITIALIZED" else f"{name}:{kind}={value}"
        for name, (kind, value) in cache.items()
        if kind not in ("INTERNAL", "STATIC") and not _OF_THAT_BUILD.search(name) and not inside.search(value)
    ]
    return cache["CMAKE_GENERATOR"].value, defines
