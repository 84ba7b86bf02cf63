"""Shared by the tests of `buildguard fix`.

In their CMake code, `@B` and `@S` are the build and source folders.
"""

import re
import shutil

from support import NINJA, call

from buildguard.fixes.options import Options
from buildguard.fixes.planner import planners_for
from buildguard.fixes.text.disk import save
from buildguard.linter.selection import Selection

OPEN = 'file(WRITE @B/config.h "#define SIZE 41\\n")\n'
MORE = 'file(APPEND @B/config.h "// more\\n")\n'
GENERATE = "python3 @S/generate.py @S/size.txt"
WRITER = "import sys\nopen(sys.argv[1], 'w').write('#define SIZE 41\\n')\n"
GEN = "target_include_directories(app PRIVATE @B/gen)\n"
USES = "target_sources(app PRIVATE @B/config.h)\n"
_seeds = []


def expand(text):
    text = re.sub(r"@B\b", "${CMAKE_BINARY_DIR}", text)
    return re.sub(r"@S\b", "${CMAKE_SOURCE_DIR}", text)


def make(project, case, name="src"):
    """A case is the project's code, or a sequence of that and perhaps its further files."""
    code, *rest = [case] if isinstance(case, str) else case
    given = rest[0] if rest else {}
    files = {path: expand(text) for path, text in given.items()}
    unindented = code.replace("\n        ", "\n")
    return project(expand(unindented), {"size.txt": "41", **files}, name)


def run_fix(made, **options):
    (planner,) = planners_for(Selection.of([str(made.source)]), Options(**options))
    plan = planner.plan()
    save(plan.changes)
    return plan


def left_of(plan):
    return [(finding.message, reason) for finding, reason in plan.left]


def configure(made, generator=NINJA):
    """Configures from nothing, except that the compiler has been looked at before."""
    shutil.rmtree(made.binary, ignore_errors=True)
    if not _seeds:
        seed = made.binary.parent.parent / "seed"
        seed.mkdir()
        (seed / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\n"
        )
        call("cmake", "-S", seed, "-B", seed / "out", "-G", NINJA, cwd=seed)
        _seeds.extend((seed / "out/CMakeFiles").glob("[0-9]*"))
    shutil.copytree(_seeds[0], made.binary / "CMakeFiles" / _seeds[0].name)
    return made.configure(generator, "-DCMAKE_PLATFORM_INFO_INITIALIZED=1")
