"""How a project is to be configured and built."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.config.project_config import Config
from buildguard.measure.buildsystem.build_folder import check_generator
from buildguard.measure.buildsystem.cmake_cache import Entry, read_cache
from buildguard.measure.evidence.wrapper import Wrapper

TOOLCHAIN_VARIABLE = "CMAKE_TOOLCHAIN_FILE"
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
    trace: bool = True  # file accesses
    wrapper: Wrapper | None = None

    def completed(self, config: Config) -> BuildOptions:
        """Takes what the command line left open from `--like`, then from the configuration file."""
        saved = config.audit
        wrapper = self._wrapper_in(config)
        like = _settings_of(self.like) if self.like else _Settings(generator=None, defines=[])
        saved_defines = [f"{name}={value}" for name, value in saved.defines.items()]
        defines = [
            *(_anchored(text, config.folder) for text in saved_defines),
            *like.defines,
            *(_anchored(text, paths.real(".")) for text in self.defines),
        ]
        saved_generator = None if self.preset else saved.generator
        generator = self.generator or like.generator or saved_generator
        if generator:
            check_generator(generator)
        return replace(
            self,
            generator=generator,
            preset=self.preset or saved.preset,
            defines=defines,
            targets=self.targets or saved.targets,
            wrapper=wrapper,
        )

    def _wrapper_in(self, config: Config) -> Wrapper | None:
        saved = config.audit
        if not (saved.configure or saved.build):
            return None
        has_configure_options = self.generator or self.preset or self.defines or self.like
        if has_configure_options or (self.targets and saved.build):
            raise BuildguardError(
                f"{config.path} gives the project's own commands, so -G, --preset, -D, --like "
                "and --target cannot apply; put the options in those commands"
            )
        return Wrapper(config.folder, saved.build_folder or "", saved.configure, saved.build)


class _Settings(NamedTuple):
    generator: str | None
    defines: list[str]


def _anchored(text: str, folder: str) -> str:
    """CMake will run elsewhere, so a path from the user's folder has to become absolute."""
    match = _DEFINITION.fullmatch(text)
    if not match:
        raise BuildguardError(f"-D {text}: expected VAR=VALUE or VAR:TYPE=VALUE")
    name, kind, value = match.groups()
    is_path = kind in ("PATH", "FILEPATH") or name == TOOLCHAIN_VARIABLE
    if is_path and value and os.path.exists(paths.join(folder, value)):
        return text[: match.start(3)] + paths.join(folder, value)
    return text


def _settings_of(folder: str) -> _Settings:
    """A cache's options, without CMake's own notes and whatever points into that build."""
    cache = read_cache(folder)
    real = paths.real(folder)
    names = [real]
    if made_as := cache.get("CMAKE_CACHEFILE_DIR"):
        names.append(made_as.value)
    any_name = "|".join(map(re.escape, names))
    spelled_out = re.compile(rf"(?:{any_name})(?![^/;\s])")

    def is_option(name: str, entry: Entry) -> bool:
        if entry.type in ("INTERNAL", "STATIC") or _OF_THAT_BUILD.search(name):
            return False
        # A toolchain file is only read, and Conan and vcpkg put theirs into the build folder.
        if name == TOOLCHAIN_VARIABLE:
            return True
        return not (spelled_out.search(entry.value) or _leads_into(real, entry.value))

    defines = [_definition(name, entry) for name, entry in cache.items() if is_option(name, entry)]
    return _Settings(cache["CMAKE_GENERATOR"].value, defines)


def _leads_into(folder: str, value: str) -> bool:
    named = filter(paths.is_absolute, (value, *ABSOLUTE_PATH.findall(value)))
    return any(paths.is_within(paths.real(path), folder) for path in named)


def _definition(name: str, entry: Entry) -> str:
    kind = "" if entry.type == "UNINITIALIZED" else f":{entry.type}"
    return f"{name}{kind}={entry.value}"
