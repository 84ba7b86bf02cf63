"""The environment of a scratch build: the user's, without the ways back to their repository and caches."""

from __future__ import annotations

import os
import re
import shlex
import shutil

from buildguard import git
from buildguard.errors import BuildguardError
from buildguard.measure.process import output_of

# A parent make's flags, such as -n or -B, would falsify the measurement.
_DROPPED = git.REPOSITORY_VARIABLES | {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS", "NINJA_STATUS", "OLDPWD"}
_CMAKE = """\
#!/bin/sh
case "$1" in ""|--build|--install|--open|--workflow|--version|--help*|--find-package|-E|-N) exec {cmake} "$@";; esac
for word; do case "$word" in -P*) exec {cmake} "$@";; esac; done
pwd -P > {traces}/$$.folder
unset MAKEFLAGS
exec {cmake} {options} "$@"
"""
_SCCACHE = '#!/bin/sh\ncase "$1" in ""|-*) exit 0;; esac\nexec "$@"\n'
OLDEST_CMAKE = (3, 10)


def users_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def find_program(name: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise BuildguardError(f"{name} is not installed, or not on PATH; `buildguard lint` works without it")


def cmake_version(cmake: str) -> tuple[int, ...]:
    said = output_of([cmake, "--version"])
    match = re.search(r"version (\d+)\.(\d+)", said)
    if not match:
        raise BuildguardError(f"{cmake} does not work: `--version` printed {said[:200]!r}")
    version = int(match[1]), int(match[2])
    if version < OLDEST_CMAKE:
        raise BuildguardError(f"{cmake} is version {match[1]}.{match[2]}; the audit needs 3.10 or later")
    return version


def _script(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(os.fsencode(text))
    os.chmod(path, 0o755)


def scratch_environment(folder: str) -> dict[str, str]:
    """A build at a new path would miss the user's compiler cache, and fill it with entries that nobody uses."""
    env = users_environment()
    if shutil.which("sccache"):  # it has no switch to turn it off
        _script(f"{folder}/bin/sccache", _SCCACHE)
    os.makedirs(f"{folder}/tmp", exist_ok=True)
    if locale := env.pop("LC_ALL", None):  # make's trace is read in English
        env = {name: value for name, value in env.items() if not name.startswith("LC_")} | {"LANG": locale}
    return env | {
        "PATH": f"{folder}/bin{os.pathsep}{env.get('PATH', os.defpath)}",
        "TMPDIR": f"{folder}/tmp",
        "CCACHE_DISABLE": "1",
        "CCACHE_DIR": f"{folder}/ccache",
        "BUILDCACHE_DISABLE": "1",
        "GIT_CEILING_DIRECTORIES": folder,
        "GIT_TRACE": f"{folder}/git-calls",
        "LC_MESSAGES": "C",
    }


def intercept_cmake(folder: str, cmake: str, options: list[str], traced: bool) -> None:
    """Puts a cmake on PATH that adds options to each configure, so that a project's own script is traced too."""
    traces = shlex.quote(f"{folder}/traces")
    words = shlex.join(options) + f" --trace-expand --trace-format=json-v1 --trace-redirect={traces}/$$.json" * traced
    _script(f"{folder}/bin/cmake", _CMAKE.format(cmake=shlex.quote(cmake), traces=traces, options=words))
