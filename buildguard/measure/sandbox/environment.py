"""The environment of our builds: the user's, with no way back to their repository and caches."""

from __future__ import annotations

import os
import re
import shlex
import shutil

from buildguard.common import git
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.measure.sandbox.compiler_caches import without_users_caches
from buildguard.measure.sandbox.process import output_of

# A parent make's flags, such as -n or -B, would falsify the measurement.
_OF_MAKE = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS", "MAKEFILES"}
_DROPPED = git.REPOSITORY_VARIABLES | _OF_MAKE | {"NINJA_STATUS", "OLDPWD"}
_CMAKE = """\
#!/bin/sh
case "$1" in ""|--build|--install|--open|--workflow|--version|--help*|--find-package|-E|-N)
  exec {cmake} "$@";;
esac
for word; do case "$word" in -P*) exec {cmake} "$@";; esac; done
pwd -P > {traces}/$$.folder
exec {cmake} {options} "$@"
"""
OLDEST_CMAKE = (3, 10)


def users_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def find_program(name: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise BuildguardError(
        f"{name} is not installed, or not on PATH; `buildguard lint` works without it"
    )


def cmake_version(cmake: str) -> tuple[int, ...]:
    said = output_of([cmake, "--version"])
    match = re.search(r"version (\d+)\.(\d+)", said)
    if not match:
        raise BuildguardError(f"{cmake} does not work: `--version` printed {said[:200]!r}")
    version = int(match[1]), int(match[2])
    if version < OLDEST_CMAKE:
        raise BuildguardError(
            f"{cmake} is version {match[1]}.{match[2]}; the audit needs 3.10 or later"
        )
    return version


def _write_script(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(os.fsencode(text))
    os.chmod(path, 0o755)


def private_environment(folder: str, jobs: int | None) -> dict[str, str]:
    """For builds that must not reach the user's compiler caches. `folder` takes what they leave."""
    env = without_users_caches(users_environment(), folder)
    level = jobs or env.get("CMAKE_BUILD_PARALLEL_LEVEL") or _processors()
    return env | {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(level),
        "GIT_TRACE": f"{folder}/git-calls",
    }


def has_called_git(folder: str) -> bool:
    """Whether anything in this folder's private environment has asked git about a repository."""
    return bool(re.search(r"built-in: git (?!version)", read_text(f"{folder}/git-calls")))


def _processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def scratch_environment(folder: str, jobs: int | None) -> dict[str, str]:
    """Also keeps temporary files and git's search for a repository inside `folder`."""
    env = private_environment(folder, jobs)
    os.makedirs(f"{folder}/tmp", exist_ok=True)
    return env | {
        "PATH": f"{folder}/bin{os.pathsep}{env.get('PATH', os.defpath)}",
        "TMPDIR": f"{folder}/tmp",
        "GIT_CEILING_DIRECTORIES": folder,
    }


def intercept_cmake(folder: str, cmake: str, options: list[str], traced: bool) -> None:
    """Puts a cmake on PATH that adds options to each configure, even in a project's own script."""
    traces = shlex.quote(f"{folder}/traces")
    words = shlex.join(options)
    if traced:
        words += f" --trace-expand --trace-format=json-v1 --trace-redirect={traces}/$$.json"
    script = _CMAKE.format(cmake=shlex.quote(cmake), traces=traces, options=words)
    _write_script(f"{folder}/bin/cmake", script)
