"""The linter's CPU time beside cmake-lint's, and how it grows with a project.

Usage: python benchmarks/lint_speed.py [PROJECT_FOLDER...]

Each folder is held to the targets for large real projects. Exits 1 if a target is missed.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CACHED = [sys.executable, "-m", "buildguard", "lint"]
BUILDGUARD = [*CACHED, "--no-cache"]
FIX = [sys.executable, "-m", "buildguard", "fix", "--diff", "--unsafe", "--no-cache"]
CMAKE_LINT = [sys.executable, "-m", "cmakelang.lint"]
# One process for all files: starting cmake-lint once for each would take minutes.
FIND_CRASHES = """
import os, sys
from cmakelang.lint.__main__ import main
for path in sys.argv[1:]:
    sys.argv[1:] = ["-o", os.devnull, "--", path]
    if main() == 2:
        print(path)
"""

LIBRARY = """\
set(name part{n})
set(sources part{n}.c)
option(PART{n}_CHECKS "Extra checks" OFF)
foreach(flag -Wall -Wextra -Wshadow)
  list(APPEND flags ${{flag}})
endforeach()
string(TOUPPER ${{name}} upper)
configure_file(${{PROJECT_SOURCE_DIR}}/config.h.in ${{name}}_config.h)
library(${{name}} SOURCES ${{sources}} USES part{used})
target_compile_options(${{name}} PRIVATE ${{flags}})
if(PART{n}_CHECKS)
  target_compile_definitions(${{name}} PRIVATE ${{upper}}_CHECKS)
elseif(WIN32)
  file(WRITE ${{CMAKE_CURRENT_BINARY_DIR}}/notes.txt "${{name}}")
endif()
add_custom_command(
  OUTPUT table{n}.h
  COMMAND ${{CMAKE_COMMAND}} -E copy ${{PROJECT_SOURCE_DIR}}/config.h.in table{n}.h
  DEPENDS ${{PROJECT_SOURCE_DIR}}/config.h.in)
target_sources(${{name}} PRIVATE table{n}.h)
"""
TOP = """\
cmake_minimum_required(VERSION 3.16)
project(generated C)
function(library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
endfunction()
file(WRITE ${CMAKE_BINARY_DIR}/common.h "#define COMMON 1")
include_directories(${CMAKE_BINARY_DIR})
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Result(NamedTuple):
    what: str
    figure: float
    target: str
    met: bool
    detail: str


def run(command: list[str], folder: Path, rounds: int = 3) -> Cost:
    """The cheapest of a few runs: the others include a cold cache or a busy machine."""
    costs = []
    for _ in range(rounds):
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{' '.join(command[:4])} exited {process.returncode} in {folder}")
        scale = 2**20 if sys.platform == "darwin" else 2**10
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / scale))
    return min(costs)


def cmake_files(folder: Path) -> list[str]:
    return sorted(
        str(path) for pattern in ("CMakeLists.txt", "*.cmake") for path in folder.rglob(pattern)
    )


def crashing(folder: Path) -> set[str]:
    command = [sys.executable, "-c", FIND_CRASHES, *cmake_files(folder)]
    return set(
        subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout.splitlines()
    )


def cmake_lint(folder: Path, skipped: set[str], rounds: int = 3) -> Cost:
    files = [path for path in cmake_files(folder) if path not in skipped]
    return run(CMAKE_LINT + files, folder, rounds)


def speed(name: str, ours: Cost, theirs: Cost, target: float) -> Result:
    ratio = theirs.seconds / ours.seconds
    detail = f"{ours.seconds:.2f} s against {theirs.seconds:.2f} s"
    what = f"{name}: times cmake-lint's speed"
    return Result(what, ratio, f">= {target}", ratio >= target, detail)


def memory(name: str, cost: Cost, limit: int) -> Result:
    return Result(f"{name}: peak MB", cost.megabytes, f"< {limit}", cost.megabytes < limit, "")


def real_project(folder: Path) -> Iterator[Result]:
    name = folder.name
    theirs = cmake_lint(folder, crashing(folder))
    ours = run(BUILDGUARD, folder)
    yield speed(name, ours, theirs, 1)
    yield memory(name, ours, 500)
    # The first of these runs fills the cache.
    yield speed(f"{name}, cached", run(CACHED, folder), theirs, 6)

    fix = run(FIX, folder, rounds=1)
    ratio = fix.seconds / ours.seconds
    detail = f"{fix.seconds:.2f} s"
    yield Result(f"{name}, fix: times lint's time", ratio, "<= 3", ratio <= 3, detail)
    yield memory(f"{name}, fix", fix, 1000)


def modules(scratch: Path) -> Result:
    script = scratch / "root.cmake"
    script.write_text('message("${CMAKE_ROOT}")')
    root = subprocess.run(
        ["cmake", "-P", script], capture_output=True, text=True, check=True
    ).stderr.strip()
    folder = shutil.copytree(Path(root, "Modules"), scratch / "Modules")
    for path in crashing(folder):
        os.remove(path)
    theirs = cmake_lint(folder, set(), rounds=1)
    return speed("CMake's Modules folder", run(BUILDGUARD, folder), theirs, 10)


def one_file(scratch: Path) -> Result:
    folder = scratch / "one"
    folder.mkdir()
    (folder / "main.c").write_text('#include "common.h"\n')
    (folder / "CMakeLists.txt").write_text(
        re.sub(r"file\(WRITE.*\n", "", TOP) + "library(app SOURCES main.c)\n"
    )
    theirs, ours = (
        run([*CMAKE_LINT, "CMakeLists.txt"], folder, 9).seconds,
        run(BUILDGUARD, folder, 9).seconds,
    )
    detail = f"{ours:.3f} s against {theirs:.3f} s"
    return Result(
        "one file: times cmake-lint's time", ours / theirs, "<= 2", ours <= 2 * theirs, detail
    )


def generate(folder: Path, lines: int) -> Path:
    """A tree of small libraries in folders of their own, each using its parent, with one fault that
    reaches all."""
    count = lines // (LIBRARY.count("\n") + 1)
    for n in range(count):
        part = folder / f"part{n}"
        part.mkdir(parents=True)
        (part / "CMakeLists.txt").write_text(LIBRARY.format(n=n, used=n // 4 if n else "_none"))
        (part / f"part{n}.c").write_text(
            f'#include "common.h"\n#include "table{n}.h"\n#include "part{n}_config.h"\n'
        )
    (folder / "config.h.in").write_text("#define NAME @name@\n")
    (folder / "CMakeLists.txt").write_text(
        TOP + "".join(f"add_subdirectory(part{n})\n" for n in range(count))
    )
    return folder


def growth(scratch: Path) -> Iterator[Result]:
    small, large = (
        run(BUILDGUARD, generate(scratch / str(lines), lines)) for lines in (10_000, 100_000)
    )
    ratio, detail = (
        large.seconds / small.seconds,
        f"{large.seconds:.2f} s against {small.seconds:.2f} s",
    )
    yield Result("100,000 lines: times the time of 10,000", ratio, "<= 12", ratio <= 12, detail)
    yield memory("100,000 lines", large, 300)


def results(scratch: Path, projects: list[Path]) -> Iterator[Result]:
    yield modules(scratch)
    yield one_file(scratch)
    yield from growth(scratch)
    for folder in projects:
        yield from real_project(folder)


def main() -> int:
    projects = [Path(name).resolve() for name in sys.argv[1:]]
    for folder in projects:
        if not folder.is_dir():
            sys.exit(f"{folder}: no such folder\n\n{__doc__}")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has compiled bytecode, so both tools get it here too.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        for what, figure, target, met, detail in results(Path(scratch), projects):
            print(
                f"{what:52} {figure:7.1f}  {target:6} {'met' if met else 'MISSED':6}  {detail}",
                flush=True,
            )
            missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
